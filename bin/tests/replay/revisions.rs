//! Previews that are given again, or that would each take the same place.

use serde_json::{Value, json};
use simulator::{Firewall, Options};

use super::{PASSPHRASE, assert_same, policy, set, without_writes};
use crate::{
    drafts::assistant,
    support::{Client, Home, confirmed, console, console_with},
};

const APPLY: &[&str] = &["--session", "last", "--apply"];

/// The order of the policies or rules that are named by one letter.
pub fn order(client: &Client, list: &str) -> String {
    let page = client.data(list, json!({"limit": 100}));
    let names = page["items"].as_array().unwrap().iter().map(|policy| policy["name"].as_str().unwrap());
    names.filter(|name| name.len() == 1).collect()
}

fn with(mut arguments: Value, name: &str, value: &str) -> Value {
    arguments[name] = value.into();
    arguments
}

#[test]
fn a_revised_policy_or_rule_keeps_its_place() {
    let rule = |name: &str| json!({"name": name, "action": "drop", "ruleset": "LAN_IN", "dst_port": "23"});
    let generations = [
        (
            Firewall::Zones,
            "unifi_create_firewall_policy",
            "unifi_list_firewall_policies",
            policy as fn(&str) -> Value,
            "destination_ports",
        ),
        (Firewall::Legacy, "unifi_create_firewall_rule", "unifi_list_firewall_rules", rule, "dst_port"),
    ];
    for (firewall, create, list, named, port) in generations {
        let console = console_with(Options { firewall, ..Options::default() });
        let home = Home::new(&console);
        let client = assistant(&home);
        Home::new(&console).serve().apply(create, named("X"));
        for arguments in
            [named("A"), named("B"), named("C"), with(named("B"), port, "22"), with(named("A"), port, "21")]
        {
            client.preview(create, arguments);
        }
        home.replay(APPLY).exits(0).says("'21'").says("'22'");
        assert_eq!(order(&client, list), "XABC", "{firewall:?}");
        without_writes(&console, || home.replay(APPLY)).exits(0);
    }
}

#[test]
fn a_revised_policy_keeps_the_place_that_a_previewed_order_gave_it() {
    let console = console();
    let home = Home::new(&console);
    let client = home.serve();
    client.apply("unifi_create_firewall_policy", policy("A"));
    client.preview("unifi_create_firewall_policy", policy("B"));
    client.preview("unifi_reorder_firewall_policies", json!({"policy_ids": ["B", "A"]}));
    client.preview("unifi_create_firewall_policy", with(policy("B"), "destination_ports", "22"));
    home.replay(APPLY).exits(0);
    assert_eq!(order(&client, "unifi_list_firewall_policies"), "BA");
}

#[test]
fn a_previewed_rule_neither_disturbs_a_later_one_nor_takes_its_index() {
    let console = console_with(Options { firewall: Firewall::Legacy, ..Options::default() });
    let home = Home::new(&console);
    let client = home.serve();
    let rule = |name| json!({"name": name, "action": "drop", "ruleset": "LAN_IN"});
    client.preview("unifi_create_firewall_rule", rule("A"));
    let plan = client.preview("unifi_create_firewall_rule", rule("B"))["plan"].take();
    client.apply("unifi_create_firewall_rule", with(rule("B"), "plan", plan.as_str().unwrap()));
    for (name, id) in [("one", 61), ("two", 62)] {
        let network = json!({"name": name, "ssid": name, "vlan_id": id, "passphrase": "planted-passphrase"});
        client.preview("unifi_create_iot_network", network);
    }
    home.write("secrets.toml", "'wlan/one' = 'planted-one'\n'wlan/two' = 'planted-two'");
    let apply = || home.replay(&[APPLY, &["--secrets", "secrets.toml", "--yes"]].concat());
    // Where writes are allowed, each preview shows the index that its own apply would take.
    apply().exits(0).says("`rule_index` of firewall rule 'A' would be 20003");
    assert_eq!(order(&client, "unifi_list_firewall_rules"), "BA");
    assert!(["Isolate one", "Isolate two"].iter().all(|name| console.object("firewallrule", name).is_some()));
    without_writes(&console, apply).exits(0);
}

#[test]
fn no_previewed_private_key_is_lost_to_another() {
    let console = console();
    let home = Home::new(&console);
    let client = assistant(&home);
    for (network, passphrase) in [("Visitors", "planted-first"), ("Default", "planted-second")] {
        let key = json!({"wlan_id": "Home Shared", "network_id": network, "passphrase": passphrase});
        client.preview("unifi_add_wlan_key", key);
    }

    let line = |network, key| format!("'wlan/Home Shared/private_preshared_keys.{network}' = '{key}'\n");
    home.write("secrets.toml", line("Visitors", "planted-first") + &line("Default", "planted-second"));
    home.replay(&[APPLY, &["--secrets", "secrets.toml"]].concat()).exits(0);

    let keys = console.object("wlanconf", "Home Shared").unwrap()["private_preshared_keys"].take();
    let keys: Vec<_> = keys.as_array().unwrap().iter().map(|key| &key["password"]).collect();
    assert_eq!(keys, ["simulated-private-key-1", "simulated-private-key-2", "planted-first", "planted-second"]);
}

