//! A site's configuration, exactly or in a form that can be compared between consoles.

use std::collections::HashMap;

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::json::{Loose, among, integer, parse};
use crate::network::firewall::{FIRST_GENERATED_INDEX, POLICIES};
use crate::network::preference;
use crate::schema::network::section;
use crate::schema::rules::rule_for;
use crate::schema::{Api, Collection};
use crate::site::Site;

/// Values that the server makes up or derives.
const SERVER_MADE: &str = "_id id site_id external_id legacy_id short_id wireguard_id noted predefined x_iapp_key \
                           x_mgmt_key x_api_token x_ssh_md5passwd x_ssh_sha512passwd utm_token";

/// What absence means inside a port override, a radio, an outlet or a side of a policy.
const NESTED_DEFAULTS: &str = r#"{"poe_mode":"auto","op_mode":"switch","forward":"all","tagged_vlan_mgmt":"auto",
    "autoneg":true,"setting_preference":"auto","channel":"auto","tx_power_mode":"auto","tx_power":"auto",
    "relay_state":true,"port_matching_type":"ANY","matching_target_type":"ANY"}"#;

/// Absent, these mean the default network. Blank, they mean none.
const DEFAULT_NETWORK_UNLESS_SET: &str = "native_networkconf_id mgmt_network_id";

/// A switch, and the fields that mean nothing while it is off.
const SWITCHED: [(&str, &str); 2] = [("use_fixedip", "fixed_ip network_id"), ("min_rssi_enabled", "min_rssi")];

fn configured() -> impl Iterator<Item = &'static Collection> {
    Collection::all().filter(|collection| !collection.key.is_empty())
}

/// The part of `object` that is configuration.
pub fn settable(site: &Site, collection: &Collection, mut object: Value) -> Value {
    let keeps_unknown = site.options.keeps_unknown_members && collection.api == Api::Legacy;
    let is_set = |name: &str| {
        (keeps_unknown || rule_for(collection.fields, name).is_some()) && !among(collection.reported, name)
    };
    if let (true, Some(fields)) = (collection.live, object.as_object_mut()) {
        fields.retain(|name, _| among("_id id", name) || among(collection.state, name) || is_set(name));
    }
    object
}

pub fn exact(site: &Site) -> Value {
    let objects = |collection: &Collection| {
        site.all(collection.name).map(|object| settable(site, collection, object)).collect::<Value>()
    };
    configured().map(|collection| (collection.name, objects(collection))).collect()
}

pub fn portable(site: &Site) -> Value {
    let exact = exact(site);
    let objects = || {
        configured().flat_map(|collection| exact.list(collection.name).iter().map(move |object| (collection, object)))
    };
    let natural_key = |collection: &Collection, object: &Value| {
        let key: Vec<_> = collection.key.split(' ').map(|field| object.text(field)).collect();
        format!("{}/{}", collection.name, key.join("/"))
    };
    let mut portable = Portable {
        keys: objects().map(|(collection, object)| (object.id(), natural_key(collection, object))).collect(),
        default_network: site.find_by("networkconf", "attr_hidden_id", "LAN").unwrap_or_default()["_id"].clone(),
        nested_defaults: parse(NESTED_DEFAULTS),
    };

    // Namesakes are told apart by what they hold, so that it shows which of them another object refers to.
    let mut uses = HashMap::<&str, usize>::new();
    portable.keys.values().for_each(|key| *uses.entry(key).or_default() += 1);
    let mut longer_keys = Vec::new();
    for (collection, object) in objects().filter(|(_, object)| !object.flag("predefined")) {
        let key = &portable.keys[object.id()];
        if uses[key.as_str()] > 1 {
            let digest = Sha256::digest(portable.whole(collection, object).to_string());
            longer_keys.push((object.id(), format!("{key}#{}", hex::encode(&digest[..4]))));
        }
    }
    portable.keys.extend(longer_keys);

    configured()
        .map(|collection| (collection.name, portable.collection(collection, exact.list(collection.name))))
        .collect()
}

