//! Replay, undo and drift: one flow, from the flags through the plan and the question to the run.

use std::{io, path::PathBuf, process::ExitCode};

use anyhow::{Error, Result, ensure};
use audit::{Filter, Record};
use clap::Args;
use common::terminal;
use engine::Engine;
use indicatif::{ProgressBar, ProgressStyle};
use replay::{Cause, Command, Job, Plan, Request, Secrets, Selection, Swap, Tally, roll_back};

use crate::{
    filters::Filters,
    logs::{Logs, warn_of},
    plan_output::Printer,
    stub::Stub,
};

/// The flags that say where the calls go.
#[derive(Args)]
#[command(next_help_heading = "Target")]
pub struct Target {
    /// The controller to use [default: the one that each record names]
    #[arg(long, value_name = "NAME")]
    controller: Option<String>,
    /// The site to use, by slug, label or UUID [default: the one that each record names]
    #[arg(long)]
    site: Option<String>,
    /// Put another MAC or name in place of a logged one, as for replaced hardware
    #[arg(long = "map", value_name = "OLD=NEW")]
    swaps: Vec<Swap>,
    /// Pass over whatever needs an object that the target lacks
    #[arg(long)]
    skip_missing: bool,
    /// A TOML file with lines such as "wlan/iot" = "its passphrase"
    #[arg(long, value_name = "FILE")]
    secrets: Option<PathBuf>,
    /// Use sealed secrets on a site other than the one that was logged
    #[arg(long)]
    carry_secrets: bool,
}

/// What replay, undo and drift all take.
#[derive(Args)]
pub struct Shared {
    #[command(flatten)]
    logs: Logs,
    /// Accept records that do not match their hash
    #[arg(long)]
    allow_edited: bool,
    /// Print one JSON object per line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    filters: Filters,
}

/// What those that write take besides.
#[derive(Args, Default)]
#[command(next_help_heading = "Writing")]
pub struct Writing {
    /// Overwrite and delete objects that hold values which the records never saw
    #[arg(long)]
    force: bool,
    /// Make an object even without something that it had and the log does not hold
    #[arg(long)]
    accept_loss: bool,
    /// Do not ask before writing
    #[arg(long, short)]
    yes: bool,
    /// Write only if the plan is the one that a dry run gave this digest; it counts as a yes
    #[arg(long, value_name = "DIGEST")]
    plan: Option<String>,
    /// Take the whole run back if a step fails
    #[arg(long)]
    atomic: bool,
}

#[derive(Args)]
pub struct ReplayArgs {
    /// Turn the pending previews into writes
    #[arg(long)]
    apply: bool,
    /// Show the plan and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Replay on a simulator that is given the objects and secrets that the log assumes
    #[arg(long, conflicts_with_all = ["controller", "site"])]
    stub: bool,
    /// Also repeat one-off actions, such as restarts, and changes that open a door
    #[arg(long)]
    actions: bool,
    /// Also try the calls that failed
    #[arg(long)]
    include_failed: bool,
    #[command(flatten)]
    shared: Shared,
    #[command(flatten)]
    writing: Writing,
}

/// Take back the changes of the selected calls, newest first
#[derive(Args)]
pub struct UndoArgs {
    /// Write; without it, undo only shows its plan
    #[arg(long, conflicts_with = "dry_run")]
    apply: bool,
    /// Show the plan and write nothing, which is the default
    #[arg(long)]
    dry_run: bool,
    /// Also take back calls whose undo opens a door
    #[arg(long)]
    actions: bool,
    #[command(flatten)]
    shared: Shared,
    #[command(flatten)]
    writing: Writing,
}

/// Compare a controller with a log or snapshot, and exit 1 if they differ
#[derive(Args)]
pub struct DriftArgs {
    #[command(flatten)]
    shared: Shared,
}

