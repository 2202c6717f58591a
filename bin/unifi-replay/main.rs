//! `unifi-replay`: review, replay and undo the work in an audit log.

mod filters;
mod history;
mod log;
mod logs;
mod output;
mod report;
mod show;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Review, replay and undo the work recorded in a unifi-mcp audit log.
#[derive(Parser)]
#[command(name = "unifi-replay", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Log(log::LogArgs),
    Show(show::ShowArgs),
    History(history::HistoryArgs),
    Verify(verify::VerifyArgs),
    Report(report::ReportArgs),
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Log(args) => log::run(args),
        Command::Show(args) => show::run(args),
        Command::History(args) => history::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Report(args) => report::run(args),
    };
    common::exit_status("unifi-replay", result)
}
