//! `unifi-mcp demo`: the real server and the real replay, on two simulated consoles in a temporary folder.

use std::{
    io::Write,
    path::Path,
    process::{ExitCode, Stdio},
};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result, ensure};
use audit::{Filter, LogSettings, Reader, VerifyOptions, short_id};
use engine::{Engine, Settings};
use model::Secret;
use replay::{Job, Plan, Request, Secrets, Selection};
use serde_json::{Value, json};
use simulator::{Options, Simulator};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdin, ChildStdout, Command},
};

const BOLD: Style = Style::new().bold();
const COMMAND: Style = AnsiColor::Cyan.on_default();
const PASSPHRASE: &str = "correct horse battery";
const ACCESS_POINT: &str = "02:00:00:00:00:04";

macro_rules! say {
    ($($words:tt)*) => { writeln!(anstream::stdout(), $($words)*)? };
}

pub async fn run() -> Result<ExitCode> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let log = folder.path().join("audit.jsonl");
    let (home, cabin) = (Simulator::start(Options::default())?, Simulator::start(Options::default())?);
    let mut settings = Settings::new(LogSettings::file(&log));
    common::add_simulator(&mut settings, "home", &home)?;
    common::add_simulator(&mut settings, "cabin", &cabin)?;
    let engine = Engine::new(settings);

    say!("{BOLD}1. An assistant plans over MCP, on the simulated console 'home'. It may only preview.{BOLD:#}");
    plan(Assistant::connect(folder.path(), &home, &log).await?).await?;
    say!("   Writes that reached the console: {}.", home.writes().len());

    say!("\n{BOLD}2. You apply the plan. The log holds no secrets, so you give the passphrase.{BOLD:#}");
    let mut secrets = Secrets::default();
    secrets.insert("wlan/iot", Secret::new(PASSPHRASE));
    let last = Filter { session: Some("last".into()), ..Filter::default() };
    let apply = Request { apply: true, filter: last, secrets, ..Request::default() };
    replay(&engine, &log, "--session last --apply --secrets secrets.toml", &apply).await?;

    say!("\n{BOLD}3. You carry the renames to 'cabin', whose ids differ. A second run writes nothing.{BOLD:#}");
    let renames = Filter { kinds: vec!["device.name".parse().map_err(anyhow::Error::msg)?], ..Filter::default() };
    let carry = Request { filter: renames, controller: Some("cabin".into()), ..Request::default() };
    for _ in 0..2 {
        replay(&engine, &log, "--kind device.name --controller cabin", &carry).await?;
    }

    say!("\n{BOLD}4. You take back the WLAN.{BOLD:#}");
    let wlans = Filter { kinds: vec!["wlan".parse().map_err(anyhow::Error::msg)?], ..Filter::default() };
    replay(&engine, &log, "undo --kind wlan --apply", &Request { job: Job::Undo, filter: wlans, ..Request::default() })
        .await?;
    engine.drain().await;

    say!("\n{BOLD}5. Every call left a record, and the records form a hash chain.{BOLD:#}");
    show_trail(&log)?;
    ensure!(!std::fs::read_to_string(&log)?.contains(PASSPHRASE), "the passphrase reached the log");
    say!("\nThe passphrase is nowhere in the log. `unifi-mcp init` connects a console of your own.");
    Ok(ExitCode::SUCCESS)
}

async fn plan(mut assistant: Assistant) -> Result<()> {
    let calls = [
        ("unifi_create_vlan", json!({"name": "iot", "vlan_id": 50, "subnet": "10.0.50.0/24"})),
        ("unifi_create_wlan", json!({"name": "iot", "network_id": "iot", "passphrase": PASSPHRASE})),
        ("unifi_rename_device", json!({"device_id": ACCESS_POINT, "name": "Attic AP"})),
        ("unifi_restart_device", json!({"device_id": ACCESS_POINT, "confirm": true})),
    ];
    for (tool, arguments) in calls {
        let result = assistant.request("tools/call", json!({"name": tool, "arguments": arguments})).await?;
        let answer: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap_or_default())?;
        match (answer["preview"]["summary"].as_str(), answer["denied_by"].as_str()) {
            (Some(summary), _) => say!("   {tool:<21} {summary}"),
            (_, Some(gate)) => say!("   {tool:<21} Refused by {gate}, since it asked to apply"),
            _ => anyhow::bail!("{tool} answered {answer}"),
        }
    }
    assistant.leave().await
}

