//! `simulate --from` a snapshot.

use serde_json::{Value, json};
use simulator::{Firewall, Options};

use crate::support::{Home, Process, confirmed, console, console_with};

const RELEASED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/bin/tests/fixtures/0.1.0");

/// Serves a file. The home that comes back reaches the copy as the controller `default`, and shares the log.
fn serve(home: &Home, file: &str) -> (Process, Home) {
    let simulator = Process::spawn(home.mcp_command(&["simulate", "--from", file]));
    let home = (0..8).fold(home.clone(), |home, index| {
        let line = simulator.stdout_line(index);
        let (name, value) = line.trim().strip_prefix("export ").unwrap().split_once('=').unwrap();
        home.env(name, value)
    });
    (simulator, home)
}

#[track_caller]
fn call(home: &Home, tool: &str, arguments: Value) -> Value {
    home.mcp(&["call", tool, &arguments.to_string()]).exits(0).json_lines().remove(0)
}

/// What a snapshot says of each object.
fn contents(snapshot: &[Value]) -> Vec<Value> {
    snapshot[1..].iter().map(|record| json!([record["changes"], record["refs"], record["args"]])).collect()
}

#[test]
fn a_copy_does_not_drift_from_its_snapshot_and_a_rehearsal_replays_on_the_original() {
    for firewall in [Firewall::Zones, Firewall::Legacy] {
        let real =
            console_with(Options { firewall, unmarked: true, keeps_unknown_members: true, ..Options::default() });
        let home = Home::with_controllers(&[("home", &real)]);
        real.edit("wlanconf", "Home", json!({"beam_steering": true}));
        if firewall == Firewall::Zones {
            let order = json!({"policy_ids": ["Things stay off servers", "Things reach media"]});
            call(&home, "unifi_reorder_firewall_policies", confirmed(order));
        }
        let snapshot = home.replay(&["snapshot"]).exits(0);
        home.write("home.jsonl", &snapshot.stdout);

        let (_simulator, copy) = serve(&home, "home.jsonl");
        copy.replay(&["drift", "home.jsonl", "--controller", "default"]).exits(0).says("No drift.");
        assert_eq!(contents(&copy.replay(&["snapshot"]).exits(0).json_lines()), contents(&snapshot.json_lines()));

        // The hardware is the original's, with its limits.
        let switch = call(&copy, "unifi_get_device", json!({"device_id": "Core Switch"}));
        assert_eq!(switch["data"]["model"], real.object("device", "Core Switch").unwrap()["model"]);
        let no_poe = json!({"device_id": "Core Switch", "ports": [{"port_idx": 14, "poe_mode": "off"}]});
        copy.mcp(&["call", "unifi_set_ports", &no_poe.to_string()]).exits(1).says("has no PoE");

        let rehearsal = copy.env("MCP_UNIFI_AUDIT_PATH", home.path("rehearsal.jsonl"));
        for (tool, arguments) in [
            ("unifi_create_vlan", json!({"name": "Lab", "vlan_id": 50, "subnet": "10.50.0.0/24"})),
            (
                "unifi_set_ports",
                json!({"device_id": "Core Switch", "ports": [{"port_idx": 5, "native_network": "Lab"}]}),
            ),
            ("unifi_update_wlan", json!({"wlan_id": "Home Shared", "updates": {"hide_ssid": true}})),
            ("unifi_set_radio", json!({"device_id": "Garage AP", "band": "5g", "channel": 36})),
            ("unifi_set_outlet", json!({"device_id": "Rack PDU", "index": 3, "enabled": false})),
        ] {
            assert_eq!(call(&rehearsal, tool, arguments.clone())["requires_confirmation"], true);
            assert_eq!(call(&rehearsal, tool, confirmed(arguments))["data"]["outcome"], "applied");
        }
        assert!(real.object("networkconf", "Lab").is_none());

        home.replay(&["rehearsal.jsonl", "--controller", "home", "--yes"]).exits(0);
        let lab = real.object("networkconf", "Lab").unwrap();
        assert!(
            real.object("device", "Core Switch").unwrap()["port_overrides"]
                .to_string()
                .contains(lab["_id"].as_str().unwrap())
        );
        assert_eq!(real.object("wlanconf", "Home Shared").unwrap()["hide_ssid"], true);
        assert!(!real.configuration().to_string().contains("stand-in"));
    }
}

#[test]
fn protect_and_access_are_copied_too() {
    let real = console();
    let home = Home::new(&real).all_modules(&real);
    home.write("home.jsonl", home.replay(&["snapshot"]).exits(0).stdout);

    let (_simulator, copy) = serve(&home, "home.jsonl");
    copy.replay(&["drift", "home.jsonl", "--controller", "default"]).exits(0).says("No drift.");
    assert_eq!(call(&copy, "protect_list_cameras", json!({}))["data"]["total"], 4);
}

#[test]
fn a_snapshot_of_0_1_0_is_served_with_guessed_hardware_and_is_never_unsealed() {
    let snapshot = format!("{RELEASED}/snapshot.jsonl");
    let key = std::fs::read_to_string(format!("{RELEASED}/audit.key")).unwrap();
    let home = Home::empty().env("MCP_UNIFI_AUDIT_KEY", key.trim()).env("MCP_UNIFI_AUDIT_SEAL_SECRETS", "true");
    let (_simulator, copy) = serve(&home, &snapshot);
    copy.replay(&["drift", &snapshot, "--controller", "default"]).exits(0).says("No drift.");

    // A key is removed by its passphrase, so this shows what the copy holds.
    let key = json!({"wlan_id": "Home Shared", "passphrase": "stand-in-5"});
    call(&copy, "unifi_remove_wlan_key", confirmed(key));
    assert_eq!(copy.last_record()["sealed"], Value::Null);

    let device = |name: &str| call(&copy, "unifi_get_device", json!({"device_id": name}))["data"]["type"].clone();
    assert_eq!(["Gateway", "Core Switch", "Office AP"].map(device), ["udm", "usw", "uap"]);
    for (tool, arguments) in [
        ("unifi_set_ports", json!({"device_id": "Media Switch", "ports": [{"port_idx": 9, "poe_mode": "off"}]})),
        ("unifi_set_radio", json!({"device_id": "Office AP", "band": "5g", "channel": 36})),
        ("unifi_set_outlet", json!({"device_id": "Rack PDU", "index": 5, "enabled": false})),
        ("unifi_set_vpn_enabled", json!({"network_id": "Travel Tunnel", "enabled": true})),
        ("unifi_create_iot_network", json!({"name": "iot", "vlan_id": 40, "passphrase": "planted-passphrase"})),
    ] {
        call(&copy, tool, confirmed(arguments));
    }
}

#[test]
fn a_log_that_is_no_whole_snapshot_is_refused() {
    let home = Home::empty();
    home.mcp(&["simulate", "--from", &format!("{RELEASED}/log/audit.jsonl")]).exits(2).says("not one snapshot");

    let snapshot = std::fs::read(format!("{RELEASED}/snapshot.jsonl")).unwrap();
    home.write("cut.jsonl", &snapshot[..snapshot.len() - 100]);
    home.mcp(&["simulate", "--from", "cut.jsonl"]).exits(2).says("cut.jsonl:60");
}
