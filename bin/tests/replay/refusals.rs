//! Whatever is wrong is found before the first write.

use serde_json::json;
use simulator::Options;

use super::{ACCESS_POINT, PASSPHRASE, Pair, SWITCH, rename, set, vlan, without_writes, wlan};
use crate::support::{Home, confirmed};

#[test]
fn a_missing_secret_or_device_on_the_last_line_means_no_write_at_all() {
    let pair = Pair::new();
    let client = pair.home.serve();
    client.apply("unifi_create_vlan", vlan("iot", 50));
    client.apply("unifi_create_wlan", wlan("iot", "iot"));
    let output = without_writes(&pair.b, || pair.carry(&[])).exits(1);
    output.says("audit.jsonl:4: the secret \"wlan/iot\"").says("\n\"wlan/iot\" = \"\"\n");

    client.apply("unifi_rename_device", rename(SWITCH, "Rack"));
    pair.b.remove("device", SWITCH);
    without_writes(&pair.b, || pair.carry(&["--secrets", "secrets.toml"]))
        .exits(1)
        .says("audit.jsonl:6: the target has no device");
    without_writes(&pair.b, || pair.carry(&[])).exits(1).says("2 problems");
}

#[test]
fn a_marker_never_reaches_a_controller() {
    let pair = Pair::new();
    pair.home.serve().apply("unifi_update_wlan", set("wlan_id", "Home", json!({"x_passphrase": PASSPHRASE})));
    without_writes(&pair.b, || pair.carry(&["--force", "--yes"])).exits(1).says("\"wlan/Home\" = \"\"");
    for (file, status, cause) in [
        ("\"wlan/Home\" = \"<scrubbed>\"", 2, "redaction marker"),
        ("\"wlan/Home\" = \"\"", 1, "is not in the log"),
        ("\"wlan/home\" = \"planted-other\"", 1, "letter case"),
        ("\"wlan/Home\" = 12345678", 2, "in quotes"),
        ("\n\"wlan/Home\" = planted-other", 2, "bad.toml:2"),
        ("\"wlan/Home\" = \"short\"", 1, "8 to 63"),
    ] {
        pair.home.write("bad.toml", file);
        let output = without_writes(&pair.b, || pair.carry(&["--secrets", "bad.toml"])).exits(status).says(cause);
        assert!(!output.text().contains("planted-") && !output.text().contains("12345678"), "{}", output.text());
    }
    pair.home.write("good.toml", format!("\u{feff}# Saved on Windows\r\n\"WLAN/Home\" = \"{PASSPHRASE}\"\r\n"));
    pair.carry(&["--secrets", "good.toml"]).exits(0);
    pair.assert_alike();
}

#[test]
fn a_conflict_over_a_secret_shows_neither_value() {
    let pair = Pair::new();
    pair.home.serve().apply("unifi_create_wlan", wlan("iot", "Servers"));
    let mut theirs = confirmed(wlan("iot", "Servers"));
    theirs["passphrase"] = "planted-other".into();
    Home::new(&pair.b).serve().data("unifi_create_wlan", theirs);
    let output = without_writes(&pair.b, || pair.carry(&["--secrets", "secrets.toml"])).exits(1);
    assert!(!output.says("`x_passphrase` holds another value").text().contains("planted-"));
}

#[test]
fn a_swap_of_names_is_never_guessed_at() {
    let pair = Pair::new();
    let client = pair.home.serve();
    let update = |name: &str, updates| client.apply("unifi_update_wlan", set("wlan_id", name, updates));
    for (old, new) in [("Home", "tmp"), ("Home Things", "Home"), ("tmp", "Home Things")] {
        update(old, json!({"name": new}));
    }
    update("Home", json!({"enabled": false}));
    without_writes(&pair.b, || pair.carry(&[])).exits(1).says("WLAN 'Home' swaps names").says("rename it to 'tmp'");
    pair.b.edit("wlanconf", "Home", json!({"name": "tmp"}));
    pair.carry(&[]).exits(0);
    pair.assert_alike();
    without_writes(&pair.b, || pair.carry(&["--force"])).exits(0);
    without_writes(&pair.a, || pair.home.replay(&["--from", "a"])).exits(0);
}

#[test]
fn drift_says_when_it_could_not_compare_a_secret() {
    let pair = Pair::new();
    pair.home.serve().apply("unifi_create_wlan", wlan("iot", "Servers"));
    pair.home.replay(&["drift"]).exits(0).says("Some secrets are not in the log").says("was not compared");
    assert!(!pair.home.replay(&["drift", "--secrets", "secrets.toml"]).exits(0).text().contains("not compared"));
}

#[test]
fn no_restart_or_unlock_is_repeated_unasked() {
    let pair = Pair::new();
    let client = pair.home.serve();
    client.apply("unifi_restart_device", json!({"device_id": ACCESS_POINT}));
    client.apply("unifi_create_vouchers", json!({"minutes": 60}));
    without_writes(&pair.b, || pair.carry(&["--apply", "--force"])).exits(0).says("2 with a one-off action");
    pair.carry(&["--tool", "restart_device"]).exits(0).says("! restart device");
    assert_eq!(pair.b.writes().len(), 1);

    let (from, to) = (Home::new(&pair.a).all_modules(&pair.a), Home::new(&pair.b).all_modules(&pair.b));
    let client = from.serve();
    client.apply("access_unlock_door", json!({"door_id": "Front Door"}));
    client.apply("access_set_door_lock_rule", json!({"door_id": "Front Door", "type": "keep_unlock"}));
    let replay = || to.replay_with_input(&["-", "--controller", "default"], &from.log_text());
    without_writes(&pair.b, replay).exits(0).says("2 with a one-off action");
    client.apply("access_set_door_lock_rule", json!({"door_id": "Front Door", "type": "keep_lock"}));
    let id = from.last_record()["id"].as_str().unwrap().to_owned();
    without_writes(&pair.a, || from.replay(&["undo", "--only", &id, "--apply"])).exits(0).says("would open a door");
}