async fn replay(engine: &Engine, log: &Path, arguments: &str, request: &Request) -> Result<()> {
    say!("   {COMMAND}$ unifi-replay {arguments}{COMMAND:#}");
    let selection = Selection::read(&Reader::configured(log)?, request, &engine.settings().audit)?;
    for plan in Plan::all(engine, &selection, request).await? {
        plan.problems.first().map_or(Ok(()), |problem| Err(anyhow::anyhow!("{problem}")))?;
        let mut errors = Vec::new();
        plan.run(engine, || false, |ran| errors.extend(ran.record.error)).await;
        ensure!(errors.is_empty(), errors.join(" "));
        let done: Vec<_> = plan.writes().map(|change| change.headline()).collect();
        match done.is_empty() {
            true => say!("   Nothing to write."),
            false => say!("   Done on {}: {}.", plan.destination.controller, done.join(", ")),
        }
    }
    Ok(())
}

fn show_trail(log: &Path) -> Result<()> {
    let reader = Reader::configured(log)?;
    for entry in reader.query(&Filter::default())? {
        let record = entry?.record;
        let (id, place) = (short_id(&record.id), record.controller.unwrap_or_default());
        let outcome = record.outcome.map_or_default(|outcome| outcome.to_string());
        say!("   {id}  {:<13} {place:<6} {:<21} {outcome}", record.client_id, record.tool);
    }
    say!("   {COMMAND}$ unifi-replay verify{COMMAND:#}");
    let verdict = reader.verify(&VerifyOptions::default())?;
    say!("   {}", verdict.summary());
    ensure!(verdict.is_intact(), "the demo's log does not verify");
    Ok(())
}

/// The least that an MCP client can be, talking to a copy of this program.
struct Assistant {
    server: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    requests: u64,
}

impl Assistant {
    async fn connect(folder: &Path, console: &Simulator, log: &Path) -> Result<Self> {
        let (config, url, pin) = (folder.join("config.toml"), console.url(), console.cert_sha256());
        let home = format!("[controllers.home]\nurl = '{url}'\ncert_sha256 = '{pin}'\napi_key_env = 'DEMO_KEY'\n");
        std::fs::write(&config, format!("writes = 'preview'\n{home}"))?;
        let mut command = Command::new(std::env::current_exe()?);
        // The person's own settings must not reach it.
        let names = std::env::vars_os().map(|(name, _)| name);
        names.filter(|name| name.to_string_lossy().contains("UNIFI_")).for_each(|name| _ = command.env_remove(name));
        command.env("MCP_UNIFI_CONFIG", config).env("MCP_UNIFI_AUDIT_PATH", log).env("DEMO_KEY", console.api_key());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
        let (input, output) = server.stdin.take().zip(server.stdout.take()).context("the server has no pipes")?;
        let mut assistant = Self { server, input, output: BufReader::new(output).lines(), requests: 0 };
        let client = json!({"name": "assistant", "version": "1"});
        assistant
            .request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}))
            .await?;
        assistant.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await?;
        Ok(assistant)
    }

    async fn send(&mut self, message: Value) -> Result<()> {
        Ok(self.input.write_all(format!("{message}\n").as_bytes()).await?)
    }

    async fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.requests += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params})).await?;
        let line = self.output.next_line().await?.context("the server ended without an answer")?;
        Ok(serde_json::from_str::<Value>(&line)?["result"].take())
    }

    async fn leave(mut self) -> Result<()> {
        drop(self.input);
        self.server.wait().await?;
        Ok(())
    }
}
