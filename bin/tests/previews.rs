//! The preview is the plan: what it shows, what it catches, and what it binds.

use serde_json::{Value, json};
use simulator::{Firewall, Options};

use crate::support::{Home, confirmed, console, console_with};

fn vlan(name: &str, vlan_id: u16, subnet: &str) -> Value {
    json!({"name": name, "vlan_id": vlan_id, "subnet": subnet})
}

fn policy(extra: Value) -> Value {
    let mut policy =
        json!({"name": "New", "action": "ALLOW", "source_zone": "Internal", "destination_zone": "Internal"});
    policy.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    policy
}

#[test]
fn a_write_applies_only_when_no_flag_says_otherwise() {
    let console = console();
    let cases = [
        (json!({}), false, true),
        (json!({"confirm": true}), true, true),
        (json!({"dry_run": "false"}), true, true),
        (json!({"confirm": false}), false, false),
        (json!({"confirm": true, "dry_run": true}), false, false),
        (json!({"confirm": false, "dry_run": false}), false, false),
        (json!({"confirm": null, "dry_run": ""}), false, true),
    ];
    let (plain, bypass) = (Home::new(&console).serve(), Home::new(&console).env("MCP_UNIFI_WRITES", "bypass").serve());
    for (index, (flags, applies, applies_in_bypass)) in cases.into_iter().enumerate() {
        for (client, applies) in [(&plain, applies), (&bypass, applies_in_bypass)] {
            let (mut arguments, name) = (flags.clone(), format!("{index} {}", client.pid()));
            arguments["name"] = name.as_str().into();
            assert_eq!(client.call("unifi_create_user_group", arguments)["success"], true);
            assert_eq!(console.object("usergroup", &name).is_some(), applies, "{flags}");
        }
    }
    let nested =
        json!({"tool": "unifi_create_user_group", "arguments": {"name": "Inner", "dry_run": true}, "confirm": true});
    assert_eq!(plain.call("unifi_write", nested)["requires_confirmation"], true);
}

#[test]
fn an_update_shows_its_fields_and_the_switches_that_go_with_them() {
    let console = console();
    let arguments = json!({"network_id": "Smart Home", "updates": {"dhcpd_dns_1": "10.0.10.51", "vlan": "20"}});
    let update = Home::new(&console).serve().preview("unifi_update_vlan", arguments)["would_update"].take();
    assert_eq!(
        update["after"],
        json!({"dhcpd_dns_1": "10.0.10.51", "dhcpd_dns_enabled": true, "setting_preference": "manual"})
    );
    assert_eq!(
        (&update["before"]["dhcpd_dns_1"], &update["before"]["setting_preference"]),
        (&Value::Null, &json!("auto"))
    );
}

#[test]
fn any_ipv4_prefix_gets_a_gateway_and_a_range_inside_it() {
    let client = Home::empty().serve_with(&["--stub"]);
    let cases = [
        ("10.50.0.0/24", ["10.50.0.1/24", "10.50.0.100", "10.50.0.200"]),
        ("10.50.0.254/24", ["10.50.0.254/24", "10.50.0.100", "10.50.0.200"]),
        ("10.50.0.64/28", ["10.50.0.65/28", "10.50.0.69", "10.50.0.75"]),
        ("10.50.0.4/30", ["10.50.0.5/30", "10.50.0.6", "10.50.0.6"]),
        ("10.50.0.0/16", ["10.50.0.1/16", "10.50.100.100", "10.50.200.200"]),
    ];
    for (subnet, expected) in cases {
        let network = client.preview("unifi_create_vlan", vlan("Lab", 50, subnet))["would_create"].take();
        assert_eq!(["ip_subnet", "dhcpd_start", "dhcpd_stop"].map(|field| network[field].as_str().unwrap()), expected);
    }
}

