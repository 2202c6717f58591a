//! The zone-based firewall: zones, policies, and the policies that the controller generates.

use serde_json::{Value, json};

use super::intake;
use crate::json::{Loose, among, parse};
use crate::schema::Collection;
use crate::site::Site;
use crate::wire::{Answer, Refusal, Reply, refuse_if};

pub const POLICIES: &str = "firewall-policies";
const FIRST_OWN_INDEX: i64 = 10_000;
pub const FIRST_GENERATED_INDEX: i64 = 30_000;
const FIRST_LATE_INDEX: i64 = 40_000;
const LAST_INDEX: i64 = i32::MAX as i64;

/// What a return policy takes from its parent.
const MIRRORED: &str = "name enabled protocol ip_version source destination create_allow_respond";

fn built_in_zone(site: &Site, key: &str) -> Option<Value> {
    site.find_by("zone", "zone_key", key)
}

pub fn leave_zone(site: &mut Site, network_id: &str) {
    for zone in Vec::from_iter(site.mentioning("zone", network_id)) {
        let rest: Vec<_> = zone.list("network_ids").iter().filter(|id| *id != network_id).collect();
        site.patch("zone", zone.id(), json!({"network_ids": rest}));
    }
}

/// A network is in exactly one zone: the one it names, or else the one for its purpose. Naming none never means Hotspot.
pub fn place_in_zone(site: &mut Site, network: &mut Value, before: &Value) {
    let key = match network.text("purpose") {
        "wan" | "vpn-client" => "external",
        "remote-user-vpn" | "site-vpn" => "vpn",
        "vlan-only" => return,
        _ => "internal",
    };
    // On a copied site, only the zone may say that a network is in it.
    let listing = || site.mentioning("zone", network.id()).find(|_| !network.has("firewall_zone_id"));
    let named = site.get("zone", network.text("firewall_zone_id"));
    let Some(zone) = named.or_else(listing).or_else(|| built_in_zone(site, key)) else { return };

    network.merge(&membership(network, &zone));
    if before["firewall_zone_id"] != zone.id() {
        join_zone(site, network.id(), zone.id());
    }
}

/// A LAN is a guest network exactly while it is in Hotspot.
fn membership(network: &Value, zone: &Value) -> Value {
    let purpose = match network.text("purpose") {
        "corporate" | "guest" if zone["zone_key"] == "hotspot" => "guest",
        "guest" => "corporate",
        other => other,
    };
    json!({"firewall_zone_id": zone.id(), "purpose": purpose})
}

fn join_zone(site: &mut Site, network_id: &str, zone_id: &str) {
    leave_zone(site, network_id);
    let mut members = site.get("zone", zone_id).unwrap_or_default().list("network_ids").to_vec();
    members.push(network_id.into());
    site.patch("zone", zone_id, json!({"network_ids": members}));
    if let Some((network, zone)) = site.get("networkconf", network_id).zip(site.get("zone", zone_id)) {
        site.patch("networkconf", network_id, membership(&network, &zone));
    }
}

/// Takes `members` from their old zones, and sends the networks that have left to Internal.
pub fn set_members(site: &mut Site, zone: &Value, members: &[Value]) {
    let internal = built_in_zone(site, "internal").unwrap_or_default();
    for id in zone.list("network_ids").iter().filter(|id| !members.contains(id)).filter_map(Value::as_str) {
        join_zone(site, id, internal.id());
    }
    let joining = members.iter().filter(|id| !zone.list("network_ids").contains(id));
    joining.filter_map(Value::as_str).for_each(|id| join_zone(site, id, zone.id()));
}

/// `before` is null for a new zone.
pub fn write_zone(site: &mut Site, collection: &Collection, before: &Value, body: &Value) -> Answer<Value> {
    if let Some((field, _)) = body.fields().find(|(name, _)| !among("_id name network_ids", name)) {
        return Err(Refusal::bad("InvalidPayload").saying(format!("JSON parse error: Unrecognized field \"{field}\"")));
    }
    if body["network_ids"].is_null() {
        return Err(Refusal::new(500, "ServerError"));
    }
    intake::accept(site, collection, collection.required, body, before)?;
    refuse_if(before.flag("default_zone") && before["name"] != body["name"], "NoEdit")?;
    let zone = match before {
        Value::Null => {
            site.insert("zone", json!({"name": "", "zone_key": null, "default_zone": false, "network_ids": []}))
        }
        _ => before.clone(),
    };
    site.patch("zone", zone.id(), body.pick("name"));
    set_members(site, &zone, body.list("network_ids"));
    Ok(site.get("zone", zone.id()).unwrap_or_default())
}

/// The site's own policies between two zones, in the order in which they are tried.
pub fn own_policies(site: &Site, source: &str, destination: &str) -> Vec<Value> {
    let between =
        |policy: &Value| policy["source"]["zone_id"] == source && policy["destination"]["zone_id"] == destination;
    let mut policies: Vec<_> =
        site.mentioning(POLICIES, source).filter(|policy| between(policy) && !policy.flag("predefined")).collect();
    policies.sort_by_key(|policy| policy.number("index"));
    policies
}

fn zones(policy: &Value) -> [String; 2] {
    ["source", "destination"].map(|side| policy[side].text("zone_id").to_owned())
}

/// Gives a policy its index: the one it had, or else the last before the generated ones. `before` is null for a new one.
pub fn place_policy(site: &Site, policy: &mut Value, before: &Value) {
    let [source, destination] = zones(policy);
    let taken = own_policies(site, &source, &destination).into_iter().filter_map(|other| other.number("index"));
    let next = taken.filter(|index| *index < FIRST_GENERATED_INDEX).max().map_or(FIRST_OWN_INDEX, |last| last + 1);
    let kept = before.number("index").filter(|_| zones(before) == zones(policy));
    policy.merge(&json!({"index": kept.unwrap_or(next), "predefined": false}));
}

