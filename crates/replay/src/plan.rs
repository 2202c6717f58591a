//! The whole run for one site, planned before anything is written.

use std::collections::{BTreeMap, HashMap, HashSet};

use audit::{Place, Source};
use commands::{Restate, Site, wording::Description};
use engine::Engine;
use model::{Change, Identities, Kind, Op, Outcome, Ty, holds_placeholder, printable, with_ids};
use serde_json::{Value, json};

use crate::{
    Assumed, Cause, Destination, Error, Job, Problem, Request, Selection, Skip, assumed, destination,
    matching::Matching,
    portable::localise,
    problem::passing_over,
    rehearsal::{Rehearsal, Rehearsed},
    secrets::STAND_IN,
    selection::{Call, narrow},
    snapshot,
    story::{Story, lacks_secret},
    swaps::Swaps,
    transcribe::{Transcriber, is_id},
};

/// One logged call, as it will be made on the target.
#[derive(Clone, Debug)]
pub struct Command {
    pub place: Place,
    /// With the target's ids, or with placeholders for objects that the run makes. They may hold secrets.
    pub changes: Vec<Change>,
    pub refs: Identities,
    /// The changes in words.
    pub descriptions: Vec<Description>,
    pub warnings: Vec<String>,
    /// False for a preview that stays one.
    pub applies: bool,
    /// Whether it deletes something that the log only previewed deleting.
    pub needs_yes: bool,
    pub(crate) tool: String,
    pub(crate) args: Value,
    pub(crate) reason: Option<String>,
    pub(crate) source: Source,
}

impl Command {
    pub(crate) fn holds_stand_in(&self) -> bool {
        self.changes.iter().any(|change| json!(change.after).to_string().contains(STAND_IN))
    }
}

#[derive(Debug)]
pub struct Plan {
    pub destination: Destination,
    pub commands: Vec<Command>,
    /// While there is one, nothing may be written.
    pub problems: Vec<Problem>,
    pub warnings: Vec<String>,
    pub skipped: BTreeMap<Skip, usize>,
    /// The names that `--secrets` would give them under.
    pub missing_secrets: Vec<String>,
    /// What the calls take for granted. Only a plan for a simulator lists it.
    pub assumed: Vec<Assumed>,
}

impl Plan {
    /// A plan for each site that the selected calls go to.
    pub async fn all(engine: &Engine, selection: &Selection, request: &Request) -> Result<Vec<Self>, Error> {
        let mut plans = Vec::new();
        for (destination, mut calls) in destination::route(engine, request, &selection.calls)? {
            let (commands, problems, warnings, skipped, missing_secrets, assumed) = Default::default();
            let mut plan = Self { destination, commands, problems, warnings, skipped, missing_secrets, assumed };
            let simulated = calls.iter().find(|call| call.record.stub_mode).map(|call| call.place.clone());
            let planned = match plan.destination.open(engine, &mut calls).await {
                Ok(site) => match plan.fill(engine, request, &site, calls).await {
                    Ok(()) if plan.commands.is_empty() => Ok(()),
                    Ok(()) => Ok(plan.destination.check_stub_record(&site, request, simulated)?),
                    failed => failed,
                },
                Err(error) => Err(error),
            };
            if let Err(error) = planned {
                let message = format!("cannot read {}: {error}", plan.destination);
                let remedy = "`unifi-mcp doctor` checks the connection; --site names another site.".into();
                plan.problems.push(Problem { cause: Cause::Unreachable, place: None, message, remedy });
            }
            plan.problems.sort_by_key(|problem| problem.place.as_ref().map(|place| (place.file.clone(), place.line)));
            plans.push(plan);
        }
        Ok(plans)
    }

    /// The changes that the run would write.
    pub fn writes(&self) -> impl Iterator<Item = &Change> {
        let commands = self.commands.iter().filter(|command| command.applies);
        commands.flat_map(|command| &command.changes).filter(|change| !change.only_marks_place())
    }

    fn skip(&mut self, reason: Skip) {
        *self.skipped.entry(reason).or_default() += 1;
    }

