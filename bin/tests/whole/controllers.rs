//! What real controllers hold, derive and refuse.

use serde_json::{Value, json};
use simulator::{Contents, Firewall, Options};

use super::Bench;
use crate::support::{Home, console};

fn legacy() -> Options {
    Options { firewall: Firewall::Legacy, ..Options::default() }
}

fn own_policies(bench: &Bench) -> Vec<String> {
    let page = |offset: usize| {
        let listed = bench.client.data("unifi_list_firewall_policies", json!({"limit": 100, "offset": offset}));
        listed["items"].as_array().cloned().filter(|items| !items.is_empty())
    };
    let mut listed = Vec::new();
    while let Some(items) = page(listed.len()) {
        listed.extend(items);
    }
    let internal = |policy: &&Value| {
        ["source", "destination"].iter().all(|side| policy[side]["zone_id"] == bench.id("zone", "Internal"))
    };
    listed.iter().filter(internal).map(|policy| policy["name"].as_str().unwrap().into()).collect()
}

#[test]
fn policies_are_ordered_by_their_own_ids_with_a_password_too() {
    let console = console();
    let client = Home::new(&console).password_login(&console).env("UNIFI_PASSWORD_WRITES", "true").serve();
    let before = console.portable_configuration();
    let order = json!({"policy_ids": ["Things stay off servers", "Things reach media"]});
    for (tool, arguments) in [
        ("unifi_reorder_firewall_policies", order),
        ("unifi_delete_firewall_policy", json!({"policy_id": "Things reach media"})),
    ] {
        let applied = client.apply(tool, arguments);
        assert_ne!(console.portable_configuration(), before);
        client.apply("unifi_undo", json!({"audit_id": applied["audit_id"]}));
        assert_eq!(console.portable_configuration(), before);
    }
}

#[test]
fn a_policy_after_the_generated_ones_is_listed_there_and_stays_there() {
    let bench = Bench::new();
    bench.client.apply(
        "unifi_update_vlan",
        json!({"network_id": "Smart Home", "updates": {"network_isolation_enabled": true}}),
    );
    let late = json!({"policy_id": "Things reach media", "updates": {"after_generated": true}});
    bench.round_trip("unifi_update_firewall_policy", late.clone());
    bench.client.apply("unifi_update_firewall_policy", late);
    let listed = own_policies(&bench);
    assert_eq!(
        (listed[0].as_str(), listed[listed.len() - 2].as_str()),
        ("Things stay off servers", "Things reach media")
    );

    let order = json!({"policy_ids": ["Things reach media", "Things stay off servers"]});
    assert!(bench.client.error("unifi_reorder_firewall_policies", order).contains("after_generated"));
    bench.round_trip("unifi_delete_firewall_policy", json!({"policy_id": "Things reach media"}));
    bench.restore();
    bench.assert_alike("firewall-policies");
}

#[test]
fn a_profile_forwards_what_it_was_asked_to_and_keeps_its_native_network() {
    let bench = Bench::new();
    bench.client.apply("unifi_create_port_profile", json!({"name": "Access", "forward": "native"}));
    let profile = bench.a.object("portconf", "Access").unwrap();
    assert_eq!(
        ["forward", "tagged_vlan_mgmt", "poe_mode"].map(|name| profile[name].clone()),
        ["native", "block_all", "auto"]
    );

    let update = |native: &str| json!({"profile_id": "Access", "updates": {"native_networkconf_id": native}});
    bench.undo(&bench.client.apply("unifi_update_port_profile", update("Servers")));
    assert_eq!(
        bench.a.object("portconf", "Access").unwrap()["native_networkconf_id"],
        bench.id("networkconf", "Default")
    );
    bench.client.apply("unifi_update_port_profile", update(""));
    bench.undo(&bench.client.apply("unifi_delete_port_profile", json!({"profile_id": "Access"})));
    assert_eq!(bench.a.object("portconf", "Access").unwrap()["native_networkconf_id"], "");
}