/// Puts the site's own policies between two zones in order, on either side of the generated ones.
pub fn reorder(site: &mut Site, body: &Value) -> Answer {
    let zone = |field| {
        let id = body[field].as_str().ok_or(Refusal::invalid(field, "not null"))?;
        site.by_id("zone", id).ok_or(Refusal::new(404, "FirewallZoneNotFound"))
    };
    let list = |field| body[field].as_array().ok_or(Refusal::invalid(field, "not null"));
    let (source, destination) = (zone("source_zone_id")?, zone("destination_zone_id")?);
    let early = list("before_predefined_ids")?.iter().zip(FIRST_OWN_INDEX..);
    let late = list("after_predefined_ids")?.iter().zip(FIRST_LATE_INDEX..);
    let places: Vec<_> = early.chain(late).collect();

    let policies = own_policies(site, source.id(), destination.id());
    if places.iter().any(|(id, _)| policies.iter().all(|policy| **id != policy.id())) {
        return Err(Refusal::new(404, "FirewallPolicyNotFound"));
    }
    let mentions = |policy: &Value| places.iter().filter(|(id, _)| **id == policy.id()).count();
    if policies.iter().any(|policy| mentions(policy) != 1) {
        return Err(Refusal::bad("InvalidPayload").saying("The order must name each policy of the zone pair once"));
    }

    for (id, index) in places {
        site.patch(POLICIES, id.as_str().unwrap_or_default(), json!({"index": index}));
    }
    Ok(Reply::json(Value::from(own_policies(site, source.id(), destination.id()))))
}

/// The predefined policies that a copied site came with, while their zones exist and their parents are unchanged.
fn inherited_policies(site: &Site) -> Vec<Value> {
    let Some(original) = &site.original else { return Vec::new() };
    let still_holds = |policy: &Value| {
        let parent = |site: &Site| site.by_id(POLICIES, policy.text("origin_id")).map(|parent| parent.pick(MIRRORED));
        let lost_zone = |id: &String| original.by_id("zone", id).is_some() && site.by_id("zone", id).is_none();
        !zones(policy).iter().any(lost_zone) && parent(site) == parent(original)
    };
    original.all(POLICIES).filter(|policy| policy.flag("predefined") && still_holds(policy)).collect()
}

/// Replaces the predefined policies: each pair of zones has some, and so has each policy that allows replies.
pub fn generate_policies(site: &mut Site) {
    let inherited = inherited_policies(site);
    let (predefined, own): (Vec<_>, Vec<_>) = site.all(POLICIES).partition(|policy| policy.flag("predefined"));
    for stale in predefined.iter().filter(|policy| inherited.iter().all(|kept| kept.id() != policy.id())) {
        site.remove(POLICIES, stale.id());
    }
    inherited.iter().for_each(|policy| site.put(POLICIES, policy));
    let inherited_pairs: Vec<_> = inherited.iter().map(zones).collect();

    let zones: Vec<_> = site.all("zone").collect();
    let template = parse(include_str!("../../data/generated-policy.json"));
    let mut generate = |source: &str, destination: &str, mut index: i64, fields: Value| {
        let id = |index| format!("{source}{destination}{index}");
        while site.by_id(POLICIES, &id(index)).is_some() {
            index += 1;
        }
        let mut policy = template.clone().with(fields).with(json!({"_id": id(index), "index": index}));
        policy.merge_deep(&json!({"source": {"zone_id": source}, "destination": {"zone_id": destination}}));
        site.put(POLICIES, &policy);
    };

    let replies = json!({"connection_state_type": "RESPOND_ONLY", "connection_states": ["RELATED", "ESTABLISHED"]});
    for (source, destination) in
        zones.iter().flat_map(|source| zones.iter().map(move |destination| (source, destination)))
    {
        if inherited_pairs.iter().any(|pair| *pair == [source.id(), destination.id()]) {
            continue;
        }
        let (from, to) = (source.text("zone_key"), destination.text("zone_key"));
        let open = from == "gateway"
            || (from != "external" && among("external gateway", to))
            || (among("internal vpn", from) && !to.is_empty());
        let mut add = |index, fields| generate(source.id(), destination.id(), index, fields);
        if !open && !from.is_empty() && !to.is_empty() {
            add(FIRST_GENERATED_INDEX, replies.clone().with(json!({"name": "Allow Return Traffic"})));
        }
        if !open || among("external gateway", to) {
            let invalid = json!({"connection_state_type": "CUSTOM", "connection_states": ["INVALID"]});
            add(FIRST_GENERATED_INDEX + 1, invalid.with(json!({"name": "Block Invalid Traffic", "action": "BLOCK"})));
        }
        add(
            LAST_INDEX,
            if open {
                json!({"name": "Allow All Traffic"})
            } else {
                json!({"name": "Block All Traffic", "action": "BLOCK"})
            },
        );
    }

    let lacks_return = |parent: &&Value| {
        parent.flag("create_allow_respond") && inherited.iter().all(|policy| policy["origin_id"] != parent.id())
    };
    for (parent, index) in own.iter().filter(lacks_return).zip(FIRST_GENERATED_INDEX + 2..) {
        let (source, destination) = (&parent["destination"], &parent["source"]);
        let mirrored = json!({
            "name": format!("{} (Return)", parent.text("name")), "origin_id": parent.id(),
            "source": source, "destination": destination,
        });
        let fields = parent.pick("enabled protocol ip_version").with(replies.clone()).with(mirrored);
        generate(source.text("zone_id"), destination.text("zone_id"), index, fields);
    }
}
