//! Carried members on their way to the target, and what the log cannot give back.

use commands::{drop_scrubbed, listed, losses};
use model::{Change, Coverage, Fields, Kind, Object, fits_scrubbed, holds_marker, replace_carried_ids};
use serde_json::Value;

use super::{Hold, Rehearsal};
use crate::{
    Cause, Job, snapshot,
    story::{Step, carried_by, thread_of, token},
};

impl Rehearsal<'_> {
    /// The step's change with these values and the target's ids, and the members that it would lack.
    pub(super) fn whole(
        &self,
        step: &Step,
        values: Fields,
        object: Option<&Object>,
    ) -> Result<(Change, Vec<String>), Hold> {
        let mut change = Change { after: values, ..step.change.clone() };
        let mut lost = Vec::new();
        for (path, value) in &change.carried.after {
            let absent = carried_by((path, value))
                .find(|thread| *thread < self.standings.len() && !self.ids.contains_key(&token(*thread)));
            match absent {
                Some(thread) if self.awaits_create[thread] && !self.is_last_round => return Err(Hold::Needs(thread)),
                Some(_) => lost.push(path.clone()),
                None => {}
            }
        }
        change.carried.after.retain(|path, _| !lost.contains(path));
        replace_carried_ids(&mut change.carried.after, &self.ids);

        let mut coverage = self.calls[step.call].record.coverage();
        if let Some(object) = object {
            // An object that is there already loses nothing that is only carried, and keeps text that fits.
            (coverage, lost) = (Coverage::Whole, Vec::new());
            change.carried.after.retain(|_, value| !holds_marker(value));
            let is_plain = |path: &str| object.field(path).is_some_and(|field| !field.ty.holds_secrets());
            change.after.retain(|path, value| {
                !(is_plain(path) && holds_marker(value) && fits_scrubbed(value, &object.get(path)))
            });
            if change.after.is_empty() {
                let held = object.carried();
                change.carried.after.retain(|path, _| self.writes_alone(step, held.contains_key(path)));
            }
        }
        lost.extend(losses(&change, coverage));
        lost.extend(drop_scrubbed(&mut change));
        lost.sort();
        lost.dedup();
        Ok((change, lost))
    }

    /// A client group cannot be created here, and lacking it must not cost a client its block or its reservation.
    pub(super) fn drop_absent_groups(&mut self, at: usize, step: &Step, values: &mut Fields) {
        let call = &self.calls[step.call];
        let may_drop = call.record.tool == snapshot::TOOL || self.request.skip_missing;
        let Some(Value::Array(groups)) = values.get_mut("network_members_group_ids") else { return };
        if !may_drop || step.change.kind != Kind::Client {
            return;
        }

        let is_absent = |group: &mut Value| group.as_str().is_some_and(|token| !self.ids.contains_key(token));
        for group in groups.extract_if(.., is_absent) {
            let Some(group) = group.as_str().and_then(thread_of).and_then(|at| self.story.threads.get(at)) else {
                continue;
            };
            let (client, group) = (self.story.threads[at].subject(), group.subject());
            let warning = format!("{client} is left out of {group}: add that on the controller, then run this again.");
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }

    /// Whether a carried member is written though no field is.
    ///
    /// A snapshot's may be a counter, if the target has it too. If not, the target's version may drop it, and every
    /// run would write it again, so that takes `--force`.
    fn writes_alone(&self, step: &Step, is_held: bool) -> bool {
        let is_snapshot = self.calls[step.call].record.tool == snapshot::TOOL;
        self.request.job != Job::Drift && (!is_snapshot || (self.request.force && !is_held))
    }

    /// Names the carried members of a snapshot that an object will still lack, or hold otherwise.
    pub(super) fn report_unlike(&mut self, step: &Step, object: &Object) {
        let call = &self.calls[step.call];
        if call.record.tool != snapshot::TOOL {
            return;
        }

        let mut logged = step.change.clone();
        logged.replace_ids(&self.ids);
        let held = object.carried();
        let is_unlike = |(path, value): &(String, Value)| match held.get(path) {
            Some(held) => held != value && !holds_marker(value),
            None => !object.field(path).is_some_and(|field| field.hashed),
        };
        let unlike: Vec<_> = logged.carried.after.into_iter().filter(is_unlike).map(|(path, _)| path).collect();

        if !unlike.is_empty() {
            self.warnings.push(format!(
                "{}: {} differs from the snapshot in {}, which this release does not know. Check it on the controller.",
                call.place,
                object.subject(),
                listed(&unlike)
            ));
        }
    }

    pub(super) fn report_loss(&mut self, at: usize, step: &Step, lost: &[String]) {
        if lost.is_empty() {
            return;
        }
        let (call, subject) = (&self.calls[step.call], self.story.threads[at].subject());
        let message = format!("{subject} would lack {}, which the log cannot give back here.", listed(lost));
        if self.request.accept_loss || self.request.stub || self.request.job == Job::Drift {
            return self.warnings.push(format!("{}: {message}", call.place));
        }
        let sealed = if call.record.sealed.is_some() {
            "--carry-secrets takes what was sealed, given the audit key; "
        } else {
            ""
        };
        self.problems.push(call.problem(Cause::Loss, message, format!("{sealed}--accept-loss goes on all the same.")));
    }
}
