//! A secret under a misspelt name is hidden wherever the call repeats it.

use serde_json::json;

use crate::support::{Home, console};

const SECRET: &str = "hunter2-x";

#[test]
fn a_misplaced_secret_reaches_neither_the_log_nor_the_answer() {
    let console = console();
    let home = Home::new(&console);
    let client = home.serve();
    let reason = format!("set to {SECRET}");
    let wlan = json!({"name": format!("Cafe {SECRET}"), "pasphrase": SECRET});
    let create = json!({"tool": "create_wlan", "arguments": wlan});
    let update = |updates| json!({"wlan_id": "Home", "updates": updates, "reason": reason});
    let quoting =
        json!({"tool": "create_wlan", "arguments": {"name": "A", "passphrase": "long-enough", "security": SECRET}});

    for (tool, arguments) in [
        ("unifi_create_wlan", json!({"pasphrase": SECRET, "reason": reason})),
        ("unifi_create_wlan", json!({"name": SECRET, "pasphrase": SECRET, "site": SECRET, SECRET: true})),
        ("unifi_create_wlan", json!({"name": "A", "wifi": {"keys": [SECRET]}, "reason": reason})),
        ("unifi_create_wlan", json!({"name": "A", "wifi": json!({"key": SECRET}).to_string(), "reason": reason})),
        ("unifi_create_wlan", json!({"name": [SECRET], "reason": reason})),
        ("unifi_create_wifi", json!({"pasphrase": SECRET, "reason": reason})),
        ("unifi_update_wlan", update(json!({"pasphrase": SECRET}))),
        ("unifi_update_wlan", update(json!({"security": SECRET, "pasphrase": SECRET}))),
        ("unifi_update_wlan", update(json!({"private_preshared_keys": [{"pasword": SECRET}]}))),
        ("unifi_update_wlan", update(json!(SECRET))),
        ("unifi_write", json!({"tool": "create_wlan", "arguments": wlan, "reason": reason})),
        ("unifi_write", json!({"tool": "create_wifi", "arguments": wlan, "reason": reason})),
        ("unifi_write", json!({"tool": "create_wlan", "arguments": wlan.to_string(), "reason": reason, "typo": 1})),
        ("unifi_batch", json!({"commands": [create], "reason": reason})),
        ("unifi_batch", json!({"commands": [quoting, create]})),
        ("unifi_write", json!({"tool": "batch", "arguments": {"commands": [create], "reason": reason}})),
    ] {
        let answer = client.call(tool, arguments.clone());
        assert_eq!(answer["outcome"], "failed", "{tool} {arguments}");
        assert!(!answer.to_string().contains(SECRET), "{tool} {arguments} gave {answer}");
        assert!(!home.log_text().contains(SECRET), "{tool} {arguments} logged {}", home.last_record());
    }
}

#[test]
fn what_has_a_place_stays_readable() {
    let console = console();
    let home = Home::new(&console);
    let batch = json!({
        "commands": [{"tool": "create_wlan", "arguments": {"name": "Workshop", "pasphrase": SECRET}}],
        "reason": format!("Workshop gets {SECRET}"),
    });

    let error = home.serve().error("unifi_batch", batch);
    assert!(error.contains("there is no argument `pasphrase`. Did you mean `passphrase`?"), "{error}");
    assert_eq!(home.last_record()["reason"], "Workshop gets <scrubbed>");
}
