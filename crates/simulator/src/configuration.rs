//! A site's configuration, exactly or in a form that can be compared between consoles.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use crate::json::{Loose, among, integer, parse};
use crate::schema::Collection;
use crate::schema::rules::rule_for;
use crate::site::Site;

/// Values that the server makes up or derives, and that no request can set.
const SERVER_MADE: &str = "_id id site_id external_id x_iapp_key noted predefined wep_idx lte_lan_enabled";

/// What absence means inside a port override, a radio, an outlet or a side of a policy.
const NESTED_DEFAULTS: &str = r#"{"poe_mode":"auto","op_mode":"switch","forward":"all","tagged_vlan_mgmt":"auto",
    "autoneg":true,"setting_preference":"auto","channel":"auto","tx_power_mode":"auto","tx_power":"auto",
    "relay_state":true,"port_matching_type":"ANY","matching_target_type":"ANY"}"#;

/// A switch, and the fields that mean nothing while it is off.
const SWITCHED: [(&str, &str); 2] = [("use_fixedip", "fixed_ip network_id"), ("min_rssi_enabled", "min_rssi")];

fn configured() -> impl Iterator<Item = &'static Collection> {
    Collection::all().filter(|collection| !collection.key.is_empty())
}

/// The part of `object` that is configuration.
pub fn settable(collection: &Collection, mut object: Value) -> Value {
    if let (true, Some(fields)) = (collection.live, object.as_object_mut()) {
        let is_set = |name: &str| rule_for(collection.fields, name).is_some() || among(collection.state, name);
        fields.retain(|name, _| among("_id id", name) || is_set(name));
    }
    object
}

pub fn exact(site: &Site) -> Value {
    let objects = |collection: &Collection| {
        site.all(collection.name).map(|object| settable(collection, object)).collect::<Value>()
    };
    configured().map(|collection| (collection.name, objects(collection))).collect()
}

pub fn portable(site: &Site) -> Value {
    let exact = exact(site);
    let keys = configured().flat_map(|collection| {
        exact.list(collection.name).iter().map(move |object| {
            let key: Vec<_> = collection.key.split(' ').map(|field| object.text(field)).collect();
            (object.id(), format!("{}/{}", collection.name, key.join("/")))
        })
    });
    let portable = Portable { keys: keys.collect(), nested_defaults: parse(NESTED_DEFAULTS) };
    configured()
        .map(|collection| (collection.name, portable.collection(collection, exact.list(collection.name))))
        .collect()
}

struct Portable<'a> {
    /// From id to natural key.
    keys: HashMap<&'a str, String>,
    nested_defaults: Value,
}

impl Portable<'_> {
    fn collection(&self, collection: &Collection, objects: &[Value]) -> Value {
        let defaults = collection.default_values();
        let own: Vec<_> = objects.iter().filter(|object| !object.flag("predefined")).collect();
        let portable = own.iter().map(|&object| {
            let mut portable = self.object(object, &defaults);
            if collection.name == "firewall-policies" {
                portable["index"] = rank(object, &own).into();
            }
            portable
        });
        // A client that was merely seen, or a section that was merely opened, is not configuration.
        sorted(portable.filter(|object| !among("user setting", collection.name) || object.fields().count() > 1))
    }

    fn object(&self, object: &Value, defaults: &Value) -> Value {
        let mut kept = Map::new();
        for (name, value) in object.fields() {
            let inert = SWITCHED.iter().any(|(switch, fields)| {
                among(fields, name) && !object.flag(switch) && (object.has("mac") || object.has("radio"))
            });
            let value = self.value(name, value);
            let implied = match defaults.get(name) {
                Some(default) => value == self.value(name, default) || value == "",
                None => [json!(null), json!(false), json!(""), json!([]), json!({})].contains(&value),
            };
            if !(among(SERVER_MADE, name) || inert || implied) || self.refers_by_id(name, object) {
                kept.insert(name.clone(), value);
            }
        }
        kept.sort_keys();
        kept.into()
    }

    /// Access names a door as `{id, type}`, where the id is the whole point.
    fn refers_by_id(&self, name: &str, object: &Value) -> bool {
        name == "id" && among("door door_group", object.text("type")) && self.keys.contains_key(object.id())
    }

    fn value(&self, name: &str, value: &Value) -> Value {
        match value {
            Value::String(text) => match (self.keys.get(text.as_str()), integer(value)) {
                (Some(key), _) => key.as_str().into(),
                (None, Some(number)) if number.to_string() == *text => number.into(),
                _ => value.clone(),
            },
            Value::Object(_) => self.object(value, &self.nested_defaults),
            Value::Array(_) if name == "points" => value.clone(),
            Value::Array(items) => {
                let overrides_nothing = |item: &Value| name.ends_with("_overrides") && item.fields().count() < 2;
                sorted(items.iter().map(|item| self.value(name, item)).filter(|item| !overrides_nothing(item)))
            }
            _ => value.clone(),
        }
    }
}

/// A policy's place among those between the same two zones; its index depends on what was deleted before it.
fn rank(policy: &Value, policies: &[&Value]) -> usize {
    let same_zones =
        |other: &Value| ["source", "destination"].iter().all(|side| other[side]["zone_id"] == policy[side]["zone_id"]);
    policies.iter().filter(|other| same_zones(other) && other.number("index") < policy.number("index")).count()
}

fn sorted(items: impl Iterator<Item = Value>) -> Value {
    let mut items: Vec<_> = items.collect();
    items.sort_by_cached_key(Value::to_string);
    items.into()
}
