//! Members that no field table names, as new firmware brings them.
//!
//! We cannot tell what they mean, so they are never shown or compared. They are only *carried*: a record keeps them,
//! and whatever makes the object again puts them back. Take a traffic rule:
//!
//! ```text
//! held      {"description": "Kids", "quota": 5, "target_devices": [{"type": "ALL_CLIENTS", "weight": 2}]}
//! fields    description = "Kids"   target_devices = [{"type": "ALL_CLIENTS"}]
//! carried   quota = 5              target_devices = {"0": {"weight": 2}}
//! ```
//!
//! Inside a list, an unknown member goes by its item's position, so it means something only beside that very list.
//! A known field that holds a value of an unknown sort is carried too, whole.

use std::{collections::HashMap, mem};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Fields, Kind, Object, SCRUBBED, Storage, Ty, replace_ids};

/// The carried members that a change takes away and brings, by flat path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Carried {
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub before: Fields,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub after: Fields,
}

impl Carried {
    pub fn is_empty(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }

    /// What an update must record: the members that differ, and those inside a list that it writes.
    pub fn between(before: &Object, after: &Object, written: &Fields) -> Self {
        let [old, new] = [before, after].map(Object::carried);
        let counts = |path: &String| old.get(path) != new.get(path) || written.contains_key(path);
        let of = |side: &Fields| side.clone().into_iter().filter(|(path, _)| counts(path)).collect();
        Self { before: of(&old), after: of(&new) }
    }

    pub fn inverse(&self) -> Self {
        Self { before: self.after.clone(), after: self.before.clone() }
    }
}

/// Whether text is shaped like a controller's id: 24 hex digits, or a UUID.
pub fn is_id_shaped(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_hexdigit).count();
    matches!((text.len(), digits, text.matches('-').count()), (24, 24, 0) | (36, 32, 4))
}

/// Each text inside a value, at any depth.
pub fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(members) => members.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

/// What could be an id at the end of a member's name, as in `dhcpd_user_option_<id>`.
fn id_in_name(path: &str) -> Option<&str> {
    let (_, end) = path.rsplit_once('_')?;
    // Whatever stands in for an id ends in an angle bracket.
    (is_id_shaped(end) || end.ends_with('>')).then_some(end)
}

/// Each text of a carried member that could be an id: in its name, or in its value.
pub fn texts_of_member<'a>((path, value): (&'a String, &'a Value)) -> impl Iterator<Item = &'a str> {
    id_in_name(path).into_iter().chain(texts_in(value))
}

/// Swaps the ids in carried members, and in their names.
pub fn replace_carried_ids(members: &mut Fields, ids: &HashMap<String, String>) {
    for (path, mut value) in mem::take(members) {
        replace_ids(&mut value, ids);
        let renamed = id_in_name(&path).and_then(|id| Some(format!("{}{}", path.strip_suffix(id)?, ids.get(id)?)));
        members.insert(renamed.unwrap_or(path), value);
    }
}

impl Kind {
    /// Whether a member is the controller's own in every collection.
    pub fn is_assigned(self, member: &str) -> bool {
        member == self.spec().id
            || member.starts_with("attr_")
            || matches!(member, "_id" | "site_id" | "external_id" | "legacy_id" | "short_id")
    }
}

impl Object {
    /// What [`Object::fields`] leaves out, and the controller does not own.
    pub fn carried(&self) -> Fields {
        let (spec, mut found) = (self.kind.spec(), Fields::new());
        // Hardware's other members are its live state, and the other applications take back only what they document.
        if !spec.strict && matches!(spec.storage, Storage::Rest(_) | Storage::V2(_) | Storage::Settings) {
            self.collect_unknown("", "", self.raw(), &mut found);
        } else if spec.storage == Storage::Devices {
            for list in self.modelled().filter(|field| field.writable && matches!(field.ty, Ty::List(Ty::Object(_)))) {
                let held = self.raw_at(list.name);
                found.extend(leftover(held, &list.ty.read(held)).map(|rest| (list.name.into(), rest)));
            }
        }
        for array in self.modelled().filter(|field| matches!(field.ty, Ty::Keyed(_))).filter(|one| one.needs.is_none())
        {
            for (key, element) in self.elements(array.name, array.name) {
                let (path, pattern) = (format!("{}[{key}].", array.name), format!("{}[].", array.name));
                self.collect_unknown(&path, &pattern, element, &mut found);
            }
        }
        found
    }

    /// The same for a record of the whole object. A secret that reads do not show is noted, so that its loss is not silent.
    pub fn carried_or_lost(&self) -> Fields {
        let unreadable = self.modelled().filter(|field| field.hashed && field.writable);
        let lost = unreadable.filter(|field| !field.read(self.raw()).is_null());
        self.carried().into_iter().chain(lost.map(|field| (field.name.into(), SCRUBBED.into()))).collect()
    }

