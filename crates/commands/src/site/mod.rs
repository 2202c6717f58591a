//! One site as a command sees it: what has been read so far, with the pending and planned changes shown on top.

mod finding;
mod shelf;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use controller::{Api, Reader, Reply, Request};
use futures::future::join_all;
use model::{Change, Kind, Object, Op, Storage, lock};
use serde_json::{Value, json};
pub(crate) use shelf::Index;
use shelf::{Entry, Shelf};
use tokio::sync::OnceCell;

use crate::{Error, Result, rules, storage};

pub type Objects = Arc<Vec<Arc<Object>>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Firewall {
    Zones,
    Legacy,
}

/// A point in a site's planning, to which it can be taken back.
#[derive(Clone, Copy, Debug)]
pub struct Mark(usize);

#[derive(Clone, Default)]
struct View {
    shelves: HashMap<Kind, Shelf>,
    /// For each entry that the shelves were given, in order, the shelf that has it.
    journal: Vec<Kind>,
    /// By id, what the overlay does to an object.
    pending: HashMap<String, Op>,
}

impl View {
    fn shelf(&mut self, kind: Kind) -> &mut Shelf {
        self.shelves.entry(kind).or_insert_with(|| Shelf::new(kind))
    }

    fn push(&mut self, kind: Kind, entry: Entry) {
        self.shelf(kind).push(entry);
        self.journal.push(kind);
    }

    fn show(&mut self, change: &Arc<Change>) {
        let is_affected = |kind: &&Kind| **kind == change.kind || rules::follows(**kind).contains(&change.kind);
        for kind in Kind::ALL.iter().filter(is_affected) {
            self.push(*kind, Entry::Change(change.clone()));
        }
    }
}

/// Held while a list is read. It keeps the error of a read that was made ahead of time, for whoever wants the list.
type Turn = Arc<tokio::sync::Mutex<Option<Error>>>;

/// It reads each list once, so make a new one for each call.
pub struct Site {
    reader: Reader,
    pub slug: String,
    view: Mutex<View>,
    turns: Mutex<HashMap<Kind, Turn>>,
    device_names: OnceCell<Option<Reply>>,
}

impl Clone for Site {
    fn clone(&self) -> Self {
        Self { view: lock(&self.view).clone().into(), ..self.fresh() }
    }
}

impl Site {
    pub fn new(reader: Reader, slug: impl Into<String>) -> Self {
        Self {
            reader,
            slug: slug.into(),
            view: Mutex::default(),
            turns: Mutex::default(),
            device_names: OnceCell::new(),
        }
    }

    /// The same site with nothing read and nothing planned.
    pub fn fresh(&self) -> Self {
        Self::new(self.reader.clone(), &self.slug)
    }

    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    pub fn legacy(&self) -> Api {
        Api::Legacy(self.slug.clone())
    }

    pub fn v2(&self) -> Api {
        Api::V2(self.slug.clone())
    }

    pub async fn read(&self, request: Request) -> Result<Reply> {
        Ok(self.reader.read(&request).await?)
    }

    /// The site as the subject of an action.
    pub fn subject(&self) -> Arc<Object> {
        Arc::new(Object::new(Kind::Site, json!({"_id": self.slug, "name": self.slug})))
    }

    fn with_shelf<T>(&self, kind: Kind, look: impl FnOnce(&mut Shelf) -> T) -> T {
        look(lock(&self.view).shelf(kind))
    }

    /// How many objects the controller listed.
    fn rows(&self, kind: Kind) -> usize {
        self.with_shelf(kind, |shelf| shelf.read.as_ref().map_or(0, |read| read.len()))
    }

    /// Reads these lists together. An error waits for whoever asks for its list.
    pub async fn prefetch(&self, kinds: impl IntoIterator<Item = Kind>) {
        let reads: Vec<_> = kinds.into_iter().map(|kind| self.fetch(kind, true)).collect();
        join_all(reads).await;
    }

    async fn load(&self, kind: Kind) -> Result<()> {
        self.fetch(kind, false).await.map_or(Ok(()), Err)
    }

    async fn fetch(&self, kind: Kind, is_ahead: bool) -> Option<Error> {
        let turn = lock(&self.turns).entry(kind).or_default().clone();
        let mut failure = turn.lock().await;
        if failure.is_none() && self.with_shelf(kind, |shelf| shelf.read.is_none()) {
            match storage::read_all(self, kind).await {
                Ok(read) => self.with_shelf(kind, |shelf| shelf.fill(read)),
                Err(error) => *failure = Some(error),
            }
        }
        failure.take_if(|_| !is_ahead)
    }

    /// Every object of a kind. Policies and rules come in the order in which they run.
    pub async fn all(&self, kind: Kind) -> Result<Objects> {
        if kind.spec().storage == Storage::PolicyOrder {
            return Box::pin(storage::policy_orders(self)).await;
        }
        if let Some(listed) = self.with_shelf(kind, |shelf| shelf.listed.clone()) {
            return Ok(listed);
        }
        self.load(kind).await?;

        let (mut objects, version) = self.with_shelf(kind, |shelf| (shelf.objects(), shelf.version));
        if self.is_derived(kind) {
            let (read, changes) =
                self.with_shelf(kind, |shelf| (shelf.read.clone().unwrap_or_default(), shelf.changes()));
            objects = rules::settle(self, kind, rules::History { read: &read, changes: &changes }, objects).await?;
        }

        let objects = Arc::new(objects);
        self.with_shelf(kind, |shelf| shelf.listed = (shelf.version == version).then(|| objects.clone()));
        Ok(objects)
    }

