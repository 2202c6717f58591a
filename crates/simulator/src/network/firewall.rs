//! The zone-based firewall: zones, policies, and the policies that the controller generates.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::json::{Loose, among, parse};
use crate::schema::Collection;
use crate::schema::rules::check;
use crate::site::Site;
use crate::wire::{Answer, Refusal, refuse_if};

pub const POLICIES: &str = "firewall-policies";
pub const FIRST_OWN_INDEX: i64 = 10_000;
pub const FIRST_GENERATED_INDEX: i64 = 30_000;
pub const FIRST_LATE_INDEX: i64 = 40_000;
const LAST_INDEX: i64 = i32::MAX as i64;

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
    let Some(zone) = site.get("zone", network.text("firewall_zone_id")).or_else(|| built_in_zone(site, key)) else {
        return;
    };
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
    members.iter().filter_map(Value::as_str).for_each(|id| join_zone(site, id, zone.id()));
}

/// `before` is null for a new zone.
pub fn write_zone(site: &mut Site, collection: &Collection, before: &Value, body: &Value) -> Answer<Value> {
    if let Some((field, _)) = body.fields().find(|(name, _)| !among("_id name network_ids", name)) {
        return Err(Refusal::bad("InvalidPayload").saying(format!("JSON parse error: Unrecognized field \"{field}\"")));
    }
    if body["network_ids"].is_null() {
        return Err(Refusal::new(500, "ServerError"));
    }
    check(site, collection.required, collection.fields, body)?;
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

/// Checks a policy and gives it its index. `before` is null for a new one.
pub fn settle_policy(site: &Site, policy: &mut Value, before: &Value) -> Answer<()> {
    let responds = policy.flag("create_allow_respond");
    let to = site.get("zone", policy["destination"].text("zone_id")).unwrap_or_default();
    let has_no_return = policy["action"] != "ALLOW"
        || among("external gateway", to.text("zone_key"))
        || among("icmp icmpv6", policy.text("protocol"));
    let is_other_version =
        |protocols, version| among(protocols, policy.text("protocol")) && policy["ip_version"] != version;
    refuse_if(is_other_version("icmp igmp", "IPV4") || is_other_version("icmpv6", "IPV6"), "UnsupportedProtocol")?;
    refuse_if(responds && has_no_return, "FirewallPolicyCreateRespondTrafficPolicyNotAllowed")?;
    refuse_if(
        policy["connection_state_type"] == "CUSTOM" && policy.list("connection_states").is_empty(),
        "InvalidObject",
    )?;
    check_side(&policy["source"], "ANY IP NETWORK CLIENT MAC REGION")?;
    check_side(&policy["destination"], "ANY IP NETWORK WEB APP APP_CATEGORY REGION")?;
    let zones = |policy: &Value| ["source", "destination"].map(|side| policy[side].text("zone_id").to_owned());
    let [source, destination] = zones(policy);
    let taken = own_policies(site, &source, &destination).into_iter().filter_map(|other| other.number("index"));
    let next = taken.filter(|index| *index < FIRST_GENERATED_INDEX).max().map_or(FIRST_OWN_INDEX, |last| last + 1);
    let kept = before.number("index").filter(|_| zones(before) == zones(policy));
    policy.merge(&json!({"index": kept.unwrap_or(next), "predefined": false}));
    Ok(())
}

fn check_side(side: &Value, targets: &str) -> Answer<()> {
    if !among(targets, side.text("matching_target")) {
        return Err(Refusal::invalid("matching_target", &targets.replace(' ', "|")));
    }
    let selector = match (side.text("matching_target"), side.text("matching_target_type")) {
        ("IP" | "NETWORK", "" | "ANY") => return Err(Refusal::bad("MissingFirewallPolicyMatchingTargetType")),
        ("IP", "SPECIFIC") => Some("ips"),
        ("IP", _) => Some("ip_group_id"),
        ("NETWORK", _) => Some("network_ids"),
        ("CLIENT" | "MAC", _) => Some("client_macs"),
        ("WEB", _) => Some("web_domains"),
        _ => None,
    };
    let ports = match side.text("port_matching_type") {
        "SPECIFIC" => Some("port"),
        "OBJECT" => Some("port_group_id"),
        _ => None,
    };
    let empty =
        selector.into_iter().chain(ports).find(|field| side.text(field).is_empty() && side.list(field).is_empty());
    empty.map_or(Ok(()), |field| Err(Refusal::invalid(field, "not empty")))
}

/// Replaces the predefined policies: each pair of zones has some, and so has each policy that allows replies.
pub fn generate_policies(site: &mut Site) {
    let (stale, own): (Vec<_>, Vec<_>) = site.all(POLICIES).partition(|policy| policy.flag("predefined"));
    stale.iter().for_each(|policy| drop(site.remove(POLICIES, policy.id())));
    let zones: Vec<_> = site.all("zone").collect();
    let template = parse(include_str!("../../data/generated-policy.json"));
    let mut generate = |source: &str, destination: &str, index: i64, fields: Value| {
        let id = format!("{source}{destination}{index}");
        // Derived, so that it stays the same when the policies are generated again.
        let external_id = Uuid::from_slice(&Sha256::digest(&id)[..16]).unwrap_or_default();
        let mut policy =
            template.clone().with(fields).with(json!({"_id": id, "external_id": external_id, "index": index}));
        policy.merge_deep(&json!({"source": {"zone_id": source}, "destination": {"zone_id": destination}}));
        site.put(POLICIES, &policy);
    };
    let replies = json!({"connection_state_type": "RESPOND_ONLY", "connection_states": ["RELATED", "ESTABLISHED"]});
    for (source, destination) in
        zones.iter().flat_map(|source| zones.iter().map(move |destination| (source, destination)))
    {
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
    for (parent, index) in
        own.iter().filter(|policy| policy.flag("create_allow_respond")).zip(FIRST_GENERATED_INDEX + 2..)
    {
        let (source, destination) = (&parent["destination"], &parent["source"]);
        let mirrored = json!({
            "name": format!("{} (Return)", parent.text("name")), "origin_id": parent.id(),
            "source": source, "destination": destination,
        });
        let fields = parent.pick("enabled protocol ip_version").with(replies.clone()).with(mirrored);
        generate(source.text("zone_id"), destination.text("zone_id"), index, fields);
    }
}
