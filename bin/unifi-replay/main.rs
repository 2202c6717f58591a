//! `unifi-replay`: review, replay and undo the work in an audit log.

mod filters;
mod history;
mod log;
mod logs;
mod output;
mod plan_output;
mod replay;
mod report;
mod show;
mod snapshot;
mod stub;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Review, replay and undo the work recorded in a unifi-mcp audit log.
///
/// With no command it replays: it plans what the target still lacks of the logged writes, shows that, and makes it.
/// Exit status: 0 done, 1 something failed, conflicts or is missing, 2 bad usage or unreadable input.
#[derive(Parser)]
#[command(name = "unifi-replay", version, args_conflicts_with_subcommands = true, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    replay: replay::ReplayArgs,
}

#[derive(Subcommand)]
enum Command {
    Log(log::LogArgs),
    Show(show::ShowArgs),
    History(history::HistoryArgs),
    Verify(verify::VerifyArgs),
    Report(report::ReportArgs),
    Undo(replay::UndoArgs),
    Snapshot(snapshot::SnapshotArgs),
    Drift(replay::DriftArgs),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    common::init_tracing();
    let result = match cli.command {
        None => replay::replay(cli.replay),
        Some(Command::Undo(args)) => replay::undo(args),
        Some(Command::Snapshot(args)) => snapshot::run(args),
        Some(Command::Drift(args)) => replay::drift(args),
        Some(Command::Log(args)) => log::run(args),
        Some(Command::Show(args)) => show::run(args),
        Some(Command::History(args)) => history::run(args),
        Some(Command::Verify(args)) => verify::run(args),
        Some(Command::Report(args)) => report::run(args),
    };
    common::exit_status("unifi-replay", result)
}
