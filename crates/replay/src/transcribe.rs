//! Gives changes to calls that were logged without any: another tool's, and those that failed early or changed nothing.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use audit::Record;
use commands::{Error, Placeholders, Planner, Site, Tool, Write};
use model::{Fields, Identities, Kind, Mac, Op, Outcome, SCRUBBED, holds_marker, placeholder, replace_ids, with_ids};
use serde_json::Value;

use crate::{secrets::STAND_IN, swaps::visit_texts};

/// The command that a record's tool and arguments make. Tools refuse a redaction marker, so a stand-in takes its place.
pub(crate) fn command(record: &Record, ids: &HashMap<String, String>) -> commands::Result<Write> {
    let mut arguments = record.args.clone();
    replace_ids(&mut arguments, ids);
    visit_texts(&mut arguments, &mut |text| {
        if holds_marker(&text.as_str().into()) {
            *text = STAND_IN.into();
        }
    });
    Write::parse(&record.tool, arguments)
}

/// Whether a call names an object by an id, which means nothing on another controller.
pub(crate) fn is_id(name: &str) -> bool {
    name.len() >= 24 && name.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

pub(crate) struct Transcriber {
    /// The target, overlaid with what has been transcribed.
    site: Site,
    placeholders: Placeholders,
    /// Logged ids, and the ids or keys of their objects here.
    ids: HashMap<String, String>,
    /// The name that the calls give to an object next, by the name that they knew it by.
    renames: HashMap<(Kind, String), String>,
}

impl Transcriber {
    pub fn new<'a>(site: &Site, records: impl Iterator<Item = &'a Record>) -> Self {
        let (mut ids, mut renames) = (HashMap::new(), HashMap::new());
        let rename = |record: &Record| {
            let (kind, args) = (Tool::named(&record.tool).ok()?.kind, &record.args);
            let name = args["updates"]["name"].as_str().or(args["name"].as_str())?;
            Some(((kind, args[kind.spec().id_argument].as_str()?.to_owned()), name.to_owned()))
        };
        for record in records {
            let hardware = record.refs.iter().filter(|(_, identity)| identity.kind.is_keyed_by_mac());
            ids.extend(hardware.map(|(id, identity)| (id.clone(), identity.key.clone())));
            renames.extend(rename(record).filter(|_| record.changes.is_empty()));
        }
        Self { site: site.clone(), placeholders: Placeholders::default(), ids, renames }
    }

    /// Lets later calls name what this one, which has its changes, creates and mentions.
    pub fn follow(&mut self, record: &Record) {
        let named = record.refs.iter().map(|(id, identity)| (id.clone(), identity.key.clone()));
        self.ids.extend(named);
        self.ids.extend(record.changes.iter().map(|change| (change.id.clone(), change.key_after().to_owned())));
    }

    pub async fn transcribe(&mut self, record: &mut Record) -> commands::Result<()> {
        self.follow(record);
        // The name that a call gave for its hardware may be another's here.
        if let Some(one) =
            record.refs.values().next().filter(|one| record.refs.len() == 1 && one.kind.is_keyed_by_mac())
            && let Some(argument) = record.args.get_mut(one.kind.spec().id_argument)
        {
            *argument = one.key.as_str().into();
        }
        let write = command(record, &self.ids)?;
        let mut recalled = HashSet::new();
        let plan = loop {
            let mut planner = Planner::transcribing(&self.site, self.placeholders.clone());
            match write.plan(&mut planner).await {
                Ok(()) => break planner.finish(),
                Err(Error::Missing { kind, name, .. })
                    if recalled.insert((kind, name.clone())) && self.recall(kind, &name, record).await => {}
                Err(error) => return Err(error),
            }
        };
        let made = plan.changes().filter(|change| change.op == Op::Create).map(|change| change.id.clone());
        let logged = record.result_shape.iter().flat_map(|shape| shape.ids.clone());
        self.ids.extend(logged.zip(made).filter(|_| record.outcome == Some(Outcome::Applied)));
        record.changes = plan.changes().cloned().collect();
        for value in record.changes.iter_mut().flat_map(|one| one.before.values_mut().chain(one.after.values_mut())) {
            replace_ids(value, &HashMap::from([(STAND_IN.to_owned(), SCRUBBED.to_owned())]));
        }
        let logged = std::mem::replace(&mut record.refs, plan.refs);
        if record.v > 0 {
            restore_ids(record, &logged);
        }
        Ok(())
    }

    /// Shows an object under the name that a call knew it by, where the target has it under a later one or not yet.
    async fn recall(&self, kind: Kind, name: &str, record: &Record) -> bool {
        let named = Fields::from_iter([("name".into(), Value::from(name))]);
        let mut later = name;
        for _ in 0..self.renames.len() {
            let Some(next) = self.renames.get(&(kind, later.into())) else { break };
            if let Ok(object) = self.site.find(kind, next).await {
                self.site.assume(Arc::new(object.with(&named)));
                return true;
            }
            later = next;
        }
        // An earlier call may make it. If none does, matching finds it missing.
        let is_known_by_name = kind.spec().key == "name" && !is_id(name) && name.parse::<Mac>().is_err();
        let can_wait = is_known_by_name && (record.v > 0 || record.tool.contains("_delete_"));
        if can_wait {
            self.site.assume(Arc::new(model::Object::planned(kind, &placeholder(&format!("{kind}/{name}")), &named)));
        }
        can_wait
    }
}

/// Among calls that have their own ids, the target's mean nothing. Each gives way to the logged id of the same name, or
/// to a placeholder, for which only the identity counts.
fn restore_ids(record: &mut Record, logged: &Identities) {
    let mut ids = HashMap::new();
    for (id, identity) in &mut record.refs {
        let namesake = logged.iter().find(|(_, one)| (one.kind, &one.key) == (identity.kind, &identity.key));
        // A recalled object has nothing but its name.
        if let Some((_, known)) = namesake.filter(|_| identity.within.values().any(Value::is_null)) {
            identity.clone_from(known);
        }
        ids.insert(id.clone(), namesake.map_or_else(|| placeholder(id), |(id, _)| id.clone()));
    }
    for change in &mut record.changes {
        change.replace_ids(&ids);
        // What the target refers to now may go by a name that another object had at the time of the call.
        let kind = change.kind;
        change.before.retain(|path, value| kind.field(path).is_some_and(|field| field.ty.references(value).is_empty()));
        if change.op == Op::Update && record.outcome == Some(Outcome::Unchanged) {
            change.before.clone_from(&change.after);
        }
    }
    record.refs = with_ids(std::mem::take(&mut record.refs), &ids);
}
