//! `doctor`: the settings in force, then each step from here to each controller, then the log.

mod compat;
mod discretion;
mod members;
mod problem;
mod target;
mod trial_run;
mod trials;
mod try_writes;

use std::{fmt::Display, io::Write, net::SocketAddr, process::ExitCode, time::Duration};

use anstyle::{AnsiColor, Style};
use anyhow::{Result, bail};
use audit::{Log, Record, ResultKind, ResultShape, Scrubber, Sink};
use commands::{
    Site,
    storage::{self, SiteRow},
};
use controller::{Api, Controller, Credential, Endpoint, Reader, Request, Trust, handshake};
use engine::{ControllerSettings, Settings};
use model::{Module, Outcome, printable};
use serde_json::{Value, json};
use tokio::net::{TcpStream, lookup_host};

const STEP_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_SITES_SHOWN: usize = 8;

/// Show the settings in force, then check each controller and the audit log
#[derive(clap::Args)]
pub struct DoctorArgs {
    /// Check every route and field that unifi-mcp reads, and print a report that is safe to share. It only reads
    #[arg(long, group = "report")]
    compat: bool,

    /// Create, change and remove harmless objects, and report what the controller does unlike the simulator
    #[arg(long, group = "report")]
    try_writes: bool,

    /// Try the writes without asking
    #[arg(long, requires = "try_writes", conflicts_with = "compat")]
    yes: bool,

    /// The controller to report on [default: the configured one]
    #[arg(long, value_name = "NAME", requires = "report")]
    controller: Option<String>,

    /// The site to report on, by slug, label or UUID [default: the configured one]
    #[arg(long, requires = "report")]
    site: Option<String>,
}

/// Each site's slug and label.
pub fn name_sites(sites: &[SiteRow]) -> String {
    let shown = sites.iter().take(MAX_SITES_SHOWN).map(|site| match &site.label {
        Some(label) => format!("{} ({label})", site.name),
        None => site.name.clone(),
    });
    let more = (sites.len() > MAX_SITES_SHOWN).then(|| format!("… ({} in all)", sites.len()));
    printable(&list(shown.chain(more))).into()
}

/// The slug of the one site that a slug, label or id means.
pub async fn find_site(reader: &Reader, name: &str, all: &[SiteRow]) -> Result<String> {
    match storage::site_named(reader, name).await?.as_slice() {
        [site] => Ok(site.name.clone()),
        _ => bail!("no one site is called '{}'. The sites are {}", printable(name), name_sites(all)),
    }
}

/// One headed block of the output.
struct Report {
    text: String,
    failures: usize,
    /// Of the column of names.
    width: usize,
}

impl Report {
    fn new(heading: impl Display) -> Self {
        let bold = Style::new().bold();
        Self { text: format!("{bold}{heading}{bold:#}\n"), failures: 0, width: 11 }
    }

    /// For the names of kinds and tools.
    fn wide(heading: impl Display) -> Self {
        Self { width: 30, ..Self::new(heading) }
    }

    fn pass(&mut self, name: &str, detail: impl Display) {
        self.line("ok", AnsiColor::Green, name, detail);
    }

    fn fail(&mut self, name: &str, detail: impl Display) {
        self.failures += 1;
        self.line("FAIL", AnsiColor::Red, name, detail);
    }

    /// Neither a pass nor a failure, as there was nothing to check.
    fn skip(&mut self, name: &str, reason: impl Display) {
        self.line("--", AnsiColor::Yellow, name, reason);
    }

    fn line(&mut self, mark: &str, color: AnsiColor, name: &str, detail: impl Display) {
        let (style, width) = (color.on_default(), self.width);
        let line = format!("  {style}{mark:4}{style:#}  {name:width$} {}", printable(&detail.to_string()));
        self.text += &format!("{}\n", line.trim_end());
    }

    fn note(&mut self, name: &str, detail: impl Display) {
        self.line("", AnsiColor::Green, name, detail);
    }

    /// Gives nothing after a failure, as the steps that build on this one would only repeat it.
    fn check<T, E: Display>(
        &mut self,
        name: &str,
        result: Result<T, E>,
        detail: impl FnOnce(&T) -> String,
    ) -> Option<T> {
        match &result {
            Ok(value) => self.pass(name, detail(value)),
            Err(problem) => self.fail(name, format!("{}.", problem.to_string().trim_end_matches('.'))),
        }
        result.ok()
    }
}

