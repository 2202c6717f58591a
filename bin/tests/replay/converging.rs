//! A run that is repeated, cut short or given reused names ends in the same state.

use std::time::Duration;

use serde_json::json;
use simulator::{Effect, Fault, Options};

use super::{Pair, assert_same, rename, set, vlan, without_writes, wlan, work};
use crate::support::{Home, Process, console, wait_until};

#[test]
fn a_run_killed_at_any_step_is_finished_by_the_next() {
    let pair = Pair::new();
    work(&pair.home.serve());
    let (log, secrets) = (pair.home.write("work.jsonl", pair.home.log_text()), pair.home.path("secrets.toml"));
    let args = [log.to_str().unwrap(), "--controller", "default", "--secrets", secrets.to_str().unwrap()];
    Home::new(&pair.b).replay(&args).exits(0);
    let (steps, wanted) = (pair.b.writes().len(), pair.a.portable_configuration());
    assert!(steps > 10);
    for step in 1..=steps {
        let console = console();
        let home = Home::new(&console);
        console.inject(Fault::on_write(step).does(Effect::HangAfter));
        let run = Process::spawn(home.replay_command(&args));
        wait_until("the step is sent", || console.writes().len() >= step);
        run.kill();
        home.replay(&args).exits(0);
        assert_same(&wanted, &console);
        assert_eq!(console.writes().len(), steps, "killed at step {step}");
    }
}

#[test]
fn a_run_stops_at_the_first_failed_write() {
    let pair = Pair::new();
    let client = pair.home.serve();
    (60..63).for_each(|id| drop(client.apply("unifi_create_vlan", vlan(&format!("lab {id}"), id))));
    pair.b.inject(Fault::on_write(2));
    pair.carry(&[]).exits(1).says("failed: audit.jsonl:4").says("1 applied, 1 failed, 1 not started");
    assert_eq!(pair.b.writes().len(), 2);
    pair.carry(&[]).exits(0).says("Plan: 2 to create");
    pair.assert_alike();
}

#[test]
fn replaying_the_file_that_replay_appends_to_applies_each_command_once() {
    let pair = Pair::new();
    let client = pair.home.serve();
    client.apply("unifi_create_vlan", vlan("lab", 60));
    client.apply("unifi_restart_device", json!({"device_id": "Office AP"}));
    for restarts in 1..=3 {
        pair.carry(&["--actions"]).exits(0);
        assert_eq!(pair.b.writes().len(), 1 + restarts);
    }
    assert_eq!(pair.home.done().len(), 2 + 1 + 3);
}

#[test]
fn an_object_that_is_later_deleted_is_made_only_if_a_step_needs_it() {
    let pair = Pair::new();
    let client = pair.home.serve();
    for (name, id) in [("unused", 60), ("first", 61), ("second", 62)] {
        client.apply("unifi_create_vlan", vlan(name, id));
    }
    client.apply("unifi_create_wlan", wlan("iot", "first"));
    client.apply("unifi_update_wlan", set("wlan_id", "iot", json!({"networkconf_id": "second"})));
    ["unused", "first"].iter().for_each(|name| drop(client.apply("unifi_delete_vlan", json!({"network_id": name}))));
    let output = pair.carry(&["--secrets", "secrets.toml"]).exits(0).says("+ network 'first'").says("then delete it");
    assert!(!output.text().contains("unused"));
    pair.assert_alike();
    without_writes(&pair.b, || pair.carry(&[])).exits(0);
}

#[test]
fn a_name_that_passes_to_another_object_is_followed() {
    let pair = Pair::new();
    let client = pair.home.serve();
    client.apply("unifi_delete_port_forward", json!({"forward_id": "Media Server"}));
    client.apply("unifi_update_port_forward", set("forward_id", "Old Game Server", json!({"name": "Media Server"})));
    client.apply("unifi_update_vlan", set("network_id", "Servers", json!({"name": "Old servers"})));
    client.apply("unifi_update_vlan", set("network_id", "Smart Home", json!({"name": "Servers"})));
    client.apply("unifi_create_vlan", vlan("Smart Home", 60));
    pair.carry(&[]).exits(0);
    pair.assert_alike();
    without_writes(&pair.b, || pair.carry(&[])).exits(0);
}

#[test]
fn a_step_that_clashes_only_because_others_are_skipped_waits() {
    let pair = Pair::new();
    let client = pair.home.serve();
    client.apply("unifi_update_vlan", set("network_id", "Servers", json!({"vlan": 11})));
    client.apply("unifi_create_vlan", json!({"name": "lab", "vlan_id": 10, "subnet": "10.0.60.0/24"}));
    client.apply("unifi_update_vlan", set("network_id", "lab", json!({"vlan": 60})));
    client.apply("unifi_update_vlan", set("network_id", "Servers", json!({"vlan": 10})));
    pair.carry(&[]).exits(0);
    assert_eq!(pair.b.writes().len(), 1);
    pair.assert_alike();
}

#[test]
fn renames_overlap_within_the_limit_on_requests_and_each_is_verified() {
    let many = Options { devices: 60, ..Options::default() };
    let slow = Options { latency: Duration::from_millis(5), read_lag: Duration::from_millis(100), ..many.clone() };
    let pair = Pair::of(many, slow);
    let adopted: Vec<_> = pair.a.objects("device").into_iter().filter(|device| device["adopted"] == true).collect();
    let renames = adopted.iter().map(|device| {
        let mac = device["mac"].as_str().unwrap();
        ("unifi_rename_device", crate::support::confirmed(rename(mac, &format!("Unit {mac}"))))
    });
    pair.home.serve().call_all(renames);
    pair.carry(&[]).exits(0);
    pair.assert_alike();
    assert!((2..=8).contains(&pair.b.max_in_flight()), "{}", pair.b.max_in_flight());
    let verified =
        pair.home.done().into_iter().filter(|record| record["controller"] == "b" && record["verified"] == true);
    assert_eq!(verified.count(), adopted.len());
}
