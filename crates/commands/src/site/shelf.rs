//! The objects of one kind: those that have been read, and the changes that are shown on top of them.

use std::{
    collections::{BTreeSet, HashMap},
    mem,
    sync::Arc,
};

use model::{Change, Kind, Lifecycle, Object, Op, is_placeholder};

use super::Objects;
use crate::rules;

/// A way to look objects up. It is built when it is first used, and kept up to date from then on.
#[derive(Clone, Copy)]
pub(crate) struct Index {
    pub name: &'static str,
    /// What an object is filed under, if anything.
    pub term: fn(&Object) -> Option<String>,
}

impl Index {
    pub(super) const ID: Self = Self { name: "id", term: |object| Some(object.id.clone()) };
    pub(crate) const KEY: Self = Self { name: "key", term: |object| Some(object.key.clone()) };
    pub(super) const NAME: Self = Self { name: "name", term: |object| object.name.clone() };
}

#[derive(Clone)]
pub(super) enum Entry {
    /// A change to an object of this kind, or of a kind that this one follows.
    Change(Arc<Change>),
    Assumed(Arc<Object>),
}

/// The slot that an entry wrote to, if any, and what it held.
type Undo = Option<(usize, Option<Arc<Object>>)>;

/// How many entries can be taken back one by one. Each holds a whole object, and a device is large.
const RECENT: usize = 8;

/// Each term of an index, with the slot of an object that has it.
type Terms = BTreeSet<(String, usize)>;

#[derive(Clone)]
pub(super) struct Shelf {
    kind: Kind,
    /// The controller's list, unless only single objects have been read.
    pub read: Option<Objects>,
    /// A deleted object leaves its slot empty, so that no other moves.
    slots: Vec<Option<Arc<Object>>>,
    indexes: HashMap<&'static str, (Index, Terms)>,
    entries: Vec<Entry>,
    /// One for each entry that the slots show. The others wait until someone looks.
    undos: Vec<Undo>,
    /// How many of those are old. Of the old ones, only the first for each slot is kept.
    old_undos: usize,
    slots_with_old_undo: BTreeSet<usize>,
    /// The list as it was last given out, while that still holds.
    pub listed: Option<Objects>,
    /// Counts the times that the list has changed.
    pub version: u64,
}

impl Shelf {
    pub fn new(kind: Kind) -> Self {
        let (slots, indexes, entries, undos, slots_with_old_undo) = Default::default();
        Self {
            kind,
            read: None,
            slots,
            indexes,
            entries,
            undos,
            old_undos: 0,
            slots_with_old_undo,
            listed: None,
            version: 0,
        }
    }

    pub fn is_changed(&self) -> bool {
        !self.entries.is_empty()
    }

    pub fn changes(&self) -> Vec<Arc<Change>> {
        let change = |entry: &Entry| match entry {
            Entry::Change(change) => Some(change.clone()),
            Entry::Assumed(_) => None,
        };
        self.entries.iter().filter_map(change).collect()
    }

    pub fn push(&mut self, entry: Entry) {
        self.entries.push(entry);
        self.outdate();
    }

    pub fn pop(&mut self) {
        self.entries.pop();
        self.unwind_to(self.entries.len());
        self.outdate();
    }

    /// Takes in the controller's list, in place of any single objects that it holds too.
    pub fn fill(&mut self, read: Vec<Object>) {
        self.unwind_to(0);
        self.indexes.clear();
        let read: Objects = Arc::new(read.into_iter().map(Arc::new).collect());
        let singles = mem::replace(&mut self.slots, read.iter().cloned().map(Some).collect());
        self.read = Some(read);

        // A list that is cut short may lack an object that a change was planned for.
        for single in singles.into_iter().flatten() {
            if self.touches(&single) && self.slot_of(Index::ID, &single.id).is_none() {
                self.write(self.slots.len(), Some(single));
            }
        }
        self.outdate();
    }

    /// Takes in an object that was read by itself, unless it is here already.
    pub fn admit(&mut self, object: Arc<Object>) {
        if is_placeholder(&object.id) || self.get(&object.id).is_some() {
            return;
        }
        if self.touches(&object) {
            self.unwind_to(0);
        }
        if self.slot_of(Index::ID, &object.id).is_none() {
            self.write(self.slots.len(), Some(object));
            self.outdate();
        }
    }

    fn touches(&self, object: &Object) -> bool {
        self.entries.iter().any(|entry| match entry {
            Entry::Change(change) => change.id == object.id || change.key == object.key,
            Entry::Assumed(assumed) => assumed.id == object.id,
        })
    }

