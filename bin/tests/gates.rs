//! The write modes, the deny list, and which controller and site a call reaches.

use serde_json::{Value, json};
use simulator::Options;

use crate::support::{Home, confirmed, console, console_with};

fn wlan() -> Value {
    json!({"name": "Lab", "network_id": "Default", "passphrase": "planted-passphrase"})
}

#[test]
fn a_refused_write_is_logged_with_who_and_when_and_without_its_secret() {
    let console = console();
    let plain = || Home::new(&console).env("RUST_LOG", "trace");
    let homes = [
        (plain().env("MCP_UNIFI_READONLY", "true"), "readonly"),
        (plain().env("MCP_UNIFI_WRITES", "preview"), "policy"),
        (plain().env("MCP_UNIFI_DENY", "wlan:create"), "policy"),
        (plain().password_login(&console), "policy"),
    ];
    for (home, gate) in homes {
        let client = home.serve();
        let answer = client.call("unifi_create_wlan", confirmed(wlan()));
        assert_eq!(answer["denied_by"], gate, "{answer}");
        let record = home.last_record();
        let expected = json!([gate, "denied", false, false, "test", "unifi_create_wlan", "<scrubbed>"]);
        let fields = ["/denied_by", "/outcome", "/success", "/dry_run", "/client_id", "/tool", "/args/passphrase"];
        assert_eq!(json!(fields.map(|field| record.pointer(field))), expected);
        assert_eq!((record.get("result"), record["ts"].is_string()), (Some(&Value::Null), true));
        assert!(!format!("{answer}{}{}", home.log_text(), client.finish().stderr).contains("planted-"));
    }
    assert_eq!(console.writes(), []);
}

#[test]
fn no_route_slips_past_the_deny_list() {
    let console = console();
    let home = Home::new(&console);
    let created = home.serve().apply("unifi_create_wlan", wlan());
    let client = home.env("MCP_UNIFI_DENY", "*:delete,firewall_policy:*").serve();
    console.clear_requests();
    let delete = json!({"tool": "unifi_delete_route", "arguments": {"route_id": "Workshop"}});
    let calls = [
        ("unifi_write", delete.clone()),
        ("unifi_batch", json!({"commands": [delete]})),
        ("unifi_undo", json!({"audit_id": created["audit_id"]})),
        ("unifi_forget_client", json!({"mac": "Old Laptop"})),
        ("unifi_create_iot_network", json!({"name": "iot", "vlan_id": 40, "passphrase": "long enough"})),
        ("unifi_reorder_firewall_policies", json!({"policy_ids": ["Things stay off servers", "Things reach media"]})),
    ];
    for (tool, arguments) in calls {
        assert_eq!(client.call(tool, confirmed(arguments))["denied_by"], "policy", "{tool}");
    }
    assert_eq!(console.writes(), []);
    client.apply("unifi_rename_device", json!({"device_id": "Office AP", "name": "Attic AP"}));
}

#[test]
fn read_refuses_writes_and_the_record_names_the_inner_tool() {
    let console = console();
    let home = Home::new(&console);
    let client = home.serve();
    let error = client.error(
        "unifi_read",
        json!({"tool": "unifi_delete_route", "arguments": {"route_id": "Workshop", "confirm": true}}),
    );
    assert!(error.contains("Use unifi_write"), "{error}");
    assert_eq!(
        client.data("unifi_read", json!({"tool": "list_routes", "arguments": "{\"limit\": \"1\"}"}))["limit"],
        1
    );
    assert_eq!((&home.last_record()["tool"], console.writes().len()), (&json!("unifi_list_routes"), 0));
}

#[test]
fn a_controller_is_never_guessed() {
    let (first, second) = (console(), console());
    let client = Home::with_controllers(&[("first", &first), ("second", &second)]).serve();
    assert!(client.error("unifi_list_networks", json!({})).contains("Give `controller`: first, second"));
    assert!(client.error("unifi_list_networks", json!({"controller": "third"})).contains("no controller 'third'"));
    assert_eq!(client.data("unifi_list_controllers", json!({}))["total"], 2);
    assert_eq!((first.requests(), second.requests()), (vec![], vec![]));
}

#[test]
fn a_site_goes_by_its_slug_label_or_id() {
    let console = console_with(Options { sites: 2, ..Options::default() });
    let home = Home::new(&console);
    let client = home.serve();
    let site = client.data("unifi_list_sites", json!({}))["items"][1].take();
    for name in ["name", "label", "id"] {
        assert_eq!(client.data("unifi_list_wlans", json!({"site": site[name]}))["total"], 0);
        assert_eq!(home.last_record()["site"], site["name"]);
    }
    assert!(client.error("unifi_list_wlans", json!({"site": "../default"})).contains("there is no site"));
}
