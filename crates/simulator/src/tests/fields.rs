//! Which members the simulator knows, and what it does with them.

use serde_json::json;

use super::*;
use crate::Fault;

#[tokio::test]
async fn fields_are_checked_at_every_depth() {
    let rig = Rig::home();
    let span = |days: Value| json!({"schedule_with_duration": [{"start_days_of_week": days, "start_hour": 22}]});
    let cases = [
        (span(json!(["mon"])), "ok"),
        (span(json!(["Funday"])), INVALID),
        (json!({"group_rekey": 0}), "ok"),
        (json!({"group_rekey": 59}), INVALID),
        (json!({"schedule": ["mon-fri|0800-1700"]}), "ok"),
        (json!({"schedule": ["mon 8-17"]}), INVALID),
        (json!({"hotspot2": {"capab": [{"port": 70_000}]}}), INVALID),
        (json!({"mdns_proxy_custom": [{"networkconf_ids": ["gone"]}]}), INVALID),
    ];
    rig.expect("wlanconf", "Home", cases).await;

    let cases = [
        (json!({"stp_priority": "4096", "snmp_location": "Rack", "led_override_color": "#0af"}), "ok"),
        (json!({"stp_priority": 4097}), INVALID),
        (json!({"config_network": {"type": "static", "netmask": "255.0.255.0"}}), INVALID),
    ];
    rig.expect("device", CORE_SWITCH, cases).await;
}

#[tokio::test]
async fn a_merging_put_replaces_a_member_whole() {
    let rig = Rig::home();
    rig.change("wlanconf", "Home", json!({"hotspot2": {"venue_group": 1, "venue_type": 2}})).await;
    rig.change("wlanconf", "Home", json!({"hotspot2": {"venue_type": 3}})).await;
    assert_eq!(rig.stored("wlanconf", "Home")["hotspot2"], json!({"venue_type": 3}));

    rig.change("device", "Garage AP", json!({"radio_table": [{"radio": "na", "channel": 36}]})).await;
    let radio = &rig.stored("device", "Garage AP")["radio_table"][0];
    assert_eq!(radio.pick("channel min_rssi nss"), json!({"channel": 36, "nss": 4}));
}

#[tokio::test]
async fn an_id_deep_in_a_section_blocks_deletion() {
    let rig = Rig::home();
    let isolation = json!([{"source_network": rig.id("networkconf", "Remote Access")}]);
    assert_eq!(rig.object("setting", "global_switch"), None);
    assert_eq!(rig.verdict("POST", "set/setting/global_switch", json!({"acl_l3_isolation": isolation})).await, "ok");
    let network = rig.rest_path("networkconf", "Remote Access");
    assert_eq!(rig.verdict("DELETE", &network, json!({})).await, "ResourceReferredBy");
}

#[tokio::test]
async fn the_guest_portal_has_numbered_keys_and_a_custom_expiry() {
    let rig = Rig::home();
    let known = json!({"allowed_subnet_1": "10.1.0.0/24", "restricted_subnet_12": "10.0.0.0/8", "expire": "custom", "expire_unit": 60});
    rig.verdict("POST", "set/setting/guest_access", known.clone().with(json!({"allowed_subnet_x": "no"}))).await;
    let fields = "allowed_subnet_1 restricted_subnet_12 expire expire_unit allowed_subnet_x";
    assert_eq!(rig.stored("setting", "guest_access").pick(fields), known);
}

#[tokio::test]
async fn each_switch_owns_its_fields_while_it_is_auto() {
    let rig = Rig::home();
    let asked = json!({"domain_name": "lab.example", "dhcpd_enabled": false, "dhcpd_tftp_server": "boot", "dhcpdv6_leasetime": 60});
    let held =
        || rig.stored("networkconf", "Default").pick("domain_name dhcpd_enabled dhcpd_tftp_server dhcpdv6_leasetime");
    let stock = json!({"domain_name": "localdomain", "dhcpd_enabled": true, "dhcpd_tftp_server": "", "dhcpdv6_leasetime": 86_400});
    let switches = |position: &str| json!({"setting_preference": position, "ipv6_setting_preference": position});
    rig.change("networkconf", "Default", asked.clone()).await;
    assert_eq!(held(), stock);
    rig.change("networkconf", "Default", asked.clone().with(switches("manual"))).await;
    assert_eq!(held(), asked);
    rig.change("networkconf", "Default", switches("auto")).await;
    assert_eq!(held(), stock);

    rig.change("wlanconf", "Home", json!({"minrate_ng_data_rate_kbps": 12_000})).await;
    let rates = || rig.stored("wlanconf", "Home").pick("minrate_setting_preference minrate_ng_data_rate_kbps");
    assert_eq!(rates(), json!({"minrate_ng_data_rate_kbps": 12_000}), "an absent switch stays absent");
    rig.change("wlanconf", "Home", json!({"minrate_setting_preference": "auto"})).await;
    assert_eq!(rates()["minrate_ng_data_rate_kbps"], 1000);

    rig.verdict("POST", "set/setting/ntp", json!({"ntp_server_2": "time.example"})).await;
    assert_eq!(rig.stored("setting", "ntp")["ntp_server_2"], "1.ubnt.pool.ntp.org");
}

