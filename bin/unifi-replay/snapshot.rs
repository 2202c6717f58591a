use std::process::ExitCode;

use anyhow::Result;
use audit::{Log, LogSettings, Scrubber, Sink};
use clap::Args;
use engine::Engine;
use model::printable;
use replay::Snapshot;

/// Print a controller's configuration as a log, which replay restores and drift compares
#[derive(Args)]
pub struct SnapshotArgs {
    /// The controller to read [default: the configured one]
    #[arg(long, value_name = "NAME")]
    controller: Option<String>,
    /// The site to read, by slug, label or UUID [default: the configured one]
    #[arg(long)]
    site: Option<String>,
    /// Read a simulated console
    #[arg(long, conflicts_with_all = ["controller", "site"])]
    stub: bool,
}

pub fn run(SnapshotArgs { controller, site, stub }: SnapshotArgs) -> Result<ExitCode> {
    let (settings, _simulator) = common::load_settings(stub)?;
    let output = Log::open(LogSettings { sinks: vec![Sink::Stdout], ..settings.audit.clone() });
    let engine = Engine::new(settings);
    let taken = common::block_on(async { Ok(Snapshot::take(&engine, controller.as_deref(), site.as_deref()).await) })?;
    let Snapshot { records, not_covered } = match taken {
        Ok(snapshot) => snapshot,
        Err(error) => {
            eprintln!("unifi-replay: no snapshot was taken: {error}");
            return Ok(ExitCode::FAILURE);
        }
    };
    let objects = records.len() - 1;
    for record in records {
        output.append(record, &Scrubber::default())?;
    }
    eprintln!("A snapshot of {objects} objects. It does not cover:");
    not_covered.iter().for_each(|what| eprintln!("  - {}", printable(what)));
    Ok(ExitCode::SUCCESS)
}