#[test]
fn previews_that_place_policies_end_as_if_each_had_been_applied() {
    let create = |name, before: Option<&str>| {
        let mut arguments = policy(name);
        arguments["before"] = before.into();
        ("unifi_create_firewall_policy", arguments)
    };
    let reorder = |names: &[&str]| ("unifi_reorder_firewall_policies", json!({"policy_ids": names}));
    let delete = |name| ("unifi_delete_firewall_policy", json!({"policy_id": name}));
    let cases = [
        (vec![create("A", Some("X")), create("B", Some("X"))], "ABXYZ"),
        (vec![create("A", None), create("B", None), create("C", Some("B"))], "XYZACB"),
        (vec![create("A", None), create("B", Some("Y"))], "XBYZA"),
        (vec![reorder(&["Y", "X"]), create("A", Some("X"))], "YAXZ"),
        (vec![create("A", Some("X")), reorder(&["Y", "X"])], "AYXZ"),
        (vec![create("A", None), create("B", None), reorder(&["B", "A"])], "XYZBA"),
        (vec![create("A", None), create("B", Some("X")), reorder(&["A", "B"])], "AXYZB"),
        (vec![create("A", Some("X")), reorder(&["X", "A"])], "XAYZ"),
        (vec![reorder(&["Y", "X"]), reorder(&["Z", "Y"])], "ZXY"),
        (vec![reorder(&["Z", "Y"]), delete("X")], "ZY"),
        (vec![create("A", Some("X")), create("B", Some("A")), create("C", Some("Z"))], "BAXYCZ"),
    ];
    for (calls, wanted) in cases {
        let console = console();
        let home = Home::new(&console);
        let (unlogged, client) = (Home::new(&console).serve(), assistant(&home));
        ["X", "Y", "Z"].iter().for_each(|name| drop(unlogged.apply("unifi_create_firewall_policy", policy(name))));
        calls.iter().for_each(|(tool, arguments)| assert_eq!(client.call(tool, arguments.clone())["success"], true));
        let apply = || home.replay(&[APPLY, &["--yes"]].concat());
        apply().exits(0);
        assert_eq!(order(&client, "unifi_list_firewall_policies"), wanted);
        without_writes(&console, apply).exits(0);
    }
}

/// Makes every call, as a preview unless it is confirmed, and checks the applied plan against a console that
/// receives only those that `count`.
pub fn assert_plan_gives(firewall: Firewall, calls: &[(&str, Value)], counts: &[usize]) {
    let [console, wanted] = [(); 2].map(|()| console_with(Options { firewall, ..Options::default() }));
    let home = Home::new(&console);
    let applies_one = calls.iter().any(|(_, arguments)| arguments["confirm"] == true);
    let client = if applies_one { home.serve() } else { assistant(&home) };
    let direct = Home::new(&wanted).serve();
    calls.iter().for_each(|(tool, arguments)| assert_eq!(client.call(tool, arguments.clone())["success"], true));
    counts.iter().for_each(|at| drop(direct.apply(calls[*at].0, calls[*at].1.clone())));
    home.write("secrets.toml", ["one", "two"].map(|name| format!("'wlan/{name}' = '{PASSPHRASE}'\n")).concat());
    let apply = || home.replay(&[APPLY, &["--secrets", "secrets.toml", "--yes"]].concat());
    apply().exits(0);
    assert_same(&wanted.portable_configuration(), &console);
    without_writes(&console, apply).exits(0);
}

#[test]
fn a_previewed_rule_comes_after_those_that_earlier_previews_move_or_number() {
    let rule = |name, index: &str| {
        let arguments = json!({"name": name, "action": "accept", "ruleset": "LAN_IN"});
        ("unifi_create_firewall_rule", if index.is_empty() { arguments } else { with(arguments, "rule_index", index) })
    };
    let moved = ("unifi_update_firewall_rule", set("rule_id", "Things stay off servers", json!({"rule_index": 20005})));
    assert_plan_gives(Firewall::Legacy, &[moved, rule("A", ""), rule("B", "20010"), rule("C", "")], &[0, 1, 2, 3]);
}

#[test]
fn taking_one_network_from_a_zone_spares_another_that_a_preview_put_there() {
    let zone = |name, networks| ("unifi_update_firewall_zone", set("zone_id", name, json!({"network_ids": networks})));
    let calls = [zone("Hotspot", json!(["Visitors", "Servers"])), zone("Dmz", json!(["Visitors"]))];
    assert_plan_gives(Firewall::Zones, &calls, &[0, 1]);
    let calls =
        [&["Visitors", "Servers"][..], &["Visitors", "Servers", "Smart Home"]].map(|list| zone("Hotspot", json!(list)));
    assert_plan_gives(Firewall::Zones, &calls, &[0, 1]);
}

#[test]
fn previewed_updates_outlast_the_apply_of_the_create_that_they_build_on() {
    let update = |name, updates| ("unifi_update_vlan", set("network_id", name, updates));
    let calls = [
        ("unifi_create_vlan", super::vlan("lab", 60)),
        update("lab", json!({"name": "bench"})),
        update("bench", json!({"internet_access_enabled": false})),
        ("unifi_create_vlan", confirmed(super::vlan("lab", 60))),
    ];
    assert_plan_gives(Firewall::Zones, &calls, &[0, 1, 2]);
}