    /// `path` leads to `object`, as in `radio_table[na].`, and `pattern` is the same without the key.
    fn collect_unknown(&self, path: &str, pattern: &str, object: &Value, found: &mut Fields) {
        for (name, value) in object.as_object().into_iter().flatten() {
            let (member, pattern) = (format!("{path}{name}"), format!("{pattern}{name}"));
            let names_itself = *value == *self.id || *value == self.raw()["site_id"];
            if self.owns(&pattern) || names_itself || value.is_null() {
                continue;
            }

            if name.contains(['.', '[']) {
                // No flat path can name it.
                found.insert(member, SCRUBBED.into());
            } else if let Some(field) = self.field(&member) {
                let is_ours = field.writable && !matches!(field.ty, Ty::Keyed(_));
                found.extend(leftover(value, &field.ty.read(value)).filter(|_| is_ours).map(|rest| (member, rest)));
            } else if value.is_object() && self.has_fields_under(&member) {
                self.collect_unknown(&format!("{member}."), &format!("{pattern}."), value, found);
            } else {
                found.insert(member, value.clone());
            }
        }
    }

    /// This object with carried members put back. `written` holds the fields that were set along with them.
    pub fn with_carried(&self, carried: &Fields, written: &Fields) -> Self {
        let mut raw = self.raw().clone();
        for (path, value) in carried {
            let field = self.field(path);
            let is_leftover = field.is_some_and(|field| !field.ty.members().is_empty()) && value.is_object();
            if !is_leftover {
                self.put_at(&mut raw, path, Some(value.clone()));
            } else if written.contains_key(path) {
                let mut whole = self.raw_at(path).clone();
                graft(&mut whole, value);
                self.put_at(&mut raw, path, Some(whole));
            }
        }
        Self::new(self.kind, raw)
    }
}

/// The part of a raw value that its normal form, `known`, does not hold.
pub(crate) fn leftover(raw: &Value, known: &Value) -> Option<Value> {
    let parts: Map<String, Value> = match (raw, known) {
        (Value::Object(members), Value::Object(_)) => {
            members.iter().filter_map(|(name, raw)| Some((name.clone(), leftover(raw, &known[name])?))).collect()
        }
        (Value::Array(items), Value::Array(read)) if items.len() == read.len() => {
            let part = |(index, (raw, known)): (usize, _)| Some((index.to_string(), leftover(raw, known)?));
            items.iter().zip(read).enumerate().filter_map(part).collect()
        }
        (_, Value::Array(_) | Value::Null) if !raw.is_null() && *raw != "" => return Some(raw.clone()),
        _ => return None,
    };
    (!parts.is_empty()).then(|| parts.into())
}

/// Puts a [`leftover`] back into the value that it was taken from.
pub(crate) fn graft(whole: &mut Value, leftover: &Value) {
    match (whole, leftover) {
        (Value::Object(members), Value::Object(parts)) => {
            parts.iter().for_each(|(name, part)| graft(members.entry(name).or_insert(Value::Null), part));
        }
        (Value::Array(items), Value::Object(parts)) => {
            for (index, part) in parts {
                if let Some(item) = index.parse().ok().and_then(|index: usize| items.get_mut(index)) {
                    graft(item, part);
                }
            }
        }
        (whole, _) => whole.clone_from(leftover),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn rebuilt(object: &Object) -> Value {
        let fields = object.fields();
        Object::planned(object.kind, &object.id, &fields).with_carried(&object.carried(), &fields).raw().clone()
    }

    #[test]
    fn fields_and_carried_members_together_are_the_object() {
        let rule = json!({
            "_id": "r1", "description": "Kids", "quota": {"hours": 5}, "app_ids": [1, "youtube"], "enabled": [true],
            "schedule": {"mode": "ALWAYS", "zone": "UTC"},
            "target_devices": [{"type": "ALL_CLIENTS"}, {"type": "CLIENT", "weight": 2}],
        });
        let object = Object::new(Kind::TrafficRule, rule.clone());

        assert_eq!(
            Value::from(object.carried()),
            json!({
                "quota": {"hours": 5}, "app_ids": [1, "youtube"], "enabled": [true], "schedule": {"zone": "UTC"},
                "target_devices": {"1": {"weight": 2}},
            })
        );
        assert_eq!(rebuilt(&object), rule);
    }

    #[test]
    fn what_the_controller_owns_is_not_carried() {
        let policy = json!({
            "_id": "p1", "site_id": "s1", "attr_no_edit": true, "hits": 7, "index": 10_000, "twin_of": "p1",
            "source": {"zone_id": "z1", "interface_id": "::5"},
        });
        let carried = Object::new(Kind::FirewallPolicy, policy).carried();
        assert_eq!(Value::from(carried), json!({"source.interface_id": "::5"}));
    }

    #[test]
    fn a_device_carries_only_what_is_inside_its_arrays() {
        let device = json!({
            "_id": "d1", "mac": "02:00:00:00:00:01", "uptime": 9,
            "port_overrides": [{"port_idx": 3, "cable": "blue"}],
            "radio_table": [{"radio": "ad", "channel": 1.5, "nss": 2}],
            "mbb_overrides": {"signal": 4, "sim": [{"slot": 1, "esim": true}]},
        });
        let carried = Object::new(Kind::Device, device).carried();
        assert_eq!(
            Value::from(carried),
            json!({
                "port_overrides[3].cable": "blue", "radio_table[ad].channel": 1.5, "mbb_overrides.sim": {"0": {"esim": true}},
            })
        );
    }
}
