//! Where the target holds something that the selected records never saw, and a write would destroy it.

use std::collections::HashSet;

use commands::set_back;
use model::{Lifecycle, Object, Op, mismatch, printable};
use serde_json::Value;

use super::Matching;
use crate::{
    Cause, Job, Problem,
    story::{Step, Thread},
};

impl Matching<'_> {
    fn minds_conflicts(&self) -> bool {
        !self.request.force && self.request.job != Job::Drift
    }

    /// At most one for an object, at the first remaining step that would overwrite an unseen value.
    pub(super) fn conflicts(&self, thread: &Thread, steps: &[Step], done: usize, object: &Object) -> Option<Problem> {
        let remaining = steps.get(done..).filter(|steps| self.minds_conflicts() && !steps.is_empty())?;
        let logged = steps
            .iter()
            .filter(|step| step.change.op != Op::Action)
            .flat_map(|step| step.change.before.iter().chain(&step.change.after));
        let mut seen: HashSet<&str> =
            logged.filter(|(path, value)| self.holds(object, path, value)).map(|(path, _)| path.as_str()).collect();
        if thread.identities.iter().any(|identity| identity.key == object.key) {
            seen.insert(thread.kind.spec().key);
        }
        let is_given = thread.identity().builtin.is_some() || thread.kind.spec().lifecycle == Lifecycle::Implicit;
        remaining.iter().find_map(|step| {
            let (call, change) = (&self.calls[step.call], &step.change);
            let is_guarded = call.is_at_home || self.request.job == Job::Undo;
            let (values, state, remedy) = match change.op {
                Op::Delete => (&change.before, "is not as the log knew it", "--force deletes it all the same."),
                Op::Create if !is_given && !call.was_made_here(self.request.job) => (
                    &change.after,
                    "already exists with other values",
                    "--force overwrites it; --map OLD=NEW uses another name.",
                ),
                Op::Create | Op::Update if is_guarded => (&change.after, "has changed since", "--force overwrites it."),
                _ => return None,
            };
            let unseen = values.iter().filter(|(path, _)| !seen.contains(path.as_str()));
            let describe = |(path, logged): (&String, &Value)| {
                let expected = change.before.get(path).unwrap_or(logged);
                let [held, expected] =
                    [object.get(path), expected.clone()].map(|value| self.shown(object, path, value));
                mismatch(path, &held, &expected)
            };
            let differences: Vec<_> = unseen.take(4).map(describe).collect();
            let message = format!("{} {state}: {}.", thread.subject(), differences.join("; "));
            (!differences.is_empty()).then(|| call.problem(Cause::Conflict, message, remedy))
        })
    }

    /// For an undo of a call whose fields belong together, of which an unselected call has set one back.
    pub(super) fn split(&self, remaining: &[Step], object: &Object) -> Option<Problem> {
        let mut undone = HashSet::new();
        remaining.iter().filter(|_| self.minds_conflicts() && self.request.job == Job::Undo).find_map(|step| {
            let mut change = step.change.clone();
            change.replace_ids(&self.ids);
            change.after.retain(|path, _| undone.insert(path.clone()));
            let path = set_back(&change, object)?;
            let message = format!("{} has changed since: `{path}` has been set again.", object.subject());
            Some(self.calls[step.call].problem(Cause::Conflict, message, "--force goes on all the same."))
        })
    }

    /// For objects that end up under each other's names, where the target could be at either end of that.
    pub(super) fn swap(&self, threads: impl Iterator<Item = usize>) -> Option<Problem> {
        let renamed = |thread: &Thread| {
            let step = thread.steps.iter().find(|step| step.change.key_after() != step.change.key)?;
            Some((step.call, thread.subject(), printable(step.change.key_after()).into_owned()))
        };
        let (call, subject, next) = threads.filter_map(|at| renamed(&self.story.threads[at])).min()?;
        let message = format!("{subject} swaps names with another, and the target does not show whether it has yet.");
        let remedy = format!("If it has, --force goes on. If not, rename it to '{next}' there and run this again.");
        (!self.request.force).then(|| self.calls[call].problem(Cause::Ambiguous, message, remedy))
    }

    /// For an object that the target lacks although the log created it there.
    pub(super) fn removal(&self, thread: &Thread) -> Option<Problem> {
        let created = thread.steps.iter().find(|step| step.change.op == Op::Create && self.minds_conflicts())?;
        let call = Some(&self.calls[created.call]).filter(|call| call.was_made_here(self.request.job))?;
        let message = format!("{} was created here, and has been removed since.", thread.subject());
        Some(call.problem(Cause::Conflict, message, "--force creates it again."))
    }

    fn shown(&self, object: &Object, path: &str, mut value: Value) -> Value {
        let tokens = |id: &str| self.ids.iter().find(|(_, found)| *found == id).map(|(token, _)| token.clone());
        if let Some(field) = object.kind.field(path) {
            field.ty.hide_secrets(&mut value);
            field.ty.visit_references(&mut value, &mut |_, id| {
                *id = self.story.name_of(&tokens(id).unwrap_or_else(|| id.clone()))
            });
        }
        value
    }
}
