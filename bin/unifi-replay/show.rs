use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Result;
use audit::FindError;
use clap::Args;
use review::write_detail;

use crate::logs::{Key, Logs};

/// Print all that one record says, and whether it still matches its hash
#[derive(Args)]
pub struct ShowArgs {
    /// The record's id, or its end as the timeline shows it
    id: String,
    #[command(flatten)]
    logs: Logs,
    #[command(flatten)]
    key: Key,
    /// Print the record itself
    #[arg(long)]
    json: bool,
}

pub fn run(args: ShowArgs) -> Result<ExitCode> {
    let entry = match args.logs.open()?.find(&args.id) {
        Err(error @ (FindError::NotFound(_) | FindError::Ambiguous { .. })) => {
            eprintln!("unifi-replay: {error}");
            return Ok(ExitCode::FAILURE);
        }
        found => found?,
    };
    let mut out = io::stdout().lock();
    match args.json {
        true => writeln!(out, "{}", entry.record.line(&entry.json))?,
        false => write_detail(&entry, entry.integrity(args.key.read()?.as_ref()), &mut out)?,
    }
    Ok(ExitCode::SUCCESS)
}
