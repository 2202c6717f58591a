//! Writes that a controller would acknowledge and ignore, or refuse, unless they are sent just so.

use serde_json::{Value, json};
use simulator::{Effect, Fault, Firewall, Options, Simulator};

use crate::support::{Client, Home, confirmed, console, console_with, differences};

fn undo(client: &Client, applied: &Value) -> Value {
    client.apply("unifi_undo", json!({"audit_id": applied["audit_id"]}))
}

fn last_body(console: &Simulator) -> Value {
    console.writes().pop().unwrap().body
}

/// These members of a stored object.
fn stored(console: &Simulator, collection: &str, name: &str, members: &str) -> Value {
    let object = console.object(collection, name).unwrap();
    members.split(' ').map(|member| object[member].clone()).collect()
}

#[test]
fn a_guest_network_is_one_in_the_hotspot_zone() {
    let console = console();
    let (client, before) = (Home::new(&console).serve(), console.portable_configuration());
    let place = |network| stored(&console, "networkconf", network, "purpose firewall_zone_id");
    let id = |zone| console.object("zone", zone).unwrap()["_id"].clone();
    let mut applied = Vec::new();
    for (tool, arguments, purpose, zone) in [
        (
            "unifi_create_vlan",
            json!({"name": "Lab", "vlan_id": 50, "subnet": "10.50.0.0/24", "purpose": "guest"}),
            "guest",
            "Hotspot",
        ),
        (
            "unifi_update_firewall_zone",
            json!({"zone_id": "Workbench", "updates": {"network_ids": ["Lab"]}}),
            "corporate",
            "Workbench",
        ),
        ("unifi_update_vlan", json!({"network_id": "Lab", "updates": {"purpose": "guest"}}), "guest", "Hotspot"),
        (
            "unifi_update_vlan",
            json!({"network_id": "Lab", "updates": {"purpose": "corporate"}}),
            "corporate",
            "Internal",
        ),
    ] {
        let earlier = console.portable_configuration();
        applied.push((client.apply(tool, arguments), earlier));
        assert_eq!(place("Lab"), json!([purpose, id(zone)]), "{tool}");
    }
    for (applied, earlier) in applied.iter().rev() {
        undo(&client, applied);
        assert_eq!(console.portable_configuration(), *earlier);
    }
    assert_eq!(console.portable_configuration(), before);
}

#[test]
fn a_port_is_disabled_by_port_security_and_never_comes_back_on_a_guessed_network() {
    let console = console();
    let client = Home::new(&console).serve();
    let overrides = || console.object("device", "Core Switch").unwrap()["port_overrides"].clone();
    let set = |port: Value| json!({"device_id": "Core Switch", "ports": [port]});
    let before = overrides();
    for index in [3, 5] {
        let applied = client.apply("unifi_set_ports", set(json!({"port_idx": index, "enabled": false})));
        let port = overrides().as_array().unwrap().iter().find(|port| port["port_idx"] == index).cloned().unwrap();
        assert_eq!((&port["forward"], &port["port_security_mac_address"]), (&json!("disabled"), &json!([])));
        let error = client.error("unifi_set_ports", set(json!({"port_idx": index, "enabled": true})));
        assert!(error.contains("lost its networks"), "{error}");
        let enabled = client
            .apply("unifi_set_ports", set(json!({"port_idx": index, "enabled": true, "native_network": "Servers"})));
        assert_eq!(console.object("device", "Core Switch").unwrap()["port_table"][index - 1]["enable"], true);
        undo(&client, &enabled);
        undo(&client, &applied);
        assert_eq!(overrides()[0]["native_networkconf_id"], before[0]["native_networkconf_id"]);
        assert!(overrides()[2]["native_networkconf_id"].is_null() && !overrides().to_string().contains("disabled"));
    }
}

#[test]
fn an_outlet_with_no_override_is_as_its_live_table_says() {
    let console = console();
    let client = Home::new(&console).serve();
    console.edit(
        "device",
        "Rack PDU",
        json!({"outlet_overrides": [], "outlet_table": [{"index": 1, "relay_state": false}]}),
    );
    let applied = client.apply("unifi_set_outlet", json!({"device_id": "Rack PDU", "index": 1, "enabled": true}));
    undo(&client, &applied);
    assert_eq!(last_body(&console), json!({"outlet_overrides": [{"index": 1, "relay_state": false}]}));
    let error = client.error("unifi_set_outlet", json!({"device_id": "Rack PDU", "index": 9, "enabled": true}));
    assert!(error.contains("has no outlet 9"), "{error}");
}

