//! Calls that bear on each other, taken back out of order or applied together.

use serde_json::{Value, json};
use simulator::Simulator;

use super::{Pair, assert_same, policy, set, without_writes};
use crate::{
    drafts::assistant,
    support::{Client, Home, confirmed, console},
};

type Call = (&'static str, Value);

fn make(client: &Client, calls: &[Call]) -> Vec<String> {
    let apply = |(tool, arguments): &Call| client.apply(tool, arguments.clone())["audit_id"].as_str().unwrap().into();
    calls.iter().map(apply).collect()
}

pub fn home_of(console: &Simulator) -> Home {
    let home = Home::new(console).all_modules(console).env("UNIFI_PASSWORD_WRITES", "true");
    home.env("UNIFI_PROTECT_USERNAME", console.username()).env("UNIFI_PROTECT_PASSWORD", console.password())
}

fn zone(name: &str, networks: &[&str]) -> Call {
    ("unifi_update_firewall_zone", set("zone_id", name, json!({"network_ids": networks})))
}

fn reorder(names: &[&str]) -> Call {
    ("unifi_reorder_firewall_policies", json!({"policy_ids": names}))
}

fn privacy(enabled: bool) -> Call {
    ("protect_set_camera_privacy_mode", json!({"camera_id": "Driveway", "enabled": enabled}))
}

fn recording(mode: &str) -> Call {
    ("protect_set_camera_recording_mode", json!({"camera_id": "Driveway", "mode": mode}))
}

fn policies(names: &[&str]) -> Vec<Call> {
    names.iter().map(|name| ("unifi_create_firewall_policy", policy(name))).collect()
}

fn order(client: &Client) -> String {
    super::revisions::order(client, "unifi_list_firewall_policies")
}

#[test]
fn an_undo_that_would_defeat_a_later_call_waits_until_that_is_undone() {
    let forward = |updates| ("unifi_update_port_forward", set("forward_id", "Media Server", updates));
    let wlan = |updates| ("unifi_update_wlan", set("wlan_id", "Home", updates));
    let network = |updates| ("unifi_update_vlan", set("network_id", "Visitors", updates));
    let cases = [
        [forward(json!({"src": "203.0.113.5"})), forward(json!({"src_firewall_group_id": "Storage Hosts"}))],
        [recording("never"), privacy(true)],
        [wlan(json!({"mac_filter_list": ["02:00:00:01:00:02"]})), wlan(json!({"mac_filter_enabled": true}))],
        [network(json!({"dhcpd_dns_1": "192.0.2.1"})), network(json!({"dhcpd_dns_2": "192.0.2.2"}))],
        [zone("Hotspot", &[]), zone("Dmz", &["Visitors"])],
        [reorder(&["C", "B", "A"]), reorder(&["B", "A", "C"])],
    ];
    let console = console();
    let home = home_of(&console);
    let client = home.serve();
    make(&client, &policies(&["A", "B", "C"]));
    for calls in cases {
        let ids = make(&client, &calls);
        let undo = |id: &str| home.replay(&["undo", "--only", id, "--apply"]);
        without_writes(&console, || undo(&ids[0])).exits(1).says("since");
        assert!(client.error("unifi_undo", confirmed(json!({"audit_id": ids[0]}))).contains("since"), "{calls:?}");
        undo(&ids[1]).exits(0);
        client.apply("unifi_undo", json!({"audit_id": ids[0]}));
    }
}

#[test]
fn a_policy_comes_back_without_reverting_a_later_order() {
    let console = console();
    let client = Home::new(&console).serve();
    make(&client, &policies(&["A", "B", "C", "D"]));
    let ids = make(&client, &[("unifi_delete_firewall_policy", json!({"policy_id": "B"})), reorder(&["D", "C", "A"])]);
    client.apply("unifi_undo", json!({"audit_id": ids[0]}));
    assert_eq!(order(&client), "DCAB");
}

#[test]
fn policies_that_moved_between_zones_end_in_the_logged_order() {
    let pair = Pair::new();
    let clients = [&pair.a, &pair.b].map(|console| Home::new(console).serve());
    clients.iter().for_each(|client| drop(make(client, &policies(&["C", "D"]))));
    let to = |name, zone| ("unifi_update_firewall_policy", set("policy_id", name, json!({"source.zone_id": zone})));
    make(&pair.home.serve(), &[to("D", "Dmz"), to("D", "Workbench"), to("C", "Dmz"), to("D", "Dmz")]);
    make(&clients[1], &[to("D", "Dmz")]);
    pair.carry(&[]).exits(0);
    assert_eq!(clients.map(|client| order(&client)), ["CD", "CD"]);
}

#[test]
fn a_network_ends_in_the_zone_of_its_last_preview() {
    let console = console();
    let home = Home::new(&console);
    let client = assistant(&home);
    for (tool, arguments) in ["Workbench", "Dmz", "Workbench"].map(|name| zone(name, &["Servers"])) {
        client.preview(tool, arguments);
    }
    let apply = || home.replay(&["--session", "last", "--apply"]);
    apply().exits(0);
    let servers = &console.object("networkconf", "Servers").unwrap()["_id"];
    assert_eq!(
        client.data("unifi_get_firewall_zone", json!({"zone_id": "Workbench"}))["network_ids"],
        json!([servers])
    );
    without_writes(&console, apply).exits(0);
}

#[test]
fn a_move_out_of_hotspot_is_undone_by_either_route() {
    let console = console();
    let (home, before) = (Home::new(&console), console.portable_configuration());
    let client = home.serve();
    let create = ("unifi_create_firewall_zone", json!({"name": "Z", "network_ids": ["Visitors"]}));
    for call in [zone("Dmz", &["Visitors"]), create] {
        let calls = [call];
        client.apply("unifi_undo", json!({"audit_id": make(&client, &calls)[0]}));
        home.replay(&["undo", "--only", &make(&client, &calls)[0], "--apply"]).exits(0);
        assert_same(&before, &console);
    }
}