    pub fn objects(&mut self) -> Vec<Arc<Object>> {
        self.catch_up();
        self.slots.iter().flatten().cloned().collect()
    }

    pub fn get(&mut self, id: &str) -> Option<Arc<Object>> {
        self.lookup(Index::ID, id, |term| term == id).pop()
    }

    /// The objects whose terms pass the test, from the first term that is not less than `from` until one fails.
    pub fn lookup(&mut self, index: Index, from: &str, test: impl Fn(&str) -> bool) -> Vec<Arc<Object>> {
        self.catch_up();
        let filed = self.filed(index).range((from.to_owned(), 0)..);
        let slots: Vec<_> = filed.take_while(|(term, _)| test(term)).map(|(_, slot)| *slot).collect();
        slots.into_iter().filter_map(|slot| self.slots[slot].clone()).collect()
    }

    fn slot_of(&mut self, index: Index, term: &str) -> Option<usize> {
        let (first, slot) = self.filed(index).range((term.to_owned(), 0)..).next()?;
        (first == term).then_some(*slot)
    }

    fn filed(&mut self, index: Index) -> &BTreeSet<(String, usize)> {
        let file = |(slot, object): (usize, &Option<Arc<Object>>)| Some(((index.term)(object.as_ref()?)?, slot));
        let build = || (index, self.slots.iter().enumerate().filter_map(file).collect());
        &self.indexes.entry(index.name).or_insert_with(build).1
    }

    fn outdate(&mut self) {
        self.listed = None;
        self.version += 1;
    }

    fn catch_up(&mut self) {
        while let Some(entry) = self.entries.get(self.undos.len()).cloned() {
            let undo = self.outcome(&entry).map(|(slot, object)| (slot, self.write(slot, object)));
            self.undos.push(undo);
            self.age_undos();
        }
    }

    fn age_undos(&mut self) {
        while self.undos.len() > self.old_undos + RECENT {
            let undo = &mut self.undos[self.old_undos];
            undo.take_if(|(slot, held)| !self.slots_with_old_undo.insert(*slot) && held.is_some());
            self.old_undos += 1;
        }
    }

    /// Going back further than the recent entries goes back all the way, and the rest are shown again when someone looks.
    fn unwind_to(&mut self, mut count: usize) {
        if count < self.old_undos {
            (count, self.old_undos) = (0, 0);
            self.slots_with_old_undo.clear();
        }

        while self.undos.len() > count {
            if let Some((slot, held)) = self.undos.pop().flatten() {
                let was_added = held.is_none() && slot + 1 == self.slots.len();
                self.write(slot, held);
                if was_added {
                    self.slots.pop();
                }
            }
        }
    }

    /// The slot that an entry writes to, and what it puts there. A change to an object that is gone has none.
    fn outcome(&mut self, entry: &Entry) -> Option<(usize, Option<Arc<Object>>)> {
        let end = self.slots.len();
        let change = match entry {
            Entry::Assumed(object) => {
                return Some((self.slot_of(Index::ID, &object.id).unwrap_or(end), Some(object.clone())));
            }
            Entry::Change(change) if change.kind == self.kind => change,
            Entry::Change(_) => return None,
        };

        let mut slot = self.slot_of(Index::ID, &change.id);
        if change.op == Op::Create {
            return Some((slot.unwrap_or(end), Some(Arc::new(rules::outcome(change, None)))));
        }
        // A settings section has no id until it is first written.
        if slot.is_none() && self.kind.spec().lifecycle != Lifecycle::Managed && change.id == change.key {
            slot = self.slot_of(Index::KEY, &change.key);
        }
        let held = self.slots[slot?].as_deref();
        Some((slot?, (change.op == Op::Update).then(|| Arc::new(rules::outcome(change, held)))))
    }

    /// Returns what the slot held. The slot after the last is a new one.
    fn write(&mut self, slot: usize, object: Option<Arc<Object>>) -> Option<Arc<Object>> {
        if slot == self.slots.len() {
            self.slots.push(None);
        }
        for (index, filed) in self.indexes.values_mut() {
            if let Some(term) = self.slots[slot].as_deref().and_then(index.term) {
                filed.remove(&(term, slot));
            }
            filed.extend(object.as_deref().and_then(index.term).map(|term| (term, slot)));
        }
        mem::replace(&mut self.slots[slot], object)
    }
}