#[test]
fn a_policy_gets_the_ip_version_and_return_policy_that_a_controller_accepts() {
    let console = console();
    let client = Home::new(&console).serve();
    for (zone, protocol, expected) in [
        ("Dmz", "tcp", json!([true, "BOTH"])),
        ("Dmz", "icmp", json!([false, "IPV4"])),
        ("Dmz", "icmpv6", json!([false, "IPV6"])),
        ("External", "tcp", json!([false, "BOTH"])),
        ("Gateway", "udp", json!([false, "BOTH"])),
        ("Internal", "all", json!([true, "BOTH"])),
    ] {
        let name = format!("{zone} {protocol}");
        let policy = json!({"name": name, "action": "ALLOW", "source_zone": "Internal", "destination_zone": zone, "protocol": protocol});
        client.apply("unifi_create_firewall_policy", policy);
        assert_eq!(stored(&console, "firewall-policies", &name, "create_allow_respond ip_version"), expected, "{name}");
    }
    let update = |updates| json!({"policy_id": "Dmz tcp", "updates": updates});
    client.apply("unifi_update_firewall_policy", update(json!({"create_allow_respond": false})));
    client.apply("unifi_update_firewall_policy", update(json!({"action": "ALLOW", "protocol": "any"})));
    assert_eq!(
        stored(&console, "firewall-policies", "Dmz tcp", "create_allow_respond protocol"),
        json!([false, "all"])
    );
    assert!(
        client.error("unifi_update_firewall_policy", update(json!({"connection_states": []}))).contains("is empty")
    );
}

#[test]
fn a_policy_moved_to_other_zones_goes_back_to_its_place() {
    let console = console();
    let (client, before) = (Home::new(&console).serve(), console.portable_configuration());
    let moved = json!({"policy_id": "Things reach media", "updates": {"destination.zone_id": "Dmz"}});
    undo(&client, &client.apply("unifi_update_firewall_policy", moved));
    assert_eq!(console.portable_configuration(), before);
}

#[test]
fn legacy_rules_use_the_fields_of_their_ip_version_and_type_their_networks() {
    let console = console_with(Options { firewall: Firewall::Legacy, ..Options::default() });
    let client = Home::new(&console).serve();
    let rule = json!({"name": "Web", "ruleset": "WANv6_IN", "action": "accept", "protocol": "tcp", "dst_address": "2001:db8::1"});
    client.apply("unifi_create_firewall_rule", rule);
    let selectors = stored(&console, "firewallrule", "Web", "protocol_v6 dst_address_ipv6 dst_address");
    assert_eq!(selectors, json!(["tcp", "2001:db8::1", null]));
    let narrowed = json!({"rule_id": "Things reach media", "updates": {"dst_networkconf_id": "Servers"}});
    client.apply("unifi_update_firewall_rule", narrowed);
    assert_eq!(last_body(&console)["dst_networkconf_type"], "NETv4");
}

#[test]
fn a_forward_says_which_of_its_sources_limits_it() {
    let console = console();
    let client = Home::new(&console).serve();
    let group = console.object("firewallgroup", "Storage Hosts").unwrap()["_id"].clone();
    for (updates, expected) in [
        (json!({"src": "198.51.100.7"}), json!([true, "ip", "198.51.100.7", null])),
        (json!({"src_firewall_group_id": "Storage Hosts"}), json!([true, "firewall_group", "any", group])),
        (json!({"src": "198.51.100.8"}), json!([true, "ip", "198.51.100.8", ""])),
    ] {
        client.apply("unifi_update_port_forward", json!({"forward_id": "Media Server", "updates": updates}));
        let members = "src_limiting_enabled src_limiting_type src src_firewall_group_id";
        assert_eq!(stored(&console, "portforward", "Media Server", members), expected);
    }
}