#[tokio::test]
async fn unknown_members_are_dropped_at_any_depth_unless_the_version_is_newer() {
    for keeps in [false, true] {
        let rig = Rig::new(Options { keeps_unknown_members: keeps, ..Options::default() });
        for (collection, name, change, pointer) in [
            ("wlanconf", "Home", json!({"novel": 7}), "/novel"),
            ("wlanconf", "Home", json!({"hotspot2": {"capab": [{"novel": 7}]}}), "/hotspot2/capab/0/novel"),
            ("user", "NAS", json!({"novel": 7}), "/novel"),
            (POLICIES, "Things reach media", json!({"source": {"novel": 7}}), "/source/novel"),
            (
                "device",
                CORE_SWITCH,
                json!({"port_overrides": [{"port_idx": 1, "novel": 7}]}),
                "/port_overrides/0/novel",
            ),
            ("device", "Garage AP", json!({"radio_table": [{"radio": "ng", "novel": 7}]}), "/radio_table/0/novel"),
        ] {
            let before = rig.portable_configuration();
            assert_eq!(rig.change(collection, name, change).await, "ok");
            assert_eq!(rig.stored(collection, name).pointer(pointer).is_some(), keeps, "{name}{pointer}");
            assert!(!keeps || rig.portable_configuration() != before, "{name}{pointer}");
        }

        rig.verdict("POST", "set/setting/mgmt", json!({"novel": 7})).await;
        assert_eq!(rig.stored("setting", "mgmt").has("novel"), keeps);
        let zone = json!({"name": "Lab", "network_ids": [], "novel": 7});
        assert_eq!(rig.v2_verdict("POST", "firewall/zone", zone).await, INVALID);
    }
}

#[tokio::test]
async fn the_smaller_collections_are_served() {
    let rig = Rig::home();
    for (collection, object) in [
        ("account", json!({"name": "new", "x_password": "secret", "vlan": 4009})),
        ("dhcpoption", json!({"name": "new", "code": "150", "type": "ipaddress"})),
        ("scheduletask", json!({"name": "new", "action": "upgrade", "upgrade_targets": [{"mac": CORE_SWITCH}]})),
        ("radiusprofile", json!({"name": "new", "auth_servers": [{"ip": "10.0.10.9", "x_secret": "secret"}]})),
    ] {
        assert_eq!(rig.verdict("POST", &format!("rest/{collection}"), object).await, "ok", "{collection}");
        assert_eq!(rig.change(collection, "new", json!({"name": "newer"})).await, "ok");
        assert_eq!(rig.verdict("DELETE", &rig.rest_path(collection, "newer"), json!({})).await, "ok");
    }
    assert_eq!((rig.rows("rest/dpigroup").await.len(), rig.rows("rest/wlangroup").await.len()), (1, 1));

    let group = json!({"name": "Children", "type": "CLIENTS", "members": []});
    assert_eq!(rig.v2_verdict("POST", "network-members-groups", group.clone()).await, "MethodNotAllowed");
    assert_eq!(rig.v2_verdict("POST", "network-members-group", group).await, "ok");
    let (_, groups) = rig.call("GET", &format!("{V2}/network-members-groups"), json!({})).await;
    assert!(groups[0].has("id") && !groups[0].has("_id"), "{groups}");

    let filter = json!({"name": "Ads", "enabled": true});
    assert_eq!(rig.v2_verdict("POST", "content-filtering", filter.clone()).await, "MethodNotAllowed");
    assert_eq!(rig.v2_verdict("POST", "content-filtering/create", filter).await, "ok");
}

#[tokio::test]
async fn a_route_can_be_missing() {
    let rig = Rig::home();
    rig.inject(Fault::missing_route("static-dns"));
    for method in ["GET", "POST", "GET"] {
        assert_eq!(rig.call(method, &format!("{V2}/static-dns"), json!({})).await.0, 404);
    }
    assert_eq!(rig.v2_verdict("GET", "apgroups", json!({})).await, "ok");
}

#[tokio::test]
async fn names_may_repeat_or_be_missing_and_lists_keep_their_order() {
    let rig = Rig::home();
    for (port, name) in [("1", json!({"name": "Twin"})), ("2", json!({"name": "Twin"})), ("3", json!({}))] {
        let forward = name.with(json!({"dst_port": port, "fwd_port": port, "fwd": "10.0.10.51"}));
        assert_eq!(rig.verdict("POST", "rest/portforward", forward).await, "ok");
    }
    rig.change("portforward", "Twin", json!({"log": true})).await;
    let ports =
        Vec::from_iter(rig.rows("rest/portforward").await.into_iter().skip(2).map(|row| row["dst_port"].clone()));
    assert_eq!(ports, ["1", "2", "3"]);
    assert_eq!(rig.v2_verdict("POST", "apgroups", json!({"device_macs": []})).await, "ok");
}

#[test]
fn portable_configuration_shows_which_namesake_is_meant() {
    let portable = |macs: [&str; 2], meant: usize| {
        let rig = Rig::home();
        let ids = macs.map(|mac| rig.insert("apgroups", json!({"name": "devices_ap_group", "device_macs": [mac]})));
        rig.edit("wlanconf", "Home", json!({"novel": {"groups": [ids[meant]]}}));
        rig.portable_configuration()
    };
    let (one, other) = ("02:00:00:00:00:04", "02:00:00:00:00:05");
    assert_eq!(portable([one, other], 0), portable([other, one], 1));
    assert_ne!(portable([one, other], 0), portable([one, other], 1));
}

#[test]
fn portable_configuration_tells_no_native_network_from_the_default() {
    let portable = |native: fn(&Rig) -> Value| {
        let rig = Rig::home();
        rig.edit("portconf", "Things Only", json!({"native_networkconf_id": native(&rig)}));
        rig.portable_configuration()
    };
    assert_eq!(portable(|_| Value::Null), portable(|rig| rig.id("networkconf", "Default").into()));
    assert_ne!(portable(|_| Value::Null), portable(|_| "".into()));
}
