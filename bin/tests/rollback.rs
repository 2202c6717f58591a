//! A plan of several steps stands whole, or is rolled back, or says exactly what stands.

use serde_json::{Value, json};
use simulator::{Effect, Fault, Firewall, Options, Simulator};

use crate::support::{Client, Home, confirmed, console, console_with, differences};

fn iot() -> Value {
    confirmed(json!({"name": "iot", "vlan_id": 40, "passphrase": "planted-passphrase"}))
}

/// Refuses each step in turn, then lets the plan through.
fn refuse_each_step(console: &Simulator, client: &Client, tool: &str, arguments: &Value, steps: &[&str]) {
    let before = console.portable_configuration();
    for refused in 0..steps.len() {
        console.inject(Fault::on_write(refused + 1));
        let answer = client.call(tool, confirmed(arguments.clone()));
        assert_eq!(answer["outcome"], if refused == 0 { "failed" } else { "rolled_back" }, "{tool}: {answer}");
        assert_eq!((&answer["partial"], &answer["rolled_back"]), (&json!([]), &json!(steps[..refused])), "{tool}");
        assert_eq!(differences(&before, &console.portable_configuration()), [""; 0], "{tool} at {refused}");
        assert!(!answer.to_string().contains("planted-"));
    }
    assert_eq!(client.apply(tool, arguments.clone())["changes"].as_array().unwrap().len(), steps.len());
}

#[test]
fn a_refusal_at_any_step_of_any_composite_leaves_the_console_as_it_was() {
    let guest = json!({"name": "cafe", "ssid": "Cafe", "vlan_id": 41, "passphrase": "planted-passphrase"});
    let service = |mac| json!({"name": "git", "mac": mac, "ip": "10.0.10.9", "network_id": "Servers", "ports": [22, 443], "wan_expose": true});
    for firewall in [Firewall::Zones, Firewall::Legacy] {
        // With zones, a rule goes to Internal and to each other built-in zone: VPN, Hotspot and DMZ.
        let isolating: &[_] = match firewall {
            Firewall::Zones => &["network", "wlan", "rule", "rule_2", "rule_3", "rule_4"],
            Firewall::Legacy => &["network", "wlan", "group", "rule"],
        };
        let serving: &[_] = &["lease", "rule", "forward_22", "forward_443"];
        let composites = [
            ("unifi_create_iot_network", iot(), isolating),
            ("unifi_create_guest_network", guest.clone(), isolating),
            ("unifi_provision_homelab_service", service("02:00:00:aa:00:01"), serving),
            ("unifi_provision_homelab_service", service("02:00:00:01:00:02"), serving),
        ];
        for (tool, arguments, steps) in composites {
            let console = console_with(Options { firewall, ..Options::default() });
            refuse_each_step(&console, &Home::new(&console).serve(), tool, &arguments, steps);
        }
    }
}

#[test]
fn a_batch_rolls_back_deletes_with_their_secrets_unknown_fields_and_places() {
    let console = console();
    let client = Home::new(&console).serve();
    let before = console.portable_configuration();
    let commands = json!([
        {"tool": "delete_wlan", "arguments": {"wlan_id": "Home"}},
        {"tool": "delete_firewall_policy", "arguments": {"policy_id": "Things reach media"}},
        {"tool": "update_wlan", "arguments": {"wlan_id": "Home Things", "updates": {"x_passphrase": "planted-passphrase"}}},
        {"tool": "rename_device", "arguments": {"device_id": "Office AP", "name": "Attic AP"}},
        {"tool": "block_client", "arguments": {"mac": "NAS"}},
        {"tool": "delete_route", "arguments": {"route_id": "Workshop"}},
    ]);
    for refused in 1..=6 {
        console.inject(Fault::on_write(refused));
        let answer = client.call("unifi_batch", confirmed(json!({"commands": commands})));
        assert_eq!(
            (&answer["partial"], answer["rolled_back"].as_array().unwrap().len()),
            (&json!([]), refused - 1),
            "{answer}"
        );
        assert_eq!(differences(&before, &console.portable_configuration()), [""; 0], "at {refused}");
    }
}

#[test]
fn a_refused_delete_of_a_policy_has_simply_failed() {
    let console = console();
    console.inject(Fault::on_write(1));
    let answer = Home::new(&console)
        .serve()
        .call("unifi_delete_firewall_policy", confirmed(json!({"policy_id": "Things reach media"})));
    assert_eq!((&answer["outcome"], console.writes().len()), (&json!("failed"), 1), "{answer}");
}

#[test]
fn a_step_that_is_stored_otherwise_is_rolled_back_too() {
    let console = console();
    let before = console.portable_configuration();
    console.inject(Fault::on_write(1).does(Effect::StoreInstead("purpose".into(), "corporate".into())));
    let guest = json!({"name": "cafe", "ssid": "Cafe", "vlan_id": 41, "passphrase": "planted-passphrase"});
    let answer = Home::new(&console).serve().call("unifi_create_guest_network", confirmed(guest));
    assert_eq!((&answer["outcome"], &answer["rolled_back"]), (&json!("rolled_back"), &json!(["network"])), "{answer}");
    assert_eq!(console.portable_configuration(), before);
}