#[test]
fn a_traffic_route_keeps_its_emptied_lists_and_gives_addresses_their_version() {
    let console = console();
    let client = Home::new(&console).serve();
    let update = |updates| json!({"route_id": "Streaming abroad", "updates": updates});
    let by_address =
        json!({"matching_target": "IP", "domains": "any", "ip_addresses": [{"ip_or_subnet": "2001:db8::/32"}]});
    client.apply("unifi_update_traffic_route", update(by_address));
    assert_eq!(last_body(&console)["ip_addresses"][0]["ip_version"], "v6");
    let everyone = json!({"target_devices": [{"type": "ALL_CLIENTS", "client_mac": "02:00:00:01:00:02"}]});
    assert!(client.error("unifi_update_traffic_route", update(everyone)).contains("ALL_CLIENTS entry ignores"));
}

#[test]
fn a_passphrase_that_cannot_be_cleared_does_not_stop_undo() {
    let console = console();
    let client = Home::new(&console).serve();
    client.apply("unifi_create_wlan", json!({"name": "Open", "security": "open", "network_id": "Visitors"}));
    let secured = json!({"wlan_id": "Open", "updates": {"security": "wpapsk", "x_passphrase": "planted-passphrase"}});
    let undone = undo(&client, &client.apply("unifi_update_wlan", secured));
    assert_eq!(last_body(&console), json!({"security": "open"}));
    assert!(undone["warnings"].to_string().contains("`x_passphrase` stays") && !undone.to_string().contains("planted"));
}

#[test]
fn private_keys_that_a_call_does_not_name_are_left_whole() {
    let console = console();
    let client = Home::new(&console).serve();
    let key = |passphrase| json!({"wlan_id": "Home Things", "passphrase": passphrase, "network_id": "Servers"});
    let first = client.apply("unifi_add_wlan_key", key("planted-first"));
    let mut keys = last_body(&console)["private_preshared_keys"].take();
    keys[0]["name"] = "Theirs".into();
    console.edit("wlanconf", "Home Things", json!({"private_preshared_keys": keys}));
    client.apply("unifi_add_wlan_key", key("planted-second"));
    assert_eq!(last_body(&console)["private_preshared_keys"][0], keys[0]);
    assert!(client.error("unifi_undo", json!({"audit_id": first["audit_id"]})).contains("has changed since"));
}

#[test]
fn going_back_to_auto_erases_nothing_unrecorded() {
    let console = console();
    let (client, before) = (Home::new(&console).serve(), console.portable_configuration());
    let update = |name, updates| client.apply("unifi_update_vlan", json!({"network_id": name, "updates": updates}));
    undo(&client, &update("Servers", json!({"setting_preference": "auto"})));
    assert_eq!(console.portable_configuration(), before);

    let applied = update("Smart Home", json!({"dhcpd_dns_1": "10.0.10.51"}));
    console.edit("networkconf", "Smart Home", json!({"domain_name": "theirs.example"}));
    undo(&client, &applied);
    assert_eq!(
        stored(&console, "networkconf", "Smart Home", "domain_name dhcpd_dns_enabled"),
        json!(["theirs.example", false])
    );
}

#[test]
fn a_reference_by_an_id_from_before_network_11_counts() {
    let console = console();
    console.edit("usergroup", "Throttled", json!({"legacy_id": "5a32aa4ee4b0412345678910"}));
    console.edit("wlanconf", "Home Visitors", json!({"usergroup_id": "5a32aa4ee4b0412345678910"}));
    let preview = Home::new(&console).serve().preview("unifi_delete_user_group", json!({"group_id": "Throttled"}));
    assert!(preview["would_delete"]["referred_by"].to_string().contains("Home Visitors"), "{preview}");
}

#[test]
fn a_write_that_a_read_showed_ignored_stays_failed_when_later_reads_fail() {
    let console = console();
    console.inject(Fault::on_write(1).does(Effect::Ignore));
    // The oldest fault strikes first, so the plan's read and the first read-back see the route as it is.
    let routes = json!({"meta": {"rc": "ok"}, "data": console.objects("routing")}).to_string();
    console.inject(Fault::on_path("GET", "rest/routing").times(2).does(Effect::Body(routes)));
    console.inject(Fault::on_path("GET", "rest/routing").always().does(Effect::Status(502)));
    let update = confirmed(json!({"route_id": "Workshop", "updates": {"enabled": false}}));
    let answer = Home::new(&console).serve().call("unifi_update_route", update);
    assert!(answer["error"].as_str().is_some_and(|error| error.contains("did not store it")), "{answer}");
}

