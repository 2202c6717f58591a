//! The whole run for one site, planned before anything is written.

use std::collections::{BTreeMap, HashMap, HashSet};

use commands::{Placeholders, Restate, Site};
use engine::Engine;
use model::{Change, Kind, Outcome, Ty, printable};

use crate::{
    Assumed, Cause, Command, Destination, Error, Job, Problem, Request, Selection, Skip, assumed,
    command::missing_secret,
    destination, draft,
    matching::Matching,
    portable::localise,
    previews::check_sessions,
    problem::passing_over,
    rehearsal::Rehearsal,
    selection::{Call, narrow},
    snapshot,
    story::{Story, lacks_secret},
    swaps::Swaps,
    transcribe::{Transcriber, is_id},
};

#[derive(Debug)]
pub struct Plan {
    pub destination: Destination,
    pub commands: Vec<Command>,
    /// The previews that are to be applied and change nothing. A record of each says that it is no longer pending.
    pub(crate) already_so: Vec<Command>,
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
            let (commands, already_so, problems, warnings, skipped, missing_secrets, assumed) = Default::default();
            let mut plan =
                Self { destination, commands, already_so, problems, warnings, skipped, missing_secrets, assumed };
            let simulated = calls.iter().find(|call| call.record.stub_mode).map(|call| call.place.clone());
            let planned = match plan.destination.open(engine, &mut calls).await {
                Ok(site) => {
                    plan.keep_pending(selection, &mut calls);
                    check_sessions(&calls, request)?;
                    match plan.fill(engine, request, &site, calls).await {
                        Ok(()) if plan.commands.is_empty() => Ok(()),
                        Ok(()) => Ok(plan.destination.check_stub_record(&site, request, simulated)?),
                        failed => failed,
                    }
                }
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

    /// What `--plan` takes: the same for two plans only if they write the same.
    pub fn digest(plans: &[Self], engine: &Engine) -> Result<String, audit::LogError> {
        let mut digest = String::new();
        for plan in plans {
            for Command { changes, refs, .. } in plan.commands.iter().filter(|command| command.applies) {
                let so_far = format!("{digest} {}", plan.destination);
                digest = commands::Plan::of(changes.clone(), refs.clone()).digest(&so_far, engine.fingerprinter())?;
            }
        }
        Ok(digest)
    }

    /// Drops the previews that an earlier run has applied on this site, and gives the rest the ids of what those made.
    fn keep_pending(&mut self, selection: &Selection, calls: &mut Vec<Call>) {
        let site = self.destination.key();
        calls.retain(|call| selection.fates.on(&call.record.id, &site).map(|fate| self.skip(fate.into())).is_none());

        let previews = calls.iter_mut().filter(|call| call.is_preview()).map(|call| &mut call.record);
        let mut made_later = selection.fates.renumber(previews, &site);
        for call in calls.iter_mut().filter(|call| call.is_preview()) {
            call.spent = selection.fates.spent(&call.record.id);
            call.made_later = made_later.remove(&call.record.id).unwrap_or_default();
            if call.is_at_home && !selection.successors.is_empty() {
                call.record.replace_ids(&selection.successors);
            }
        }
    }

    pub(crate) fn skip(&mut self, reason: Skip) {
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
            self.check_undoable(engine, request, site, &calls).await?;
            calls = calls.into_iter().rev().filter_map(|call| self.invert(request, call)).collect();
        }
        let mut swaps = Swaps::resolve(&request.swaps, site, &calls).await;
        swaps.apply(&mut calls);
        self.warnings.extend(swaps.warnings);

        let (mut previews, calls): (Vec<_>, Vec<_>) = calls.into_iter().partition(Call::is_preview);
        let mut calls = self.transcribe(request, site, calls).await?;
        calls.iter_mut().for_each(|call| narrow(&mut call.record.changes, &request.filter.kinds));
        let mut is_in_reach = |call: &Call| {
            let off =
                call.record.changes.iter().find(|one| !engine.settings().modules.contains(&one.kind.spec().module));
            let refusal =
                off.and_then(|change| engine.refusal(&self.destination.controller, [change].into_iter(), false));
            self.problems.extend(refusal.iter().map(|refusal| call.refusal(refusal)));
            refusal.is_none()
        };
        calls.retain(&mut is_in_reach);
        previews.retain(&mut is_in_reach);

        for call in calls.iter_mut().filter(|call| !call.is_at_home) {
            self.warnings.extend(localise(site, call).await?);
        }
        calls.retain_mut(|call| self.check_served(request, site, call));
        self.check_listed_hardware(request, site, &mut calls).await?;

        let placeholders = Placeholders::default();
        self.rehearse(engine, request, site, &calls, &placeholders).await?;
        previews.retain_mut(|call| self.check_served(request, site, call));
        if request.stub {
            let story = Story::tell(&previews);
            self.assumed.extend(assumed::by(
                &story,
                &previews,
                &Matching::find(&story, &previews, request, site).await?,
            ));
        }
        self.plan_previews(engine, request, site, previews, &placeholders).await
    }

