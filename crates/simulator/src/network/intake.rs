//! What the controller takes from the body of a write.

use serde_json::Value;

use crate::json::{Loose, among};
use crate::schema::Collection;
use crate::schema::precedents::Precedents;
use crate::schema::rules::{Rule, check_allowing, rule_for};
use crate::site::Site;
use crate::wire::Answer;

/// Stored as strings, however they were sent.
const NUMBERS_KEPT_AS_TEXT: &str = "dhcpd_leasetime static-route_distance dst_port fwd_port src_port";

/// Whether a top-level member is the controller's to set, whatever a write says.
pub fn is_servers(name: &str) -> bool {
    name.starts_with("attr_") || among("_id id site_id external_id legacy_id short_id index predefined", name)
}

/// Checks `body`, and gives the members that the controller stores. It drops the others without a word.
///
/// `before` is null for a new object. A member that it holds is one that the controller knows.
pub fn accept(site: &Site, collection: &Collection, required: &str, body: &Value, before: &Value) -> Answer<Value> {
    let originals = originals(site, collection, before);
    check_allowing(site, required, collection.fields, body, &Precedents::of(&originals))?;

    let held = Precedents::of(originals.iter().chain([before]));
    let keeps_unknown = site.options.keeps_unknown_members;
    let is_stored = |name: &str| {
        if rule_for(collection.fields, name).is_some() {
            return true;
        }
        if let ("networkconf", Some(option)) = (collection.name, name.strip_prefix("dhcpd_user_option_"))
            && site.by_id("dhcpoption", option).is_some()
        {
            return true;
        }
        if is_servers(name) || among(collection.reported, name) {
            return false;
        }
        // What a device or a client has come to hold since the start may be a live value.
        keeps_unknown || originals.iter().any(|object| object.has(name)) || (!collection.live && before.has(name))
    };

    let mut accepted = Value::from_iter(body.fields().filter(|(name, _)| is_stored(name)).map(stored_form));
    if !keeps_unknown {
        drop_unknown(&Rule::Object("", collection.fields), &mut accepted, &held);
    }
    Ok(accepted)
}

pub fn stored_form<'a>((name, value): (&'a String, &Value)) -> (&'a str, Value) {
    let stored = match value {
        Value::Number(number) if among(NUMBERS_KEPT_AS_TEXT, name) => number.to_string().into(),
        Value::String(mac) if name.ends_with("mac") => mac.to_lowercase().into(),
        _ => value.clone(),
    };
    (name, stored)
}

/// The objects of a copied site that show what its controller accepts.
fn originals(site: &Site, collection: &Collection, before: &Value) -> Vec<Value> {
    let Some(original) = &site.original else { return Vec::new() };
    if collection.name.starts_with("setting") {
        Vec::from_iter(original.by_id("setting", before.id()))
    } else if collection.name == "device" {
        // There may be thousands, and each is large.
        Vec::from_iter(original.by_id(collection.name, before.id()))
    } else {
        original.all(collection.name).collect()
    }
}

fn drop_unknown(rule: &Rule, value: &mut Value, held: &Precedents) {
    match (rule, value) {
        (Rule::Object(_, fields), Value::Object(members)) => members.retain(|name, member| {
            let held = held.member(name);
            let Some(rule) = rule_for(fields, name) else { return !held.is_empty() };
            drop_unknown(rule, member, &held);
            true
        }),
        (Rule::List(rule), Value::Array(items)) => {
            let held = held.items();
            items.iter_mut().for_each(|item| drop_unknown(rule, item, &held));
        }
        _ => {}
    }
}
