//! `unifi-mcp`: the MCP server, and the commands that set it up and try it out.

mod call;
mod demo;
mod doctor;
mod init;
mod serve;
mod simulate;
mod site_copy;
mod tools;

use std::{io::Write, net::SocketAddr, process::ExitCode};

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser, Subcommand};

const PROGRAM: &str = "unifi-mcp";

/// An MCP server for UniFi controllers that records every call, so that you can review, replay and undo it.
///
/// With no command it serves one client on standard input and output. Settings come from UNIFI_* and MCP_UNIFI_*
/// variables and from the config file that `init` writes; `doctor` shows them.
#[derive(Parser)]
#[command(name = PROGRAM, version)]
struct Cli {
    /// Serve Streamable HTTP at /mcp on this address, such as 127.0.0.1:8080. Needs MCP_UNIFI_AUTH_TOKENS
    #[arg(long, value_name = "ADDR", value_parser = serve::parse_address)]
    http: Option<SocketAddr>,

    /// Use a simulated console, which starts afresh each time, in place of every configured controller
    #[arg(long, global = true)]
    stub: bool,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Plan, replay, migrate and undo on two simulated consoles. It needs no hardware and no settings
    Demo,
    Init(init::InitArgs),
    Doctor(doctor::DoctorArgs),
    Call(call::CallArgs),
    /// Print every tool with its arguments, as Markdown
    Tools,
    Simulate(simulate::SimulateArgs),
    /// Print a shell's completion script
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    common::init_tracing();
    common::exit_status(PROGRAM, common::block_on(run(cli)))
}

async fn run(Cli { http, stub, command }: Cli) -> Result<ExitCode> {
    match command {
        None => serve::run(http, stub).await,
        Some(_) if http.is_some() => bail!("--http serves MCP, so it takes no command"),
        Some(Command::Init(_)) if stub => {
            bail!("init cannot use --stub; run `unifi-mcp simulate` and give init its address")
        }
        Some(Command::Init(args)) => init::run(args).await,
        Some(Command::Demo) => demo::run().await,
        Some(Command::Doctor(args)) => doctor::run(args, stub).await,
        Some(Command::Call(args)) => call::run(args, stub).await,
        Some(Command::Tools) => tools::run(),
        Some(Command::Simulate(args)) => simulate::run(args).await,
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), PROGRAM, &mut script);
            std::io::stdout().write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}