#[test]
fn undoing_a_reservation_keeps_a_note_that_someone_has_added() {
    let console = console();
    let client = Home::new(&console).serve();
    let applied =
        client.apply("unifi_create_static_dhcp_lease", json!({"mac": "02:00:00:aa:00:01", "ip": "10.0.10.9"}));
    console.edit("user", "02:00:00:aa:00:01", json!({"note": "Theirs"}));
    undo(&client, &applied);
    assert_eq!(stored(&console, "user", "02:00:00:aa:00:01", "use_fixedip note"), json!([false, "Theirs"]));
}

#[test]
fn replays_undo_ends_the_reservation_of_a_client_that_has_connected_since() {
    let console = console();
    let home = Home::new(&console);
    home.serve().apply("unifi_create_static_dhcp_lease", json!({"mac": "02:00:00:aa:00:01", "ip": "10.0.10.9"}));
    console.edit("user", "02:00:00:aa:00:01", json!({"last_seen": 1_798_000_000}));
    home.replay(&["undo", "--session", "last", "--apply", "--yes"]).exits(0);
    assert_eq!(stored(&console, "user", "02:00:00:aa:00:01", "use_fixedip"), json!([false]));
}

#[test]
fn what_changes_along_replays_once() {
    let zone = |name, networks| json!({"zone_id": name, "updates": {"network_ids": networks}});
    let calls = [
        ("unifi_create_vlan", json!({"name": "Lab", "vlan_id": 50, "subnet": "10.50.0.0/24", "purpose": "guest"})),
        ("unifi_update_firewall_zone", zone("Workbench", json!(["Lab", "Servers"]))),
        ("unifi_update_firewall_zone", zone("Hotspot", json!(["Servers"]))),
        ("unifi_update_vlan", json!({"network_id": "Lab", "updates": {"purpose": "guest"}})),
        (
            "unifi_update_vlan",
            json!({"network_id": "Servers", "updates": {"purpose": "corporate", "setting_preference": "auto"}}),
        ),
        ("unifi_set_ports", json!({"device_id": "Core Switch", "ports": [{"port_idx": 4, "enabled": false}]})),
        (
            "unifi_update_port_forward",
            json!({"forward_id": "Media Server", "updates": {"src_firewall_group_id": "Storage Hosts"}}),
        ),
        (
            "unifi_update_firewall_policy",
            json!({"policy_id": "Things reach media", "updates": {"destination.zone_id": "Dmz"}}),
        ),
    ];
    let (source, target) = (console(), console());
    let home = Home::with_controllers(&[("source", &source), ("target", &target)]);
    let client = home.serve();
    for (tool, mut arguments) in calls {
        arguments["controller"] = "source".into();
        client.apply(tool, arguments);
    }
    home.write("calls.jsonl", home.log_text());
    let replay = || home.replay(&["calls.jsonl", "--controller", "target", "--apply", "--yes"]).exits(0);
    replay();
    assert_eq!(differences(&source.portable_configuration(), &target.portable_configuration()), [""; 0]);
    target.clear_requests();
    replay();
    assert_eq!(target.writes(), []);
}

#[test]
fn a_port_carries_the_same_tagged_networks_when_its_native_one_changes() {
    let console = console();
    let client = Home::new(&console).serve();
    let set = |port| client.apply("unifi_set_ports", json!({"device_id": "Core Switch", "ports": [port]}));
    set(json!({"port_idx": 7, "tagged_networks": ["Smart Home"]}));
    let after = set(json!({"port_idx": 7, "native_network": "Servers"}))["changes"][0]["after"].take();
    let ids = ["Default", "Visitors"].map(|name| console.object("networkconf", name).unwrap()["_id"].take());
    let excluded = after["port_overrides[7].excluded_networkconf_ids"].as_array().unwrap();
    assert!(excluded.len() == 2 && ids.iter().all(|id| excluded.contains(id)), "{after}");
}

#[test]
fn a_forward_that_a_group_limits_is_not_said_to_be_open_to_anyone() {
    let console = console();
    let client = Home::new(&console).serve();
    let update = |updates| json!({"forward_id": "Media Server", "updates": updates});
    client.apply("unifi_update_port_forward", update(json!({"src_firewall_group_id": "Storage Hosts"})));
    assert!(client.error("unifi_update_port_forward", update(json!({"src": "any"}))).contains("limited by a group"));
    client.apply("unifi_update_port_forward", update(json!({"src": "any", "src_firewall_group_id": "any"})));
    assert_eq!(console.object("portforward", "Media Server").unwrap()["src_limiting_enabled"], false);
}
