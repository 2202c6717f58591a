//! `simulate`: a console on loopback, for any client.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::{process::ExitCode, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{ValueEnum, builder::RangedU64ValueParser};
use engine::Settings;
use simulator::{Contents, Firewall, Options, Platform, Simulator};

use crate::site_copy::SiteCopy;

const LARGEST_SITE_MIB: u64 = 64;

/// Run a simulated console on loopback until interrupted, and print the settings that reach it
#[derive(clap::Args)]
pub struct SimulateArgs {
    /// The console's port; 0 picks a free one
    #[arg(long, default_value_t = 0)]
    port: u16,

    /// What the default site starts with
    #[arg(long, default_value = "home")]
    contents: Start,

    /// Serve a copy of a site: a snapshot, or one JSON object from each collection's name to its rows, of up to 64 MiB
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["contents", "devices", "clients", "legacy_firewall", "uuid_ids", "short_rule_indexes"])]
    from: Option<PathBuf>,

    /// Adopted devices
    #[arg(long, value_name = "N", default_value_t = Options::default().devices, value_parser = count(0, 20_000))]
    devices: usize,

    /// Connected clients
    #[arg(long, value_name = "N", default_value_t = Options::default().clients, value_parser = count(0, 200_000))]
    clients: usize,

    /// Sites; those after the first hold only built-in objects
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = count(1, 1_000))]
    sites: usize,

    /// Be the standalone Network application, which has passwords but no API keys
    #[arg(long)]
    standalone: bool,

    /// Use firewall rules in place of zones and policies
    #[arg(long)]
    legacy_firewall: bool,

    /// Use UUIDs as ids, as Network 11 does
    #[arg(long)]
    uuid_ids: bool,

    /// Number firewall rules from 2000, as older versions do, in place of 20000
    #[arg(long)]
    short_rule_indexes: bool,

    /// Store the members that the simulator does not know, as a newer version might
    #[arg(long)]
    keep_unknown_members: bool,

    /// Serve the older event routes in place of the system log
    #[arg(long)]
    old_events: bool,

    /// Be Protect 6.1, whose official API shows no MAC addresses
    #[arg(long)]
    old_protect: bool,

    /// A delay for every request, such as 20ms
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = humantime::parse_duration)]
    latency: Duration,

    /// How long a device read goes on showing the state before a write, such as 1500ms
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = humantime::parse_duration)]
    read_lag: Duration,

    /// Also write the authority behind its certificates to this file, for clients that cannot pin
    #[arg(long, value_name = "FILE")]
    write_ca: Option<PathBuf>,

    /// Print every address and credential as one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Start {
    /// A lived-in home
    Home,
    /// The same hardware with no names, and only built-in objects
    Factory,
    /// Built-in objects and no hardware
    Empty,
}

fn count(min: u64, max: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(min..=max)
}

impl SimulateArgs {
    /// Also says whether the site's secrets are stand-ins.
    fn start(&self) -> Result<(Simulator, bool)> {
        let start = |site| Simulator::start(self.options(site)).context("cannot start the simulator");
        let Some(path) = &self.from else { return Ok((start(self.stock_site())?, false)) };

        let (site, copy) = copy_of_site(path).with_context(|| format!("cannot simulate {}", path.display()))?;
        let simulator = start(site)?;
        if let Some(copy) = &copy {
            copy.add_applications(&simulator);
        }
        Ok((simulator, copy.is_some()))
    }

    fn options(&self, site: Options) -> Options {
        Options {
            platform: if self.standalone { Platform::Standalone } else { Platform::UnifiOs },
            sites: self.sites,
            keeps_unknown_members: self.keep_unknown_members,
            old_events: self.old_events,
            old_protect: self.old_protect,
            read_lag: self.read_lag,
            latency: self.latency,
            port: self.port,
            record_requests: false,
            ..site
        }
    }

    fn stock_site(&self) -> Options {
        Options {
            firewall: if self.legacy_firewall { Firewall::Legacy } else { Firewall::Zones },
            contents: match self.contents {
                Start::Home => Contents::Home,
                Start::Factory => Contents::Factory,
                Start::Empty => Contents::Empty,
            },
            devices: self.devices,
            clients: self.clients,
            uuid_ids: self.uuid_ids,
            short_rule_indexes: self.short_rule_indexes,
            ..Options::default()
        }
    }
}

/// The site that a file holds, and the snapshot if it is one.
fn copy_of_site(path: &Path) -> Result<(Options, Option<SiteCopy>)> {
    let limit = LARGEST_SITE_MIB << 20;
    let mut bytes = Vec::new();
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= limit,
        "it is larger than {LARGEST_SITE_MIB} MiB. Leave out the connected clients (\"sta\"), or some devices"
    );

    if let Some(copy) = SiteCopy::read(path, &bytes)? {
        return Ok((Options::from_raw(&copy.raw_collections()).map_err(anyhow::Error::msg)?, Some(copy)));
    }

    // Windows tools put a byte order mark before UTF-8, and some write UTF-16.
    ensure!(!matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]), "it is UTF-16. Save it as UTF-8");
    let json = bytes.trim_prefix("\u{feff}".as_bytes());
    let collections = serde_json::from_slice(json).map_err(|error| {
        anyhow!("it is not JSON ({error}). Give one JSON object, from each collection's name to its rows")
    })?;
    Ok((Options::from_raw(&collections).map_err(anyhow::Error::msg)?, None))
}

pub async fn run(args: SimulateArgs) -> Result<ExitCode> {
    let stop = common::stop_on_signal()?;
    let (simulator, has_stand_ins) = args.start()?;
    if let Some(path) = &args.write_ca {
        std::fs::write(path, simulator.ca_pem()).with_context(|| format!("cannot write {}", path.display()))?;
    }
    let text = if args.json { as_json(&simulator) } else { as_exports(&simulator, args.standalone, has_stand_ins) };
    writeln!(std::io::stdout(), "{text}")?;
    eprintln!("A simulated console is at {}. Ctrl-C stops it, and it keeps nothing.", simulator.url());
    stop.cancelled().await;
    Ok(ExitCode::SUCCESS)
}

fn as_json(simulator: &Simulator) -> String {
    let all = serde_json::json!({
        "url": simulator.url(),
        "cert_sha256": simulator.cert_sha256(),
        "api_key": simulator.api_key(),
        "username": simulator.username(),
        "password": simulator.password(),
        "access_url": simulator.access_url(),
        "access_cert_sha256": simulator.access_cert_sha256(),
        "access_token": simulator.access_token(),
    });
    all.to_string()
}

fn as_exports(simulator: &Simulator, standalone: bool, has_stand_ins: bool) -> String {
    let mut variables = simulator.env();
    let mut add = |name: &str, value: String| variables.push((name.into(), value));
    if standalone {
        add("UNIFI_PASSWORD_WRITES", "true".into());
    } else {
        add("UNIFI_ACCESS_URL", simulator.access_url());
        add("UNIFI_ACCESS_CERT_SHA256", simulator.access_cert_sha256());
        add("UNIFI_ACCESS_TOKEN", simulator.access_token());
    }
    // Otherwise a config file's default, which may be real hardware, would get the calls.
    add("MCP_UNIFI_DEFAULT_CONTROLLER", Settings::DEFAULT_CONTROLLER.into());
    // A sealed stand-in could be replayed over the real secret.
    if has_stand_ins {
        add("MCP_UNIFI_AUDIT_SEAL_SECRETS", "false".into());
    }
    let lines: Vec<_> = variables.iter().map(|(name, value)| format!("export {name}={value}")).collect();
    lines.join("\n")
}