#[test]
fn clashes_and_missing_references_fail_before_anything_is_sent() {
    let console = console();
    let client = Home::new(&console).serve();
    let wlan = |extra: (&str, Value)| json!({"name": "Lab", "network_id": "Default", "passphrase": "long enough", extra.0: extra.1});
    let cases = [
        ("create_vlan", vlan("Lab", 10, "10.50.0.0/24"), "VLAN 10 is already used by network 'Servers'"),
        ("create_vlan", vlan("Lab", 50, "10.0.0.0/16"), "overlaps 10.0.10.0/24 of network 'Servers'"),
        ("create_vlan", vlan("Servers", 50, "10.50.0.0/24"), "already exists"),
        (
            "create_vlan",
            json!({"name": "Lab", "vlan_id": 50, "subnet": "10.50.0.0/24", "dhcp_stop": "10.51.0.9"}),
            "DHCP range",
        ),
        ("update_vlan", json!({"network_id": "Servers", "updates": {"name": "Visitors"}}), "already exists"),
        ("update_vlan", json!({"network_id": "Internet 1", "updates": {"vlan": 7}}), "is a WAN or VPN"),
        ("delete_vlan", json!({"network_id": "Default"}), "built in"),
        ("set_vpn_enabled", json!({"network_id": "Internet 1", "enabled": false}), "not a VPN"),
        ("create_wlan", wlan(("network_id", "Servres".into())), "no network 'Servres'. Did you mean 'Servers'?"),
        ("create_wlan", wlan(("network_id", "Internet 1".into())), "is a WAN or VPN"),
        ("create_wlan", wlan(("passphrase", "short".into())), "8 to 63"),
        ("create_wlan", wlan(("passphrase", "[REDACTED]".into())), "redaction marker"),
        (
            "add_wlan_key",
            json!({"wlan_id": "Home", "network_id": "Default", "passphrase": "<scrubbed>"}),
            "redaction marker",
        ),
        (
            "create_static_dhcp_lease",
            json!({"mac": "Work Laptop", "ip": "10.0.10.51"}),
            "already reserved for client 'NAS'",
        ),
        ("create_static_dhcp_lease", json!({"mac": "Work Laptop", "ip": "10.9.9.9"}), "not a free host address"),
        ("block_client", json!({"mac": "02:00:00:aa:bb:cc"}), "no client"),
        (
            "create_port_forward",
            json!({"name": "X", "fwd": "10.0.10.9", "fwd_port": "32000-33000", "dst_port": "32000-33000"}),
            "already forwarded",
        ),
        ("rename_device", json!({"device_id": "02:00:00:00:00:0a", "name": "X"}), "not adopted"),
        ("rename_device", json!({"device_id": "../../stat/sta", "name": "X"}), "no device"),
        ("set_ports", json!({"device_id": "Core Switch", "ports": [{"port_idx": 99, "name": "X"}]}), "no port 99"),
        (
            "set_ports",
            json!({"device_id": "Core Switch", "ports": [{"port_idx": 15, "poe_mode": "off"}]}),
            "has no PoE",
        ),
        ("set_radio", json!({"device_id": "Office AP", "band": "6g", "channel": 5}), "no such radio"),
        ("power_cycle_port", json!({"device_id": "Core Switch", "port_idx": 16}), "allow_uplink"),
        ("update_settings", json!({"section": "ntp", "updates": {"led_enabled": false}}), "has no field `led_enabled`"),
        (
            "create_firewall_rule",
            json!({"name": "X", "ruleset": "LAN_IN", "action": "drop"}),
            "uses the zone-based firewall",
        ),
    ];
    for (tool, arguments, expected) in cases {
        let error = client.error(&format!("unifi_{tool}"), confirmed(arguments));
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!(console.writes(), []);
}

#[test]
fn a_rule_never_widens_by_accident() {
    let (zones, legacy) = (console(), console_with(Options { firewall: Firewall::Legacy, ..Options::default() }));
    let (on_zones, on_legacy) = (Home::new(&zones).serve(), Home::new(&legacy).serve());
    let rule = |name: &str, value: Value| json!({"name": "X", "ruleset": "LAN_IN", "action": "accept", name: value});
    let update = |updates: Value| json!({"policy_id": "Things reach media", "updates": updates});
    let traffic = json!({
        "description": "X", "action": "BLOCK", "matching_target": "INTERNET", "domains": [{"domain": "a.example"}],
        "target_devices": [{"type": "ALL_CLIENTS"}],
    });
    let cases = [
        (&on_zones, "create_firewall_policy", policy(json!({"source_addresses": []})), "match everything"),
        (&on_zones, "create_firewall_policy", policy(json!({"source_network_ids": [""]})), "match everything"),
        (&on_zones, "create_firewall_policy", policy(json!({"destination_ports": " "})), "match everything"),
        (
            &on_zones,
            "create_firewall_policy",
            policy(json!({"source_adresses": ["10.0.0.1"]})),
            "Did you mean `source_addresses`?",
        ),
        (
            &on_zones,
            "create_firewall_policy",
            policy(json!({"source_addresses": ["10.0.0.1"], "source_network_ids": ["Default"]})),
            "not both",
        ),
        (&on_zones, "update_firewall_policy", update(json!({"source": {"network_ids": []}})), "match everything"),
        (
            &on_zones,
            "update_firewall_policy",
            update(json!({"source.matching_target": "IP"})),
            "needs `source.ip_group_id`",
        ),
        (
            &on_zones,
            "create_port_forward",
            json!({"name": "X", "fwd": "10.0.10.9", "fwd_port": 1, "dst_port": 1, "src": ""}),
            "match everything",
        ),
        (&on_legacy, "create_traffic_rule", traffic, "`domains` would be ignored"),
        (&on_legacy, "create_firewall_rule", rule("src_address", "".into()), "match everything"),
        (&on_legacy, "create_firewall_rule", rule("dst_firewallgroup_ids", "[]".into()), "match everything"),
        (&on_legacy, "list_firewall_policies", json!({}), "uses legacy firewall rules"),
        (&on_zones, "list_firewall_rules", json!({}), "uses the zone-based firewall"),
    ];
    for (client, tool, arguments, expected) in cases {
        let error = client.error(&format!("unifi_{tool}"), arguments);
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn previews_warn_of_what_opens_cuts_off_shadows_or_cannot_be_undone() {
    let console = console();
    let client = Home::new(&console).serve();
    let shadowed = policy(
        json!({"source_network_ids": ["Smart Home"], "destination_network_ids": ["Servers"], "destination_ports": 53}),
    );
    let cases = [
        (
            "create_port_forward",
            json!({"name": "X", "fwd": "10.0.10.9", "fwd_port": 22, "dst_port": 22}),
            "opens the WAN",
        ),
        ("create_firewall_policy", policy(json!({"source_zone": "External"})), "from the internet"),
        ("create_firewall_policy", shadowed.clone(), "'Things stay off servers' runs first"),
        (
            "create_firewall_policy",
            policy(json!({"before": "Things reach media"})),
            "of firewall policy 'Things stay off",
        ),
        (
            "update_vlan",
            json!({"network_id": "Servers", "updates": {"ip_subnet": "10.50.0.0/24"}}),
            "that of client 'NAS'",
        ),
        ("create_dns_record", json!({"key": "nas.home.example", "value": "10.0.10.66"}), "already gives '10.0.10.51'"),
        (
            "set_ports",
            json!({"device_id": "Core Switch", "ports": [{"port_idx": 16, "enabled": false}]}),
            "is the uplink",
        ),
        (
            "update_vlan",
            json!({"network_id": "Default", "updates": {"ip_subnet": "10.50.0.0/24"}}),
            "management network",
        ),
        (
            "update_wlan",
            json!({"wlan_id": "Home", "updates": {"x_passphrase": "long enough"}}),
            "undo will not be able",
        ),
        ("set_ports", json!({"device_id": "Core Switch", "ports": [{"port_idx": 2, "poe_mode": "off"}]}), "is in use"),
        ("delete_wlan", json!({"wlan_id": "Home"}), "The log keeps no secrets"),
    ];
    for (tool, arguments, expected) in cases {
        let warnings = client.preview(&format!("unifi_{tool}"), arguments)["warnings"].to_string();
        assert!(warnings.contains(expected), "{tool}: {warnings}");
    }
    let mut placed = shadowed;
    placed["before"] = "Things stay off servers".into();
    assert_eq!(client.preview("unifi_create_firewall_policy", placed)["warnings"], json!([]));
}

#[test]
fn another_admins_edit_survives_and_a_changed_plan_is_refused() {
    let console =
        console_with(Options { firewall: Firewall::Legacy, keeps_unknown_members: true, ..Options::default() });
    let client = Home::new(&console).serve();
    let mut arguments = json!({"rule_id": "Tablet bedtime", "updates": {"description": "Bedtime"}});
    arguments["plan"] = client.preview("unifi_update_traffic_rule", arguments.clone())["plan"].take();
    console.edit("trafficrules", "Tablet bedtime", json!({"enabled": false, "theirs": 1}));
    client.apply("unifi_update_traffic_rule", arguments);
    let rule = console.object("trafficrules", "Bedtime").unwrap();
    assert_eq!((&rule["enabled"], &rule["theirs"]), (&json!(false), &json!(1)));

    let mut arguments = json!({"device_id": "02:00:00:00:00:05", "name": "Attic AP"});
    arguments["plan"] = client.preview("unifi_rename_device", arguments.clone())["plan"].take();
    console.edit("device", "Office AP", json!({"name": "Theirs"}));
    assert!(client.error("unifi_rename_device", confirmed(arguments)).contains("the plan has changed"));
    assert!(console.object("device", "Theirs").is_some());
}

#[test]
fn a_preview_builds_on_its_own_sessions_previews_and_nothing_else_sees_them() {
    let console = console();
    let home = Home::new(&console);
    let client = home.serve();
    let placeholder = |arguments| client.preview("unifi_create_vlan", arguments)["would_create"]["id"].take();
    assert_eq!(placeholder(vlan("Lab", 50, "10.50.0.0/24")), "<dry-run-network-id>");
    assert_eq!(placeholder(vlan("Shed", 51, "10.50.1.0/24")), "<dry-run-network-2-id>");
    assert_eq!(placeholder(vlan("Lab", 50, "10.50.9.0/24")), "<dry-run-network-id>");

    let mut wlan = json!({"name": "Lab", "network_id": "Lab", "passphrase": "long enough"});
    let preview = client.preview("unifi_create_wlan", wlan.clone());
    assert_eq!(preview["would_create"]["networkconf_id"], "<dry-run-network-id>");
    assert!(preview["warnings"][0].as_str().unwrap().contains("an earlier preview would create"));
    let rule = client
        .preview("unifi_create_firewall_policy", policy(json!({"source_network_ids": ["<dry-run-network-2-id>"]})));
    assert_eq!(rule["names"]["<dry-run-network-2-id>"], "Shed");

    assert!(home.serve().error("unifi_create_wlan", wlan.clone()).contains("no network 'Lab'"));
    assert!(client.error("unifi_get_network", json!({"network_id": "Lab"})).contains("no network 'Lab'"));
    assert!(client.error("unifi_create_wlan", confirmed(wlan.clone())).contains("no network 'Lab'"));
    assert_eq!(console.writes(), []);

    client.apply("unifi_create_vlan", vlan("Lab", 50, "10.50.9.0/24"));
    wlan["plan"] = preview["plan"].clone();
    client.apply("unifi_create_wlan", wlan);
}

#[test]
fn a_legacy_rule_is_checked_for_its_index_and_for_shadowing_by_address() {
    let console = console_with(Options { firewall: Firewall::Legacy, ..Options::default() });
    let client = Home::new(&console).serve();
    client.apply("unifi_create_iot_network", json!({"name": "iot", "vlan_id": 40, "passphrase": "long enough"}));
    let rule = |to: &str| json!({"name": "X", "ruleset": "LAN_IN", "action": "accept", "src_address": "10.0.40.7", "dst_address": to});
    let warnings = |to| client.preview("unifi_create_firewall_rule", rule(to))["warnings"].to_string();
    assert!(warnings("10.0.10.51").contains("'Isolate iot' runs first"));
    assert_eq!(warnings("198.51.100.7"), "[]");
    for index in [2000, 19_999] {
        let mut early = rule("10.0.10.51");
        early["rule_index"] = index.into();
        assert!(client.error("unifi_create_firewall_rule", early).contains("Give 20000 to 29999"));
    }
}

#[test]
fn a_policy_is_shadowed_only_by_one_that_takes_all_its_addresses_and_ports() {
    let console = console();
    let client = Home::new(&console).serve();
    let to =
        |address: &str, ports: &str| policy(json!({"destination_addresses": [address], "destination_ports": ports}));
    let mut wide = to("192.0.2.0/25", "80,8000-8100");
    (wide["name"], wide["action"]) = ("Wide".into(), "BLOCK".into());
    client.apply("unifi_create_firewall_policy", wide);
    for (address, ports, is_shadowed) in [
        ("192.0.2.7", "8080", true),
        ("192.0.2.7-192.0.2.127", "80,8000-8001", true),
        ("192.0.2.7-192.0.2.128", "80", false),
        ("192.0.2.0/24", "80", false),
        ("192.0.2.7", "80,443", false),
    ] {
        let warnings = client.preview("unifi_create_firewall_policy", to(address, ports))["warnings"].to_string();
        assert_eq!(warnings.contains("'Wide' runs first"), is_shadowed, "{address} {ports}: {warnings}");
    }
    let mut narrow = to("192.0.2.7", "80");
    narrow["protocol"] = "tcp".into();
    let is_shadowed = || client.preview("unifi_create_firewall_policy", narrow.clone())["warnings"] != json!([]);
    assert!(is_shadowed());
    client.apply(
        "unifi_update_firewall_policy",
        json!({"policy_id": "Wide", "updates": {"match_ip_sec_type": "MATCH_IP_SEC"}}),
    );
    assert!(!is_shadowed());
}

#[test]
fn a_forward_clashes_with_ports_however_the_controller_spells_them() {
    let console = console();
    console.edit("portforward", "Media Server", json!({"dst_port": "80, 443"}));
    let forward = json!({"name": "X", "fwd": "10.0.10.9", "fwd_port": 443, "dst_port": 443});
    assert!(Home::new(&console).serve().error("unifi_create_port_forward", forward).contains("already forwarded"));
}