pub async fn run(args: DoctorArgs, stub: bool) -> Result<ExitCode> {
    let (settings, _simulator) = common::load_settings(stub)?;
    if !args.compat && !args.try_writes {
        return check_setup(settings).await;
    }

    let target = target::Target::new(settings, args.controller, args.site)?;
    let status = if args.compat { compat::run(&target).await } else { try_writes::run(&target, args.yes).await };
    target.engine.drain().await;
    status
}

async fn check_setup(settings: Settings) -> Result<ExitCode> {
    // All at once, so that dead controllers do not wait for each other.
    let check =
        |(name, one): (&String, &ControllerSettings)| controller(name.clone(), one.clone(), settings.modules.clone());
    let checks: Vec<_> = settings.controllers.iter().map(check).map(tokio::spawn).collect();
    let mut failures = 0;
    let mut show = |report: Report| {
        failures += report.failures;
        writeln!(anstream::stdout(), "{}", report.text)
    };
    show(summary(&settings))?;
    for check in checks {
        show(check.await?)?;
    }
    show(log(&settings))?;
    conclude(failures)
}

fn conclude(failures: usize) -> Result<ExitCode> {
    let verdict = if failures == 0 { "Every check passed.".into() } else { format!("Checks failed: {failures}.") };
    writeln!(anstream::stdout(), "{verdict}")?;
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { "none".into() } else { items.join(", ") }
}

fn summary(settings: &Settings) -> Report {
    let mut report = Report::new(format!("Settings of unifi-mcp {}", env!("CARGO_PKG_VERSION")));
    report.note("config file", list(settings.file.iter().map(|path| path.display())));
    report.note("writes", settings.writes);
    report.note("deny", list(&settings.deny));
    report.note("modules", list(&settings.modules));
    report.note("tools", settings.tools);
    if !settings.tokens.is_empty() {
        let http = &settings.http;
        report.note(
            "tokens",
            list(settings.tokens.iter().map(|token| format!("{} ({})", token.client_id, token.scopes))),
        );
        let proxy = http.behind_tls_proxy.then(|| "from a proxy".to_owned());
        report
            .note("HTTP TLS", list(http.tls.iter().map(|files| files.certificate.display().to_string()).chain(proxy)));
        report.note("more hosts", list(&http.allowed_hosts));
        report.note("origins", list(&http.allowed_origins));
    }
    let default = settings.default_controller.as_deref().unwrap_or("none, so each call must name one");
    let any = (!settings.controllers.is_empty())
        .then_some(())
        .ok_or("there are none. Run `unifi-mcp init`, or set UNIFI_URL and UNIFI_API_KEY");
    report.check("controllers", any, |()| format!("{}; default: {default}", list(settings.controllers.keys())));
    report
}

async fn controller(name: String, settings: ControllerSettings, modules: Vec<Module>) -> Report {
    let mut report = Report::new(format!("Controller '{name}' at {}", settings.network.url));
    let reader = Controller::new(settings.network.clone(), settings.protect.clone(), settings.access.clone()).reader();
    let reached = reach(&mut report, &settings.network).await;
    for module in modules {
        match module {
            Module::Network if reached.is_some() => network(&mut report, &settings, &reader).await,
            Module::Protect if reached.is_some() || settings.protect.is_some() => {
                let api =
                    if reader.uses_password(Module::Protect) { Api::ProtectPrivate } else { Api::ProtectOfficial };
                application(&mut report, &reader, settings.protect.as_ref(), api, "cameras").await
            }
            Module::Access => application(&mut report, &reader, settings.access.as_ref(), Api::Access, "doors").await,
            _ => None,
        };
    }
    report.note("writes", writes(&settings));
    if reader.simulated() {
        report.note("simulator", "this is not real hardware, and its answers and records say stub_mode");
    }
    report
}

fn writes(settings: &ControllerSettings) -> String {
    match settings.network.credential {
        Credential::Password { .. } if !settings.password_writes => {
            "previews only, as a password login writes only with UNIFI_PASSWORD_WRITES=true".into()
        }
        _ => settings.writes.to_string(),
    }
}

async fn in_time<T>(step: impl Future<Output = std::io::Result<T>>) -> std::io::Result<T> {
    tokio::time::timeout(STEP_TIMEOUT, step).await?
}

