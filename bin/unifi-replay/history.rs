use std::process::ExitCode;

use anyhow::Result;
use audit::Filter;
use clap::{Args, builder::NonEmptyStringValueParser};
use model::printable;

use crate::{filters::ReviewFilters, logs::Logs, output::Format};

/// Print every write to one object, following it through its renames
#[derive(Args)]
pub struct HistoryArgs {
    /// Any name that the object has had, its MAC or its id
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    object: String,
    #[command(flatten)]
    logs: Logs,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    filters: ReviewFilters,
}

pub fn run(args: HistoryArgs) -> Result<ExitCode> {
    let filter = Filter { object: Some(args.object.clone()), ..args.filters.into() };
    if args.format.print(&args.logs, &filter)? > 0 {
        return Ok(ExitCode::SUCCESS);
    }
    eprintln!("No selected write is about '{}'. Give a whole name, a MAC or an id.", printable(&args.object));
    Ok(ExitCode::FAILURE)
}
