//! Which secrets a draft needs, and what the secrets file calls them.

use std::collections::{BTreeSet, HashMap, HashSet};

use commands::Turn;
use model::{Kind, holds_marker, texts_in};
use serde_json::Value;

use crate::{Secrets, secrets::visit_slots};

/// A secret that some step would write.
pub(super) struct Need {
    pub stand_in: String,
    /// The first preview that writes it.
    pub preview: usize,
    /// The names that it goes by, the best one first.
    pub names: Vec<String>,
}

/// An object that is given secrets.
#[derive(Default)]
struct Owner {
    /// Each name that it has in the draft, oldest first.
    keys: Vec<String>,
    slots: BTreeSet<String>,
}

pub(super) fn needs(turns: &[Turn], stand_ins: &[String]) -> Vec<Need> {
    let mut unplaced: HashSet<&str> = stand_ins.iter().map(String::as_str).collect();
    let mut owners: HashMap<(Kind, &str), Owner> = HashMap::new();
    let mut placed = Vec::new();

    for turn in turns.iter().filter(|_| !stand_ins.is_empty()) {
        let Ok(plan) = &turn.plan else { continue };
        let name_of = |id: &str| plan.refs.get(id).map_or(id, |identity| &identity.key).to_owned();
        for (change, author) in plan.changes().zip(&turn.authors) {
            let owner = owners.entry((change.kind, &change.id)).or_default();
            owner.keys.extend([change.key.clone(), change.key_after().to_owned()]);
            owner.keys.dedup();

            let mut place = |slot: &str, text: &str| {
                if unplaced.remove(text) {
                    owner.slots.insert(slot.into());
                    placed.push((text.to_owned(), *author, (change.kind, &*change.id), slot.to_owned()));
                }
            };
            for (path, value) in &change.after {
                if let Some(field) = change.field(path) {
                    let mut place_secret = |slot: &str, secret: &mut Value| {
                        place(slot, secret.as_str().unwrap_or_default());
                    };
                    visit_slots(field, &mut value.clone(), &name_of, &mut place_secret);
                }
                // Any text may have been scrubbed, such as a URL that holds a password.
                texts_in(value).into_iter().for_each(|text| place(path, text));
            }
        }
    }

    let need = |(stand_in, preview, object, slot): (String, usize, (Kind, &str), String)| {
        let Owner { keys, slots } = &owners[&object];
        let names = keys.iter().rev().flat_map(|key| {
            let short = format!("{}/{key}", object.0);
            let long = format!("{short}/{slot}");
            (slots.len() == 1).then_some(short).into_iter().chain([long])
        });
        Need { stand_in, preview, names: names.collect() }
    };
    placed.into_iter().map(need).collect()
}

/// By stand-in, the secrets that the person has given.
pub(super) fn given(needs: &[Need], secrets: &Secrets) -> HashMap<String, String> {
    let secret = |need: &Need| need.names.iter().find_map(|name| secrets.get(name));
    needs.iter().filter_map(|need| Some((need.stand_in.clone(), secret(need)?.expose().to_owned()))).collect()
}

/// What `clear` holds in the place of each marker in `scrubbed`, in the order in which stand-ins are given out.
pub(crate) fn hidden_by(scrubbed: &Value, clear: &Value) -> Vec<String> {
    match scrubbed {
        Value::Array(items) => items.iter().enumerate().flat_map(|(at, item)| hidden_by(item, &clear[at])).collect(),
        Value::Object(members) => members.iter().flat_map(|(name, member)| hidden_by(member, &clear[name])).collect(),
        _ if holds_marker(scrubbed) => vec![clear.as_str().map_or_else(|| clear.to_string(), str::to_owned)],
        _ => Vec::new(),
    }
}
