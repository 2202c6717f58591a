//! The rules that every legacy `rest/` collection follows.

use serde_json::{Value, json};

use super::{checks, clients, firewall};
use crate::configuration::settable;
use crate::json::{Loose, among, token};
use crate::schema::rules::{check, rule_for};
use crate::schema::{Api, Collection};
use crate::site::Site;
use crate::wire::{Answer, Refusal, Reply, refuse_if};

/// `rest/user` stops here without a word.
const MAX_KNOWN_CLIENTS: usize = 3000;

/// Stored as strings, however they were sent.
const NUMBERS_KEPT_AS_TEXT: &str = "dhcpd_leasetime static-route_distance";

/// Their updates answer `data: []` even after a real change.
const ANSWER_UPDATES_EMPTY: &str = "user portforward";

pub fn list(site: &mut Site, collection: &Collection) -> Reply {
    let limit = if collection.name == "user" { MAX_KNOWN_CLIENTS } else { usize::MAX };
    Reply::json_text(site.table(collection.name).listing(limit))
}

pub fn create(site: &mut Site, collection: &Collection, body: &Value) -> Answer {
    let is_servers = |name: &str| name.starts_with("attr_") || among("_id site_id external_id", name);
    refuse_if(body.fields().any(|(name, _)| is_servers(name)), "InvalidPayload")?;
    check(site, collection.required, collection.fields, body)?;
    let mut object = site.fresh_ids(collection.name).with(known_fields(collection, body));
    if !collection.auto_owns.is_empty() && !object.has("setting_preference") {
        let sets_owned = object.fields().any(|(name, _)| among(collection.auto_owns, name));
        object["setting_preference"] = if sets_owned { "manual" } else { "auto" }.into();
    }
    if collection.name == "wlanconf" {
        object = collection.default_values().pick("enabled wpa_mode wpa_enc").with(object);
        object["x_iapp_key"] = token().into();
    }
    Ok(Reply::rows([store(site, collection, object, &Value::Null)?]))
}

pub fn update(site: &mut Site, collection: &Collection, id: &str, body: &Value) -> Answer {
    let before = site.by_id(collection.name, id).ok_or(Refusal::bad("IdInvalid"))?;
    check(site, "", collection.fields, body)?;
    let mut changes = known_fields(collection, body);
    changes.unset("mac");
    let after = store(site, collection, before.clone().with(changes), &before)?;
    Ok(Reply::rows((after != before && !among(ANSWER_UPDATES_EMPTY, collection.name)).then_some(after)))
}

/// Serves the v2 collections too.
pub fn delete(site: &mut Site, collection: &Collection, id: &str) -> Answer<()> {
    let object = site.by_id(collection.name, id).ok_or(Refusal::bad("IdInvalid"))?;
    refuse_if(object.flag("attr_no_delete") || object.flag("default_zone"), "NoDelete")?;
    if let Some((holder, user)) = first_reference(site, collection.name, id) {
        let code = match (collection.name, holder) {
            ("networkconf", _) => "ResourceReferredBy",
            ("portconf", "device") => "ObjectReferredByDevice",
            _ => "ObjectReferredBy",
        };
        return Err(Refusal::bad(code).detail(json!({"type": holder, "id": user.id(), "name": user["name"]})));
    }
    site.remove(collection.name, id);
    if collection.name == "networkconf" {
        firewall::leave_zone(site, id);
    }
    Ok(())
}

fn first_reference(site: &Site, collection: &str, id: &str) -> Option<(&'static str, Value)> {
    let blocks = |holder: &&Collection| match (collection, holder.name) {
        ("networkconf", "zone") | ("zone", "networkconf") => false,
        // Before version 11 the policy is left dangling.
        ("firewallgroup", "firewall-policies") => site.options.uuid_ids,
        _ => matches!(holder.api, Api::Legacy | Api::V2),
    };
    Collection::all().filter(blocks).find_map(|holder| {
        let mut users = site.mentioning(holder.name, id).map(|object| settable(holder, object));
        let user = users.find(|user| {
            let in_effect = |name: &str| holder.name != "user" || name != "network_id" || user.flag("use_fixedip");
            let mut holding = user.fields().filter(|(name, value)| in_effect(name) && value.to_string().contains(id));
            user.id() != id && !user.flag("predefined") && holding.next().is_some()
        });
        Some((holder.name, user?))
    })
}

/// Unknown fields are dropped without a word.
pub fn known_fields(collection: &Collection, body: &Value) -> Value {
    let known = body.fields().filter(|(name, _)| rule_for(collection.fields, name).is_some());
    let stored = |name: &str, value: &Value| match value {
        Value::Number(number) if among(NUMBERS_KEPT_AS_TEXT, name) => number.to_string().into(),
        Value::String(mac) if name.ends_with("mac") => mac.to_lowercase().into(),
        _ => value.clone(),
    };
    known.map(|(name, value)| (name.as_str(), stored(name, value))).collect()
}

/// `before` is null for a new object.
fn store(site: &mut Site, collection: &Collection, mut object: Value, before: &Value) -> Answer<Value> {
    if object["setting_preference"] == "auto" {
        restore_owned(collection, &mut object);
    }
    checks::settle(site, collection.name, &mut object, before)?;
    match collection.name {
        "networkconf" => firewall::place_in_zone(site, &mut object, before),
        "user" => clients::show_configuration(site, &object),
        _ => {}
    }
    site.put(collection.name, &object);
    Ok(object)
}

fn restore_owned(collection: &Collection, object: &mut Value) {
    let defaults = collection.default_values();
    for field in collection.auto_owns.split_ascii_whitespace() {
        if let Some(value) = object.get_mut(field) {
            let cleared = if value.is_boolean() { json!(false) } else { json!("") };
            *value = defaults.get(field).cloned().unwrap_or(cleared);
        }
    }
}
