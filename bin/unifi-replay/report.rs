use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use review::Report;

use crate::{
    filters::ReviewFilters,
    logs::{Logs, warn_of},
    verify::Checks,
};

/// Write a report for a post-mortem, a customer or a ticket, as one HTML file or as Markdown
#[derive(Args)]
pub struct ReportArgs {
    #[command(flatten)]
    logs: Logs,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// [default: markdown for a file that ends in .md, else html]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    checks: Checks,
    #[command(flatten)]
    filters: ReviewFilters,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Html,
    #[value(alias = "md")]
    Markdown,
}

pub fn run(args: ReportArgs) -> Result<ExitCode> {
    let reader = args.logs.open()?;
    let same_file = |left: &Path, right: &str| {
        fs::canonicalize(left).is_ok_and(|left| fs::canonicalize(right).is_ok_and(|right| left == right))
    };
    let overwrites_log = args.output.as_ref().is_some_and(|output| reader.files().any(|log| same_file(output, log)));
    ensure!(!overwrites_log, "--output names the log itself; choose another file");

    let verdict = match args.logs.paths.iter().all(|path| path.is_file()) {
        true => args.logs.open_with_rotated()?.verify(&args.checks.options()?)?,
        // A pipe can be opened only once.
        false => reader.verify(&args.checks.options()?)?,
    };
    let report = Report::build(&reader, &args.filters.into(), &args.logs.paths, verdict)?;
    warn_of(report.passed_over());
    let by_extension = || Format::from_str(args.output.as_ref()?.extension()?.to_str()?, true).ok();
    let text = match args.format.or_else(by_extension).unwrap_or(Format::Html) {
        Format::Html => report.html(),
        Format::Markdown => report.markdown(),
    };
    match &args.output {
        Some(path) => {
            fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
            eprintln!("Wrote {}.", path.display());
        }
        None => io::stdout().write_all(text.as_bytes())?,
    }
    Ok(ExitCode::SUCCESS)
}
