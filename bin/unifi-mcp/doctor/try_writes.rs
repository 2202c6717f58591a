//! `doctor --try-writes`: the same harmless writes on a controller and on the simulator, and how they differ.

use std::{
    collections::BTreeSet,
    io::{Write, stderr},
    process::ExitCode,
};

use anyhow::{Context, Result, bail, ensure};
use audit::LogSettings;
use commands::{Firewall, Site};
use common::terminal;
use engine::{Settings, Writes};
use model::{Field, Fields, Kind, Module, Object, Op, Ty, at, printable};
use serde_json::Value;
use simulator::{Contents, Options, Simulator};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::{
    Report, compat, conclude,
    discretion::Discretion,
    list,
    members::{self, json_type},
    problem,
    target::Target,
    trial_run::{Made, Step, TrialRun},
    trials::{Materials, Trial},
};

/// The simulator that the controller is compared with. Its calls go to a log that is thrown away.
struct Reference {
    target: Target,
    materials: Materials,
    _simulator: Simulator,
    _folder: TempDir,
}

pub async fn run(target: &Target, yes: bool) -> Result<ExitCode> {
    match target.settings.writes {
        mode @ (Writes::Off | Writes::Preview) => {
            bail!("the write mode is {mode}, so no write can be tried. See MCP_UNIFI_WRITES")
        }
        Writes::Approve if yes => {
            bail!("the write mode is approve, so a person must agree. Run it on a terminal, without --yes")
        }
        _ => ensure!(target.engine.settings().modules.contains(&Module::Network), "the network module is off"),
    }

    let site = target.site().await?;
    let materials = Materials::for_site(&site).await?;
    let reference = Reference::start(&site, &materials).await?;
    let discretion = Discretion::about(target, &site).await;
    let head = compat::console(target, &site).await;

    let mut report = Report::wide("Writes, compared with the simulator");
    let trials = choose(target, &site, &materials, &discretion, &mut report).await;
    ensure!(!trials.is_empty(), "no write can be tried.\n{}", anstream::adapter::strip_str(&report.text));
    if !agrees(target, &materials, &trials, yes)? {
        eprintln!("Nothing was written.");
        return Ok(ExitCode::FAILURE);
    }

    // From here on nothing may return early, or objects could be left without a word.
    let (stop, never) = (common::stop_on_signal()?, CancellationToken::new());
    let mut left = Vec::new();
    for (kind, trial) in &trials {
        // What is left has the name that the next trial's objects would get.
        if stop.is_cancelled() || !left.is_empty() {
            report.skip(kind.into(), "not tried, as the run was stopped");
            continue;
        }

        let real = TrialRun::of(trial, target, &stop).await;
        let simulated = match reference.materials.trial(*kind) {
            Ok(trial) => TrialRun::of(&trial, &reference.target, &never).await.steps,
            Err(_) => Vec::new(),
        };
        compare(kind.into(), &real.steps, &simulated, &discretion, &mut report);
        left.extend(real.made);
    }

    let mut ending = name_leftovers(target, &left);
    if stop.is_cancelled() {
        ending.fail("interrupted", "not every write was tried");
    }

    // Ctrl-C also ends a program that the report is piped to, which must not turn a failure into a success.
    let failures = report.failures + ending.failures;
    let printed = writeln!(anstream::stdout(), "{}\n{}\n{}", head.text, report.text, ending.text);
    match printed.map_err(Into::into).and_then(|()| conclude(failures)) {
        Err(_) if failures > 0 => Ok(ExitCode::FAILURE),
        status => status,
    }
}

impl Reference {
    async fn start(site: &Site, materials: &Materials) -> Result<Self> {
        let firewall = match site.firewall().await? {
            Firewall::Zones => simulator::Firewall::Zones,
            Firewall::Legacy => simulator::Firewall::Legacy,
        };
        let options = Options { firewall, contents: Contents::Empty, record_requests: false, ..Options::default() };
        let simulator = Simulator::start(options).context("cannot start the simulator")?;

        let folder = TempDir::new().context("cannot make a folder for the simulator's log")?;
        let mut settings = Settings::new(LogSettings::file(folder.path().join("audit.jsonl")));
        common::add_simulator(&mut settings, "simulator", &simulator)?;
        let target = Target::new(settings, Some("simulator".into()), None)?;

        let materials = materials.with_wan(Materials::for_site(&target.site().await?).await?.wan);
        Ok(Self { target, materials, _simulator: simulator, _folder: folder })
    }
}

/// The trials to run. The report says why each other kind has none.
async fn choose(
    target: &Target,
    site: &Site,
    materials: &Materials,
    discretion: &Discretion,
    report: &mut Report,
) -> Vec<(Kind, Trial)> {
    let mut trials = Vec::new();
    for &kind in Kind::ALL.iter().filter(|kind| kind.can_be_created()) {
        let trial = match materials.trial(kind) {
            Ok(trial) => trial,
            Err(reason) => {
                report.skip(kind.into(), format!("passed over: {reason}"));
                continue;
            }
        };

        // A zone-based site may still list traffic rules, but takes no new ones.
        let generation = if kind == Kind::TrafficRule { Kind::FirewallRule } else { kind };
        if let Err(error) = site.check_generation(generation).await.and(site.all(kind).await) {
            report.problem(kind.into(), &error.to_string(), discretion);
        } else if let Some(setting) = forbidding_setting(target, &trial) {
            report.skip(kind.into(), format!("passed over: {setting} forbids it"));
        } else {
            trials.push((kind, trial));
        }
    }
    trials
}