#[test]
fn conflicts_are_listed_together_and_force_overrides_them() {
    let pair = Pair::new();
    let client = pair.home.serve();
    client.apply("unifi_create_vlan", vlan("lab", 60));
    client.apply("unifi_delete_route", json!({"route_id": "Workshop"}));
    client.apply("unifi_rename_device", rename(SWITCH, "Rack"));
    let mut theirs = confirmed(vlan("lab", 70));
    theirs["controller"] = "b".into();
    client.data("unifi_create_vlan", theirs);
    pair.b.edit("routing", "Workshop", json!({"static-route_nexthop": "192.168.1.99"}));
    pair.b.edit("device", SWITCH, json!({"name": "Never seen"}));
    let output = without_writes(&pair.b, || pair.carry(&["--from", "a"])).exits(1).says("2 problems");
    output
        .says("network 'lab' already exists with other values: `vlan` is 70, not 60")
        .says("route 'Workshop' is not as the log knew it");
    pair.carry(&["--from", "a", "--force"]).exits(0);
    pair.assert_alike();

    // Only the site that was logged is expected to hold what the log left.
    pair.a.edit("device", SWITCH, json!({"name": "Never seen"}));
    Home::new(&pair.a).serve().apply("unifi_delete_vlan", json!({"network_id": "lab"}));
    let output = without_writes(&pair.a, || pair.home.replay(&["--from", "a"])).exits(1);
    output.says("has changed since: `name` is 'Never seen'").says("has been removed since");
    pair.home.replay(&["--from", "a", "--force"]).exits(0);
    pair.assert_alike();
}

#[test]
fn an_ambiguous_name_is_a_problem() {
    let pair = Pair::new();
    pair.home.serve().apply("unifi_update_route", set("route_id", "Workshop", json!({"enabled": false})));
    pair.b.insert("routing", json!({"name": "Workshop"}));
    without_writes(&pair.b, || pair.carry(&["--force"])).exits(1).says("matches more than one object");
}

#[test]
fn the_target_is_never_guessed() {
    let pair = Pair::of(Options::default(), Options { unmarked: true, ..Options::default() });
    let client = pair.home.serve();
    client.apply("unifi_rename_device", rename(SWITCH, "Rack"));
    pair.home.replay(&["--apply"]).exits(2).says("--session last");
    pair.home.replay(&["audit.jsonl", "--controller", "c"]).exits(2).says("one of a, b");
    let elsewhere = Home::with_controllers(&[("a", &pair.b)]);
    without_writes(&pair.b, || elsewhere.replay_with_input(&["-"], &pair.home.log_text()))
        .exits(2)
        .says("--controller");
    let simulated =
        json!({"tool": "rename_device", "args": rename(SWITCH, "Rack"), "controller": "b", "stub_mode": true});
    without_writes(&pair.b, || pair.home.replay_with_input(&["-"], &simulated.to_string()))
        .exits(2)
        .says("made on a simulator");

    client.apply("unifi_rename_device", json!({"device_id": ACCESS_POINT, "name": "Attic AP", "controller": "b"}));
    without_writes(&pair.b, || pair.carry(&[])).exits(2).says("--from");
    pair.home.replay(&["audit.jsonl"]).exits(0).says("2 already so");
}

#[test]
fn the_gates_bind_replay() {
    let pair = Pair::new();
    let client = pair.home.serve();
    client.apply("unifi_rename_device", rename(SWITCH, "Rack"));
    client.apply("unifi_delete_route", json!({"route_id": "Workshop"}));
    for (name, value) in [("MCP_UNIFI_DENY", "*:delete"), ("MCP_UNIFI_READONLY", "true")] {
        let home = pair.home.clone().env(name, value);
        without_writes(&pair.b, || home.replay(&["audit.jsonl", "--controller", "b"])).exits(1).says(name);
    }
}

#[test]
fn an_edited_record_stops_the_run_and_a_filtered_or_torn_log_does_not() {
    let pair = Pair::new();
    let client = pair.home.serve();
    client.apply("unifi_create_vlan", vlan("lab", 60));
    client.apply("unifi_rename_device", rename(SWITCH, "Rack"));
    let last = pair.home.last_record().to_string();
    let replay =
        |more: &[&str], log: &str| pair.home.replay_with_input(&[&["-", "--controller", "b"], more].concat(), log);
    let edited = last.replace("Rack", "Shelf");
    without_writes(&pair.b, || replay(&[], &edited)).exits(1).says("does not match its hash").says("--allow-edited");
    replay(&["--allow-edited"], &edited).exits(0);
    assert_eq!(pair.b.object("device", SWITCH).unwrap()["name"], "Shelf");
    replay(&[], &format!("{last}\n{}", &last[..90])).exits(0).says("standard input:2: passed over");
    assert_eq!(pair.b.object("device", SWITCH).unwrap()["name"], "Rack");

    let by_hand = json!({"tool": "rename_device", "args": rename(SWITCH, "Forged")}).to_string();
    let keyed = Pair::new().sealed();
    without_writes(&keyed.a, || keyed.home.replay_with_input(&["-"], &by_hand)).exits(1).says("an audit key is set");
}
