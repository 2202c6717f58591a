//! Arguments as models really send them, the limits on them, and the size of answers.

use serde_json::json;
use simulator::Options;

use crate::support::{Home, console, console_with};

#[test]
fn a_bad_call_gets_a_clear_error_and_a_record_without_values_that_may_be_secret() {
    let console = console();
    let home = Home::new(&console).env("RUST_LOG", "trace");
    let client = home.serve();
    let inner = json!({"tool": "create_wlan", "arguments": {"name": "X", "pass": "planted-1"}});
    let cases = [
        ("unifi_create_wifi", json!({"psk": "x", "phrase": "planted-1"}), "there is no tool 'unifi_create_wifi'"),
        (
            "unifi_create_wlan",
            json!({"name": "X", "network_id": "Default", "pasphrase": "planted-1"}),
            "Did you mean `passphrase`?",
        ),
        (
            "unifi_create_wlan",
            json!({"name": "X", "network_id": "Default", "passphrase": ["planted-1"]}),
            "`passphrase` must be a string",
        ),
        (
            "unifi_update_wlan",
            json!({"wlan_id": "Home", "updates": {"x_pasphrase": "planted-1"}}),
            "Did you mean `x_passphrase`?",
        ),
        (
            "unifi_update_wlan",
            json!({"wlan_id": "Home", "updates": "{\"pw\": \"planted-1\""}),
            "`updates` must be an object",
        ),
        ("unifi_write", inner.clone(), "no argument `pass`"),
        ("unifi_write", json!({"tool": "nothing", "arguments": {"pw": "planted-1"}}), "there is no tool"),
        ("unifi_write", json!({"tool": "unifi_write", "arguments": inner}), "do not nest"),
        ("unifi_batch", json!({"commands": [inner]}), "in command 1, there is no argument `pass`"),
        (
            "unifi_batch",
            json!({"commands": [{"tool": "restart_device", "arguments": {"device_id": "Gateway"}}]}),
            "not a change",
        ),
        (
            "unifi_set_ports",
            json!({"device_id": "Core Switch", "ports": [{"port_idx": 5, "nme": "planted-1"}]}),
            "Did you mean `name`?",
        ),
        (
            "unifi_rename_device",
            json!({"device_id": "Gateway", "name": "X", "dryrun": false}),
            "Did you mean `dry_run`?",
        ),
        ("unifi_rename_device", json!({"device_id": "Gateway"}), "`name` is missing"),
        ("unifi_rename_device", json!({"device_id": "Gateway", "name": " "}), "must not be empty"),
        ("unifi_rename_device", json!({"device_id": "Gateway", "name": "a\u{1b}[2Jb"}), "one line"),
        ("unifi_rename_device", json!({"device_id": "Gateway", "name": "x".repeat(129)}), "at most 128"),
        ("unifi_rename_device", json!({"device_id": "Gateway", "name": "x".repeat(2 << 20)}), "over 1 MiB"),
        ("unifi_create_vlan", json!({"name": "X", "vlan_id": 5000, "subnet": "10.50.0.0/24"}), "at most 4009"),
        ("unifi_batch", json!({"commands": vec![json!({"tool": "block_client"}); 201]}), "1 to 200 commands"),
    ];
    for (tool, arguments, expected) in cases {
        let error = client.error(tool, arguments);
        assert!(error.contains(expected) && !error.contains("planted-"), "{error}");
        assert_eq!(home.last_record()["error"], error);
    }
    for text in [home.log_text(), client.stderr()] {
        assert!(!text.contains("planted-"), "{text}");
    }
    assert!(home.log_text().contains("pasphrase"));
    assert_eq!(console.writes(), []);
}

