//! The pending previews, planned again in order from what they asked for, on the target as it is now.

mod departures;
pub(crate) mod secrets;

use std::collections::{HashMap, HashSet};

use audit::Source;
use commands::{Draft, Placeholders, Preview, Site, Turn, prepare_logged};
use engine::Engine;
use model::{Op, Outcome};

use crate::{
    Cause, Plan, Request, Skip,
    command::{Command, missing_secret},
    portable::localise,
    selection::{Call, narrow},
};

impl Plan {
    /// `site` shows what the run's other commands leave.
    pub(crate) async fn plan_previews(
        &mut self,
        engine: &Engine,
        request: &Request,
        site: &Site,
        mut calls: Vec<Call>,
        placeholders: &Placeholders,
    ) -> commands::Result<()> {
        prepare_logged(&mut calls.iter_mut().map(|call| &mut call.record).collect::<Vec<_>>());
        let calls = self.readable(request, site, calls).await?;

        // Only a plan tells what each secret is for, and so what it is called. The second one has those that were given.
        let mark = site.mark();
        let (mut turns, stand_ins) = plan_with(request, site, &calls, placeholders, &HashMap::new()).await?;
        let needs = secrets::needs(&turns, &stand_ins.concat());
        let sealed = calls.iter().zip(&stand_ins).flat_map(|(call, own)| own.iter().zip(&call.sealed_secrets));
        let sealed = sealed.filter(|(_, secret)| !model::holds_marker(&secret.as_str().into()));
        let mut given: HashMap<_, _> = sealed.map(|(stand_in, secret)| (stand_in.clone(), secret.clone())).collect();
        given.extend(secrets::given(&needs, &request.secrets));
        if !given.is_empty() {
            site.rewind(mark);
            turns = plan_with(request, site, &calls, placeholders, &given).await?.0;
        }

        let lacking: Vec<_> = needs.iter().filter(|need| !given.contains_key(&need.stand_in)).collect();
        for need in lacking.iter().filter(|_| request.apply && !request.stub) {
            if !self.missing_secrets.contains(&need.names[0]) {
                self.problems.push(missing_secret(&calls[need.preview], &need.names[0], request));
                self.missing_secrets.push(need.names[0].clone());
            }
        }

        let lacking: HashSet<_> = lacking.iter().map(|need| need.preview).collect();
        let mut touched = HashSet::new();
        for turn in turns {
            let lacks_secret = turn.authors.iter().any(|author| lacking.contains(author));
            let call = &calls[turn.preview];
            if request.apply
                && turn.plan.as_ref().is_ok_and(|plan| plan.steps.is_empty())
                && let Some(subject) =
                    departures::unset_secret(&call.record, site, engine.fingerprinter(), &touched).await?
            {
                let message =
                    format!("the secret given for {subject} is the one that it has, not the one that was previewed.");
                self.problems.push(call.problem(Cause::Refused, message, "Give the new one, or discard the preview."));
            }
            self.take_turn(engine, request, &calls, turn, lacks_secret, &mut touched);
        }
        Ok(())
    }

    /// The previews whose arguments still make a command, fitted to the target and to `--kind`.
    async fn readable(&mut self, request: &Request, site: &Site, calls: Vec<Call>) -> commands::Result<Vec<Call>> {
        let mut readable = Vec::new();
        for mut call in calls {
            let mut part = call.clone();
            narrow(&mut part.record.changes, &request.filter.kinds);
            let is_narrowed = part.record.changes != call.record.changes;
            let left_out = if call.is_at_home { Vec::new() } else { localise(site, &mut part).await? };

            // No arguments ask for a part of a call, so that is made from the values that it showed.
            if is_narrowed || !left_out.is_empty() {
                self.warnings.extend(left_out);
                part.record.source.get_or_insert(Source::Replay(Vec::new()));
                // They go by the index of a change.
                part.record.fingerprints = None;
                call = Call { is_in_part: is_narrowed, ..part };
            }
            match Preview::with_stand_ins(&call.record, false, &mut Vec::new(), &|_| None) {
                Ok(_) => readable.push(call),
                Err(error) => self.report_unplanned(request, &call, error),
            }
        }
        Ok(readable)
    }

    /// `touched` holds the objects that earlier turns change.
    fn take_turn(
        &mut self,
        engine: &Engine,
        request: &Request,
        calls: &[Call],
        Turn { preview, settles, plan, authors }: Turn,
        lacks_secret: bool,
        touched: &mut HashSet<String>,
    ) {
        let call = &calls[preview];
        let mut plan = match plan {
            Ok(plan) => plan,
            // It would have changed nothing where it was made, so no later call depends on it.
            Err(_) if call.record.outcome == Some(Outcome::Unchanged) => commands::Plan::default(),
            Err(error) => return self.report_unplanned(request, call, error),
        };
        if plan.changes().any(model::Change::opens_door) && !call.is_asked_for(request) {
            return self.skip(Skip::Action);
        }

        let mut departs = false;
        for (step, author) in plan.steps.iter().zip(authors).filter(|_| call.is_at_home) {
            let is_as_read = !touched.contains(&step.change.id);
            let record = &calls[author].record;
            let secret = || departures::of_secret(record, &step.change, engine.fingerprinter()).filter(|_| is_as_read);
            if let Some(how) = departures::between(record, &step.change, &plan.refs, is_as_read).or_else(secret) {
                plan.warnings.push(format!("This would now write other values than were previewed: {how}."));
                departs = true;
            }
        }
        touched.extend(plan.changes().map(|change| change.id.clone()));

        settles.iter().filter(|other| **other != preview).for_each(|_| self.skip(Skip::Replaced));
        let sources = settles.iter().map(|index| calls[*index].record.id.clone()).collect();
        let mut command = Command::new(plan, call, sources, request, request.apply);
        command.lacks_secret = lacks_secret;
        command.needs_yes = match request.apply {
            true if departs && !request.force => Some("a step that would now write other values than were previewed"),
            true if command.changes.iter().any(|change| change.op == Op::Delete) => Some("a previewed delete"),
            _ => None,
        };

        if command.changes.is_empty() {
            self.skip(Skip::AlreadySo);
            self.already_so.extend(request.apply.then_some(command));
        } else if let Some(refusal) =
            engine.refusal(&self.destination.controller, command.changes.iter(), request.apply)
        {
            self.report(request, call, call.refusal(refusal));
        } else {
            self.commands.push(command);
        }
    }
}

/// The turns, and each call's stand-ins. `given` has the secrets for some of those.
async fn plan_with(
    request: &Request,
    site: &Site,
    calls: &[Call],
    placeholders: &Placeholders,
    given: &HashMap<String, String>,
) -> commands::Result<(Vec<Turn>, Vec<Vec<String>>)> {
    let (mut previews, mut issued, mut stand_ins) = (Vec::new(), Vec::new(), Vec::new());
    for call in calls {
        let is_abroad = !call.is_at_home || !request.swaps.is_empty();
        let known = |stand_in: &str| given.get(stand_in).cloned();
        let count = issued.len();
        let preview = Preview::with_stand_ins(&call.record, is_abroad, &mut issued, &known)?;
        previews.push(Preview { made_later: call.made_later.clone(), spent: call.spent.clone(), ..preview });
        stand_ins.push(issued[count..].to_vec());
    }

    let turns = Draft::new(previews, placeholders.clone()).plan(site, true).await?;
    Ok((turns, stand_ins))
}
