//! Snapshots, restoring them, and drift.

use serde_json::{Value, json};
use simulator::{Contents, Firewall, Options};

use super::{Pair, SWITCH, rename, without_writes, work};
use crate::support::Home;

/// The objects of a snapshot, with ids replaced by names, in a form that is equal for consoles configured alike.
fn objects(snapshot: &[Value]) -> Vec<String> {
    let portable = |record: &Value| {
        let change = &record["changes"][0];
        let text = json!([change["kind"], change["key"], change["after"]]).to_string();
        record["refs"]
            .as_object()
            .unwrap()
            .iter()
            .fold(text, |text, (id, one)| text.replace(id, one["key"].as_str().unwrap()))
    };
    let mut objects: Vec<_> =
        snapshot[1..].iter().filter(|record| record["args"]["optional"] == false).map(portable).collect();
    objects.sort();
    objects
}

#[test]
fn a_snapshot_rebuilds_a_factory_fresh_console_and_drift_names_an_edit() {
    for firewall in [Firewall::Zones, Firewall::Legacy] {
        let lived_in = Options { firewall, ..Options::default() };
        let pair = Pair::of(lived_in.clone(), Options { contents: Contents::Factory, ..lived_in }).sealed();
        if firewall == Firewall::Zones {
            work(&pair.home.serve());
            let zone = json!({"zone_id": "Hotspot", "updates": {"network_ids": ["iot"]}});
            pair.home.serve().apply("unifi_update_firewall_zone", zone);
        }
        let snapshot = without_writes(&pair.a, || pair.home.replay(&["snapshot"])).exits(0).says("does not cover");
        assert!(
            snapshot.json_lines()[0]["args"]["not_covered"].to_string().contains("creating network 'Travel Tunnel'")
        );
        assert!(!snapshot.stdout.contains("simulated-") && !snapshot.stdout.contains("planted-"));
        pair.home.write("a.jsonl", &snapshot.stdout);
        pair.home.replay(&["verify", "a.jsonl"]).exits(0);
        pair.home.replay(&["drift", "a.jsonl"]).exits(0).says("No drift.");

        let restore = ["a.jsonl", "--controller", "b", "--carry-secrets"];
        let drift = || without_writes(&pair.b, || pair.home.replay(&[&["drift"], &restore[..]].concat()));
        drift().exits(1).says("+ WLAN 'Home'");
        pair.home
            .replay(&restore)
            .exits(0)
            .says("'Streaming abroad' is not restored, as it needs network 'Travel Tunnel'");
        let restored = pair.home.replay(&["snapshot", "--controller", "b"]).exits(0);
        let (wanted, mut found) = (objects(&snapshot.json_lines()), objects(&restored.json_lines()));
        // These two hold the VPNs, which are not restored.
        found.retain(|object| {
            !["External", "Vpn"].iter().any(|zone| object.starts_with(&format!("[\"firewall_zone\",\"{zone}")))
        });
        assert_eq!(found, wanted);
        assert_eq!(pair.b.object("wlanconf", "Home").unwrap()["x_passphrase"], "simulated-home-passphrase");
        without_writes(&pair.b, || pair.home.replay(&restore)).exits(0);
        drift().exits(1).says("the target has no network 'Travel Tunnel'").says("no content filter 'Family Filter'");
        pair.home.replay(&[&["drift", "--skip-missing"], &restore[..]].concat()).exits(0).says("No drift.");

        for (name, purpose) in [("Travel Tunnel", "vpn-client"), ("Remote Access", "remote-user-vpn")] {
            pair.b.insert("networkconf", json!({"name": name, "purpose": purpose, "enabled": true}));
        }
        pair.b.insert(
            "content-filtering",
            json!({"name": "Family Filter", "enabled": true, "schedule": {"mode": "ALWAYS"}}),
        );
        pair.home.replay(&restore).exits(0);
        assert!(!drift().exits(0).says("No drift.").text().contains("warning"));

        // The snapshot has no value for this field, which is a value too.
        pair.b.edit("wlanconf", "Home", json!({"hide_ssid": true}));
        drift().exits(1).says("hide_ssid: true → (unset)").says("Drift: 0 to create, 1 to change, 0 to delete.");
        pair.home.replay(&restore).exits(1).says("--force");
        pair.home.replay(&[&restore[..], &["--force"]].concat()).exits(0);
        drift().exits(0);
        Home::empty().replay_with_input(&["-", "--stub"], &snapshot.stdout).exits(0);
    }
}