/// The gates are asked beforehand, so that nothing is made which may not be deleted.
fn forbidding_setting(target: &Target, trial: &Trial) -> Option<&'static str> {
    let objects = trial.objects.iter().map(|new| Object::planned(new.kind, &new.name, &Fields::new()));
    let changes: Vec<_> =
        objects.flat_map(|object| [Op::Create, Op::Update, Op::Delete].map(|op| object.change(op))).collect();

    let refusal = target.engine.refusal(&target.controller, changes.iter(), true)?;
    Some(
        ["MCP_UNIFI_DENY", "UNIFI_PASSWORD_WRITES"]
            .into_iter()
            .find(|name| refusal.contains(name))
            .unwrap_or("a setting"),
    )
}

/// This goes to standard error, as it names the controller and is no part of the report.
fn agrees(target: &Target, materials: &Materials, trials: &[(Kind, Trial)], yes: bool) -> Result<bool> {
    let (controller, site) = (printable(&target.controller), printable(target.site_name()));
    eprintln!("On '{controller}', site '{site}', this creates, changes and removes these, named {}:", materials.name);
    for (kind, trial) in trials {
        eprintln!("  - {}: {}", kind.label(), trial.about);
    }
    eprintln!("Devices may provision after each write, which can pause traffic and Wi-Fi for a moment.");

    ensure!(yes || terminal::is_attended(), "nothing was written. Run it on a terminal, or give --yes");
    Ok(yes || terminal::confirm("Go ahead?", false)?)
}

fn compare(name: &str, real: &[Step], simulated: &[Step], discretion: &Discretion, report: &mut Report) {
    let mut unmatched: Vec<_> = simulated.iter().collect();
    let mut found = BTreeSet::new();
    for step in real {
        let twin = unmatched.iter().position(|twin| twin.action == step.action).map(|place| unmatched.remove(place));
        if let Some(error) = &step.error {
            report.fail(name, format!("{}: {}", step.action, problem::describe(error, discretion)));
        } else if twin.is_some_and(|twin| twin.error.is_some()) {
            found.insert(format!("{}: only the simulator refuses it", step.action));
        }

        if let Some((stored, expected)) = step.stored.as_ref().zip(twin.and_then(|twin| twin.stored.as_ref()))
            && Into::<&str>::into(stored.kind) == name
        {
            found.extend(differences(stored, expected, discretion));
        }
    }

    if real.iter().all(|step| step.error.is_none()) {
        report.pass(name, list(real.iter().map(|step| &step.action)));
    }
    found.into_iter().for_each(|difference| report.note("", difference));
}

/// How the controller's object differs from the simulator's.
fn differences(real: &Object, simulated: &Object, discretion: &Discretion) -> Vec<String> {
    let mut found = Vec::new();
    for field in real.modelled() {
        let (ours, theirs) = (at(simulated.raw(), field.source), at(real.raw(), field.source));
        let (name, expected, stored) = (field.name, field.read(simulated.raw()), field.read(real.raw()));
        // Ids and places follow from what else a site holds.
        let is_comparable = field.ty.references(&expected).is_empty() && !matches!(name, "index" | "rule_index");

        if ours.is_null() && !theirs.is_null() {
            found.push(format!("adds {name}: {}", shown(field, theirs)));
        } else if theirs.is_null() && !ours.is_null() {
            found.push(format!("drops {name}"));
        } else if json_type(ours) != json_type(theirs) {
            found.push(format!("stores {name} as {}, not {}", json_type(theirs), json_type(ours)));
        } else if is_comparable && !field.same(&expected, &stored) {
            found.push(format!("stores {name} otherwise: {}, not {}", shown(field, theirs), shown(field, ours)));
        }
    }

    let [theirs, ours] = [real, simulated].map(|object| members::unknown(object, discretion));
    found.extend(theirs.difference(&ours).map(|(path, sort)| format!("adds the unknown member {path}: {sort}")));
    found.extend(ours.difference(&theirs).map(|(path, _)| format!("drops {path}")));
    found
}

/// A flag, a number or one of our own choices as it is. Of anything else, only the type.
fn shown(field: &Field, value: &Value) -> String {
    match (field.ty, value) {
        (_, Value::Bool(_)) | (Ty::Int(..) | Ty::Numbers(..), Value::Number(_)) => value.to_string(),
        (Ty::Choice(choices), Value::String(word)) if choices.contains(&word.as_str()) => word.clone(),
        _ => json_type(value).into(),
    }
}

/// The commands hold ids and the controller's name, so they go to standard error.
fn name_leftovers(target: &Target, left: &[Made]) -> Report {
    let mut report = Report::wide("Cleaning up");
    if left.is_empty() {
        report.pass("nothing is left", "");
    }

    for made in left {
        let state = if made.is_there { "is left" } else { "may be left" };
        let subject = made.kind.subject(&made.name);
        report.fail(made.kind.into(), format!("{subject} {state}"));
        writeln!(stderr(), "The {subject} {state}. Remove it with:\n  {}", made.removal(target)).ok();
    }
    report
}