#[test]
fn every_selector_of_a_policy_is_found_kept_and_not_taken_for_any() {
    let bench = Bench::new();
    let mac = "02:00:00:01:00:02";
    let domains = bench.a.insert(
        "firewallgroup",
        json!({"name": "Ads", "group_type": "domain-group", "group_members": ["ads.example"]}),
    );
    let web = json!({"matching_target": "WEB", "matching_target_type": "OBJECT", "web_matching_type": "CUSTOM", "web_domains": [], "web_group_id": domains});
    let narrowed = json!({"matching_target": "IP", "matching_target_type": "SPECIFIC", "ips": ["10.0.10.0/24"], "match_mac": true, "mac": mac});
    let sides = [
        ("Regions", json!({"matching_target": "REGION", "regions": ["NZ"]}), json!({})),
        ("Macs", json!({"matching_target": "MAC", "macs": [mac]}), json!({})),
        ("Narrowed", narrowed, json!({})),
        ("Users", json!({"matching_target": "VPN_USER", "radius_user_ids": ["ada"]}), json!({})),
        ("Web", json!({}), web),
        ("Tunnelled", json!({}), json!({})),
    ];
    let names = sides.map(|(name, source, destination)| (bench.add_policy(name, source, destination), name).1);
    bench.a.edit("firewall-policies", "Tunnelled", json!({"match_ip_sec": true, "match_ip_sec_type": "MATCH_IP_SEC"}));

    let wide = json!({"name": "Wide", "action": "BLOCK", "protocol": "tcp", "source_zone": "Internal", "destination_zone": "Internal"});
    assert_eq!(bench.client.preview("unifi_create_firewall_policy", wide)["warnings"], json!([]));
    let mentioning = |value: &str| {
        let hits = bench.client.data("unifi_find_references", json!({"value": value}))["items"].take();
        hits.as_array()
            .unwrap()
            .iter()
            .filter(|hit| hit["kind"] == "firewall_policy")
            .map(|hit| hit["name"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!((mentioning(mac), mentioning("Ads")), (vec![json!("Macs"), json!("Narrowed")], vec![json!("Web")]));

    for name in names {
        bench.round_trip("unifi_update_firewall_policy", json!({"policy_id": name, "updates": {"enabled": false}}));
        bench.round_trip("unifi_delete_firewall_policy", json!({"policy_id": name}));
    }
    bench.round_trip(
        "unifi_update_firewall_group",
        json!({"group_id": "Ads", "updates": {"group_members": ["*.track.example"]}}),
    );
    bench.restore();
    bench.assert_alike("firewall-policies");
}

#[test]
fn the_long_form_of_always_shadows_like_the_short_one() {
    let bench = Bench::new();
    bench.add_policy("All", json!({}), json!({}));
    bench.a.edit(
        "firewall-policies",
        "All",
        json!({"schedule": {"repeat_on_days": [], "time_all_day": false, "date_start": "2026-01-01"}}),
    );
    let later = json!({"name": "Later", "action": "BLOCK", "protocol": "tcp", "source_zone": "Internal", "destination_zone": "Internal"});
    assert!(bench.client.preview("unifi_create_firewall_policy", later)["warnings"].to_string().contains("no effect"));
}

#[test]
fn a_site_with_zones_points_from_traffic_rules_to_policies() {
    let bench = Bench::of(legacy(), Options::default());
    assert!(
        bench.client.error("unifi_list_traffic_rules", json!({"controller": "b"})).contains("firewall_policy tools")
    );
    bench
        .client
        .apply("unifi_update_traffic_rule", json!({"rule_id": "Tablet bedtime", "updates": {"enabled": false}}));
    bench.home.replay(&["audit.jsonl", "--controller", "b"]).exits(1).says("take the place of traffic rules");
}

/// Each call, and what the console then holds in some members of the object that it makes or changes.
#[test]
fn real_values_are_accepted_and_sent_with_what_they_need() {
    let bench = Bench::new();
    bench.a.insert("networkconf", json!({"name": "Internet 2", "purpose": "wan", "wan_networkgroup": "WAN2"}));
    let forward = |name: &str, port: u16, more: Value| json!({"name": name, "fwd": "10.0.10.9", "fwd_port": port, "dst_port": port, "updates": more});
    let policy = |name: &str, protocol: Value| json!({"name": name, "action": "ALLOW", "source_zone": "Internal", "destination_zone": "Internal", "protocol": protocol});
    let network = |updates: Value| json!({"network_id": "Default", "updates": updates});
    let wans = json!([{"destination_ip": "any", "interface": "wan"}, {"destination_ip": "any", "interface": "wan2"}]);
    bench.client.apply("unifi_update_wlan", json!({"wlan_id": "Home", "updates": {"wpa_mode": "wpa3"}}));

    for (tool, arguments, (collection, name), held) in [
        (
            "create_firewall_policy",
            policy("OSPF", json!("ospf")),
            ("firewall-policies", "OSPF"),
            json!({"protocol": "ospf", "create_allow_respond": true}),
        ),
        (
            "create_firewall_policy",
            policy("Numbered", json!(47)),
            ("firewall-policies", "Numbered"),
            json!({"protocol": "47"}),
        ),
        (
            "create_port_forward",
            forward("Third", 7001, json!({"pfwd_interface": "wan3", "src": "!203.0.113.5"})),
            ("portforward", "Third"),
            json!({"pfwd_interface": "wan3", "src": "!203.0.113.5"}),
        ),
        (
            "create_port_forward",
            forward("All", 7002, json!({"pfwd_interface": "all"})),
            ("portforward", "All"),
            json!({"destination_ips": wans}),
        ),
        (
            "create_route",
            json!({"name": "Out", "destination": "192.0.2.0/24", "route_type": "interface-route", "interface": "WAN1"}),
            ("routing", "Out"),
            json!({"static-route_interface": "WAN1"}),
        ),
        (
            "update_vlan",
            network(json!({"dhcpd_enabled": false})),
            ("networkconf", "Default"),
            json!({"dhcpd_enabled": false, "setting_preference": "manual"}),
        ),
        (
            "update_vlan",
            network(json!({"ipv6_interface_type": "pd"})),
            ("networkconf", "Default"),
            json!({"ipv6_pd_interface": "wan", "ipv6_pd_start": "::2", "ipv6_pd_stop": "::7d1"}),
        ),
        (
            "update_wlan",
            json!({"wlan_id": "Home", "updates": {"security": "open"}}),
            ("wlanconf", "Home"),
            json!({"wpa3_support": false, "pmf_mode": "disabled"}),
        ),
        (
            "update_wlan",
            json!({"wlan_id": "Home", "updates": {"security": "wep", "x_wep": "planted-wep-key"}}),
            ("wlanconf", "Home"),
            json!({"security": "wep"}),
        ),
        (
            "update_dns_record",
            json!({"record_id": "nas.home.example", "updates": {"record_type": "PTR", "value": "nas.example"}}),
            ("static-dns", "nas.home.example"),
            json!({"record_type": "PTR"}),
        ),
        (
            "update_dynamic_dns",
            json!({"entry_id": "home.dyn.example", "updates": {"service": "custom", "custom_service": "mine", "options": ["ssl"]}}),
            ("dynamicdns", "home.dyn.example"),
            json!({"options": ["ssl"]}),
        ),
        (
            "update_settings",
            json!({"section": "guest_access", "updates": {"expire": "custom", "expire_number": 3, "expire_unit": 60}}),
            ("setting", "guest_access"),
            json!({"expire": "custom"}),
        ),
    ] {
        bench.client.apply(tool, arguments);
        let is_it = |object: &Value| ["name", "key", "host_name"].iter().any(|key| object[key] == name);
        let object = bench.a.objects(collection).into_iter().find(is_it).unwrap();
        held.as_object()
            .unwrap()
            .iter()
            .for_each(|(member, value)| assert_eq!(object[member], *value, "{tool} {member}"));
    }
    assert_eq!(bench.client.data("unifi_get_settings", json!({"section": "guest_access"}))["expire"], "custom");
}

#[test]
fn what_a_controller_would_refuse_is_refused_in_the_preview() {
    let bench = Bench::of(Options::default(), legacy());
    bench.client.apply("unifi_update_client", json!({"mac": "NAS", "updates": {"local_dns_record": "store.example"}}));
    bench
        .b
        .insert("firewallgroup", json!({"name": "More", "group_type": "address-group", "group_members": ["10.0.0.1"]}));
    let switch_address = bench.a.object("device", "Core Switch").unwrap()["ip"].clone();
    let ports = (7001..7017).map(|port| port.to_string()).collect::<Vec<_>>().join(",");
    let forward =
        |outside: &str, inside: &str| json!({"name": "F", "fwd": "10.0.10.9", "dst_port": outside, "fwd_port": inside});
    let group = |name: &str, sort: &str, member: &str| json!({"name": name, "group_type": sort, "members": [member]});
    let policy = |updates: Value| json!({"policy_id": "Things reach media", "updates": updates});
    let rule = |ruleset: &str, more: Value| json!({"controller": "b", "name": "R", "ruleset": ruleset, "action": "drop", "updates": more});
    let network = |updates: Value| json!({"network_id": "Servers", "updates": updates});
    let snmp = |updates: Value| json!({"section": "snmp", "updates": updates});
    let dynamic = |updates: Value| json!({"entry_id": "home.dyn.example", "updates": updates});
    let daily = |start: &str| json!({"mode": "EVERY_DAY", "time_range_start": start, "time_range_end": "07:00"});

    for (tool, arguments, cause) in [
        ("create_vlan", json!({"name": "V", "vlan_id": 4015, "subnet": "10.50.0.0/24"}), "4009"),
        ("create_iot_network", json!({"name": "V", "vlan_id": 4015, "passphrase": "planted-key"}), "4009"),
        ("update_vlan", network(json!({"vlan": 4015})), "4009"),
        ("update_vlan", network(json!({"dhcpguard_enabled": true})), "`dhcpd_ip_1`"),
        ("update_vlan", network(json!({"dhcp_relay_enabled": true})), "relay"),
        ("create_port_forward", forward("7001-7005", "7001"), "several ports"),
        ("create_port_forward", forward(&ports, &ports), "15 ports"),
        ("create_firewall_group", group("Storage Hosts", "port-group", "80"), "already exists"),
        (
            "update_firewall_group",
            json!({"group_id": "Storage Hosts", "updates": {"group_type": "ipv6-address-group"}}),
            "keeps the type",
        ),
        ("create_firewall_group", group("G", "address-group", "fd00::1"), "IPv4"),
        ("create_firewall_group", group("G", "address-group", "0.0.0.0"), "other than 0.0.0.0"),
        ("create_firewall_group", group("G", "port-group", "80,443"), "one port"),
        (
            "create_firewall_rule",
            rule("LAN_IN", json!({"src_firewallgroup_ids": ["Storage Hosts", "More"]})),
            "at most",
        ),
        ("create_firewall_rule", rule("LANv6_IN", json!({"protocol": "icmp"})), "icmpv6"),
        ("create_route", json!({"name": "R", "destination": "0.0.0.0/0", "next_hop": "192.168.1.9"}), "/1"),
        (
            "create_route",
            json!({"name": "R", "destination": "192.0.2.0/24", "next_hop": "192.168.1.0/24"}),
            "one IP address",
        ),
        ("create_dns_record", json!({"key": "a.example", "value": "10.0.0.1", "ttl": 86_401}), "86400"),
        ("create_dns_record", json!({"key": "a".repeat(128), "value": "10.0.0.1"}), "127"),
        ("create_dns_record", json!({"key": "*.example", "record_type": "CNAME", "value": "a.example"}), "wildcard"),
        ("create_dns_record", json!({"key": "store.example", "value": "10.0.0.1"}), "local DNS name"),
        ("update_wlan", json!({"wlan_id": "Home Shared", "updates": {"wpa_mode": "wpa3"}}), "WPA2 personal"),
        ("update_user_group", json!({"group_id": "Throttled", "updates": {"qos_rate_max_up": 1}}), "2 to 100000"),
        ("create_port_profile", json!({"name": "P", "speed": 300}), "2500"),
        ("create_port_profile", json!({"name": "P", "forward": "disabled"}), "unifi_set_ports"),
        ("set_radio", json!({"device_id": "Office AP", "band": "5g", "channel": 37}), "steps of 4"),
        (
            "set_ports",
            json!({"device_id": "Media Switch", "ports": [{"port_idx": 12, "poe_mode": "auto"}]}),
            "passthrough",
        ),
        ("update_dynamic_dns", dynamic(json!({"login": ""})), "must not be empty"),
        ("update_dynamic_dns", dynamic(json!({"service": "nosuch"})), "cloudflare"),
        ("update_settings", snmp(json!({"x_password": "short"})), "8 to 32"),
        ("update_settings", snmp(json!({"username": "two words"})), "spaces"),
        ("update_firewall_policy", policy(json!({"destination.regions": ["China"]})), "two-letter"),
        ("update_firewall_policy", policy(json!({"match_ip_sec": true})), "match_ip_sec_type"),
        (
            "update_firewall_policy",
            policy(json!({"schedule": {"mode": "EVERY_WEEK", "repeat_on_days": ["Funday"]}})),
            "mon, tue",
        ),
        ("update_firewall_policy", policy(json!({"schedule": daily("25:99")})), "time of day"),
        ("update_firewall_policy", policy(json!({"schedule": {"mode": "ALWAYS", "when": "never"}})), "no field `when`"),
        ("update_firewall_policy", policy(json!({"schedule": {"mode": "EVERY_DAY"}})), "needs `time_range_start`"),
        ("create_static_dhcp_lease", json!({"mac": "Work Laptop", "ip": switch_address}), "Core Switch"),
    ] {
        let refusal = bench.client.error(tool, arguments);
        assert!(refusal.contains(cause), "{tool}: {refusal}");
    }
    bench.round_trip("unifi_update_firewall_policy", policy(json!({"schedule": daily("22:00")})));
}

#[test]
fn auto_takes_back_only_what_is_recorded() {
    let bench = Bench::new();
    let update = |updates: Value| json!({"network_id": "Default", "updates": updates});
    let named = bench.client.apply("unifi_update_vlan", update(json!({"domain_name": "home.example"})));
    bench.a.edit("networkconf", "Default", json!({"dhcpguard_enabled": true, "dhcpd_ip_1": "192.168.1.1"}));
    bench.undo(&named);
    let default = bench.a.object("networkconf", "Default").unwrap();
    assert_eq!((&default["setting_preference"], &default["dhcpguard_enabled"]), (&json!("manual"), &json!(true)));

    bench.round_trip("unifi_update_vlan", update(json!({"setting_preference": "auto"})));
}

#[test]
fn a_restore_leaves_a_default_network_under_auto_and_passes_over_a_cellular_link() {
    let bench = Bench::new();
    bench.a.edit("networkconf", "Default", json!({"setting_preference": "auto", "domain_name": "localdomain"}));
    bench.b.edit("networkconf", "Default", json!({"domain_name": null}));
    bench.a.insert(
        "networkconf",
        json!({"name": "5G", "purpose": "wan", "wan_networkgroup": "WAN3", "attr_hidden_id": "WAN3"}),
    );
    bench.snapshot();
    bench
        .home
        .replay(&["snapshot.jsonl", "--controller", "b", "--carry-secrets"])
        .exits(0)
        .says("network '5G' is not restored");
    bench.restore().says("Nothing to write");
    assert_eq!(bench.b.object("networkconf", "Default").unwrap()["setting_preference"], "auto");
}

#[test]
fn legacy_rules_are_numbered_as_the_target_numbers_them() {
    let old = Options { short_rule_indexes: true, ..legacy() };
    let bench = Bench::of(old, Options { contents: Contents::Factory, ..legacy() });
    bench.restore();
    let indexes = |console: &simulator::Simulator| {
        let rules = console.objects("firewallrule").into_iter();
        rules
            .map(|rule| (rule["name"].to_string(), rule["rule_index"].to_string().replace('"', "").parse().unwrap()))
            .collect()
    };
    let [short, long]: [std::collections::BTreeMap<String, u32>; 2] = [&bench.a, &bench.b].map(indexes);
    assert!(short.len() > 1 && short.values().all(|index| *index < 3000));
    assert_eq!(long, short.into_iter().map(|(name, index)| (name, index + 18_000)).collect());
}