async fn reach(report: &mut Report, endpoint: &Endpoint) -> Option<()> {
    let (host, port) = (endpoint.url.hostname(), endpoint.url.port());
    let found = in_time(lookup_host((host, port))).await.map(Vec::<SocketAddr>::from_iter);
    let found =
        found.map_err(|error| format!("{host} has no address ({error}). Check its spelling, or use the IP address"));
    let addresses = report.check("DNS", found, |addresses| list(addresses.iter().map(SocketAddr::ip)))?;

    let connected = in_time(TcpStream::connect(addresses.as_slice())).await.map(drop).map_err(|error| {
        format!(
            "port {port} does not answer ({error}). Check that the console is up and that no firewall is in the way; \
             UniFi OS listens on 443, and a standalone controller on 8443"
        )
    });
    report.check("TCP", connected, |()| format!("port {port} answers"))?;

    let trust = match endpoint.trust {
        Trust::System => "trusted by this system",
        Trust::Ca(_) => "signed by your authority",
        Trust::Pin(_) => "pinned",
    };
    report
        .check("TLS", handshake(&endpoint.url, &endpoint.trust).await, |fingerprint| format!("{trust}: {fingerprint}"))
        .map(drop)
}

async fn network(report: &mut Report, settings: &ControllerSettings, reader: &Reader) -> Option<()> {
    let credential = match &settings.network.credential {
        Credential::Password { username, .. } => format!("logged in as {username}"),
        _ => "the API key is accepted".into(),
    };
    let sites = report.check("credential", storage::sites(reader).await, |_| credential)?;
    let slug = find_site(reader, &settings.site, &sites).await;
    let slug = report.check("sites", slug, |slug| format!("{}; using {slug}", name_sites(&sites)))?;
    let site = Site::new(reader.clone(), slug);

    let info =
        site.read(Request::get(site.legacy(), "stat/sysinfo")).await.and_then(|reply| Ok(reply.data::<Value>()?));
    report.check("version", info, |info| {
        format!("Network {}", info[0]["version"].as_str().unwrap_or("of unknown version"))
    });
    report.check("firewall", site.firewall().await, ToString::to_string).map(drop)
}

/// Lists one collection of Protect or Access, which proves both the way there and the credential.
async fn application(
    report: &mut Report,
    reader: &Reader,
    own: Option<&Endpoint>,
    api: Api,
    collection: &str,
) -> Option<()> {
    let module = api.module().to_string();
    if let Some(endpoint) = own {
        report.note(&module, format!("at {}", endpoint.url));
        reach(report, endpoint).await?;
    }
    let items = reader.read(&Request::get(api, collection)).await.and_then(|reply| reply.data::<Vec<Value>>());
    report.check(&module, items, |items| format!("{collection}: {}", items.len())).map(drop)
}

/// Writes a real record, since nothing less shows that calls will not be refused.
fn log(settings: &Settings) -> Report {
    let audit = &settings.audit;
    let mut report = Report::new("Audit log");
    let sinks = audit.sinks.iter().map(|sink| match sink {
        Sink::File => audit.path.display().to_string(),
        Sink::Stdout => "stdout (not under stdio)".into(),
        Sink::Syslog => format!("syslog at {}", audit.syslog),
    });
    report.note("sinks", list(sinks));
    report.note("chain", if audit.key.is_some() { "keyed" } else { "not keyed" });
    report.note(
        "secrets",
        if audit.seal_secrets { "scrubbed and sealed" } else { "scrubbed, so undo cannot restore one" },
    );
    let record = Record {
        id: uuid::Uuid::now_v7().to_string(),
        session: uuid::Uuid::now_v7().to_string(),
        client_id: "cli".into(),
        tool: "doctor".into(),
        args: json!({}),
        success: Some(true),
        outcome: Some(Outcome::Ok),
        result_shape: Some(ResultShape { kind: ResultKind::Ok, ids: Vec::new() }),
        ..Record::default()
    };
    let log = Log::open(audit.clone());
    let written = log.append(record, &Scrubber::default());
    log.flush();
    let written =
        written.map_err(|error| format!("{error}. Every call is refused until it can be; see MCP_UNIFI_AUDIT_PATH"));
    report.check("append", written, |()| "this check is recorded in it".into());
    report
}