struct Portable<'a> {
    /// From id to natural key.
    keys: HashMap<&'a str, String>,
    default_network: Value,
    nested_defaults: Value,
}

impl Portable<'_> {
    fn collection(&self, collection: &Collection, objects: &[Value]) -> Value {
        let own: Vec<_> = objects.iter().filter(|object| !object.flag("predefined")).collect();
        let portable = own.iter().map(|&object| {
            let mut portable = self.whole(collection, object);
            if collection.name == POLICIES {
                portable["index"] = rank(object, &own).into();
            }
            portable
        });
        // A client that was merely seen, or a section that was merely opened, is not configuration.
        sorted(portable.filter(|object| !among("user setting", collection.name) || object.fields().count() > 1))
    }

    /// An object of a collection, without what the controller owns.
    fn whole(&self, collection: &Collection, object: &Value) -> Value {
        let collection = if collection.name == "setting" { section(object.text("key")) } else { collection };
        let mut own = object.clone();
        SERVER_MADE.split_ascii_whitespace().for_each(|name| own.unset(name));
        if collection.name == POLICIES {
            own.unset("index");
        }

        for (switch, fields) in collection.switches {
            let position = object[switch].as_str().unwrap_or_else(|| preference::implied(collection, fields, object));
            if position == "auto" {
                own.unset(switch);
                preference::owned(fields, object).iter().for_each(|field| own.unset(field));
            } else {
                own[switch] = position.into();
            }
        }
        self.object(collection.api, &own, &collection.default_values())
    }

    fn object(&self, api: Api, object: &Value, defaults: &Value) -> Value {
        let mut kept = Map::new();
        for (name, raw) in object.fields() {
            let inert = SWITCHED.iter().any(|(switch, fields)| {
                among(fields, name) && !object.flag(switch) && (object.has("mac") || object.has("radio"))
            });
            // Protect and Access number the parts of an object too. Access also names a door as `{id, type}`.
            let is_part_number = name == "id"
                && matches!(api, Api::Protect | Api::Access)
                && !among("door door_group", object.text("type"));

            let value = self.value(api, name, raw);
            let implied = match defaults.get(name) {
                _ if among(DEFAULT_NETWORK_UNLESS_SET, name) => *raw == self.default_network,
                Some(default) => value == self.value(api, name, default) || value == "",
                None => [json!(null), json!(false), json!(""), json!([]), json!({})].contains(&value),
            };
            if !(inert || is_part_number || implied) {
                kept.insert(self.keys.get(name.as_str()).unwrap_or(name).clone(), value);
            }
        }
        kept.sort_keys();
        kept.into()
    }

    fn value(&self, api: Api, name: &str, value: &Value) -> Value {
        match value {
            Value::String(text) => match (self.keys.get(text.as_str()), integer(value)) {
                (Some(key), _) => key.as_str().into(),
                (None, Some(number)) if number.to_string() == *text => number.into(),
                _ => value.clone(),
            },
            Value::Object(_) => self.object(api, value, &self.nested_defaults),
            Value::Array(_) if name == "points" => value.clone(),
            Value::Array(items) => {
                let overrides_nothing = |item: &Value| name.ends_with("_overrides") && item.fields().count() < 2;
                sorted(items.iter().map(|item| self.value(api, name, item)).filter(|item| !overrides_nothing(item)))
            }
            _ => value.clone(),
        }
    }
}

/// A policy's place among those between the same two zones; its index depends on what was deleted before it.
///
/// The generated policies take up one place, so that it shows on which side of them a policy stands.
fn rank(policy: &Value, policies: &[&Value]) -> usize {
    let same_zones =
        |other: &Value| ["source", "destination"].iter().all(|side| other[side]["zone_id"] == policy[side]["zone_id"]);
    let earlier = policies.iter().filter(|other| same_zones(other) && other.number("index") < policy.number("index"));
    earlier.count() + usize::from(policy.number("index") > Some(FIRST_GENERATED_INDEX))
}

fn sorted(items: impl Iterator<Item = Value>) -> Value {
    let mut items: Vec<_> = items.collect();
    items.sort_by_cached_key(Value::to_string);
    items.into()
}