    fn unseal(&mut self, engine: &Engine, request: &Request, calls: &mut [Call]) {
        let Some(key) = &engine.settings().audit.key else { return };
        for call in calls.iter_mut().filter(|call| call.is_at_home || request.carry_secrets) {
            let may_be_given = call.is_preview() && call.record.source.is_none() && !request.secrets.is_empty();
            let scrubbed = may_be_given.then(|| call.record.args.clone());
            match (audit::unseal(&mut call.record, key), scrubbed) {
                (Err(error), _) => self.warnings.push(format!("{}: {error}.", call.place)),
                (Ok(()), Some(scrubbed)) => {
                    let clear = std::mem::replace(&mut call.record.args, scrubbed);
                    call.sealed_secrets = draft::secrets::hidden_by(&call.record.args, &clear);
                }
                (Ok(()), None) => {}
            }
        }
    }

    /// What the values in the records cannot tell: that a write is yet to show, or that a secret has been changed since.
    async fn check_undoable(
        &mut self,
        engine: &Engine,
        request: &Request,
        site: &Site,
        calls: &[Call],
    ) -> commands::Result<()> {
        let at_home = || calls.iter().rev().filter(|call| call.is_at_home);
        for call in at_home() {
            self.warnings.extend(engine::wait_for_late_writes(site, &call.record).await?);
        }

        let (successors, mut checked) = (HashMap::new(), HashSet::new());
        for call in at_home().filter(|_| !request.force) {
            match engine::check_secrets(site, engine.fingerprinter(), &call.record, &successors, &mut checked).await {
                Err(commands::Error::Conflict(message)) => {
                    self.problems.push(call.problem(Cause::Conflict, message, "--force goes on all the same."));
                }
                Err(commands::Error::Controller(error)) if error.is_unsupported() => {}
                checked => checked?,
            }
        }
        Ok(())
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
                Err(error) => self.report_unplanned(request, &call, error),
            }
        }
        Ok(kept)
    }

    pub(crate) fn report_unplanned(&mut self, request: &Request, call: &Call, error: commands::Error) {
        if let (true, commands::Error::Missing { kind, name, .. }) = (request.stub, &error) {
            self.assumed.push(Assumed::named(*kind, name));
        }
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
        self.report(request, call, problem);
    }

    /// What is wrong with a preview that stays one stops nothing.
    pub(crate) fn report(&mut self, request: &Request, call: &Call, problem: Problem) {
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
                self.report_unplanned(request, call, commands::Error::Missing { kind, name: mac, hint: String::new() });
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
        placeholders: &Placeholders,
    ) -> commands::Result<()> {
        let mut story = Story::tell(calls);
        story.give_secrets(&request.secrets);
        let mut steps = story.threads.iter().flat_map(|thread| &thread.steps);
        if request.job == Job::Drift && steps.any(|step| lacks_secret(&step.change.after)) {
            self.warnings.push("Some secrets are not in the log. --secrets or --carry-secrets gives them.".into());
        }
        let matching = Matching::find(&story, calls, request, site).await?;
        if request.stub {
            self.assumed.extend(assumed::by(&story, calls, &matching));
        }
        let rehearsal = Rehearsal::run(&story, calls, request, site, matching, placeholders).await?;
        let mut troubled: HashSet<_> = rehearsal
            .problems
            .iter()
            .filter_map(|problem| problem.place.clone())
            .map(|place| (place.file, place.line))
            .collect();
        self.problems.extend(rehearsal.problems);
        self.warnings.extend(rehearsal.warnings);
        if !request.stub && request.job != Job::Drift {
            for (name, call) in rehearsal.missing_secrets {
                self.problems.push(missing_secret(&calls[call], &name, request));
                self.missing_secrets.push(name);
            }
        }
        let mut used = HashSet::new();
        for (plan, sources) in rehearsal.rehearsed {
            used.extend(sources.iter().copied());
            let (call, mut seen) = (&calls[sources[0]], HashSet::new());
            let sources = sources.iter().filter(|one| seen.insert(**one)).map(|one| calls[*one].record.id.clone());
            let command = Command::new(plan, call, sources.collect(), request, true);
            let refusal = engine.refusal(&self.destination.controller, command.changes.iter(), true);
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
                _ => self.skip(Skip::AlreadySo),
            }
        }
        Ok(())
    }
}
