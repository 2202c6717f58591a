//! The v2 routes: bare JSON, and a PUT that replaces the whole object.

use serde_json::{Value, json};

use super::firewall::{self, POLICIES};
use super::{checks, clients, history, intake, rest, status};
use crate::json::Loose;
use crate::schema::{Api, Collection};
use crate::site::Site;
use crate::wire::{Answer, Refusal, Reply, Request, refuse_if};

const CLIENT_GROUPS: &str = "network-members-groups";

pub fn answer(site: &mut Site, request: &Request, path: &[&str]) -> Answer {
    match (request.method.as_str(), path) {
        ("POST", ["system-log", topic]) if !site.options.old_events => history::system_log(site, request, topic),
        ("GET", ["site-feature-migration"]) => {
            Ok(Reply::json(Value::from_iter(site.has_zones().then(|| json!({"feature": "ZONE_BASED_FIREWALL"})))))
        }
        ("GET", ["clients", list @ ("active" | "history")]) => Ok(clients::v2_list(site, *list == "active")),
        ("GET", ["speedtest"]) => Ok(history::speedtests(site)),
        ("GET", ["traffic"]) => history::traffic(site, request),
        ("GET", ["vpn", "connections"]) => Ok(Reply::json(json!({"connections": []}))),
        ("GET", ["wan", "enriched-configuration"]) => Ok(status::wan_details(site)),
        ("GET", ["wan", "load-balancing", "status"]) => Ok(status::wan_states(site)),
        ("GET", ["firewall", "zone-matrix"]) => Ok(zone_matrix(site)),
        (_, ["firewall", "zone", id @ ..]) => collection(site, request, "zone", id),
        ("PUT", [POLICIES, "batch-reorder"]) => firewall::reorder(site, &request.body),
        // These two are not made by a POST to their lists.
        ("POST", ["content-filtering", "create"]) => {
            collection(site, request, "content-filtering", &[]).map(|reply| reply.status(200))
        }
        ("POST", ["content-filtering" | CLIENT_GROUPS]) => Err(Refusal::new(405, "MethodNotAllowed")),
        ("GET", [CLIENT_GROUPS]) => collection(site, request, CLIENT_GROUPS, &[]),
        (_, [CLIENT_GROUPS, ..]) => Err(Refusal::no_route()),
        (_, ["network-members-group", id @ ..]) => collection(site, request, CLIENT_GROUPS, id),
        (_, [name, id @ ..]) if *name != "zone" => collection(site, request, name, id),
        _ => Err(Refusal::no_route()),
    }
}

fn zone_matrix(site: &Site) -> Reply {
    let row = |source: Value| {
        let cell = |to: Value| json!({"_id": to.id(), "policy_count": firewall::own_policies(site, source.id(), to.id()).len()});
        source.pick("_id name zone_key").with(json!({"data": Value::from_iter(site.all("zone").map(cell))}))
    };
    Reply::json(Value::from_iter(site.all("zone").map(row)))
}

fn collection(site: &mut Site, request: &Request, name: &str, id: &[&str]) -> Answer {
    let collection = Collection::served_by(Api::V2, name).ok_or(Refusal::no_route())?;
    let is_firewall = name == "zone" || name == POLICIES;
    if is_firewall && !site.has_zones() && request.method != "GET" {
        return Err(Refusal::new(404, "CouldNotFindHotspotFirewallZone"));
    }
    let existing = |id| {
        let missing = Refusal::new(404, if name == POLICIES { "FirewallPolicyNotFound" } else { "ObjectNotFound" });
        site.by_id(name, id).filter(|object| !object.flag("predefined")).ok_or(missing)
    };
    let reply = match (request.method.as_str(), id) {
        ("GET", []) => return Ok(Reply::json(Value::from_iter(site.all(name)))),
        ("GET", [id]) if name == POLICIES || name == CLIENT_GROUPS => return Ok(Reply::json(existing(id)?)),
        ("POST", []) => Reply::json(write(site, collection, &Value::Null, &request.body)?).status(201),
        ("PUT", [id]) => {
            let before = existing(id)?;
            let status = if name == "trafficrules" { 201 } else { 200 };
            Reply::json(write(site, collection, &before, &request.body)?).status(status)
        }
        ("DELETE", [id]) => {
            let object = existing(id)?;
            rest::delete(site, collection, id)?;
            if name == "zone" {
                firewall::set_members(site, &object, &[]);
            }
            Reply::empty(if is_firewall { 204 } else { 200 })
        }
        (_, [] | [_]) => return Err(Refusal::new(405, "MethodNotAllowed")),
        _ => return Err(Refusal::no_route()),
    };
    if is_firewall {
        firewall::generate_policies(site);
    }
    Ok(reply)
}

/// `before` is null for a new object.
fn write(site: &mut Site, collection: &Collection, before: &Value, body: &Value) -> Answer<Value> {
    if collection.name == "zone" {
        return firewall::write_zone(site, collection, before, body);
    }
    refuse_if(body.has("attr_hidden_id") || body.flag("attr_no_delete"), "InvalidPayload")?;
    let accepted = intake::accept(site, collection, collection.required, body, before)?;

    // Only what the controller sets itself survives without being sent back.
    let mut object = if before.is_null() { site.fresh_ids(collection.name) } else { before.clone() };
    if let Some(members) = object.as_object_mut() {
        members.retain(|name, _| intake::is_servers(name));
    }
    object.merge(&collection.default_values().with(accepted));

    checks::verify(site, collection.name, &object, before)?;
    if collection.name == POLICIES {
        firewall::place_policy(site, &mut object, before);
    }
    site.put(collection.name, &object);
    Ok(object)
}
