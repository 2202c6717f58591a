//! `unifi-replay undo`.

use serde_json::json;
use simulator::{Effect, Fault};

use super::{PASSPHRASE, Pair, SWITCH, assert_same, rename, set, vlan, without_writes, work};
use crate::support::confirmed;

const UNDO: &[&str] = &["undo", "--session", "last", "--apply"];

#[test]
fn undo_previews_then_takes_a_session_back_once() {
    let pair = Pair::new();
    let first = pair.home.replay(&["snapshot"]).exits(0).stdout;
    work(&pair.home.serve());
    pair.home.replay(&["undo"]).exits(2).says("filter");
    without_writes(&pair.a, || pair.home.replay(&UNDO[..3])).exits(0).says("- WLAN 'iot'").says("Add --apply");
    pair.home.replay(UNDO).exits(0);
    pair.home.replay_with_input(&["drift", "-"], &first).exits(0);
    assert_eq!((pair.a.object("networkconf", "iot"), pair.a.object("zone", "Untrusted")), (None, None));
    let record = pair.home.last_record();
    assert_eq!((&record["tool"], record["source"]["undo"].is_array()), (&json!("unifi_undo"), true));
    without_writes(&pair.a, || pair.home.replay(UNDO)).exits(0).says("Nothing to write.");
}

#[test]
fn undo_refuses_a_field_that_has_changed_since() {
    let pair = Pair::new();
    let client = pair.home.serve();
    client.apply("unifi_create_vlan", vlan("lab", 60));
    client.apply("unifi_rename_device", rename(SWITCH, "Rack"));
    pair.a.edit("device", SWITCH, json!({"name": "Edited", "led_override": "off"}));
    without_writes(&pair.a, || pair.home.replay(UNDO))
        .exits(1)
        .says("`name` is 'Edited', not 'Rack'")
        .says("1 problem");
    pair.home.replay(&[UNDO, &["--force"]].concat()).exits(0);
    let switch = pair.a.object("device", SWITCH).unwrap();
    assert_eq!(json!([switch["name"], switch["led_override"]]), json!(["Core Switch", "off"]));
}

#[test]
fn undo_takes_back_what_stands_of_a_call_that_went_wrong() {
    let pair = Pair::new();
    let (before, client) = (pair.a.portable_configuration(), pair.home.serve());
    pair.a.inject(Fault::on_write(1).does(Effect::StoreInstead("name".into(), json!("Ra"))));
    assert_eq!(client.call("unifi_rename_device", confirmed(rename(SWITCH, "Rack")))["outcome"], "partial");
    pair.a.inject(Fault::on_write(2).does(Effect::DropBefore));
    let composite = json!({"name": "iot", "vlan_id": 40, "passphrase": PASSPHRASE});
    assert_eq!(client.call("unifi_create_iot_network", confirmed(composite))["outcome"], "unknown");
    pair.home.replay(UNDO).exits(0);
    assert_same(&before, &pair.a);
}

#[test]
fn undo_selects_a_replays_records_and_asks_for_an_old_secret() {
    let pair = Pair::new();
    let before = pair.b.portable_configuration();
    pair.home.serve().apply("unifi_update_wlan", set("wlan_id", "Home", json!({"x_passphrase": PASSPHRASE})));
    pair.home.write("secrets.toml", format!("'wlan/Home' = '{PASSPHRASE}'"));
    pair.carry(&["--secrets", "secrets.toml"]).exits(0);
    without_writes(&pair.b, || pair.home.replay(UNDO)).exits(1).says("\"wlan/Home\" = \"\"");
    pair.home.write("secrets.toml", "'wlan/Home' = 'simulated-home-passphrase'");
    without_writes(&pair.a, || pair.home.replay(&[UNDO, &["--secrets", "secrets.toml"]].concat())).exits(0);
    assert_same(&before, &pair.b);
}

#[test]
fn the_plan_names_what_still_refers_to_an_object_that_it_deletes() {
    let pair = Pair::new();
    let client = pair.home.serve();
    let created = client.apply("unifi_create_vlan", super::vlan("lab", 60));
    client.apply("unifi_create_wlan", super::wlan("iot", "lab"));
    let undo = pair.home.replay(&["undo", "--only", created["audit_id"].as_str().unwrap()]);
    undo.says("network 'lab' is still used by WLAN 'iot' (networkconf_id)");
}
