//! The selected changes, sorted by object. Every logged id gives way to a token that stands for its object's thread.

mod orders;
mod zones;

use std::collections::{BTreeSet, HashMap};

use commands::references;
use model::{
    Change, Fields, Identity, Kind, Lifecycle, Object, Op, Outcome, holds_marker, holds_placeholder, is_placeholder,
    printable, replace_carried_ids, replace_ids, texts_of_member,
};
use serde_json::Value;

pub(crate) use zones::MEMBERS;

use crate::{Secrets, secrets::visit_slots, selection::Call, snapshot};

/// Identities refer to others, as a policy's does to its zones, but never this deep.
const DEEPEST_IDENTITY: usize = 4;

pub(crate) fn token(thread: usize) -> String {
    format!("<thread-{thread}>")
}

pub(crate) fn thread_of(token: &str) -> Option<usize> {
    token.strip_circumfix("<thread-", '>')?.parse().ok()
}

/// The threads that these values refer to.
pub(crate) fn mentioned(kind: Kind, values: &Fields) -> impl Iterator<Item = usize> + use<> {
    references(kind, [values]).into_iter().filter_map(|(_, id)| thread_of(&id))
}

/// The threads whose ids a carried member holds.
pub(crate) fn carried_by<'a>(member: (&'a String, &'a Value)) -> impl Iterator<Item = usize> {
    texts_of_member(member).filter_map(thread_of)
}

/// The threads in a list of references.
fn listed(values: &Fields, path: &str) -> Vec<usize> {
    let items = values.get(path).and_then(Value::as_array).into_iter().flatten();
    items.filter_map(|item| thread_of(item.as_str()?)).collect()
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub call: usize,
    /// Its place among all steps.
    pub turn: usize,
    pub change: Change,
    /// The other calls that were merged into it.
    pub merged: Vec<usize>,
    /// For a zone, the networks that join it (true) or leave it for good.
    pub moves: Vec<(usize, bool)>,
}

impl Step {
    /// Takes in a later step of the same object.
    pub fn absorb(&mut self, later: Self) {
        if self.change.op != Op::Create {
            for (path, value) in later.change.before {
                self.change.before.entry(path).or_insert(value);
            }
        }
        // What is carried inside a list goes with that very list.
        self.change.carried.after.retain(|path, _| !later.change.after.contains_key(path));
        self.change.carried.after.extend(later.change.carried.after);
        self.change.derived.retain(|path| !later.change.after.contains_key(path));
        self.change.after.extend(later.change.after);
        self.moves.extend(later.moves);
        self.merged.extend(later.merged.into_iter().chain([later.call]));
    }
}

/// One object, from its creation or first mention to its deletion. One that is made again has a new thread.
#[derive(Debug)]
pub(crate) struct Thread {
    pub kind: Kind,
    /// The real ids that the log gives it.
    pub ids: Vec<String>,
    /// Each identity that it had, oldest first. There is always one.
    pub identities: Vec<Identity>,
    pub steps: Vec<Step>,
    /// The call that first mentions it.
    pub first_call: usize,
    /// Whether the log refers to it by an id that already led nowhere.
    pub is_dangling: bool,
    /// Whether the log mentions it only as having stood beside another object, such as a namesake.
    pub is_bystander: bool,
}

impl Thread {
    pub fn identity(&self) -> &Identity {
        &self.identities[self.identities.len() - 1]
    }

    pub fn is_created(&self) -> bool {
        self.steps.iter().any(|step| step.change.op == Op::Create)
    }

    pub fn is_doomed(&self) -> bool {
        self.is_dangling || self.steps.last().is_some_and(|step| step.change.op == Op::Delete)
    }

    /// The object in words, under the name that the log first knows it by.
    pub fn subject(&self) -> String {
        let (label, key) = (self.kind.label(), printable(&self.identities[0].key));
        match self.steps.iter().find_map(|step| step.change.name.as_deref()) {
            Some(name) if self.kind.is_keyed_by_mac() => format!("{label} '{}' ({key})", printable(name)),
            Some(name) => format!("{label} '{}'", printable(name)),
            None => format!("{label} '{key}'"),
        }
    }
}

