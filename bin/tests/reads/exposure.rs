use serde_json::{Value, json};
use simulator::{Effect, Firewall, Options};

use super::{Rig, row, table};

fn id(rig: &Rig, collection: &str, name: &str) -> Value {
    rig.console.object(collection, name).unwrap()["_id"].clone()
}

/// The openings of one sort.
fn openings(rig: &Rig, via: &str) -> Value {
    let mut all = rig.data("audit_open_ports", json!({}))["items"].take();
    all.as_array_mut().unwrap().retain(|opening| opening["via"] == via);
    table(&all, "name risk from to ports")
}

#[test]
fn forwards_are_judged_by_the_inside_port_and_who_may_connect() {
    let rig = Rig::new();
    let forward =
        |name, src, port| json!({"name": name, "src": src, "dst_port": "2222", "fwd": "10.0.10.9", "fwd_port": port});
    rig.console.insert("portforward", forward("Office", "198.51.100.7", "22"));
    rig.console.insert("portforward", forward("Shell", "any", "20-22"));
    assert_eq!(
        openings(&rig, "port_forward"),
        json!([
            ["Shell", "high", "any", "10.0.10.9", "20-22"],
            ["Media Server", "medium", "any", "10.0.10.51", "32400"],
            ["Office", "low", "198.51.100.7", "10.0.10.9", "22"],
        ])
    );
    assert_eq!(openings(&rig, "vpn_server"), json!([["Remote Access", "low", "any", "gateway", "51820"]]));
    assert_eq!(
        row(&rig.data("audit_open_ports", json!({})), "items/0/reason disabled_forwards upnp_enabled firewall"),
        json!(["Anyone can reach FTP, SSH.", 1, false, "zones"])
    );
}

#[test]
fn a_source_limits_a_forward_only_while_it_is_in_force_and_not_negated() {
    let rig = Rig::new();
    let (office, hosts) = ("203.0.113.5", "10.0.10.51,10.0.10.61");
    let group = id(&rig, "firewallgroup", "Storage Hosts");
    rig.console.edit("portforward", "Media Server", json!({"fwd_port": "22"}));
    for (enabled, sort, src, group, risk, from) in [
        (json!(false), "ip", office, &group, "high", "any"),
        (json!(true), "ip", office, &group, "low", office),
        (json!(true), "ip", "any", &group, "high", "any"),
        (json!(true), "ip", "!203.0.113.5", &group, "high", "!203.0.113.5"),
        (json!(true), "firewall_group", "!203.0.113.5", &group, "low", hosts),
        (json!(true), "firewall_group", office, &json!(""), "high", "any"),
        (json!(null), "ip", office, &json!(null), "low", office),
        (json!(null), "ip", "!203.0.113.5", &json!(null), "high", "!203.0.113.5"),
    ] {
        let limit = json!({
            "src_limiting_enabled": enabled, "src_limiting_type": sort, "src": src, "src_firewall_group_id": group,
        });
        rig.console.edit("portforward", "Media Server", limit.clone());
        assert_eq!(
            openings(&rig, "port_forward"),
            json!([["Media Server", risk, from, "10.0.10.51", "22"]]),
            "{limit}"
        );
    }
}

#[test]
fn upnp_mappings_are_listed_or_said_to_be_unknown() {
    let rig = Rig::new();
    rig.console.edit("setting", "usg", json!({"upnp_enabled": true}));
    let configured = rig.console.object("portforward", "Media Server").unwrap();
    let lease =
        json!({"name": "UPnP [game]", "proto": "udp", "dst_port": 3074, "fwd": "192.168.1.59", "fwd_port": 3074});
    rig.serve_rows("stat/portforward", json!([configured, lease]));
    assert_eq!(openings(&rig, "upnp"), json!([["UPnP [game]", "medium", "any", "192.168.1.59", "3074"]]));
    rig.console.clear_faults();
    rig.always("GET", "stat/portforward", Effect::Status(404));
    assert!(rig.data("audit_open_ports", json!({}))["incomplete"].as_str().unwrap().contains("UPnP is on"));
}

#[test]
fn policies_that_let_the_wan_open_connections_are_openings() {
    let rig = Rig::new();
    let (external, internal) = (id(&rig, "zone", "External"), id(&rig, "zone", "Internal"));
    let add = |name: &str, more: Value| {
        let policy = json!({"name": name, "action": "ALLOW", "source": {"zone_id": external}, "destination": {"zone_id": internal}});
        rig.console.insert("firewall-policies", policy);
        rig.console.edit("firewall-policies", name, more);
    };
    let office = |inverted| json!({"matching_target": "IP", "ips": ["198.51.100.7"], "match_opposite_ips": inverted});
    let media = json!({
        "matching_target": "IP", "ip_group_id": id(&rig, "firewallgroup", "Storage Hosts"),
        "port_matching_type": "OBJECT", "port_group_id": id(&rig, "firewallgroup", "Media Ports"),
    });
    add("Media", json!({"destination": media}));
    add("Office", json!({"source": office(false)}));
    add(
        "All but the office",
        json!({"source": office(true), "destination": {"port_matching_type": "ANY", "port": "443"}}),
    );
    add("Replies", json!({"connection_state_type": "RESPOND_ONLY"}));
    add("Off", json!({"enabled": false}));
    add("Block", json!({"action": "BLOCK"}));
    assert_eq!(
        openings(&rig, "firewall_policy"),
        json!([
            ["All but the office", "high", "any", "zone Internal", "any"],
            ["Media", "medium", "any", "10.0.10.51,10.0.10.61", "8096,32400"],
            ["Office", "low", "198.51.100.7", "zone Internal", "any"],
        ])
    );
}

#[test]
fn legacy_rules_that_let_the_wan_open_connections_are_openings() {
    let rig = Rig::with(Options { firewall: Firewall::Legacy, ..Options::default() });
    let groups = ["Storage Hosts", "Media Ports"].map(|name| id(&rig, "firewallgroup", name));
    for rule in [
        json!({"name": "Media", "ruleset": "WAN_IN", "action": "accept", "dst_firewallgroup_ids": groups}),
        json!({"name": "Admin", "ruleset": "WANv6_LOCAL", "action": "accept", "dst_port": "22"}),
        json!({"name": "Replies", "ruleset": "WAN_IN", "action": "accept", "state_established": true}),
        json!({"name": "Out", "ruleset": "WAN_OUT", "action": "accept"}),
    ] {
        rig.console.insert("firewallrule", rule);
    }
    assert_eq!(
        openings(&rig, "firewall_rule"),
        json!([
            ["Admin", "high", "any", "gateway", "22"],
            ["Media", "medium", "any", "10.0.10.51,10.0.10.61", "8096,32400"]
        ])
    );
    assert_eq!(rig.data("audit_open_ports", json!({}))["firewall"], "legacy");
}

#[test]
fn the_other_generation_of_firewall_is_named_and_never_shown_as_empty() {
    Rig::new().fails("list_firewall_rules", json!({}), "uses the zone-based firewall");
    let legacy = Rig::with(Options { firewall: Firewall::Legacy, ..Options::default() });
    legacy.fails("list_firewall_policies", json!({}), "uses legacy firewall rules");
}