#[test]
fn an_unsealed_snapshot_lists_the_secrets_it_needs_and_drift_needs_none() {
    let pair = Pair::of(Options::default(), Options { contents: Contents::Factory, ..Options::default() });
    pair.home.write("a.jsonl", pair.home.replay(&["snapshot"]).exits(0).says("secrets").stdout);
    pair.home.replay(&["drift", "a.jsonl"]).exits(0);
    let asked = without_writes(&pair.b, || pair.home.replay(&["a.jsonl", "--controller", "b"])).exits(1).stdout;
    let lines = asked
        .lines()
        .enumerate()
        .filter_map(|(at, line)| Some(format!("{}\"planted-{at}\"\n", line.strip_suffix("\"\"")?)));
    pair.home.write("secrets.toml", lines.collect::<String>());
    pair.home.replay(&["a.jsonl", "--controller", "b", "--secrets", "secrets.toml"]).exits(0);
    assert!(pair.b.object("wlanconf", "Home").unwrap()["x_passphrase"].as_str().unwrap().starts_with("planted-"));
    without_writes(&pair.a, || pair.home.replay(&["undo", "a.jsonl", "--apply"])).exits(0).says("nothing to undo");
}

#[test]
fn drift_sees_order_zones_ports_and_removals() {
    let pair = Pair::new();
    pair.home.write("a.jsonl", pair.home.replay(&["snapshot"]).exits(0).stdout);
    let client = pair.home.serve();
    client.apply(
        "unifi_reorder_firewall_policies",
        json!({"policy_ids": ["Things stay off servers", "Things reach media"]}),
    );
    client
        .apply("unifi_update_firewall_zone", json!({"zone_id": "Workbench", "updates": {"network_ids": ["Servers"]}}));
    client.apply("unifi_set_ports", json!({"device_id": SWITCH, "ports": [{"port_idx": 9, "name": "New"}]}));
    client.apply("unifi_delete_route", json!({"route_id": "Workshop"}));
    let drift = pair
        .home
        .replay(&["drift", "a.jsonl"])
        .exits(1)
        .says("run in the order")
        .says("move network 'Servers' out of this zone");
    drift.says("clear the name of port 9 (New)").says("+ route 'Workshop'");
    pair.home.replay(&["a.jsonl", "--force"]).exits(0);
    pair.home.replay(&["drift", "a.jsonl"]).exits(0);
}

#[test]
fn drift_compares_with_the_configured_log_and_ignores_previews() {
    let pair = Pair::new();
    let client = pair.home.serve();
    client.apply("unifi_rename_device", rename(SWITCH, "Rack"));
    client.preview("unifi_rename_device", rename(SWITCH, "Shelf"));
    pair.home.replay(&["drift"]).exits(0).says("1 only previewed.");
    pair.home.replay_with_input(&["drift", "-"], "").exits(1).says("No write in the log matches.");
    pair.a.edit("device", SWITCH, json!({"name": "Edited"}));
    pair.home.replay(&["drift"]).exits(1).says("name: 'Edited' → 'Rack'");
}

#[test]
fn a_snapshot_covers_the_modules_that_are_on() {
    let pair = Pair::new();
    let (from, to) = (Home::new(&pair.a).all_modules(&pair.a), Home::new(&pair.b).all_modules(&pair.b));
    from.serve().apply("protect_rename_camera", json!({"camera_id": "Shed", "name": "Workshop"}));
    from.serve().apply("access_set_user_status", json!({"user_id": "gardener@home.example", "status": "deactivated"}));
    let snapshot = from.replay(&["snapshot"]).exits(0).stdout;
    from.replay_with_input(&["drift", "-"], &snapshot).exits(0);
    to.replay_with_input(&["-", "--controller", "default"], &snapshot).exits(0).says("Plan: 0 to create, 2 to change");
    pair.assert_alike();
}