pub fn replay(
    ReplayArgs { apply, dry_run, stub, actions, include_failed, shared, writing }: ReplayArgs,
) -> Result<ExitCode> {
    run(Request { apply, stub, actions, include_failed, ..Request::default() }, shared, writing, !dry_run)
}

pub fn undo(UndoArgs { apply, actions, shared, writing, .. }: UndoArgs) -> Result<ExitCode> {
    run(Request { job: Job::Undo, actions, ..Request::default() }, shared, writing, apply)
}

pub fn drift(DriftArgs { shared }: DriftArgs) -> Result<ExitCode> {
    run(Request { job: Job::Drift, ..Request::default() }, shared, Writing::default(), false)
}

fn run(request: Request, shared: Shared, writing: Writing, may_write: bool) -> Result<ExitCode> {
    let Shared { logs, allow_edited, json, target, filters } = shared;
    let Target { controller, site, swaps, skip_missing, secrets, carry_secrets } = target;
    let Writing { force, accept_loss, .. } = writing;
    let filter = Filter::from(filters);
    ensure!(
        !logs.paths.is_empty() || filter != Filter::default() || request.job == Job::Drift,
        "name a log file, or choose from the configured log with a filter such as --session last"
    );
    let secrets = secrets.map(|path| Secrets::read(&path)).transpose().map_err(Error::msg)?.unwrap_or_default();
    let request = Request {
        filter,
        controller,
        site,
        swaps,
        skip_missing,
        secrets,
        carry_secrets,
        force,
        accept_loss,
        allow_edited,
        ..request
    };
    let mut settings = engine::Settings::load()?;
    let selection = Selection::read(&logs.open()?, &request, &settings.audit)?;
    warn_of(&selection.passed_over);
    let stub = request.stub.then(|| Stub::start(&mut settings, &selection)).transpose()?;
    let engine = Engine::new(settings);
    let mut session =
        Session { printer: Printer::new(request.job, json), request, engine, selection, writing, may_write };
    common::block_on(async {
        if let Some(stub) = &stub {
            stub.furnish(&session.engine, &session.selection, &session.request).await?;
        }
        let status = session.run().await;
        session.engine.drain().await;
        status
    })
}

struct Session {
    request: Request,
    engine: Engine,
    selection: Selection,
    printer: Printer,
    writing: Writing,
    may_write: bool,
}

impl Session {
    async fn run(&mut self) -> Result<ExitCode> {
        if let Some(fault) = self.may_write.then(|| self.engine.log_fault()).flatten() {
            eprintln!("Nothing was sent: {}", model::printable(&fault));
            return Ok(ExitCode::FAILURE);
        }
        let plans = self.plan().await?;
        let has_problems = !self.selection.problems.is_empty() || plans.iter().any(|plan| !plan.problems.is_empty());
        let has_writes = plans.iter().any(|plan| plan.writes().next().is_some());
        // An empty snapshot, or a mistyped id or name, must not pass for a clean result.
        let Filter { only, from, client, tools, session, .. } = &self.request.filter;
        let names_session = session.as_deref().is_some_and(|session| !matches!(session, "all" | "last"));
        let names_something =
            !only.is_empty() || !tools.is_empty() || from.is_some() || client.is_some() || names_session;
        let is_amiss = self.selection.is_empty() && (self.request.job == Job::Drift || names_something);
        let is_failure = has_problems || is_amiss || (has_writes && self.request.job == Job::Drift);
        let printed = self.printer.plans(&self.selection, &plans, self.may_write);
        // A closed pipe must not turn a failure into a success, nor a run that never started into a finished one.
        if is_failure || (printed.is_err() && has_writes && self.may_write) {
            return Ok(ExitCode::FAILURE);
        }
        printed?;

        let wants_digest = has_writes && (!self.may_write || self.writing.plan.is_some());
        let digest = wants_digest.then(|| Plan::digest(&plans, &self.engine)).transpose()?;
        if digest
            .as_ref()
            .zip(self.writing.plan.as_ref())
            .is_some_and(|(now, given)| !now.eq_ignore_ascii_case(given.trim()))
        {
            eprintln!("Nothing was written: this is not the plan that --plan names. Read it again with --dry-run.");
            return Ok(ExitCode::FAILURE);
        }
        if !self.may_write {
            digest.iter().try_for_each(|digest| self.printer.digest(digest))?;
            return Ok(ExitCode::SUCCESS);
        }
        if has_writes && let Some(refusal) = self.ask(&plans)? {
            eprintln!("{refusal}");
            return Ok(ExitCode::FAILURE);
        }

        let (tally, written) = self.write(&plans).await?;
        self.printer.tally(tally).ok();
        if tally.failed + tally.not_started == 0 {
            return Ok(ExitCode::SUCCESS);
        }
        let rolled_back = if self.writing.atomic { Some(roll_back(&self.engine, &written).await) } else { None };
        self.printer.aftermath(&written, rolled_back).ok();
        Ok(ExitCode::FAILURE)
    }

