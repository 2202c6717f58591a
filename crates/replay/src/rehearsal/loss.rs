//! Carried members on their way to the target, and what the log cannot give back.

use commands::{drop_scrubbed, listed, losses};
use model::{Change, Coverage, Fields, Object, fits_scrubbed, holds_marker, replace_ids};

use super::{Hold, Rehearsal};
use crate::{
    Cause, Job,
    story::{Step, carried_by, token},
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
        for (path, value) in &mut change.carried.after {
            let absent = carried_by(value)
                .find(|thread| *thread < self.standings.len() && !self.ids.contains_key(&token(*thread)));
            match absent {
                Some(thread) if self.awaits_create[thread] && !self.is_last_round => return Err(Hold::Needs(thread)),
                Some(_) => lost.push(path.clone()),
                None => replace_ids(value, &self.ids),
            }
        }
        change.carried.after.retain(|path, _| !lost.contains(path));

        let mut coverage = self.calls[step.call].record.coverage();
        if let Some(object) = object {
            // An object that is there already loses nothing that is only carried, and keeps text that fits.
            (coverage, lost) = (Coverage::Whole, Vec::new());
            change.carried.after.retain(|_, value| !holds_marker(value));
            let is_plain = |path: &str| object.field(path).is_some_and(|field| !field.ty.holds_secrets());
            change.after.retain(|path, value| {
                !(is_plain(path) && holds_marker(value) && fits_scrubbed(value, &object.get(path)))
            });
        }
        lost.extend(losses(&change, coverage));
        lost.extend(drop_scrubbed(&mut change));
        lost.sort();
        lost.dedup();
        Ok((change, lost))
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