    async fn fill(
        &mut self,
        engine: &Engine,
        request: &Request,
        site: &Site,
        mut calls: Vec<Call>,
    ) -> commands::Result<()> {
        self.unseal(engine, request, &mut calls);
        if request.job == Job::Undo {
            calls = calls.into_iter().rev().filter_map(|call| self.invert(request, call)).collect();
        }
        let mut swaps = Swaps::resolve(&request.swaps, site, &calls).await;
        swaps.apply(&mut calls);
        self.warnings.extend(swaps.warnings);
        let mut calls = self.transcribe(request, site, calls).await?;
        calls.retain_mut(|call| {
            narrow(&mut call.record.changes, &request.filter.kinds);
            let off =
                call.record.changes.iter().find(|one| !engine.settings().modules.contains(&one.kind.spec().module));
            let refusal =
                off.and_then(|change| engine.refusal(&self.destination.controller, [change].into_iter(), false));
            self.problems.extend(refusal.iter().map(|refusal| call.refusal(refusal)));
            refusal.is_none()
        });
        for call in calls.iter_mut().filter(|call| !call.is_at_home) {
            self.warnings.extend(localise(site, call).await?);
        }
        calls.retain_mut(|call| self.check_served(request, site, call));
        self.check_listed_hardware(request, site, &mut calls).await?;
        let (previews, writes): (Vec<_>, Vec<_>) =
            calls.into_iter().partition(|call| call.is_preview() && !request.apply);
        self.rehearse(engine, request, site, &writes, true).await?;
        // What is wrong with a preview that stays one stops nothing.
        let count = self.problems.len();
        self.rehearse(engine, request, site, &previews, false).await?;
        self.warnings.extend(self.problems.drain(count..).map(|problem| format!("A preview is left out: {problem}")));
        Ok(())
    }

    fn unseal(&mut self, engine: &Engine, request: &Request, calls: &mut [Call]) {
        let Some(key) = &engine.settings().audit.key else { return };
        for call in calls.iter_mut().filter(|call| call.is_at_home || request.carry_secrets) {
            if let Err(error) = audit::unseal(&mut call.record, key) {
                self.warnings.push(format!("{}: {error}.", call.place));
            }
        }
    }

    fn invert(&mut self, request: &Request, mut call: Call) -> Option<Call> {
        if call.record.v == 0 {
            self.problems.push(call.refusal("this line is another tool's, and holds no earlier values to go back to."));
            return None;
        }
        let Restate { changes, refs, .. } = Restate::inverse_of(call.record.undoable(), call.record.refs.clone());
        (call.record.changes, call.record.refs, call.record.dry_run) = (changes, refs, false);
        if call.is_action() && !call.is_asked_for(request) {
            self.skip(Skip::OpensDoor);
            return None;
        }
        Some(call)
    }

    async fn transcribe(&mut self, request: &Request, site: &Site, calls: Vec<Call>) -> commands::Result<Vec<Call>> {
        if calls.iter().all(|call| !call.record.changes.is_empty()) {
            return Ok(calls);
        }
        let mut transcriber = Transcriber::new(site, calls.iter().map(|call| &call.record));
        let mut kept = Vec::new();
        for mut call in calls {
            if !call.record.changes.is_empty() {
                transcriber.follow(&call.record);
                kept.push(call);
                continue;
            }
            match transcriber.transcribe(&mut call.record).await {
                Ok(()) if call.is_action() && !call.is_asked_for(request) => self.skip(Skip::Action),
                Ok(()) => kept.push(call),
                Err(commands::Error::Controller(error)) if !error.is_unsupported() => return Err(error.into()),
                // It changed nothing where it was made, so no later call depends on it.
                Err(_) if call.record.outcome == Some(Outcome::Unchanged) => self.skip(Skip::AlreadySo),
                Err(error) => {
                    if let (true, commands::Error::Missing { kind, name, .. }) = (request.stub, &error) {
                        self.assumed.push(Assumed::named(*kind, name));
                    }
                    self.report_untranscribed(request, &call, error);
                }
            }
        }
        Ok(kept)
    }

