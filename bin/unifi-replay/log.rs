use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use crate::{filters::ReviewFilters, logs::Logs, output::Format};

/// Print a timeline: who changed what, from what to what, why, and how it ended
#[derive(Args)]
pub struct LogArgs {
    #[command(flatten)]
    logs: Logs,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    filters: ReviewFilters,
}

pub fn run(args: LogArgs) -> Result<ExitCode> {
    if args.format.print(&args.logs, &args.filters.into())? == 0 {
        eprintln!("No call matches.");
    }
    Ok(ExitCode::SUCCESS)
}