#[derive(Default)]
pub(crate) struct Story {
    pub threads: Vec<Thread>,
    by_id: HashMap<(Kind, String), usize>,
    /// The threads that have, or once had, each key.
    by_key: HashMap<(Kind, String), Vec<usize>>,
    /// The threads that each call has steps in.
    touched: HashMap<usize, Vec<usize>>,
    turns: usize,
}

impl Story {
    pub fn tell(calls: &[Call]) -> Self {
        let mut story = Self::default();
        for (index, call) in calls.iter().enumerate() {
            call.record.changes.iter().for_each(|change| story.add(calls, index, change.clone()));
        }
        orders::settle(&mut story);
        zones::settle(&mut story, calls);
        story
    }

    /// A reference as people know it.
    pub fn name_of(&self, id: &str) -> String {
        thread_of(id).and_then(|thread| self.threads.get(thread)).map_or(id, |thread| &thread.identity().key).to_owned()
    }

    /// The steps of these kinds, each as its thread and its index there, in the order of the log.
    fn steps_of(&self, kinds: &[Kind]) -> Vec<(usize, usize)> {
        let threads = self.threads.iter().enumerate().filter(|(_, thread)| kinds.contains(&thread.kind));
        let mut steps: Vec<_> =
            threads.flat_map(|(at, thread)| (0..thread.steps.len()).map(move |step| (at, step))).collect();
        steps.sort_by_key(|(thread, index)| self.threads[*thread].steps[*index].turn);
        steps
    }

    fn add(&mut self, calls: &[Call], call: usize, mut change: Change) {
        let kind = change.kind;
        for values in [&mut change.before, &mut change.after] {
            self.tokenise(calls, call, kind, values, 0);
        }
        self.tokenise_carried(calls, call, &mut change.carried.after);
        let logged = calls[call].record.refs.get(&change.id);
        let identity = match (change.op, logged) {
            (Op::Create, _) => {
                let builtin = logged.and_then(|identity| identity.builtin.clone());
                Identity { builtin, ..Object::planned(kind, "", &change.after).identity() }
            }
            (_, Some(logged)) => self.identity(calls, call, logged, 0),
            (_, None) => Identity { kind, key: change.key.clone(), builtin: None, within: Fields::new() },
        };
        // A create that finds its name free starts a new object, whatever id an undo gives it.
        let known = self.by_id.get(&(kind, change.id.clone())).copied();
        let known = known.filter(|thread| change.op != Op::Create || !self.threads[*thread].is_doomed());
        let thread =
            known.unwrap_or_else(|| self.living(calls, call, &change.id, identity.clone(), change.op == Op::Create));
        self.threads[thread].is_bystander = false;
        self.add_bystanders(calls, call, &change);
        if calls[call].record.outcome == Some(Outcome::Unchanged) && self.already_says(thread, &change) {
            return;
        }
        if change.op != Op::Action {
            let mut next = if change.op == Op::Create { identity } else { self.threads[thread].identity().clone() };
            if let Some(key) = change.after.get(kind.spec().key).and_then(Value::as_str) {
                next.key = key.into();
            }
            next.follow(&change.after);
            self.rename(thread, next);
        }
        self.turns += 1;
        change.result = None;
        self.touched.entry(call).or_default().push(thread);
        self.threads[thread].steps.push(Step { call, turn: self.turns, change, merged: Vec::new(), moves: Vec::new() });
    }

    /// Whether the thread's steps make a call that changed nothing redundant.
    fn already_says(&self, thread: usize, change: &Change) -> bool {
        let thread = &self.threads[thread];
        let sets = |path: &String| thread.steps.iter().any(|step| step.change.after.contains_key(path));
        match change.op {
            Op::Create => thread.is_created(),
            _ => thread.is_created() || change.after.keys().all(sets),
        }
    }

