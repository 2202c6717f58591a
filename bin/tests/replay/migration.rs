//! One console's log, replayed on another.

use serde_json::{Value, json};
use simulator::{Firewall, Options};

use super::{ACCESS_POINT, PASSPHRASE, Pair, SWITCH, rename, set, vlan, without_writes, wlan, work};
use crate::support::{Home, Process, confirmed, wait_until};

const SECRETS: &[&str] = &["--secrets", "secrets.toml"];

fn legacy() -> Options {
    Options { firewall: Firewall::Legacy, ..Options::default() }
}

#[test]
fn a_log_gives_the_same_configuration_with_the_targets_ids() {
    let pair = Pair::of(Options::default(), Options { uuid_ids: true, ..Options::default() });
    work(&pair.home.serve());
    pair.carry(SECRETS).exits(0);
    pair.assert_alike();
    let sent = format!("{:?}", pair.b.writes());
    assert!(!sent.contains("scratch") && !sent.contains("<scrubbed>"), "{sent}");
    for record in pair.home.done().iter().filter(|record| record["controller"] == "a") {
        record["refs"].as_object().unwrap().keys().for_each(|id| assert!(!sent.contains(id), "{id} is in {sent}"));
    }
    // The log now holds replay's own records too, and the second run needs no secret.
    without_writes(&pair.b, || pair.carry(&[])).exits(0).says("written by an earlier replay");
    without_writes(&pair.a, || pair.home.replay(&["audit.jsonl"])).exits(0);
    pair.home.replay(&["verify"]).exits(0);
}

#[test]
fn a_replaced_switch_is_matched_with_map() {
    const NEW: &str = "02:00:00:0b:00:01";
    for map in [format!("{}=0200.000b.0001", SWITCH.to_uppercase()), "Core Switch=Spare".into()] {
        let pair = Pair::new();
        let mut switch = pair.b.object("device", SWITCH).unwrap();
        pair.b.remove("device", SWITCH);
        (switch["mac"], switch["name"]) = (NEW.into(), "Spare".into());
        pair.b.insert("device", switch);
        let client = pair.home.serve();
        client.apply(
            "unifi_set_ports",
            json!({"device_id": SWITCH, "ports": [{"port_idx": 5, "native_network": "Servers"}]}),
        );
        client.apply("unifi_rename_device", rename(SWITCH, "Rack Switch"));
        client.apply("unifi_rename_device", rename(ACCESS_POINT, "Attic AP"));

        let missing = without_writes(&pair.b, || pair.carry(&[]))
            .exits(1)
            .says("audit.jsonl:2: the target has no device 'Core Switch'");
        missing.says("--map '02:00:00:00:00:02=NEW'").says("1 problem");
        let skipped = pair.carry(&["--skip-missing"]).exits(0).says("2 about something that the target lacks");
        assert_eq!(skipped.text().matches("has no device 'Core Switch'").count(), 1);
        assert_eq!(pair.b.writes().len(), 1);

        pair.carry(&["--map", &map]).exits(0);
        let switch = pair.b.object("device", NEW).unwrap();
        assert_eq!(switch["name"], "Rack Switch");
        assert_eq!(
            switch["port_overrides"][2]["native_networkconf_id"],
            pair.b.object("networkconf", "Servers").unwrap()["_id"]
        );
        without_writes(&pair.b, || pair.carry(&["--map", &map])).exits(0);
    }
}

