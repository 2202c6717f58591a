//! The rules that every legacy `rest/` collection follows.

use serde_json::{Value, json};

use super::{checks, clients, devices, firewall, intake, preference};
use crate::configuration::settable;
use crate::json::{Loose, among, token};
use crate::schema::rules::rule_for;
use crate::schema::{Api, Collection};
use crate::site::Site;
use crate::wire::{Answer, Refusal, Reply, refuse_if};

/// `rest/user` stops here without a word.
const MAX_KNOWN_CLIENTS: usize = 3000;

/// Their updates answer `data: []` even after a real change.
const ANSWER_UPDATES_EMPTY: &str = "user portforward";

pub fn list(site: &mut Site, collection: &Collection) -> Reply {
    let limit = if collection.name == "user" { MAX_KNOWN_CLIENTS } else { usize::MAX };
    Reply::json_text(site.table(collection.name).listing(limit))
}

pub fn create(site: &mut Site, collection: &Collection, body: &Value) -> Answer {
    let is_refused = |name: &str| name.starts_with("attr_") || among("_id site_id external_id", name);
    refuse_if(body.fields().any(|(name, _)| is_refused(name)), "InvalidPayload")?;

    let accepted = intake::accept(site, collection, collection.required, body, &Value::Null)?;
    let mut object = site.fresh_ids(collection.name).with(accepted);
    preference::choose(collection, &mut object);
    if mirrors_mdns(site, collection) && object.has("mdns_enabled") {
        object["mdns_enabled"] = false.into();
    }
    if collection.name == "portconf" && !object.has("poe_mode") {
        object["poe_mode"] = "off".into();
    }
    if collection.name == "wlanconf" {
        object = collection.default_values().pick("enabled wpa_mode wpa_enc").with(object);
        object["x_iapp_key"] = token().into();
    }
    Ok(Reply::rows([store(site, collection, object, &Value::Null)?]))
}

pub fn update(site: &mut Site, collection: &Collection, id: &str, body: &Value) -> Answer {
    let before = site.by_id(collection.name, id).ok_or(Refusal::bad("IdInvalid"))?;
    let mut changes = intake::accept(site, collection, "", body, &before)?;
    changes.unset("mac");
    if mirrors_mdns(site, collection) {
        changes.unset("mdns_enabled");
    }
    let after = store(site, collection, before.clone().with(changes), &before)?;
    Ok(Reply::rows((after != before && !among(ANSWER_UPDATES_EMPTY, collection.name)).then_some(after)))
}

/// From version 10 a network's `mdns_enabled` only shows the site's mDNS scope, and takes no write.
fn mirrors_mdns(site: &Site, collection: &Collection) -> bool {
    collection.name == "networkconf" && !site.options.version().starts_with("9.")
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
    let quoted = json!(id).to_string();
    Collection::all().filter(blocks).find_map(|holder| {
        let mut users = site.mentioning(holder.name, id).map(|object| settable(site, holder, object));
        let user = users.find(|user| {
            let in_effect = |name: &str| holder.name != "user" || name != "network_id" || user.flag("use_fixedip");
            let mut holding =
                user.fields().filter(|(name, value)| in_effect(name) && value.to_string().contains(&quoted));
            user.id() != id && !user.flag("predefined") && holding.next().is_some()
        });
        Some((holder.name, user?))
    })
}

/// Unknown fields are dropped without a word.
pub fn known_fields(collection: &Collection, body: &Value) -> Value {
    let known = body.fields().filter(|(name, _)| rule_for(collection.fields, name).is_some());
    known.map(intake::stored_form).collect()
}

/// `before` is null for a new object.
fn store(site: &mut Site, collection: &Collection, mut object: Value, before: &Value) -> Answer<Value> {
    preference::enforce(collection, &mut object);
    checks::verify(site, collection.name, &object, before)?;

    match collection.name {
        "networkconf" => firewall::place_in_zone(site, &mut object, before),
        "wlanconf" => settle_ap_groups(site, &mut object),
        "portconf" => settle_profile(&mut object, before),
        "user" => clients::show_configuration(site, &object),
        _ => {}
    }
    site.put(collection.name, &object);
    Ok(object)
}

/// A choice of groups that includes every access point reads back as `all`.
fn settle_ap_groups(site: &Site, wlan: &mut Value) {
    let mut groups = wlan.list("ap_group_ids").iter().filter_map(|id| site.get("apgroups", id.as_str()?));
    if wlan["ap_group_mode"] == "groups" && groups.any(|group| group["attr_hidden_id"] == "default") {
        wlan["ap_group_mode"] = "all".into();
    }
}

fn settle_profile(profile: &mut Value, before: &Value) {
    let inputs = "forward tagged_vlan_mgmt port_security_enabled port_security_mac_address";
    if before.is_null() || profile.pick(inputs) != before.pick(inputs) {
        profile["forward"] = "all".into();
        devices::derive_forward(profile);
    }
}