    fn tokenise(&mut self, calls: &[Call], call: usize, kind: Kind, values: &mut Fields, depth: usize) {
        for (path, value) in values {
            let Some(field) = kind.field(path) else { continue };
            let mut tokens = HashMap::new();
            for (kind, id) in field.ty.references(value) {
                let thread = self.referred(calls, call, kind, &id, depth);
                tokens.insert(id, token(thread));
            }
            replace_ids(value, &tokens);
        }
    }

    fn tokenise_carried(&mut self, calls: &[Call], call: usize, carried: &mut Fields) {
        let mut tokens = HashMap::new();
        for id in carried.iter().flat_map(texts_of_member) {
            if let Some(identity) = calls[call].record.refs.get(id) {
                tokens.insert(id.to_owned(), token(self.referred(calls, call, identity.kind, id, 0)));
            }
        }
        replace_carried_ids(carried, &tokens);
    }

    /// Gives a thread to each rival that stood beside the object, so that the one is never taken for the other.
    fn add_bystanders(&mut self, calls: &[Call], call: usize, change: &Change) {
        for (id, identity) in &calls[call].record.refs {
            let is_rival = identity.kind == change.kind && change.kind.spec().lifecycle == Lifecycle::Managed;
            let is_changed = || calls[call].record.changes.iter().any(|other| other.id == *id);
            if is_rival && !holds_placeholder(id) && self.thread_with(change.kind, id).is_none() && !is_changed() {
                let count = self.threads.len();
                let thread = self.referred(calls, call, change.kind, id, 0);
                self.threads[thread].is_bystander = thread >= count;
            }
        }
    }

    pub fn thread_with(&self, kind: Kind, id: &str) -> Option<usize> {
        self.by_id.get(&(kind, id.to_owned())).copied()
    }

    fn identity(&mut self, calls: &[Call], call: usize, logged: &Identity, depth: usize) -> Identity {
        let mut identity = logged.clone();
        if depth < DEEPEST_IDENTITY {
            self.tokenise(calls, call, identity.kind, &mut identity.within, depth + 1);
        }
        identity
    }

    fn referred(&mut self, calls: &[Call], call: usize, kind: Kind, id: &str, depth: usize) -> usize {
        let logged = calls[call].record.refs.get(id).filter(|identity| identity.kind == kind);
        match (self.thread_with(kind, id), logged) {
            (Some(thread), _) => {
                self.threads[thread].is_bystander = false;
                thread
            }
            (None, Some(logged)) => {
                let identity = self.identity(calls, call, logged, depth);
                self.living(calls, call, id, identity, false)
            }
            (None, None) => {
                let thread = self.begin(call, Identity { kind, key: id.into(), builtin: None, within: Fields::new() });
                self.threads[thread].is_dangling = true;
                self.note_id(thread, id);
                thread
            }
        }
    }

    /// The thread that has this identity now, or a new one.
    fn living(&mut self, calls: &[Call], call: usize, id: &str, identity: Identity, is_create: bool) -> usize {
        let record = &calls[call].record;
        let stands_beside = |thread: &Thread| {
            let first = &calls[thread.first_call].record;
            let is_in_same_snapshot = record.tool == snapshot::TOOL && first.session == record.session;
            is_in_same_snapshot || thread.ids.iter().any(|other| other != id && record.refs.contains_key(other))
        };
        let has_it = |thread: &&usize| {
            let thread = &self.threads[**thread];
            // Two real ids under one name are two objects, unless the second is being made or the name is a MAC.
            let can_be = is_create || is_placeholder(id) || thread.ids.is_empty() || thread.kind.is_keyed_by_mac();
            let known = thread.identity();
            can_be
                && !stands_beside(thread)
                && !thread.is_doomed()
                && (&known.key, &known.within) == (&identity.key, &identity.within)
        };
        let namesakes = self.by_key.get(&(identity.kind, identity.key.clone()));
        let found = namesakes.and_then(|threads| threads.iter().rev().find(has_it)).copied();
        let thread = found.unwrap_or_else(|| self.begin(call, identity));
        self.note_id(thread, id);
        thread
    }

