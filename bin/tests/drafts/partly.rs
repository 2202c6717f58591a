//! Drafts that are applied in part, in several runs, or after other calls of their session.

use serde_json::json;
use simulator::{Contents, Options};

use super::{APPLY, Planning, forward, open_wlan};
use crate::{
    replay::{set, vlan, without_writes},
    support::{Home, console, console_with},
};

fn passphrase(secret: &str) -> serde_json::Value {
    set("wlan_id", "Home", json!({"x_passphrase": secret}))
}

#[test]
fn a_second_run_does_not_take_what_the_first_made_for_what_it_passed_over() {
    let (source, target) = (console(), console_with(Options { contents: Contents::Factory, ..Options::default() }));
    let home = Home::with_controllers(&[("a", &source), ("b", &target)]).env("MCP_UNIFI_DEFAULT_CONTROLLER", "a");
    let assistant = super::assistant(&home);
    assistant.preview("unifi_delete_wlan", json!({"wlan_id": "Home Things"}));
    assistant.preview("unifi_create_wlan", open_wlan("Home Things", "Default"));

    let apply = || home.replay(&[APPLY, &["--controller", "b", "--skip-missing", "--yes"]].concat());
    apply().exits(0);
    without_writes(&target, apply).exits(0);
    assert!(target.object("wlanconf", "Home Things").is_some());
}

#[test]
fn a_preview_whose_create_is_left_out_does_not_go_to_a_namesake() {
    let planning = Planning::new();
    let delete = planning.preview("unifi_delete_wlan", json!({"wlan_id": "Home Things"}));
    let create = planning.preview("unifi_create_wlan", open_wlan("Home Things", "Default"));
    planning.preview("unifi_update_wlan", set("wlan_id", "Home Things", json!({"enabled": false})));

    without_writes(&planning.console, || planning.apply(&["--skip", &delete, "--skip", &create, "--yes"])).exits(1);
}

#[test]
fn an_object_is_followed_from_one_run_to_the_next() {
    let planning = Planning::new();
    planning.preview("unifi_create_vlan", vlan("a", 50));
    planning.preview("unifi_create_wlan", open_wlan("Lab", "a"));
    planning.preview("unifi_update_vlan", set("network_id", "a", json!({"name": "b"})));
    planning.preview("unifi_create_vlan", vlan("a", 51));

    planning.apply(&["--kind", "network"]).exits(0);
    let id = planning.stored("networkconf", "b")["_id"].take();
    assert_eq!(planning.assistant.data("unifi_get_wlan", json!({"wlan_id": "Lab"}))["networkconf_id"], id);

    planning.apply(&[]).exits(0);
    assert_eq!(planning.stored("wlanconf", "Lab")["networkconf_id"], id);
}

#[test]
fn what_kind_leaves_out_of_a_preview_stays_pending() {
    let planning = Planning::new();
    planning
        .preview("unifi_create_iot_network", json!({"name": "iot", "vlan_id": 44, "passphrase": "planted-passphrase"}));
    planning.apply(&["--kind", "network"]).exits(0);
    assert_eq!(planning.pending().len(), 1);

    planning.home.write("secrets.toml", "'wlan/iot-wifi' = 'planted-passphrase'");
    planning.apply(&["--secrets", "secrets.toml"]).exits(0);
    assert!(planning.console.object("firewall-policies", "Isolate iot").is_some() && planning.pending().is_empty());
}

#[test]
fn skipping_a_revision_leaves_out_what_it_revised() {
    let planning = Planning::new();
    planning.preview("unifi_create_port_forward", forward("Game", 8080));
    let revision = planning.preview("unifi_create_port_forward", forward("Game", 9090));

    without_writes(&planning.console, || planning.apply(&["--skip", &revision])).exits(0);
}

#[test]
fn overwriting_a_passphrase_that_was_changed_since_needs_a_yes() {
    let planning = Planning::new();
    planning.preview("unifi_update_wlan", passphrase("planted-first"));
    planning.console.edit("wlanconf", "Home", json!({"x_passphrase": "planted-in-the-app"}));

    planning.home.write("secrets.toml", "'wlan/Home' = 'planted-first'");
    let apply = || planning.apply(&["--secrets", "secrets.toml"]);
    without_writes(&planning.console, apply).exits(1).says("has been changed since");
}

#[test]
fn a_stale_secrets_file_does_not_swallow_a_new_passphrase() {
    let planning = Planning::new();
    planning.home.write("secrets.toml", "'wlan/Home' = 'planted-first'");
    planning.preview("unifi_update_wlan", passphrase("planted-first"));
    planning.apply(&["--secrets", "secrets.toml"]).exits(0);

    planning.preview("unifi_update_wlan", passphrase("planted-second"));
    planning.apply(&["--secrets", "secrets.toml"]).exits(1).says("not the one that was previewed");
    assert_eq!(planning.pending().len(), 1);
}

#[test]
fn a_call_that_was_undone_does_not_come_back_with_the_draft() {
    let console = console();
    let home = Home::new(&console);
    let client = home.serve();
    let opened =
        client.apply("unifi_update_port_forward", set("forward_id", "Old Game Server", json!({"enabled": true})));
    client.preview("unifi_create_vlan", vlan("Lab", 70));
    let session = home.last_record()["session"].take();
    home.replay(&["undo", "--only", opened["audit_id"].as_str().unwrap(), "--apply"]).exits(0);

    home.replay(&["--session", session.as_str().unwrap(), "--apply"]).exits(0).says("since undone");
    assert_eq!(console.object("portforward", "Old Game Server").unwrap()["enabled"], false);
    assert!(console.object("networkconf", "Lab").is_some());
}

#[test]
fn a_new_server_does_not_discard_all_of_another_ones_draft() {
    let planning = Planning::new();
    planning.preview("unifi_create_port_forward", forward("Game", 8080));

    let other = super::assistant(&planning.home);
    assert_eq!(other.data("unifi_discard_preview", json!({"all": true}))["discarded"], json!([]));
    assert_eq!(planning.pending().len(), 1);
}