    fn report_untranscribed(&mut self, request: &Request, call: &Call, error: commands::Error) {
        let problem = match error {
            commands::Error::Missing { kind, name, .. } if request.skip_missing => {
                self.warnings.push(passing_over(&call.place, &kind.subject(&name)));
                return self.skip(Skip::Missing);
            }
            commands::Error::Missing { kind, name, .. } => {
                let (label, name) = (kind.label(), printable(&name).into_owned());
                let message = match is_id(&name) {
                    true => format!("the log knows {label} {name} only by an id, which the target does not have."),
                    false => format!("the target has no {label} '{name}'."),
                };
                call.problem(
                    Cause::Missing,
                    message,
                    format!("--map '{name}=NEW' says which it is; --skip-missing passes over it."),
                )
            }
            _ => call.refusal(format!("cannot replay {}: {error}", printable(&call.record.tool))),
        };
        match call.is_preview() && !request.apply {
            true => self.warnings.push(format!("A preview is left out: {problem}")),
            false => self.problems.push(problem),
        }
    }

    /// Whether the call goes on. A field that the target's credential cannot read would otherwise pass for an unset one.
    fn check_served(&mut self, request: &Request, site: &Site, call: &mut Call) -> bool {
        let check = |change: &Change| site.check_served(change.kind, change.after.keys()).err();
        let Some(error) = call.record.changes.iter().find_map(check) else { return true };
        if !request.skip_missing && !request.stub && (request.apply || !call.is_preview()) {
            self.problems.push(call.problem(Cause::Refused, error.to_string(), "--skip-missing goes on without it."));
            return false;
        }
        self.warnings.push(format!("{}: left out, because {error}", call.place));
        // A call's fields belong together, and a snapshot's do not.
        let is_snapshot = call.record.tool == snapshot::TOOL;
        for change in call.record.changes.iter_mut().filter(|_| is_snapshot) {
            change.after.retain(|path, _| site.check_served(change.kind, [path]).is_ok());
        }
        if !is_snapshot {
            self.skip(Skip::Missing);
        }
        is_snapshot
    }

    /// Lists of hardware, such as an AP group's, hold MACs instead of ids, which matching does not follow.
    async fn check_listed_hardware(
        &mut self,
        request: &Request,
        site: &Site,
        calls: &mut [Call],
    ) -> commands::Result<()> {
        let mut reported = HashSet::new();
        for call in calls {
            let mut absent: Vec<(Kind, String)> = Vec::new();
            for change in &mut call.record.changes {
                for (path, value) in &mut change.after {
                    let field = change.kind.field(path).map(|field| field.ty);
                    let (Some(Ty::List(Ty::MacOf(kind))), Some(macs)) = (field, value.as_array_mut()) else { continue };
                    for mac in macs.iter().filter_map(|mac| mac.as_str()?.parse().ok()) {
                        absent.extend(site.by_mac(*kind, mac).await?.is_none().then(|| (*kind, mac.to_string())));
                    }
                    let listed = macs.len();
                    macs.retain(|mac| !absent.iter().any(|(_, absent)| mac == absent));
                    if request.skip_missing && macs.len() < listed {
                        let (place, label, key, kept) =
                            (&call.place, change.kind.label(), printable(&change.key), macs.len());
                        self.warnings.push(format!(
                            "{place}: {label} '{key}' gets {kept} of its {listed} devices, as the target lacks the rest. --map names others."
                        ));
                    }
                }
            }
            for (kind, mac) in absent.into_iter().filter(|absent| reported.insert(absent.clone())) {
                self.assumed.extend(request.stub.then(|| Assumed::named(kind, &mac)));
                self.report_untranscribed(
                    request,
                    call,
                    commands::Error::Missing { kind, name: mac, hint: String::new() },
                );
            }
        }
        Ok(())
    }

