//! Composites that are previewed again, share an object, or meet other zones than they were planned with.

use serde_json::{Value, json};
use simulator::Firewall;

use super::{PASSPHRASE, Pair, revisions::assert_plan_gives, set, without_writes};
use crate::{
    drafts::assistant,
    support::{Home, confirmed},
};

type Call = (&'static str, Value);

fn with((tool, mut arguments): Call, more: Value) -> Call {
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    (tool, arguments)
}

fn iot(name: &str, id: u16) -> Call {
    ("unifi_create_iot_network", json!({"name": name, "ssid": name, "vlan_id": id, "passphrase": PASSPHRASE}))
}

fn guest(name: &str, id: u16) -> Call {
    ("unifi_create_guest_network", iot(name, id).1)
}

fn git(more: Value) -> Call {
    let arguments =
        json!({"name": "git", "mac": "02:00:00:01:00:02", "ip": "10.0.10.70", "network_id": "Servers", "ports": [443]});
    with(("unifi_provision_homelab_service", arguments), more)
}

fn batch(calls: &[Call]) -> Call {
    let commands: Value = calls.iter().map(|(tool, arguments)| json!({"tool": tool, "arguments": arguments})).collect();
    ("unifi_batch", json!({"commands": commands}))
}

fn applied((tool, arguments): Call) -> Call {
    (tool, confirmed(arguments))
}

fn servers_into(zone: &str) -> Call {
    ("unifi_update_firewall_zone", set("zone_id", zone, json!({"network_ids": ["Servers"]})))
}

fn assert_on_both_firewalls(cases: &[(&[Call], &[usize])]) {
    for (calls, counts) in cases {
        [Firewall::Zones, Firewall::Legacy].into_iter().for_each(|firewall| assert_plan_gives(firewall, calls, counts));
    }
}

#[test]
fn composites_that_share_an_object_do_not_replace_each_other() {
    let unseen = || git(json!({"mac": "02:00:00:aa:00:01"}));
    assert_on_both_firewalls(&[
        (&[iot("one", 44), iot("two", 45), iot("one", 46)], &[2, 1]),
        (&[guest("one", 60), iot("two", 44), with(iot("two", 44), json!({"isolate": false}))], &[0, 2]),
        (&[unseen(), with(unseen(), json!({"name": "wiki", "ports": [22]}))], &[0, 1]),
    ]);
}

#[test]
fn a_revision_leaves_nothing_of_the_earlier_composite_and_all_of_itself() {
    assert_on_both_firewalls(&[
        (&[git(json!({})), git(json!({"ip": "10.0.10.71"}))], &[1]),
        (&[git(json!({})), git(json!({"network_id": "Visitors", "ip": "10.0.30.70"}))], &[1]),
        (&[iot("one", 44), with(iot("one", 44), json!({"ssid": "two"}))], &[1]),
    ]);
}

#[test]
fn a_composite_is_revised_in_and_out_of_a_batch() {
    let (exposed, closed) = (git(json!({"wan_expose": true})), git(json!({})));
    let pair = batch(&[iot("one", 44), exposed.clone()]);
    assert_plan_gives(Firewall::Zones, &[exposed, batch(std::slice::from_ref(&closed))], &[1]);
    assert_plan_gives(Firewall::Legacy, &[pair.clone(), batch(&[iot("one", 44), closed.clone()])], &[1]);

    for (mode, revision) in [("preview", closed.clone()), ("confirm", applied(closed))] {
        let consoles = Pair::new();
        let client = consoles.home.clone().env("MCP_UNIFI_WRITES", mode).serve();
        for (tool, arguments) in [pair.clone(), revision] {
            assert_eq!(client.call(tool, arguments)["success"], true);
        }

        consoles.home.write("secrets.toml", format!("'wlan/one' = '{PASSPHRASE}'"));
        consoles.home.replay(&["--session", "last", "--apply", "--secrets", "secrets.toml"]).exits(0);
        assert!(
            consoles.a.object("wlanconf", "one").is_some() && consoles.a.object("portforward", "git 443").is_none()
        );
    }
}

#[test]
fn a_previewed_exception_still_fits_once_the_composite_is_applied() {
    let rule = json!({"name": "To NAS", "ruleset": "LAN_IN", "action": "accept", "rule_index": 20002});
    let moved = set("rule_id", "Isolate one", json!({"rule_index": 20010}));
    let exception = batch(&[("unifi_update_firewall_rule", moved), ("unifi_create_firewall_rule", rule)]);
    assert_plan_gives(Firewall::Legacy, &[iot("one", 44), exception, applied(iot("one", 44))], &[0, 1]);
}

#[test]
fn an_iot_network_is_isolated_from_a_built_in_zone_that_an_earlier_preview_fills() {
    assert_plan_gives(Firewall::Zones, &[servers_into("Dmz"), iot("one", 44)], &[0, 1]);
}

#[test]
fn rules_that_were_planned_for_other_zones_are_a_conflict() {
    for (tool, arguments) in [iot("iot", 44), git(json!({}))] {
        let (pair, (move_tool, moved)) = (Pair::new(), servers_into("Workbench"));
        let secrets = ["--secrets", "secrets.toml"];
        assistant(&pair.home).preview(tool, arguments.clone());
        Home::new(&pair.a).serve().apply(move_tool, moved.clone());
        let apply = || pair.home.replay(&[&["--session", "last", "--apply"], &secrets[..]].concat());
        without_writes(&pair.a, apply).exits(1).says("Workbench").says("give --yes");

        let pair = Pair::new();
        Home::new(&pair.b).serve().apply(move_tool, moved);
        pair.home.serve().apply(tool, arguments);
        without_writes(&pair.b, || pair.carry(&secrets)).exits(1).says("towards firewall zone 'Workbench'");
        pair.carry(&[&secrets[..], &["--force"]].concat()).exits(0);
        without_writes(&pair.b, || pair.carry(&secrets)).exits(0);
    }
}
