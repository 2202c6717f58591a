use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Result;
use audit::{Finding, Verdict, VerifyOptions};
use clap::Args;
use serde_json::json;

use crate::logs::{Key, Logs};

const SHORTEST_HEAD: usize = 16;

/// Check the hash chain, and name any line that was edited, removed, inserted or reordered
#[derive(Args)]
pub struct VerifyArgs {
    #[command(flatten)]
    logs: Logs,
    #[command(flatten)]
    checks: Checks,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Checks {
    #[command(flatten)]
    key: Key,
    /// A head that verify printed earlier, which must still be in the log; this catches a cut tail
    #[arg(long = "head", value_name = "HASH", value_parser = head)]
    heads: Vec<String>,
    /// Accept a chain whose oldest files were archived or deleted
    #[arg(long)]
    allow_missing_start: bool,
}

fn head(text: &str) -> Result<String, String> {
    let head = text.trim().to_lowercase();
    let is_hash = (SHORTEST_HEAD..=64).contains(&head.len()) && head.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then_some(head).ok_or_else(|| format!("expected a hash, or at least its first {SHORTEST_HEAD} digits"))
}

impl Checks {
    pub fn options(self) -> Result<VerifyOptions> {
        Ok(VerifyOptions { key: self.key.read()?, heads: self.heads, allow_missing_start: self.allow_missing_start })
    }
}

pub fn run(args: VerifyArgs) -> Result<ExitCode> {
    let verdict = args.logs.open_with_rotated()?.verify(&args.checks.options()?)?;
    let printed = if args.json { print_json(&verdict) } else { print_words(&verdict) };
    // A closed pipe must not turn a failure into a success.
    if !verdict.is_intact() {
        return Ok(ExitCode::FAILURE);
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}

fn print_words(verdict: &Verdict) -> io::Result<()> {
    let mut out = io::stdout().lock();
    verdict.findings.iter().try_for_each(|finding| writeln!(out, "{finding}"))?;
    verdict.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))?;
    verdict.chains.iter().try_for_each(|chain| writeln!(out, "{chain}"))?;
    writeln!(out, "{}", verdict.summary())
}

fn print_json(verdict: &Verdict) -> io::Result<()> {
    let finding = |Finding { place, problem }: &Finding| {
        let (file, line) = place.as_ref().map(|place| (&*place.file, place.line)).unzip();
        json!({"problem": <&str>::from(problem), "file": file, "line": line, "message": problem.to_string()})
    };
    let result = json!({
        "intact": verdict.is_intact(),
        "records": verdict.records,
        "problems": verdict.problems,
        "findings": verdict.findings.iter().map(finding).collect::<Vec<_>>(),
        "notes": verdict.notes,
        "chains": verdict.chains,
    });
    writeln!(io::stdout(), "{result}")
}
