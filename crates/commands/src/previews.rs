//! What the earlier previews of a session would create, so that later ones can build on it.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
};

use model::{Identity, Kind, Object, Op, is_placeholder, lock, placeholder};

use crate::Plan;

/// Beyond this many previewed objects in a session, the oldest are forgotten.
const REMEMBERED: usize = 1000;

#[derive(Default)]
struct Memory {
    /// Each with the controller and site that it was previewed on.
    objects: VecDeque<(String, Arc<Object>)>,
    /// The names, old and new, of the real objects that previews would change or delete, each with its place.
    altered: VecDeque<(String, String)>,
    issued: HashMap<Kind, usize>,
}

/// One session's previewed objects, as seen from one site.
#[derive(Clone, Default)]
pub struct Previews {
    memory: Arc<Mutex<Memory>>,
    place: String,
}

impl Previews {
    /// The same session, seen from another site.
    pub fn at(&self, place: String) -> Self {
        Self { memory: self.memory.clone(), place }
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        lock(&self.memory)
    }

    fn latest(&self, test: impl Fn(&Object) -> bool) -> Option<Arc<Object>> {
        let memory = self.memory();
        memory
            .objects
            .iter()
            .rev()
            .find(|(place, object)| *place == self.place && test(object))
            .map(|(_, it)| it.clone())
    }

    pub(crate) fn all(&self, kind: Kind) -> Vec<Arc<Object>> {
        let memory = self.memory();
        let here = memory.objects.iter().filter(|(place, object)| *place == self.place && object.kind == kind);
        here.map(|(_, object)| object.clone()).collect()
    }

    pub(crate) fn find(&self, kind: Kind, name: &str) -> Option<Arc<Object>> {
        self.latest(|object| object.kind == kind && (object.id == name || object.key == name || object.title() == name))
    }

    /// A later preview of the same name takes the earlier one's placeholder, so what built on that still holds.
    pub(crate) fn placeholder(&self, identity: &Identity, in_use: impl Fn(&str) -> bool) -> String {
        if let Some(earlier) =
            self.latest(|object| object.kind == identity.kind && object.is(identity) && !in_use(&object.id))
        {
            return earlier.id.clone();
        }
        let kind = identity.kind.to_string().replace('_', "-");
        match *self.memory().issued.entry(identity.kind).and_modify(|count| *count += 1).or_insert(1) {
            1 => placeholder(&format!("{kind}-id")),
            count => placeholder(&format!("{kind}-{count}-id")),
        }
    }

    /// Says why a preview was refused over an object that an earlier one would have changed.
    pub fn explain(&self, refusal: &str) -> Option<&'static str> {
        let is_named =
            |(place, name): &(String, String)| *place == self.place && refusal.contains(&format!("'{name}'"));
        let hint = "A preview does not see an earlier one's update or delete: apply that first, or put both in one unifi_batch.";
        self.memory().altered.iter().any(is_named).then_some(hint)
    }

    fn names<'a>(&'a self, plan: &'a Plan) -> impl Iterator<Item = (String, String)> {
        let altered =
            plan.changes().filter(|one| matches!(one.op, Op::Update | Op::Delete) && !is_placeholder(&one.id));
        let names = altered.flat_map(|change| [change.key.as_str(), change.key_after()]);
        names.map(|name| (self.place.clone(), name.to_owned()))
    }

    pub fn remember(&self, plan: &Plan) {
        let Memory { objects, altered, .. } = &mut *self.memory();
        altered.extend(self.names(plan));
        altered.drain(..altered.len().saturating_sub(REMEMBERED));
        for step in plan.steps.iter().filter(|step| is_placeholder(&step.change.id) && step.change.op != Op::Action) {
            let change = &step.change;
            objects.retain(|(_, object)| object.id != change.id);
            let object = match (change.op, &step.base) {
                (Op::Delete, _) => continue,
                (_, Some(base)) => base.with(&change.after),
                (_, None) => Object::planned(change.kind, &change.id, &change.after),
            };
            objects.push_back((self.place.clone(), Arc::new(object)));
        }
        objects.drain(..objects.len().saturating_sub(REMEMBERED));
    }

    /// Drops what a plan has now really done.
    pub fn forget(&self, plan: &Plan) {
        let done: HashSet<_> = self.names(plan).collect();
        self.memory().altered.retain(|altered| !done.contains(altered));
        for change in plan.changes().filter(|change| change.op == Op::Create) {
            let made = |object: &Object| object.kind == change.kind && object.key == change.key;
            self.memory().objects.retain(|(place, object)| *place != self.place || !made(object));
        }
    }
}
