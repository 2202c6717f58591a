//! Applying a draft to a site that has moved on, or whose controller refuses a step.

use serde_json::json;
use simulator::Fault;

use super::{Planning, forward, open_wlan};
use crate::replay::{assert_same, rename, set, vlan, without_writes};

#[test]
fn an_object_that_a_preview_named_stays_that_object() {
    let planning = Planning::new();
    planning.preview("unifi_set_device_led", json!({"device_id": "Office AP", "mode": "on"}));
    planning.console.edit("device", "Office AP", json!({"name": "Spare AP"}));
    planning.console.edit("device", "Garage AP", json!({"name": "Office AP"}));

    planning.apply(&[]).exits(0);
    let modes = ["Spare AP", "Office AP"].map(|name| planning.stored("device", name)["led_override"].take());
    assert_eq!(modes, ["on", "off"]);
}

#[test]
fn a_namesake_is_not_taken_for_the_object_that_a_preview_named() {
    let planning = Planning::new();
    planning.preview("unifi_update_port_forward", set("forward_id", "Old Game Server", json!({"enabled": true})));
    planning.console.remove("portforward", "Old Game Server");
    let ssh =
        json!({"name": "Old Game Server", "enabled": false, "fwd": "10.0.10.9", "fwd_port": "22", "dst_port": "22"});
    planning.console.insert("portforward", ssh);
    without_writes(&planning.console, || planning.apply(&["--yes"])).exits(1);
}

#[test]
fn a_step_that_would_now_write_other_values_needs_a_yes() {
    let planning = Planning::new();
    let port = json!({"device_id": "Core Switch", "ports": [{"port_idx": 5, "tagged_networks": ["Servers"]}]});
    planning.preview("unifi_set_ports", port);
    let added = planning.console.insert("networkconf", json!({"name": "Cameras", "purpose": "vlan-only", "vlan": 70}));

    without_writes(&planning.console, || planning.apply(&[])).exits(1).says("--yes");
    planning.apply(&["--yes"]).exits(0);
    assert!(planning.stored("device", "Core Switch")["port_overrides"].to_string().contains(&added));
}

fn four_previews() -> Planning {
    let planning = Planning::new();
    planning.preview("unifi_create_vlan", vlan("lab", 60));
    planning.preview("unifi_rename_device", rename("Office AP", "Attic AP"));
    planning.preview("unifi_create_wlan", open_wlan("lab", "lab"));
    planning.preview("unifi_create_port_forward", forward("Web", 443));
    planning
}

#[test]
fn a_run_that_atomic_took_back_applied_nothing() {
    let planning = four_previews();
    let (before, ids) = (planning.console.portable_configuration(), planning.pending());
    planning.console.inject(Fault::on_path("POST", "portforward"));
    planning.apply(&["--atomic"]).exits(1);
    assert_same(&before, &planning.console);
    assert_eq!(planning.pending(), ids);

    planning.apply(&["--atomic"]).exits(0);
    assert_eq!(planning.stored("wlanconf", "lab")["networkconf_id"], planning.stored("networkconf", "lab")["_id"]);
}

#[test]
fn a_run_that_fails_gives_the_command_that_undoes_what_stands() {
    let planning = four_previews();
    let before = planning.console.portable_configuration();
    planning.console.inject(Fault::on_path("POST", "wlanconf"));
    let text = planning.apply(&[]).exits(1).says("stand").text();

    let (_, command) = text.rsplit_once("unifi-replay undo").unwrap_or_else(|| panic!("no undo command in {text}"));
    let flags: Vec<_> = command.lines().next().unwrap().split_whitespace().collect();
    planning.home.replay(&[&["undo"], &flags[..]].concat()).exits(0);
    assert_same(&before, &planning.console);
}

#[test]
fn a_run_that_failed_goes_on_where_it_stopped() {
    let planning = four_previews();
    let ids = planning.pending();
    planning.console.inject(Fault::on_path("POST", "wlanconf"));
    planning.apply(&[]).exits(1);
    assert_eq!(planning.pending(), ids[2..]);

    planning.console.clear_requests();
    planning.apply(&[]).exits(0);
    assert_eq!(planning.console.writes().len(), 2);
    assert_eq!(planning.stored("wlanconf", "lab")["networkconf_id"], planning.stored("networkconf", "lab")["_id"]);
}

#[test]
fn a_rollback_that_fails_names_each_change_that_stands() {
    let planning = Planning::new();
    planning.preview("unifi_update_firewall_zone", set("zone_id", "Workbench", json!({"network_ids": ["Servers"]})));
    planning.preview("unifi_create_port_forward", forward("Web", 443));
    planning.console.inject(Fault::on_write(2).always());

    let text = planning.apply(&["--atomic"]).exits(1).text();
    let (_, standing) = text.split_once("this stands:").unwrap_or_else(|| panic!("nothing stands in {text}"));
    assert!(standing.contains("'Workbench'") && !standing.contains("Web"), "{text}");
}

#[test]
fn an_object_that_a_failed_step_put_back_is_still_the_one_that_previews_named() {
    let planning = Planning::new();
    let before = planning.console.portable_configuration();
    planning.preview("unifi_update_port_forward", set("forward_id", "Media Server", json!({"log": true})));
    let commands = json!([
        {"tool": "unifi_delete_port_forward", "arguments": {"forward_id": "Media Server"}},
        {"tool": "unifi_create_vlan", "arguments": vlan("lab", 60)},
    ]);
    planning.preview("unifi_batch", json!({"commands": commands}));

    planning.console.inject(Fault::on_path("POST", "networkconf"));
    planning.apply(&["--atomic", "--yes"]).exits(1).says("the site is as it was");
    assert_same(&before, &planning.console);

    planning.apply(&["--atomic", "--yes"]).exits(0);
    assert_eq!(planning.console.object("portforward", "Media Server"), None);
}