    fn begin(&mut self, first_call: usize, identity: Identity) -> usize {
        let (thread, kind) = (self.threads.len(), identity.kind);
        self.by_key.entry((kind, identity.key.clone())).or_default().push(thread);
        let (ids, identities, steps) = (Vec::new(), vec![identity], Vec::new());
        self.threads.push(Thread { kind, ids, identities, steps, first_call, is_dangling: false, is_bystander: false });
        thread
    }

    /// Placeholders repeat from session to session, so only their identities count.
    fn note_id(&mut self, thread: usize, id: &str) {
        if !holds_placeholder(id) {
            self.by_id.insert((self.threads[thread].kind, id.into()), thread);
            self.threads[thread].ids.push(id.into());
        }
    }

    fn rename(&mut self, thread: usize, identity: Identity) {
        if *self.threads[thread].identity() != identity {
            self.by_key.entry((identity.kind, identity.key.clone())).or_default().push(thread);
            self.threads[thread].identities.push(identity);
        }
    }

    /// Calls `visit` on each secret that a thread's steps set, with the names it goes by, the best one first.
    pub fn visit_secrets(&self, thread: usize, values: &mut Fields, visit: &mut dyn FnMut(&[String], &mut Value)) {
        let Thread { kind, identities, steps, .. } = &self.threads[thread];
        let each = |values: &mut Fields, visit: &mut dyn FnMut(&str, &mut Value)| {
            for (path, value) in values {
                if let Some(field) = kind.field(path) {
                    visit_slots(field, value, &|id| self.name_of(id), visit);
                }
            }
        };
        let mut all = None;
        each(values, &mut |slot, secret| {
            let all: &BTreeSet<String> = all.get_or_insert_with(|| {
                let mut all = BTreeSet::new();
                steps
                    .iter()
                    .for_each(|step| each(&mut step.change.after.clone(), &mut |slot, _| _ = all.insert(slot.into())));
                all
            });
            let names = identities.iter().rev().flat_map(|identity| {
                let short = format!("{kind}/{}{}", identity.key, self.number_among_namesakes(thread, identity));
                let long = format!("{short}/{slot}");
                (all.len() == 1).then_some(short).into_iter().chain([long])
            });
            visit(&names.collect::<Vec<_>>(), secret);
        });
    }

    /// `#2` for the second of two objects that the log leaves under one name, and nothing for the first.
    fn number_among_namesakes(&self, thread: usize, identity: &Identity) -> String {
        let is_earlier = |other: &&usize| {
            let namesake = &self.threads[**other];
            **other < thread
                && !namesake.is_doomed()
                && !namesake.steps.is_empty()
                && namesake.identity().key == identity.key
        };
        let namesakes = self.by_key.get(&(identity.kind, identity.key.clone())).into_iter().flatten();
        match namesakes.filter(is_earlier).collect::<BTreeSet<_>>().len() {
            0 => String::new(),
            earlier => format!("#{}", earlier + 1),
        }
    }

    /// Puts in the secrets that the person gave. They win over sealed ones.
    pub fn give_secrets(&mut self, secrets: &Secrets) {
        for thread in 0..self.threads.len() {
            for step in 0..self.threads[thread].steps.len() {
                let mut values = self.threads[thread].steps[step].change.after.clone();
                self.visit_secrets(thread, &mut values, &mut |names, secret| {
                    if let Some(given) = names.iter().find_map(|name| secrets.get(name)) {
                        *secret = given.expose().into();
                    }
                });
                self.threads[thread].steps[step].change.after = values;
            }
        }
    }
}

/// Whether any of the values is a secret that the log does not hold.
pub(crate) fn lacks_secret(values: &Fields) -> bool {
    values.values().any(holds_marker)
}