    /// Whether the list has to be worked out, since its shelf does not hold all that the controller would.
    fn is_derived(&self, kind: Kind) -> bool {
        kind.spec().storage == Storage::PolicyOrder || (!rules::follows(kind).is_empty() && self.has_changes(kind))
    }

    /// The objects that an index files under this term.
    pub(crate) async fn lookup(&self, kind: Kind, index: Index, term: &str) -> Result<Vec<Arc<Object>>> {
        self.lookup_from(kind, index, term, |filed| filed == term).await
    }

    /// The same for a run of terms: from `first`, for as long as they pass the test.
    pub(crate) async fn lookup_from(
        &self,
        kind: Kind,
        index: Index,
        first: &str,
        test: impl Fn(&str) -> bool,
    ) -> Result<Vec<Arc<Object>>> {
        if self.is_derived(kind) {
            let passes = |object: &&Arc<Object>| (index.term)(object).is_some_and(|term| test(&term));
            return Ok(self.all(kind).await?.iter().filter(passes).cloned().collect());
        }
        self.load(kind).await?;
        Ok(self.with_shelf(kind, |shelf| shelf.lookup(index, first, test)))
    }

    /// The objects of a kind that the controller holds, whatever is shown on top.
    pub(crate) async fn held(&self, kind: Kind) -> Result<Objects> {
        self.load(kind).await?;
        Ok(self.with_shelf(kind, |shelf| shelf.read.clone().unwrap_or_default()))
    }

    /// The site's id, if one of the lists that have been read carries it.
    pub(crate) fn id_as_read(&self) -> Option<String> {
        let view = lock(&self.view);
        let mut firsts = view.shelves.values().filter_map(|shelf| shelf.read.as_ref()?.first());
        firsts.find_map(|object| object.raw()["site_id"].as_str().map(str::to_owned))
    }

    /// Whether anything is shown on top of what the controller holds of this kind.
    pub(crate) fn has_changes(&self, kind: Kind) -> bool {
        self.with_shelf(kind, |shelf| shelf.is_changed())
    }

    /// Whether the list has been read, or is on its way.
    fn is_listed(&self, kind: Kind) -> bool {
        let is_on_its_way = lock(&self.turns).get(&kind).is_some_and(|turn| turn.try_lock().is_err());
        is_on_its_way || self.with_shelf(kind, |shelf| shelf.read.is_some())
    }

    /// The slim list of devices, which tells a name's MAC. None where the controller lacks it.
    pub(crate) async fn device_names(&self) -> Result<Option<&Reply>> {
        Ok(self.device_names.get_or_try_init(|| storage::device_names(self)).await?.as_ref())
    }

    /// Shows pending changes, in order, on top of whatever is read from now on. Call it before anything is planned.
    pub fn overlay(&self, changes: Vec<Arc<Change>>) {
        let mut view = lock(&self.view);
        let effect = |change: Arc<Change>| match change.op {
            Op::Action => rules::action_effect(&change).map(Arc::new),
            _ => Some(change),
        };
        for change in changes.into_iter().filter_map(effect) {
            view.show(&change);
            if change.op != Op::Update {
                view.pending.insert(change.id.clone(), change.op);
            } else if change.before != change.after {
                view.pending.entry(change.id.clone()).or_insert(Op::Update);
            }
        }
    }

    /// What the overlay does to this object. One that it creates and then updates counts as created.
    pub fn pending(&self, id: &str) -> Option<Op> {
        lock(&self.view).pending.get(id).copied()
    }

    /// An object as an answer shows it, with a `pending` member if the overlay creates or updates it.
    pub(crate) fn marked(&self, mut shown: Value, id: &str) -> Value {
        if let (Some(op), Some(members)) = (self.pending(id), shown.as_object_mut()) {
            members.insert("pending".into(), json!(op));
        }
        shown
    }

    /// Shows a change as if it had been made. `before` is the object that it changes. Returns the object afterwards.
    pub fn apply(&self, change: &Change, before: Option<&Arc<Object>>) -> Arc<Object> {
        let mut view = lock(&self.view);
        if let Some(before) = before {
            match change.op {
                Op::Action => {
                    if let Some(effect) = rules::action_effect(change) {
                        view.show(&Arc::new(effect));
                    }
                    return before.clone();
                }
                Op::Create => {
                    view.push(change.kind, Entry::Assumed(before.clone()));
                    return before.clone();
                }
                Op::Update | Op::Delete => view.shelf(change.kind).admit(before.clone()),
            }
        }

        view.show(&Arc::new(change.clone()));
        match before {
            Some(before) if change.op == Op::Delete => before.clone(),
            _ => Arc::new(rules::outcome(change, before.map(Arc::as_ref))),
        }
    }

    /// An object that was read without the shelves, as the changes shown so far leave it.
    pub(crate) fn planned(&self, object: &Arc<Object>) -> Option<Arc<Object>> {
        self.with_shelf(object.kind, |shelf| {
            shelf.admit(object.clone());
            shelf.get(&object.id)
        })
    }

    /// Shows an object that the controller does not hold, or not in this form.
    pub fn assume(&self, object: Arc<Object>) {
        lock(&self.view).push(object.kind, Entry::Assumed(object));
    }

    pub fn mark(&self) -> Mark {
        Mark(lock(&self.view).journal.len())
    }

    /// Takes back every change that was planned since the mark. What has been read is kept.
    pub fn rewind(&self, mark: Mark) {
        let mut view = lock(&self.view);
        while view.journal.len() > mark.0
            && let Some(kind) = view.journal.pop()
        {
            view.shelf(kind).pop();
        }
    }
}
