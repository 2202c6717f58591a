//! A plan's digest and a record tell that a secret has changed, without giving it away.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Home, confirmed, console};

const KEY_FILE: &str = "fingerprint.key";

fn set_passphrase(passphrase: &str) -> Value {
    json!({"wlan_id": "Home", "updates": {"x_passphrase": passphrase}})
}

fn new_wlan() -> Value {
    json!({"name": "Lab", "passphrase": "planted-passphrase", "network_id": "Default"})
}

fn undo(applied: &Value) -> Value {
    json!({"audit_id": applied["audit_id"], "confirm": true})
}

#[test]
fn the_plan_to_remove_one_key_does_not_remove_another() {
    let console = console();
    let home = Home::new(&console);
    let client = home.serve();
    for passphrase in ["planted-first", "planted-second"] {
        client.apply(
            "unifi_add_wlan_key",
            json!({"wlan_id": "Home Shared", "passphrase": passphrase, "network_id": "Visitors"}),
        );
    }
    let plan =
        client.preview("unifi_remove_wlan_key", json!({"wlan_id": "Home Shared", "passphrase": "planted-first"}));
    let remove =
        |passphrase| confirmed(json!({"wlan_id": "Home Shared", "passphrase": passphrase, "plan": plan["plan"]}));

    console.clear_requests();
    assert!(client.error("unifi_remove_wlan_key", remove("planted-second")).contains("the plan has changed"));
    assert_eq!(console.writes(), []);

    // Another process finds the same key beside the log.
    home.serve().apply("unifi_remove_wlan_key", remove("planted-first"));
}

#[test]
fn only_a_plan_with_a_secret_has_a_digest_that_depends_on_the_key() {
    let console = console();
    let (one, other) = (Home::new(&console), Home::new(&console));
    let digest = |home: &Home, tool, arguments| home.serve().preview(tool, arguments)["plan"].clone();

    let rename = json!({"wlan_id": "Home", "updates": {"name": "House"}});
    assert_eq!(digest(&one, "unifi_update_wlan", rename.clone()), digest(&other, "unifi_update_wlan", rename));
    assert!(!one.path(KEY_FILE).exists());

    assert_ne!(digest(&one, "unifi_create_wlan", new_wlan()), digest(&other, "unifi_create_wlan", new_wlan()));
    assert!(!one.log_text().contains(one.read(KEY_FILE).trim()));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(one.path(KEY_FILE)).unwrap()) & 0o777, 0o600);
}

#[test]
fn an_audit_key_takes_the_place_of_the_file() {
    let console = console();
    let keyed = || Home::new(&console).env("MCP_UNIFI_AUDIT_KEY", "an-audit-key-of-enough-length");
    let (one, other) = (keyed(), keyed());

    let mut arguments = set_passphrase("planted-passphrase");
    arguments["plan"] = one.serve().preview("unifi_update_wlan", arguments.clone())["plan"].take();
    other.serve().apply("unifi_update_wlan", arguments);
    assert!(!one.path(KEY_FILE).exists() && !other.path(KEY_FILE).exists());
}

#[test]
fn without_a_file_sink_the_key_lasts_as_long_as_the_process() {
    let console = console();
    let syslog = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let home = Home::new(&console)
        .env("MCP_UNIFI_AUDIT_SINK", "syslog")
        .env("MCP_UNIFI_AUDIT_SYSLOG_ADDRESS", syslog.local_addr().unwrap().to_string());
    let client = home.serve();

    let plan = client.preview("unifi_update_wlan", set_passphrase("planted-first"))["plan"].take();
    let apply = |passphrase| {
        let mut arguments = confirmed(set_passphrase(passphrase));
        arguments["plan"] = plan.clone();
        client.call("unifi_update_wlan", arguments)["success"].clone()
    };
    assert_eq!([apply("planted-second"), apply("planted-first")], [false, true]);
    assert!(!home.path(KEY_FILE).exists());
}

#[test]
fn undo_refuses_a_secret_that_has_changed_since_even_without_sealing() {
    let console = console();
    let home = Home::new(&console);
    let created = home.serve().apply("unifi_create_wlan", new_wlan());
    let changed = home.serve().apply("unifi_update_wlan", set_passphrase("planted-passphrase"));

    let client = home.serve();
    for (wlan, applied) in [("Lab", &created), ("Home", &changed)] {
        console.edit("wlanconf", wlan, json!({"x_passphrase": "planted-elsewhere"}));
        let error = client.error("unifi_undo", undo(applied));
        assert!(error.contains("has changed since: its `x_passphrase`"), "{error}");
    }
    assert!(!home.log_text().contains("planted-"));

    console.edit("wlanconf", "Lab", json!({"x_passphrase": "planted-passphrase"}));
    client.apply("unifi_undo", undo(&created));
    assert_eq!(console.object("wlanconf", "Lab"), None);
}

#[test]
fn fingerprints_under_a_lost_key_are_ignored() {
    let console = console();
    let home = Home::new(&console);
    let created = home.serve().apply("unifi_create_wlan", new_wlan());

    fs::remove_file(home.path(KEY_FILE)).unwrap();
    home.serve().apply("unifi_update_wlan", set_passphrase("planted-passphrase"));
    home.serve().apply("unifi_undo", undo(&created));
    assert_eq!(console.object("wlanconf", "Lab"), None);
}

#[test]
fn replay_does_not_undo_the_create_of_a_wlan_whose_passphrase_has_changed_since() {
    let console = console();
    let home = Home::new(&console);
    home.serve().apply("unifi_create_wlan", new_wlan());
    console.edit("wlanconf", "Lab", json!({"x_passphrase": "set-in-the-app"}));

    home.replay(&["undo", "--session", "last", "--apply"])
        .exits(1)
        .says("`x_passphrase` is not the one that the call set");
    assert!(console.object("wlanconf", "Lab").is_some());
    home.replay(&["undo", "--session", "last", "--apply", "--force"]).exits(0);
    assert!(console.object("wlanconf", "Lab").is_none());
}