fn composites() -> [(&'static str, Value); 3] {
    let service =
        json!({"name": "git", "mac": "02:00:00:aa:00:01", "ip": "10.0.10.9", "network_id": "Servers", "ports": [22]});
    [
        ("unifi_create_iot_network", json!({"name": "iot", "ssid": "iot", "vlan_id": 40, "passphrase": PASSPHRASE})),
        ("unifi_update_vlan", set("network_id", "iot", json!({"name": "gadgets"}))),
        ("unifi_batch", json!({"commands": [{"tool": "provision_homelab_service", "arguments": service}]})),
    ]
}

#[test]
fn composites_land_in_the_targets_own_firewall_generation() {
    for (from, to) in [(legacy(), Options::default()), (Options::default(), legacy())] {
        let (pair, model) = (Pair::of(from, to.clone()), Pair::of(to.clone(), to));
        for client in [pair.home.serve(), model.home.serve()] {
            composites().into_iter().for_each(|(tool, arguments)| drop(client.apply(tool, arguments)));
        }
        pair.carry(SECRETS).exits(0);
        super::assert_same(&model.a.portable_configuration(), &pair.b);
        without_writes(&pair.b, || pair.carry(&[])).exits(0);
    }
}

#[test]
fn a_run_killed_among_a_composites_policies_is_finished_by_the_next() {
    let (pair, model) = (Pair::of(legacy(), Options::default()), Pair::new());
    let [(tool, arguments), ..] = composites();
    [&pair, &model].iter().for_each(|pair| drop(pair.home.serve().apply(tool, arguments.clone())));
    pair.b.inject(simulator::Fault::on_write(3).does(simulator::Effect::HangAfter));
    let run = Process::spawn(pair.home.replay_command(&[&["audit.jsonl", "--controller", "b"], SECRETS].concat()));
    wait_until("the first policy is sent", || pair.b.writes().len() == 3);
    run.kill();
    pair.carry(&[]).exits(0);
    super::assert_same(&model.a.portable_configuration(), &pair.b);
}

#[test]
fn a_raw_legacy_rule_is_a_listed_problem() {
    let pair = Pair::of(legacy(), Options::default());
    let client = pair.home.serve();
    client.apply("unifi_rename_device", rename(ACCESS_POINT, "Attic AP"));
    let rule =
        client.apply("unifi_create_firewall_rule", json!({"name": "Drop", "ruleset": "LAN_IN", "action": "drop"}));
    without_writes(&pair.b, || pair.carry(&[]))
        .exits(1)
        .says("audit.jsonl:4: firewall rule 'Drop'")
        .says("zone-based")
        .says("--skip");
    pair.carry(&["--skip", rule["audit_id"].as_str().unwrap()]).exits(0);
    assert_eq!(pair.b.writes().len(), 1);
}

#[test]
fn kind_picks_a_field_out_of_any_tool_and_tool_picks_calls() {
    let pair = Pair::new();
    let client = pair.home.serve();
    let commands = [("rename_device", rename(SWITCH, "Rack")), ("create_vlan", vlan("lab", 60))];
    client.apply(
        "unifi_batch",
        json!({"commands": commands.map(|(tool, arguments)| json!({"tool": tool, "arguments": arguments}))}),
    );
    client.apply("unifi_set_device_led", json!({"device_id": SWITCH, "mode": "off"}));
    client.apply("unifi_locate_device", json!({"device_id": SWITCH, "enabled": true}));
    pair.carry(&["--kind", "device.name"]).exits(0);
    pair.carry(&["--tool", "locate_device"]).exits(0);
    let switch = pair.b.object("device", SWITCH).unwrap();
    assert_eq!(json!([switch["name"], switch["locating"], switch["led_override"]]), json!(["Rack", true, "default"]));
    assert_eq!(pair.b.writes().len(), 2);
}

#[test]
fn a_call_that_changed_nothing_still_lands_and_a_failed_one_only_when_asked() {
    let pair = Pair::new();
    pair.b.edit("device", SWITCH, json!({"name": "Other"}));
    let client = pair.home.serve();
    assert_eq!(
        client.data("unifi_rename_device", confirmed(rename("Core Switch", "Core Switch")))["outcome"],
        "unchanged"
    );
    pair.a.inject(simulator::Fault::on_write(1));
    client.error("unifi_create_vlan", confirmed(vlan("lab", 60)));
    pair.a.inject(simulator::Fault::on_write(1).does(simulator::Effect::DropBefore));
    assert_eq!(client.call("unifi_create_vlan", confirmed(vlan("lost", 61)))["outcome"], "unknown");

    pair.carry(&[]).exits(0).says("1 failed at the time").says("1 with an unknown outcome");
    assert_eq!((pair.b.writes().len(), &pair.b.object("device", SWITCH).unwrap()["name"]), (1, &json!("Core Switch")));
    pair.carry(&["--include-failed"]).exits(0);
    assert!(pair.b.object("networkconf", "lab").is_some() && pair.b.object("networkconf", "lost").is_none());
}

#[test]
fn sealed_secrets_go_to_another_site_only_when_carried() {
    let pair = Pair::new().sealed();
    pair.home.serve().apply("unifi_create_wlan", wlan("iot", "Servers"));
    without_writes(&pair.b, || pair.carry(&[])).exits(1).says("--carry-secrets");
    let output = pair.carry(&["--carry-secrets", "--json"]).exits(0);
    pair.assert_alike();
    let types: Vec<_> = output.json_lines().iter().map(|line| line["type"].clone()).collect();
    assert_eq!(types, ["command", "plan", "result", "run"]);
    assert!(!output.text().contains(PASSPHRASE) && !pair.home.log_text().contains(PASSPHRASE));
}

#[test]
fn a_new_private_key_joins_those_that_the_target_has() {
    let pair = Pair::new();
    let key = json!({"wlan_id": "Home Shared", "passphrase": PASSPHRASE, "network_id": "Visitors"});
    pair.home.serve().apply("unifi_add_wlan_key", key);
    let line = "\"wlan/Home Shared/private_preshared_keys.Visitors\" = ";
    pair.carry(&[]).exits(1).says(line).says("1 problem");
    pair.home.write("secrets.toml", format!("{line}'{PASSPHRASE}'"));
    pair.carry(SECRETS).exits(0);
    pair.assert_alike();
}

#[test]
fn a_real_sites_log_replays_with_stub_and_no_settings() {
    for firewall in [Firewall::Zones, Firewall::Legacy] {
        let pair = Pair::of(Options { unmarked: true, firewall, ..Options::default() }, Options::default());
        let client = pair.home.serve();
        match firewall {
            Firewall::Zones => work(&client),
            Firewall::Legacy => {
                composites().into_iter().for_each(|(tool, arguments)| drop(client.apply(tool, arguments)))
            }
        }
        assert_eq!(pair.home.last_record()["stub_mode"], false);
        let ci = Home::empty().env("MCP_UNIFI_AUDIT_PATH", "");
        let output = without_writes(&pair.a, || ci.replay_with_input(&["-", "--stub"], &pair.home.log_text()));
        output.exits(0).says("+ WLAN 'iot'").says("commands applied.");
    }
}