    async fn rehearse(
        &mut self,
        engine: &Engine,
        request: &Request,
        site: &Site,
        calls: &[Call],
        applies: bool,
    ) -> commands::Result<()> {
        let mut story = Story::tell(calls);
        story.give_secrets(&request.secrets);
        let mut steps = story.threads.iter().flat_map(|thread| &thread.steps);
        if request.job == Job::Drift && steps.any(|step| lacks_secret(&step.change.after)) {
            self.warnings.push("Some secrets are not in the log. --secrets or --carry-secrets gives them.".into());
        }
        for (earlier, later, thread) in story.clashes.iter().filter(|_| applies) {
            let (later, subject) = (&calls[*later].place, story.threads[*thread].subject());
            let message =
                format!("{later} changes {subject} without seeing this preview, and the two cannot be merged.");
            self.problems.push(calls[*earlier].refusal(message));
        }
        let matching = Matching::find(&story, calls, request, site).await?;
        if request.stub {
            self.assumed.extend(assumed::by(&story, calls, &matching));
        }
        let rehearsal = Rehearsal::run(&story, calls, request, site, matching).await?;
        let mut troubled: HashSet<_> = rehearsal
            .problems
            .iter()
            .filter_map(|problem| problem.place.clone())
            .map(|place| (place.file, place.line))
            .collect();
        self.problems.extend(rehearsal.problems);
        self.warnings.extend(rehearsal.warnings);
        if applies && !request.stub && request.job != Job::Drift {
            for (name, call) in rehearsal.missing_secrets {
                self.problems.push(missing_secret(&calls[call], &name, request));
                self.missing_secrets.push(name);
            }
        }
        let mut replaced_by: HashMap<usize, Vec<usize>> = HashMap::new();
        story.replaced.iter().for_each(|(earlier, later)| replaced_by.entry(*later).or_default().push(*earlier));
        let mut used = HashSet::new();
        for mut rehearsed in rehearsal.rehearsed {
            used.extend(rehearsed.1.iter().copied());
            let mut index = 0;
            while let Some(source) = rehearsed.1.get(index).copied() {
                rehearsed.1.extend(replaced_by.remove(&source).unwrap_or_default());
                index += 1;
            }
            let call = &calls[rehearsed.1[0]];
            let command = command(rehearsed, calls, request, applies);
            let refusal = engine.refusal(&self.destination.controller, command.changes.iter(), applies);
            if let Some(refusal) = refusal.filter(|_| request.job != Job::Drift) {
                troubled.insert((call.place.file.clone(), call.place.line));
                self.problems.push(call.refusal(refusal));
            }
            self.commands.push(command);
        }
        for (index, call) in calls.iter().enumerate().filter(|(index, _)| !used.contains(index)) {
            match index {
                _ if troubled.contains(&(call.place.file.clone(), call.place.line)) => {}
                _ if rehearsal.passed_over.contains(&index) => self.skip(Skip::Missing),
                _ if call.is_taken_up => self.skip(Skip::AppliedLater),
                _ if story.replaced.contains_key(&index) => self.skip(Skip::Replaced),
                _ => self.skip(Skip::AlreadySo),
            }
        }
        Ok(())
    }
}

fn missing_secret(call: &Call, name: &str, request: &Request) -> Problem {
    let remedy = match request.secrets.look_alike(name) {
        Some(given) => format!("The secrets file has \"{}\", whose letter case differs.", printable(given)),
        None if call.record.sealed.is_some() && !call.is_at_home => {
            "--carry-secrets takes it from the sealed record, given the audit key; --secrets FILE gives another.".into()
        }
        None => "--secrets FILE gives it; --accept-loss goes on without it.".into(),
    };
    call.problem(Cause::Secret, format!("the secret \"{}\" is not in the log.", printable(name)), remedy)
}

fn command((plan, sources): Rehearsed, calls: &[Call], request: &Request, applies: bool) -> Command {
    let Call { record, place, .. } = &calls[sources[0]];
    let descriptions = plan.describe();
    let mut changes: Vec<_> = plan.changes().cloned().collect();
    // The engine gives out the same placeholders, and must not take these for its own.
    let planned = plan.refs.keys().filter(|id| holds_placeholder(id)).map(|id| (id.clone(), format!("planned {id}")));
    let ids: HashMap<_, _> = planned.collect();
    changes.iter_mut().for_each(|change| change.replace_ids(&ids));
    let refs = with_ids(plan.refs, &ids);
    let mut seen = HashSet::new();
    let source_ids =
        sources.iter().filter(|call| seen.insert(**call)).map(|call| calls[*call].record.id.clone()).collect();
    let (tool, args, reason, source) = match request.job {
        Job::Undo => ("unifi_undo".into(), json!({"audit_id": record.id}), None, Source::Undo(source_ids)),
        _ if record.tool == snapshot::TOOL => ("unifi_restore".into(), json!({}), None, Source::Replay(source_ids)),
        _ => (record.tool.clone(), record.args.clone(), record.reason.clone(), Source::Replay(source_ids)),
    };
    let needs_yes = applies && record.dry_run && changes.iter().any(|change| change.op == Op::Delete);
    Command {
        place: place.clone(),
        changes,
        refs,
        descriptions,
        warnings: plan.warnings,
        applies,
        needs_yes,
        tool,
        args,
        reason,
        source,
    }
}
