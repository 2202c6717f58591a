//! What a log takes for granted, so that a simulator can be given it.

use std::collections::HashMap;

use model::{Action, Fields, Kind, Lifecycle, Op, Storage, holds_marker, replace_ids};
use serde_json::Value;

use crate::{
    matching::{Matching, Standing, baseline},
    secrets::STAND_IN,
    selection::Call,
    snapshot,
    story::{Story, mentioned, thread_of, token},
    swaps::visit_texts,
    transcribe::is_id,
};

/// An object that was there before the first call.
#[derive(Debug)]
pub struct Assumed {
    pub kind: Kind,
    /// What the values of later objects call it.
    pub handle: String,
    /// Its id, where the target has it already or the log knows it by nothing else.
    pub id: Option<String>,
    /// The controller's label for it, if it is built in.
    pub builtin: Option<String>,
    /// Its key, and whatever else the log says it held.
    pub fields: Fields,
    /// Every value that the calls give it.
    pub later: Vec<(String, Value)>,
    pub actions: Vec<Action>,
    /// Addresses that clients reserve in it, if it is a network.
    pub addresses: Vec<String>,
}

impl Assumed {
    /// An object of which only a name, a MAC or an id is known.
    pub(crate) fn named(kind: Kind, name: &str) -> Self {
        let is_key = !kind.is_keyed_by_mac() || name.parse::<model::Mac>().is_ok();
        let fields = Fields::from_iter([(if is_key { kind.spec().key } else { "name" }.into(), name.into())]);
        let (id, handle) = (is_id(name).then(|| name.into()), name.into());
        Self { kind, handle, id, builtin: None, fields, later: Vec::new(), actions: Vec::new(), addresses: Vec::new() }
    }
}

/// In an order in which each comes after those that it refers to.
pub(crate) fn by(story: &Story, calls: &[Call], matching: &Matching) -> Vec<Assumed> {
    let mut addresses: HashMap<usize, Vec<String>> = HashMap::new();
    for change in story.threads.iter().flat_map(|thread| &thread.steps).map(|step| &step.change) {
        for values in [&change.before, &change.after] {
            let network = values.get("network_id").and_then(|id| thread_of(id.as_str()?));
            if let Some((network, address)) = network.zip(values.get("fixed_ip").and_then(Value::as_str)) {
                addresses.entry(network).or_default().push(address.into());
            }
        }
    }
    let mut all = Vec::new();
    for (at, thread) in story.threads.iter().enumerate() {
        let (spec, first) = (thread.kind.spec(), &thread.identities[0]);
        let is_made = thread.is_created() && first.builtin.is_none();
        let is_seen =
            spec.lifecycle != Lifecycle::Implicit || thread.steps.iter().any(|step| step.change.op != Op::Create);
        let is_optional = thread.steps.iter().any(|step| snapshot::is_optional(&calls[step.call].record));
        if is_made || is_optional || !is_seen || spec.storage == Storage::PolicyOrder {
            continue;
        }
        let mut fields = first.within.clone();
        fields.extend(baseline(&thread.steps));
        fields.entry(spec.key).or_insert_with(|| first.key.as_str().into());
        let name = thread.steps.first().and_then(|step| step.change.name.as_deref());
        fields.extend(name.filter(|_| !fields.contains_key("name")).map(|name| ("name".into(), name.into())));
        // What it referred to may be made only later in the log.
        fields.retain(|path, value| {
            let alone = Fields::from_iter([(path.clone(), value.clone())]);
            !mentioned(thread.kind, &alone).any(|other| story.threads.get(other).is_none_or(|other| other.is_created()))
        });
        for value in fields.values_mut() {
            replace_ids(value, &matching.ids);
            visit_texts(value, &mut |text| {
                if holds_marker(&text.as_str().into()) {
                    *text = STAND_IN.into();
                }
            });
        }
        all.push(Assumed {
            kind: thread.kind,
            handle: token(at),
            id: if let Standing::Found(object) = &matching.standings[at] { Some(object.id.clone()) } else { None },
            builtin: first.builtin.clone(),
            fields,
            later: thread.steps.iter().flat_map(|step| step.change.after.clone()).collect(),
            actions: thread.steps.iter().filter_map(|step| step.change.action).collect(),
            addresses: addresses.remove(&at).unwrap_or_default(),
        });
    }
    all.sort_by_key(|assumed| assumed.kind);
    all
}
