//! An assistant previews, and a person applies.

use serde_json::json;

use super::{ACCESS_POINT, PASSPHRASE, Pair, rename, vlan, without_writes, wlan};
use crate::support::{Client, confirmed};

const APPLY: &[&str] = &["--session", "last", "--apply", "--secrets", "secrets.toml"];

fn assistant(pair: &Pair) -> Client {
    pair.home.clone().env("MCP_UNIFI_WRITES", "preview").serve()
}

#[test]
fn apply_makes_the_revised_vlan_the_wlan_and_the_rename_once_each() {
    let pair = Pair::new();
    let client = assistant(&pair);
    client.preview("unifi_create_vlan", vlan("iot", 50));
    client.preview("unifi_create_vlan", json!({"name": "iot", "vlan_id": 50, "subnet": "10.50.0.0/24"}));
    client.preview("unifi_create_wlan", wlan("iot", "iot"));
    client.preview("unifi_rename_device", rename(ACCESS_POINT, "Attic AP"));
    assert_eq!(client.call("unifi_create_vlan", confirmed(vlan("iot", 50)))["denied_by"], "policy");

    let home = pair.home.clone().env("MCP_UNIFI_WRITES", "preview");
    let output = home.replay(APPLY).exits(0).says("Plan: 2 to create, 1 to change, 0 to delete.");
    output.says("1 refused at the time, 1 replaced by a later call").says("name: 'Living Room AP' → 'Attic AP'");
    assert_eq!(pair.a.writes().len(), 3);
    let (network, wlan) = (pair.a.object("networkconf", "iot").unwrap(), pair.a.object("wlanconf", "iot").unwrap());
    assert_eq!(network["ip_subnet"], "10.50.0.1/24");
    assert_eq!((&wlan["networkconf_id"], &wlan["x_passphrase"]), (&network["_id"], &json!(PASSPHRASE)));
    assert_eq!(pair.a.object("device", ACCESS_POINT).unwrap()["name"], "Attic AP");
    assert!(!home.log_text().contains(PASSPHRASE));

    without_writes(&pair.a, || home.replay(APPLY)).exits(0).says("Nothing to write.");
    // What a replay has applied is no longer a mere preview, and no longer holds up another session's.
    pair.carry(&["--secrets", "secrets.toml"]).exits(0);
    pair.assert_alike();
    assistant(&pair).preview("unifi_rename_device", rename(ACCESS_POINT, "Loft AP"));
    home.replay(&["audit.jsonl", "--apply"]).exits(0).says("Plan: 0 to create, 1 to change");
}

#[test]
fn without_apply_a_preview_stays_one() {
    let pair = Pair::new();
    let client = assistant(&pair);
    client.preview("unifi_create_vlan", vlan("iot", 50));
    client.preview("unifi_create_wlan", wlan("iot", "iot"));
    let args = ["audit.jsonl", "--secrets", "secrets.toml"];
    without_writes(&pair.a, || pair.home.replay(&args)).exits(0).says("which --apply would write").says("+ WLAN 'iot'");
    let outcomes: Vec<_> = pair.home.records().into_iter().map(|record| record["outcome"].clone()).collect();
    assert_eq!(outcomes, ["previewed"; 4]);

    let logged = pair.home.log_text();
    without_writes(&pair.a, || pair.home.replay(&["audit.jsonl", "--dry-run"])).exits(0);
    assert_eq!(pair.home.log_text(), logged);
}

#[test]
fn a_revised_composite_replaces_all_of_the_earlier_one() {
    let pair = Pair::new();
    let client = assistant(&pair);
    for (ssid, id) in [("first try", 40), ("iot", 41)] {
        client.preview(
            "unifi_create_iot_network",
            json!({"name": "iot", "ssid": ssid, "vlan_id": id, "passphrase": PASSPHRASE}),
        );
    }
    pair.home.replay(APPLY).exits(0);
    assert_eq!(pair.a.object("networkconf", "iot").unwrap()["vlan"], 41);
    assert_eq!(pair.a.object("wlanconf", "first try"), None);
    assert!(pair.a.object("firewall-policies", "Isolate iot").is_some());
    without_writes(&pair.a, || pair.home.replay(APPLY)).exits(0);
}

#[test]
fn a_preview_that_was_later_applied_counts_once() {
    let pair = Pair::new();
    let client = pair.home.serve();
    client.preview("unifi_restart_device", json!({"device_id": ACCESS_POINT}));
    client.apply("unifi_restart_device", json!({"device_id": ACCESS_POINT}));
    pair.carry(&["--apply", "--actions"]).exits(0).says("1 previewed and later applied");
    assert_eq!(pair.b.writes().len(), 1);
}

#[test]
fn a_declined_preview_is_dropped() {
    let pair = Pair::new();
    let client = Client::spawn(pair.home.clone().env("MCP_UNIFI_WRITES", "approve").mcp_command(&[]));
    client.initialize("test", json!({"elicitation": {}}));
    let call = client.start("unifi_create_vlan", confirmed(vlan("iot", 50)));
    let question = client.receive(|message| message["method"] == "elicitation/create");
    client.send(json!({"id": question["id"], "result": {"action": "decline"}}));
    assert_eq!(call.answer()["denied_by"], "approval");
    without_writes(&pair.a, || pair.home.replay(APPLY)).exits(0).says("1 previewed and declined");
}

#[test]
fn a_previewed_delete_needs_a_yes() {
    let pair = Pair::new();
    assistant(&pair).preview("unifi_delete_route", json!({"route_id": "Workshop"}));
    without_writes(&pair.a, || pair.home.replay(APPLY)).exits(1).says("give --yes");
    pair.home.replay(&[APPLY, &["--yes"]].concat()).exits(0);
    assert_eq!(pair.a.object("routing", "Workshop"), None);
}

#[test]
fn previews_of_several_sessions_need_a_choice_and_keep_their_own_placeholders() {
    let pair = Pair::new();
    for (name, id) in [("one", 61), ("two", 62)] {
        let client = assistant(&pair);
        client.preview("unifi_create_vlan", vlan(name, id));
        client.preview("unifi_create_wlan", json!({"name": name, "network_id": name, "security": "open"}));
    }
    without_writes(&pair.a, || pair.home.replay(&["audit.jsonl", "--apply"])).exits(2).says("--session");
    pair.home.replay(&["--session", "all", "--apply"]).exits(0);
    for name in ["one", "two"] {
        assert_eq!(
            pair.a.object("wlanconf", name).unwrap()["networkconf_id"],
            pair.a.object("networkconf", name).unwrap()["_id"]
        );
    }
}
