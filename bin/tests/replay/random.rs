//! Random command sequences replay to the same configuration, converge, and undo.
//!
//! `REPLAY_SEEDS=100..400 cargo test random` tries other seeds.

use fastrand::Rng;
use serde_json::{Value, json};
use simulator::{Firewall, Options};

use super::{Pair, assert_same, rename, set, without_writes};
use crate::support::{Home, confirmed};

const COMMANDS: usize = 60;

/// Few names, so that they are reused and clash. A command that fails is part of the test.
fn command(rng: &mut Rng, firewall: Firewall, applied: &[Value]) -> (&'static str, Value) {
    let mut pick = |choices: &[&'static str]| choices[rng.usize(..choices.len())];
    let (name, other, third) = (pick(&["x", "y", "z"]), pick(&["x", "y", "z"]), pick(&["x", "y", "z"]));
    let (network, zone) =
        (pick(&["x", "y", "z", "Servers", "Visitors"]), pick(&["x", "y", "Hotspot", "Internal", "Workbench"]));
    let (rule, wlan) = (pick(&["x", "y", "z", "Things reach media"]), pick(&["x", "y", "Home Shared"]));
    let (device, client) =
        (pick(&["02:00:00:00:00:02", "02:00:00:00:00:03"]), pick(&["02:00:00:01:00:02", "02:00:00:aa:00:01"]));
    let (secret, purpose) = (pick(&["planted-one", "planted-two"]), pick(&["corporate", "corporate", "guest"]));
    let (id, flag) = (rng.u8(60..64), rng.bool());
    let subnet = format!("10.0.{}.0/24", rng.u8(60..64));
    match (rng.u8(..34), firewall) {
        (0..=3, _) => ("create_vlan", json!({"name": name, "vlan_id": id, "subnet": subnet, "purpose": purpose})),
        (4, _) => ("update_vlan", set("network_id", name, json!({"name": other}))),
        (5, _) => ("update_vlan", set("network_id", name, json!({"vlan": id, "ip_subnet": subnet}))),
        (6, _) => ("update_vlan", set("network_id", network, json!({"igmp_snooping": flag}))),
        (7 | 8, _) => ("delete_vlan", json!({"network_id": name})),
        (9 | 10, _) => ("create_wlan", json!({"name": name, "network_id": network, "passphrase": secret})),
        (11, _) => ("update_wlan", set("wlan_id", wlan, json!({"networkconf_id": network, "hide_ssid": flag}))),
        (12, _) => ("update_wlan", set("wlan_id", name, json!({"name": other, "x_passphrase": secret}))),
        (13, _) => {
            ("add_wlan_key", json!({"wlan_id": wlan, "network_id": network, "passphrase": format!("planted-{id}")}))
        }
        (14, _) => ("delete_wlan", json!({"wlan_id": name})),
        (15, _) => ("rename_device", rename(device, name)),
        (16, _) => {
            ("set_ports", json!({"device_id": device, "ports": [{"port_idx": id - 55, "native_network": network}]}))
        }
        (17, _) => ("update_client", set("mac", client, json!({"name": name}))),
        (18, _) => ("create_static_dhcp_lease", json!({"mac": client, "ip": format!("10.0.10.{id}")})),
        (19, _) => (if flag { "block_client" } else { "unblock_client" }, json!({"mac": client})),
        (20, _) => ("create_iot_network", json!({"name": name, "ssid": other, "vlan_id": id, "passphrase": secret})),
        (21, _) => ("create_dns_record", json!({"key": format!("{name}.example"), "value": format!("10.0.10.{id}")})),
        (22, _) => ("delete_dns_record", json!({"record_id": format!("{name}.example")})),
        (23..=25, _) => ("undo", json!({"audit_id": applied.iter().rev().nth(rng.usize(..3))})),
        (26..=28, Firewall::Zones) => {
            let policy = json!({"name": name, "action": "block", "source_zone": "Internal", "destination_zone": "Internal", "destination_ports": id});
            ("create_firewall_policy", policy)
        }
        (29, Firewall::Zones) => ("reorder_firewall_policies", json!({"policy_ids": [third, rule]})),
        (30, Firewall::Zones) => ("delete_firewall_policy", json!({"policy_id": rule})),
        (31, Firewall::Zones) => ("create_firewall_zone", json!({"name": name, "network_ids": [network]})),
        (32, Firewall::Zones) => ("update_firewall_zone", set("zone_id", zone, json!({"network_ids": [network]}))),
        (_, Firewall::Zones) => ("delete_firewall_zone", json!({"zone_id": name})),
        (26..=29, _) => (
            "create_firewall_rule",
            json!({"name": name, "ruleset": "LAN_IN", "action": "drop", "src_networkconf_id": network}),
        ),
        (30 | 31, _) => ("update_firewall_rule", set("rule_id", name, json!({"name": other, "logging": flag}))),
        _ => ("delete_firewall_rule", json!({"rule_id": rule})),
    }
}

fn pair_for(seed: u64) -> (Pair, Firewall) {
    let firewall = if seed % 4 == 3 { Firewall::Legacy } else { Firewall::Zones };
    let options = Options { firewall, clients: 10, ..Options::default() };
    (Pair::of(options.clone(), options).sealed(), firewall)
}

fn check(seed: u64) {
    let (pair, firewall) = pair_for(seed);
    let (first, snapshot) = (pair.a.portable_configuration(), pair.home.replay(&["snapshot"]).exits(0).stdout);
    let (mut rng, client, mut applied) = (Rng::with_seed(seed), pair.home.serve(), Vec::new());
    for _ in 0..COMMANDS {
        let (tool, arguments) = command(&mut rng, firewall, &applied);
        // A dangling id has no meaning on another console, so nothing that is in use is deleted.
        let is_in_use = |preview: Value| preview["preview"]["warnings"].to_string().contains("still refers");
        if (tool == "undo" || tool.starts_with("delete")) && is_in_use(client.call(tool, arguments.clone())) {
            continue;
        }
        let answer = client.call(tool, confirmed(arguments.clone()));
        if answer["data"]["outcome"] == "applied" {
            println!("{tool} {arguments}: {}", answer["data"]["summary"]);
            applied.push(answer["data"]["audit_id"].clone());
        }
    }
    assert!(applied.len() > 5);
    println!("{}", pair.carry(&["--carry-secrets"]).exits(0).stdout);
    pair.assert_alike();
    without_writes(&pair.b, || pair.carry(&["--carry-secrets"])).exits(0);
    let compare = |home: &Home, snapshot: &str, controller| {
        home.replay_with_input(&["drift", "-", "--controller", controller, "--carry-secrets"], snapshot).exits(0);
    };
    compare(&pair.home, &pair.home.replay(&["snapshot"]).exits(0).stdout, "b");

    println!("{}", pair.home.replay(&["undo", "--from", "a", "--apply"]).exits(0).stdout);
    assert_same(&first, &pair.a);
    compare(&pair.home, &snapshot, "a");
}

fn check_seeds(default: &str, check: fn(u64)) {
    let seeds = std::env::var("REPLAY_SEEDS").unwrap_or(default.into());
    let (first, end) = seeds.split_once("..").unwrap();
    let fails = |seed: &u64| {
        println!("seed {seed}");
        std::panic::catch_unwind(|| check(*seed)).is_err()
    };
    assert_eq!((first.parse().unwrap()..end.parse().unwrap()).filter(fails).collect::<Vec<_>>(), [0; 0]);
}

#[test]
fn random_logs_replay_converge_and_undo() {
    check_seeds("51..54", check);
}