#[test]
fn a_failing_rollback_is_partial_and_undo_finishes_it() {
    let console = console();
    let (client, before) = (Home::new(&console).serve(), console.portable_configuration());
    console.inject(Fault::on_write(3));
    console.inject(Fault::on_path("DELETE", "networkconf"));
    let answer = client.call("unifi_create_iot_network", iot());
    assert_eq!(answer["outcome"], "partial");
    assert_eq!((&answer["partial"], &answer["rolled_back"]), (&json!(["network"]), &json!(["wlan"])), "{answer}");
    assert!(console.object("networkconf", "iot").is_some());
    client.apply("unifi_undo", json!({"audit_id": answer["audit_id"]}));
    assert_eq!(console.portable_configuration(), before);
}

#[test]
fn a_step_in_doubt_stops_the_plan_and_rolls_nothing_back() {
    let console = console();
    console.inject(Fault::on_write(2).does(Effect::DropBefore));
    let answer = Home::new(&console).serve().call("unifi_create_iot_network", iot());
    assert_eq!(answer["outcome"], "unknown");
    assert_eq!((&answer["partial"], &answer["rolled_back"]), (&json!(["network"]), &json!([])));
    let results: Vec<_> = answer["changes"].as_array().unwrap().iter().map(|change| &change["result"]).collect();
    assert_eq!(results, ["applied", "unknown", "not_sent", "not_sent", "not_sent", "not_sent"]);
    assert_eq!(console.writes().len(), 2);
}

#[test]
fn a_value_that_cannot_be_unset_makes_a_rollback_partial() {
    let console = console();
    let client = Home::new(&console).serve();
    client.apply("unifi_create_vlan", json!({"name": "Lab", "vlan_id": 50, "purpose": "vlan-only"}));
    let updates = json!({"purpose": "corporate", "ip_subnet": "10.50.0.0/24"});
    let commands = json!([
        {"tool": "create_user_group", "arguments": {"name": "Slow"}},
        {"tool": "update_vlan", "arguments": {"network_id": "Lab", "updates": updates}},
        {"tool": "rename_device", "arguments": {"device_id": "Office AP", "name": "Attic AP"}},
    ]);
    console.inject(Fault::on_path("PUT", "rest/device"));
    let answer = client.call("unifi_batch", confirmed(json!({"commands": commands})));
    assert_eq!(answer["outcome"], "partial", "{answer}");
    assert!(answer["error"].as_str().unwrap().contains("no way to unset `ip_subnet` of network 'Lab'"), "{answer}");
    let (held, reported) = (console.object("networkconf", "Lab").unwrap(), &answer["changes"][1]["after"]);
    for (field, value) in [("purpose", "vlan-only"), ("ip_subnet", "10.50.0.1/24")] {
        assert_eq!((&held[field], &reported[field]), (&json!(value), &json!(value)), "{answer}");
    }
    assert!(console.object("usergroup", "Slow").is_none());
}

#[test]
fn no_deny_pattern_blocks_a_rollback() {
    let console = console();
    let before = console.portable_configuration();
    console.inject(Fault::on_write(3));
    let answer = Home::new(&console).env("MCP_UNIFI_DENY", "*:delete").serve().call("unifi_create_iot_network", iot());
    assert_eq!((&answer["outcome"], console.portable_configuration()), (&json!("rolled_back"), before));
}

#[test]
fn isolation_blocks_only_new_connections_on_both_generations() {
    let zones = console();
    Home::new(&zones).serve().apply("unifi_create_iot_network", iot());
    let (network, policy) =
        (zones.object("networkconf", "iot").unwrap(), zones.object("firewall-policies", "Isolate iot").unwrap());
    let range = ["ip_subnet", "dhcpd_start", "dhcpd_stop"].map(|field| network[field].as_str().unwrap());
    assert_eq!(range, ["10.0.40.1/24", "10.0.40.100", "10.0.40.200"]);
    assert_eq!(zones.object("wlanconf", "iot-wifi").unwrap()["networkconf_id"], network["_id"]);
    assert_eq!((&policy["action"], &policy["connection_states"]), (&json!("BLOCK"), &json!(["NEW", "INVALID"])));
    assert_eq!(
        (&policy["source"]["matching_target"], &policy["source"]["network_ids"]),
        (&json!("NETWORK"), &json!([network["_id"]]))
    );

    let legacy = console_with(Options { firewall: Firewall::Legacy, ..Options::default() });
    Home::new(&legacy).serve().apply("unifi_create_iot_network", iot());
    let rule = legacy.object("firewallrule", "Isolate iot").unwrap();
    assert_eq!(
        (&rule["action"], &rule["state_new"], &rule["rule_index"]),
        (&json!("drop"), &json!(true), &json!(20002))
    );
    assert_ne!(rule["state_established"], true);
    assert_eq!(rule["src_networkconf_id"], legacy.object("networkconf", "iot").unwrap()["_id"]);
}