#[test]
fn strings_are_read_as_the_schema_says_and_fillers_are_absent() {
    let client = Home::empty().serve_with(&["--stub"]);
    let plain = json!({"name": "Lab", "vlan_id": 50, "subnet": "10.50.0.0/24"});
    let sloppy = json!({
        "name": "Lab", "vlan_id": "50", "subnet": " 10.50.0.0/24", "dhcp_start": "", "dhcp_stop": null, "purpose": "CORPORATE",
        "site": "", "controller": "", "plan": "", "reason": "", "confirm": "False",
    });
    assert_eq!(client.preview("unifi_create_vlan", sloppy)["plan"], client.preview("unifi_create_vlan", plain)["plan"]);
    let wlan = json!({"name": 2027, "network_id": "Default", "passphrase": 12_345_678, "ap_group_ids": [], "hide_ssid": "true"});
    let wlan = client.preview("unifi_create_wlan", wlan)["would_create"].take();
    assert_eq!(
        (&wlan["name"], &wlan["hide_ssid"], &wlan["x_passphrase"]),
        (&json!("2027"), &json!(true), &json!("<scrubbed>"))
    );
    assert_eq!(client.data("unifi_list_networks", json!({"limit": 0, "offset": 0}))["limit"], 50);
}

#[test]
fn an_ambiguous_name_lists_the_candidates() {
    let console = console();
    console.edit("device", "Garage AP", json!({"name": "Office AP"}));
    let error = Home::new(&console).serve().error("unifi_restart_device", json!({"device_id": "Office AP"}));
    assert!(error.contains("Give one of 02:00:00:00:00:05, 02:00:00:00:00:06"), "{error}");
}

#[test]
fn a_page_that_would_be_too_long_is_shorter_and_loses_nothing() {
    let console = console();
    let members: Vec<_> = (0..200).map(|host| format!("10.1.1.{host}")).collect();
    for index in 0..60 {
        console.insert(
            "firewallgroup",
            json!({"name": format!("G{index}"), "group_type": "address-group", "group_members": members}),
        );
    }
    let client = Home::new(&console).serve();
    let (mut offset, mut seen) = (json!(0), 0);
    while !offset.is_null() {
        let answer = client.call("unifi_list_firewall_groups", json!({"offset": offset, "limit": 500}));
        assert!(answer.to_string().len() < 48_000 && answer["data"]["limit"] == 100);
        seen += answer["data"]["items"].as_array().unwrap().len();
        offset = answer["data"]["next_offset"].clone();
    }
    assert_eq!(seen, 62);
}

#[test]
fn a_large_plans_answer_is_cut_short_and_its_record_is_whole() {
    let console = console_with(Options { devices: 310, ..Options::default() });
    let home = Home::new(&console);
    let rename = |number: u32| {
        (format!("02:00:00:00:{:02x}:{:02x}", number >> 8, number & 255), json!(format!("{number:100}x")))
    };
    let names: serde_json::Map<_, _> = (11..=310).map(rename).collect();
    let answer = home.serve().call("unifi_rename_devices", json!({"names": names}));
    assert!(answer.to_string().len() < 48_000 && answer["note"].is_string());
    let record = home.last_record();
    assert_eq!((&answer["preview"]["plan"], record["changes"].as_array().unwrap().len()), (&record["plan"], 300));
}

#[test]
fn find_tools_understands_plain_words() {
    let client = Home::empty().serve();
    let cases = [
        ("remove a DNS record", "unifi_delete_dns_record"),
        ("change radio channel", "unifi_set_radio"),
        ("reserve an IP address", "unifi_create_static_dhcp_lease"),
        ("reorder firewall policies", "unifi_reorder_firewall_policies"),
        ("outage last night", "unifi_search_audit"),
        ("delete wifi", "unifi_delete_wlan"),
    ];
    for (query, expected) in cases {
        let found = client.data("unifi_find_tools", json!({"query": query}));
        assert_eq!(found["tools"][0]["name"], expected, "{query}");
    }
    let found = client.data("unifi_find_tools", json!({"query": "change a server's IP address everywhere"}));
    assert!(found["tools"].as_array().unwrap().iter().any(|tool| tool["name"] == "unifi_find_references"), "{found}");
    let schema = &client.data("unifi_find_tools", json!({"query": "add_wlan_key"}))["tools"][0]["input_schema"];
    assert_eq!(schema["properties"]["passphrase"]["type"], "string");
}
