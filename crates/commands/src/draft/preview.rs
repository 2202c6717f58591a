//! One preview: what its call asked for, and what it showed.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use audit::{Record, short_id};
use model::{Change, Coverage, Identities, Identity, Kind, Object, Op, Pin, holds_placeholder, with_ids};
use serde_json::Value;

use crate::{Command, Error, Plan, Restate, Result, Tool, Write};

#[derive(Clone)]
pub struct Preview {
    /// Its record's.
    pub id: String,
    pub tool: String,
    pub write: Arc<Write>,
    /// The objects that its names found.
    pub pins: Vec<Pin>,
    pub refs: Identities,
    pub changes: Vec<Arc<Change>>,
    /// The commands of its batch that an applied call has since revised.
    pub spent: Vec<usize>,
    /// Whether it is to be planned on another console than the one whose ids it holds.
    pub is_abroad: bool,
    /// The objects that later previews have made on that console already, which its names therefore cannot mean.
    pub made_later: Arc<HashSet<String>>,
}

impl Preview {
    /// A call that has not been planned yet.
    pub fn new(id: &str, tool: &str, write: Arc<Write>) -> Self {
        let (pins, refs, changes, spent, made_later) = Default::default();
        Self { id: id.into(), tool: tool.into(), write, pins, refs, changes, spent, is_abroad: false, made_later }
    }

    /// The same call, with what this plan of it showed.
    pub fn showing(&self, plan: &Plan) -> Self {
        let changes = plan.changes().cloned().map(Arc::new).collect();
        Self { pins: plan.pins.clone(), refs: plan.refs.clone(), changes, ..self.clone() }
    }

    /// A logged preview, whose secrets must have been put back or given stand-ins.
    pub fn from_record(record: &Record, is_abroad: bool) -> Result<Self> {
        // An undo or a replay took its values from other records, so its arguments do not say them.
        let write = match record.source {
            None => Write::parse(&record.tool, record.args.clone())?,
            Some(_) => Write::Restate(Restate {
                changes: record.changes.clone(),
                refs: record.refs.clone(),
                coverage: if is_abroad { Coverage::Partial } else { record.coverage() },
                accept_loss: false,
            }),
        };
        let (pins, refs) = (record.pins.clone(), record.refs.clone());
        let changes = record.changes.iter().cloned().map(Arc::new).collect();
        Ok(Self { pins, refs, changes, is_abroad, ..Self::new(&record.id, &record.tool, Arc::new(write)) })
    }

    /// Gives the objects of earlier previews the ids that they got when those were applied.
    pub(super) fn replace_ids(&mut self, ids: &HashMap<String, String>) {
        self.changes.iter_mut().for_each(|change| Arc::make_mut(change).replace_ids(ids));
        self.refs = with_ids(std::mem::take(&mut self.refs), ids);
        for pin in &mut self.pins {
            if let Some(id) = ids.get(&pin.id) {
                pin.id.clone_from(id);
            }
        }
    }

    /// The identity of the object that a create makes.
    pub(super) fn identity_of(create: &Change) -> Identity {
        Object::planned(create.kind, "", &create.after).identity()
    }

    /// Its commands: a batch's by their index, or else the one.
    pub(super) fn members(&self) -> Vec<Option<usize>> {
        match &*self.write {
            Write::Batch(batch) => (0..batch.0.len()).filter(|index| !self.spent.contains(index)).map(Some).collect(),
            _ => vec![None],
        }
    }

    /// One of its commands, with the name of its tool.
    pub(super) fn command(&self, member: Option<usize>) -> (&str, &Write) {
        match (&*self.write, member) {
            (Write::Batch(batch), Some(index)) if let Some((tool, write)) = batch.0.get(index) => (&tool.name, write),
            _ => (&self.tool, &self.write),
        }
    }

    pub(super) fn changes_of(&self, member: Option<usize>) -> impl Iterator<Item = &Change> {
        let is_own = move |change: &&Change| member.is_none() || change.member() == member;
        self.changes.iter().map(|change| &**change).filter(is_own)
    }
}

impl Write {
    /// The write that a logged tool and its arguments make.
    pub fn parse(tool: &str, arguments: Value) -> Result<Self> {
        let tool = Tool::named(tool)?;
        let mut arguments = if let Value::Object(members) = arguments { members } else { Default::default() };
        tool.options(&mut arguments).1?;
        match tool.command(arguments)? {
            Command::Write(write) => Ok(write),
            _ => Err(Error::Invalid(format!("this call of {} holds no changes to make again.", tool.name))),
        }
    }
}

/// Makes logged previews, oldest first, fit to be planned again.
pub fn prepare_logged(previews: &mut [&mut Record]) {
    infer_pins(previews);
    previews.iter_mut().for_each(|record| mark_placeholders(record));
}

/// Placeholders repeat from session to session, so each gets its session's name.
fn mark_placeholders(record: &mut Record) {
    let marked = |id: &String| id.replace('>', &format!(" of {}>", short_id(&record.session)));
    let ids = record.refs.keys().filter(|id| holds_placeholder(id)).map(|id| (id.clone(), marked(id))).collect();
    record.replace_ids(&ids);
}

/// Gives pins to a session's previews from release 0.1.0, which recorded only the objects that each one mentions.
///
/// Those previews did not see each other. So a name that one of them gives to an object is left to be looked up again.
fn infer_pins(previews: &mut [&mut Record]) {
    let mut given: HashSet<(Kind, String)> = HashSet::new();
    for record in previews.iter_mut().filter(|record| record.coverage() == Coverage::Partial) {
        for change in record.changes.iter().filter(|change| change.op == Op::Update) {
            let name = change.after.get("name").or(change.after.get(change.kind.spec().key)).and_then(Value::as_str);
            given.extend(name.map(|name| (change.kind, name.to_owned())));
        }

        let Record { refs, changes, pins: inferred, .. } = &mut **record;
        for (id, identity) in refs.iter() {
            let titles = changes.iter().filter(|change| change.id == *id).filter_map(|one| one.name.as_ref());
            let names = [id, &identity.key].into_iter().chain(titles);
            let pins = names.filter(|name| !given.contains(&(identity.kind, (*name).clone())));
            let pins = pins.map(|name| Pin { member: None, kind: identity.kind, name: name.clone(), id: id.clone() });
            inferred.extend(pins);
        }
    }
}