    /// Plans, and plans again if the person can give the secrets that are all that is missing.
    async fn plan(&mut self) -> Result<Vec<Plan>> {
        let plans = Plan::all(&self.engine, &self.selection, &self.request).await?;
        let problems = || plans.iter().flat_map(|plan| &plan.problems).chain(&self.selection.problems);
        let lacks_only_secrets =
            problems().next().is_some() && problems().all(|problem| problem.cause == Cause::Secret);
        if !(lacks_only_secrets && self.may_write && terminal::is_attended()) {
            return Ok(plans);
        }
        for name in plans.iter().flat_map(|plan| &plan.missing_secrets) {
            let secret =
                terminal::ask_secret(&format!("Secret for {} (hidden; empty to stop):", model::printable(name)))?;
            if secret.expose().is_empty() {
                break;
            }
            self.request.secrets.insert(name, secret);
        }
        Ok(Plan::all(&self.engine, &self.selection, &self.request).await?)
    }

    /// Why the run may not start, if it may not.
    fn ask(&self, plans: &[Plan]) -> Result<Option<String>> {
        if self.writing.yes || self.writing.plan.is_some() || self.request.stub {
            return Ok(None);
        }
        if terminal::is_attended() {
            return Ok((!terminal::confirm("Make these changes?", false)?).then(|| "Nothing was written.".into()));
        }
        let mut commands = plans.iter().flat_map(|plan| &plan.commands);
        Ok(commands.find_map(|Command { place, needs_yes, .. }| {
            Some(format!("{place}: {} needs a yes. Nothing was written; give --yes.", (*needs_yes)?))
        }))
    }

    /// Also gives the records of the commands that were to write, in the order in which they ended.
    async fn write(&self, plans: &[Plan]) -> io::Result<(Tally, Vec<Record>)> {
        let stop = common::stop_on_signal()?;
        let count = plans.iter().flat_map(|plan| &plan.commands).filter(|command| command.applies).count();
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} commands, {eta} left");
        let bar = ProgressBar::new(count as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let (mut total, mut written) = (Tally::default(), Vec::new());
        for plan in plans {
            let is_stopped = || stop.is_cancelled() || total.failed > 0;
            let tally = plan.run(&self.engine, is_stopped, |ran| {
                bar.inc((ran.command.applies && !ran.command.changes.is_empty()).into());
                if self.printer.tells_of(&ran) {
                    // The log has the outcome, so a reader that has gone does not stop the run.
                    bar.suspend(|| self.printer.ran(&ran)).ok();
                }
                written.extend(ran.command.applies.then_some(ran.record));
            });
            let Tally { done, failed, not_started } = tally.await;
            total = Tally {
                done: total.done + done,
                failed: total.failed + failed,
                not_started: total.not_started + not_started,
            };
        }
        bar.finish_and_clear();
        Ok((total, written))
    }
}
