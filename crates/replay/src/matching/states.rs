//! Compares an object with the states that its thread goes through.

use std::collections::{HashMap, HashSet};

use commands::storage;
use model::{Fields, Kind, Object, Op, fits_scrubbed, holds_marker, replace_ids};
use serde_json::Value;

use super::{Matching, conventions::MDNS, retain_references};
use crate::{
    Job,
    secrets::{is_opaque, keep_held, slots},
    story::{Step, Thread},
};

/// What the steps say an object held before any of them.
pub(crate) fn baseline(steps: &[Step]) -> Fields {
    let (mut values, mut written) = (Fields::new(), HashSet::new());
    for change in steps.iter().map(|step| &step.change).filter(|change| change.op != Op::Action) {
        let unseen = change.before.iter().filter(|(path, _)| written.insert(*path));
        values.extend(unseen.map(|(path, value)| (path.clone(), value.clone())));
        written.extend(change.after.keys());
    }
    values
}

impl Matching<'_> {
    /// Whether the object holds a logged value, as far as can be told and as far as a write could make it so.
    pub(super) fn holds(&self, object: &Object, path: &str, logged: &Value) -> bool {
        let Some(field) = object.field(path) else { return false };
        let cannot_be_unset = logged.is_null() && storage::is_stuck(object.kind, path);
        let is_derived = field.derived && !(path == MDNS && self.takes_mdns);
        if is_derived || cannot_be_unset {
            return true;
        }
        // What a controller does without a settings section is only our guess.
        if object.kind == Kind::Setting && object.fields().is_empty() {
            return object.surely_has(path, logged);
        }
        let (mut wanted, mut held) = (logged.clone(), object.get(path));
        // A controller may clear a reference to a deleted object, or leave it dangling.
        if field.ty.references(logged).iter().any(|(_, id)| self.is_gone(id)) {
            retain_references(&field.ty, &mut wanted, &|id| !self.is_gone(id));
            retain_references(&field.ty, &mut held, &|id| self.present.contains(id));
        }
        replace_ids(&mut wanted, &self.ids);
        if storage::default_network_field(object.kind) == Some(path) {
            for side in [&mut wanted, &mut held].into_iter().filter(|side| side.is_null()) {
                *side = self.default_network.clone().into();
            }
        }
        if holds_marker(&wanted) {
            keep_held(field, &mut wanted, &held);
            if !field.ty.holds_secrets() {
                return fits_scrubbed(&wanted, &held);
            }
        }
        field.same(&wanted, &held)
    }

    /// Whether a step sets a secret that only the person can say is already there.
    pub(super) fn hides_secret(&self, step: &Step, path: &str) -> bool {
        let (change, job) = (&step.change, self.request.job);
        let (Some(field), Some(before), Some(after)) =
            (change.kind.field(path), change.before.get(path), change.after.get(path))
        else {
            return false;
        };
        let replaces = is_opaque(field, before, after) && slots(field, before).len() == slots(field, after).len();
        replaces && job != Job::Drift && !self.calls[step.call].was_made_here(job)
    }

    /// The most steps after which the object agrees with everything known of it, starting from `start`.
    fn latest(&self, steps: &[Step], object: &Object, start: Option<&Fields>) -> Option<usize> {
        let mut agreed: HashMap<&str, bool> =
            start.into_iter().flatten().map(|(path, value)| (path.as_str(), self.holds(object, path, value))).collect();
        let starts_absent = steps.first().is_some_and(|step| step.change.op == Op::Create);
        let mut latest = (!starts_absent && agreed.values().all(|agrees| *agrees)).then_some(0);
        for (index, step) in steps.iter().enumerate() {
            let after = &step.change.after;
            match step.change.op {
                Op::Delete => break,
                Op::Action => {}
                Op::Create | Op::Update => {
                    // The controller then puts its own values in the fields that it owns.
                    agreed.retain(|path, _| !step.change.hands_back(path));
                    let is_unknown = |path| start.is_none() && self.hides_secret(step, path);
                    agreed.extend(
                        after
                            .iter()
                            .filter(|(path, _)| !step.change.hands_back(path))
                            .map(|(path, value)| (path.as_str(), !is_unknown(path) && self.holds(object, path, value))),
                    );
                }
            }
            if agreed.values().all(|agrees| *agrees) {
                latest = Some(index + 1);
            }
        }
        latest
    }

    /// In how many fields an object differs from where the thread ends.
    pub(super) fn differences(&self, thread: &Thread, object: &Object) -> usize {
        let end: Fields = thread.steps.iter().flat_map(|step| step.change.after.clone()).collect();
        let unheld = end.iter().filter(|(path, value)| !self.holds(object, path, value));
        unheld.count() + object.fields().keys().filter(|path| !end.contains_key(*path)).count()
    }

    /// How many steps the object does not need. Fields that only later steps set may hold anything.
    pub(super) fn steps_done(&self, steps: &[Step], object: &Object) -> usize {
        self.latest(steps, object, None).unwrap_or(0)
    }

    /// The latest state that the object is in exactly, down to its name and the values that it started with.
    pub(super) fn exact_state(&self, thread: &Thread, object: &Object) -> Option<usize> {
        let mut start = baseline(&thread.steps);
        let first = &thread.identities[0];
        if first.builtin.is_none() && thread.kind.field(thread.kind.spec().key).is_some() {
            start.entry(thread.kind.spec().key).or_insert_with(|| first.key.as_str().into());
        }
        self.latest(&thread.steps, object, Some(&start))
    }

    /// A field that is already where the steps will leave it is not taken back through its earlier values.
    pub(super) fn drop_fields_ahead(&self, steps: &mut [Step], object: &Object) {
        let mut ends: HashMap<String, (bool, bool)> = HashMap::new();
        for step in steps.iter().filter(|step| step.change.op == Op::Update) {
            for (path, value) in &step.change.after {
                let is_at_start = || step.change.before.get(path).is_none_or(|before| self.holds(object, path, before));
                let is_at_end = self.holds(object, path, value) && !holds_marker(value);
                ends.entry(path.clone()).or_insert_with(|| (is_at_start(), false)).1 = is_at_end;
            }
        }
        let is_derived = |path: &str| object.kind.field(path).is_some_and(|field| field.derived);
        for step in steps.iter_mut().filter(|step| matches!(step.change.op, Op::Create | Op::Update)) {
            step.change.after.retain(|path, _| is_derived(path) || ends.get(path) != Some(&(false, true)));
        }
    }
}
