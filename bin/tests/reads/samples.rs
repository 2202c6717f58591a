//! Answers captured from real controllers, which are kept outside the repository.

use std::{fs, path::Path};

use serde_json::{Value, json};
use simulator::{Contents, Effect, Options};

use super::{Rig, row, table};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/unifi-api/samples");
const DEVICES: [&str; 6] = ["pdu-pro", "plug-up1", "uap-ac-pro", "usg3", "usw-16-poe", "usw-8"];

fn sample(name: &str) -> String {
    fs::read_to_string(format!("{SAMPLES}/{name}.json")).unwrap()
}

/// An empty console with the captured devices and clients, which answers these routes with these samples.
fn serving(old_events: bool, routes: &[(&str, &str, &str)]) -> Option<Rig> {
    if !Path::new(SAMPLES).is_dir() {
        eprintln!("note: not checked, since there are no captured samples in {SAMPLES}");
        return None;
    }
    let rig = Rig::with(Options { contents: Contents::Empty, old_events, ..Options::default() });
    let devices = DEVICES.map(|name| ("device", format!("stat-device.{name}")));
    for (collection, name) in devices.into_iter().chain([("sta", "stat-sta.mixed".into())]) {
        for object in sample(&name).parse::<Value>().unwrap()["data"].as_array().unwrap() {
            rig.console.insert(collection, object.clone());
        }
    }
    routes.iter().for_each(|(method, path, name)| rig.always(method, path, Effect::Body(sample(name))));
    Some(rig)
}

#[test]
fn devices() {
    let Some(rig) = serving(false, &[]) else { return };
    let list = rig.data("list_devices", json!({}));
    assert_eq!(
        table(&list["items"], "mac name type model version ip state upgradable uptime"),
        json!([
            [
                "00:00:00:00:00:84",
                "Main Server Cabinet PDU",
                "usw",
                "USPPDUP",
                "5.76.7.13442",
                "192.168.1.66",
                1,
                false,
                1_347_471
            ],
            ["78:8a:20:33:44:55", "USG", "ugw", "UGW3", "4.4.44.5213844", "1.2.3.4", 1, true, 3_971_869],
            [
                "80:2a:a8:00:01:02",
                "ACCESS POINT AC PRO",
                "uap",
                "U7PG2",
                "4.0.69.10871",
                "192.168.0.4",
                1,
                true,
                3_971_849
            ],
            ["f0:9f:11:22:33:44", "Switch 8", "usw", "US8", "4.0.66.10832", "192.168.0.8", 1, true, 3_971_894],
            ["fc:ec:da:11:22:33", "Switch 16", "usw", "US16P150", "4.0.66.10832", "192.168.0.57", 1, true, 3_971_865],
            ["fc:ec:da:76:4f:5f", "Plug", "uap", "UP1", "2.2.1.511", "192.168.0.189", 1, false, 376_083],
        ])
    );
    let get = |device: &Value| rig.data("get_device", json!({"device_id": device["id"]}));
    let details: Value = list["items"].as_array().unwrap().iter().map(get).collect();
    assert!(!details.to_string().contains("5ec2e7"), "key material came through");
    assert_eq!(
        table(
            &details,
            "resources/cpu_percent resources/memory_percent resources/loadavg_1 uplink/uplink_mac upgrade_to_firmware"
        ),
        json!([
            [1.1, 29.5, 0.08, "00:00:00:00:00:83", null],
            [0.0, 25.0, 0.03, null, "4.4.50.5272448"],
            [3.1, 27.4, 0.15, "f0:9f:11:22:33:44", "4.0.80.10875"],
            [56.3, 49.1, 1.12, "78:8a:20:33:44:55", "4.0.80.10875"],
            [100.0, 49.3, 2.82, "f0:9f:11:22:33:44", "4.0.80.10875"],
            [null, null, null, "78:45:58:87:93:16", null],
        ])
    );
    let ports = details.as_array().unwrap().iter().map(|device| device["ports"].as_array().unwrap().len());
    assert_eq!(Vec::from_iter(ports), [1, 3, 2, 8, 18, 0]);
    for (path, members, values) in [
        ("0/outlets/0", "index name relay_state", json!([1, "USB Outlet 1", true])),
        ("1/resources/temperatures/1", "name value", json!(["Local", 48.75])),
        ("1/ports/0", "port_idx name rx_bytes", json!([null, "wan", 1_107_294_012_155_u64])),
        ("2/radios/0", "radio channel channel_use_percent num_sta tx_power", json!(["ng", 1, 21, 3, 6])),
        ("2/radio_table/0", "ht tx_power_mode", json!([20, "low"])),
        ("3/ports/0", "port_idx up speed port_poe", json!([1, false, 0, false])),
        ("4/ports/0", "is_uplink speed poe_mode poe_power", json!([true, 1000, "auto", 0.0])),
        ("4", "resources/temperature last_seen", json!([56, "2020-04-29T15:55:22.000Z"])),
        ("5", "uplink/type uplink/uplink_device_name outlets/0/relay_state", json!(["wireless", "U6-Pro", false])),
    ] {
        assert_eq!(row(&row(&details, path), members), values, "{path}");
    }
    assert_eq!(
        table(&rig.data("get_topology", json!({"device_id": "USG"}))["items"], "name depth parent_port"),
        json!([["USG", 0, null], ["Switch 8", 1, null], ["ACCESS POINT AC PRO", 2, 6], ["Switch 16", 2, 5]])
    );
}

#[test]
fn clients() {
    let Some(rig) = serving(false, &[]) else { return };
    assert_eq!(
        table(
            &rig.data("list_clients", json!({}))["items"],
            "mac hostname ip is_wired essid ap_mac signal sw_mac sw_port uptime"
        ),
        json!([
            ["00:00:00:00:00:01", "client", "192.168.0.1", false, "SSID", "80:2a:a8:00:01:02", -61, null, null, 11904],
            [
                "ac:cc:de:12:34:56",
                "camera-acccde123456",
                "192.168.0.2",
                true,
                null,
                null,
                null,
                "fc:ec:da:11:22:33",
                3,
                87334
            ],
        ])
    );
    let members = "name current/connected_to/name current/download_bytes current/upload_bytes current/channel";
    let get = |mac| row(&rig.data("get_client", json!({"mac": mac})), members);
    assert_eq!(get("00:00:00:00:00:01"), json!(["Client 1", "ACCESS POINT AC PRO", 52_852_089, 12_867_114, 44]));
    assert_eq!(get("AC-CC-DE-12-34-56"), json!([null, "Switch 16", 0, 0, null]));
    assert_eq!(
        table(&rig.data("find_clients", json!({"query": "Camera"}))["items"], "current/ip"),
        json!(["192.168.0.2"])
    );
}

#[test]
fn sites_health_and_wans() {
    let routes = [
        ("GET", "self/sites", "self-sites.default"),
        ("GET", "stat/health", "stat-health.gateway"),
        ("GET", "stat/sysinfo", "stat-sysinfo.udm"),
        ("GET", "rest/networkconf", "rest-networkconf.wan-derived"),
        ("GET", "wan/enriched", "v2-wan-enriched-configuration.dual"),
        ("GET", "wan/load-balancing", "v2-wan-load-balancing-status.dual"),
    ];
    let Some(rig) = serving(false, &routes) else { return };
    assert_eq!(table(&rig.data("list_sites", json!({}))["items"], "name label"), json!([["default", "Default"]]));
    assert_eq!(
        table(&rig.data("list_networks", json!({}))["items"], "name purpose vlan ip_subnet"),
        json!([["Westelcom", "wan", null, null], ["Internet 2", "wan", null, null]])
    );
    assert_eq!(
        row(&rig.data("get_network", json!({"network_id": "Internet 2"})), "wan_networkgroup wan_type"),
        json!(["WAN2", "dhcp"])
    );
    let health = rig.data("get_health", json!({}))["items"].take();
    assert_eq!(
        table(&health, "subsystem status num_adopted num_user"),
        json!([
            ["wlan", "ok", 1, 7],
            ["wan", "ok", 1, null],
            ["www", "ok", null, null],
            ["lan", "ok", 2, 1],
            ["vpn", "error", null, null]
        ])
    );
    assert_eq!(
        row(&health, "0/num_ap 1/num_sta 1/gw_cpu_percent 2/latency 3/num_sw 4/site_to_site_num_inactive"),
        json!([1, 8, 5.6, 9, 2, 1])
    );
    let wan = rig.data("get_wan_status", json!({}));
    assert_eq!(
        row(&wan, "wan_ip isp_name last_speedtest"),
        json!(["209.23.82.154", "Westelcom Internet", {"time": "2026-01-29T11:33:45.000Z", "download_mbps": 999.0, "upload_mbps": 1017.0}])
    );
    assert_eq!(
        table(&wan["links"], "name state isp uptime_percent wan_load_balance_type"),
        json!([
            ["Westelcom", "ACTIVE", "Westelcom Internet", 100.0, "weighted"],
            ["Internet 2", "BACKUP", null, null, "failover-only"]
        ])
    );
    let system = rig.data("get_system_info", json!({}));
    assert_eq!(
        row(&system, "version console_model console_version timezone uptime update_available"),
        json!(["7.4.162", "UDMPRO", "3.1.15", "Europe/Stockholm", 1_196_290, false])
    );
    assert!(!system.to_string().contains("5ec2e7"), "key material came through");
}

#[test]
fn configuration() {
    let routes = [
        ("GET", "rest/wlanconf", "rest-wlanconf.two"),
        ("GET", "rest/portforward", "rest-portforward.one"),
        ("GET", "firewall-policies", "v2-firewall-policies.one"),
        ("GET", "firewall/zone", "v2-firewall-zone.two"),
        ("GET", "trafficrules", "v2-trafficrules.mixed"),
        ("GET", "trafficroutes", "v2-trafficroutes.mixed"),
        ("GET", "stat/voucher", "stat-voucher.two"),
    ];
    let Some(rig) = serving(false, &routes) else { return };
    for (tool, members, values) in [
        (
            "list_wlans",
            "name enabled security is_guest",
            json!([["SSID 1", true, "wpapsk", null], ["SSID 2", false, "wpapsk", true]]),
        ),
        (
            "list_port_forwards",
            "dst_port fwd fwd_port proto src",
            json!([["12345", "10.0.0.2", "23456", "tcp_udp", "any"]]),
        ),
        ("audit_open_ports", "wan_port to ports risk", json!([["12345", "10.0.0.2", "23456", "medium"]])),
        (
            "list_firewall_zones",
            "name zone_key network_ids/0",
            json!([["LAN", "lan", "678ccc26e3849d2932432e20"], ["WAN", "wan", "678c63bc2d97692f08adcdf5"]]),
        ),
        (
            "list_firewall_policies",
            "name action index destination/zone_id",
            json!([["Allow internal to IoT", "ALLOW", 10000, "678ccc26e3849d2932432e26"]]),
        ),
        (
            "list_traffic_rules",
            "description enabled target_devices/0/type",
            json!([["Test 1", true, "CLIENT"], ["Test 2", false, "NETWORK"]]),
        ),
        (
            "list_traffic_routes",
            "matching_target enabled",
            json!([["DOMAIN", true], ["INTERNET", false], ["IP", false]]),
        ),
        (
            "list_vouchers",
            "note duration quota used status",
            json!([["auto-generated", 5_184_000, 0, 2, "USED_MULTIPLE"], [null, 480, 1, 0, "VALID_ONE"]]),
        ),
    ] {
        let list = rig.data(tool, json!({}));
        assert_eq!(table(&list["items"], members), values, "{tool}");
        assert!(!list.to_string().contains("7470075124"), "a voucher's code came through");
    }
    assert_eq!(rig.data("get_wlan", json!({"wlan_id": "SSID 1"}))["x_passphrase"], "<scrubbed>");
    let policy = rig.data("get_firewall_policy", json!({"policy_id": "Allow internal to IoT"}));
    assert_eq!(row(&policy, "schedule/time_range_start create_allow_respond"), json!(["09:00", true]));
    assert_eq!(
        table(&rig.data("find_references", json!({"value": "192.168.0.2"}))["items"], "name field match"),
        json!([["Test 2", "ip_addresses", "exact"], ["Test 2", "ip_ranges", "range"]])
    );
}

#[test]
fn the_system_log() {
    let Some(rig) = serving(false, &[("POST", "system-log/all", "v2-system-log-all.mixed")]) else { return };
    let period = json!({"since": "2026-08-08", "until": "2026-08-09"});
    let events = rig.data("list_events", period.clone());
    assert_eq!(
        table(&events["items"], "severity message"),
        json!([
            ["LOW", "{MYSTERY_ROLE} did something to 198.51.100.7."],
            ["LOW", "Lab-Phone has connected to Lab-AP."],
            ["HIGH", "A network intrusion attempt from Lab-Host to 198.51.100.99 has been detected."],
            [
                "MEDIUM",
                "Lab-Camera was blocked from accessing 198.51.100.24 by the block cameras to external Firewall Policy."
            ],
        ])
    );
    assert_eq!(row(&events, "total has_more"), json!([4, false]));
    assert_eq!(
        table(&rig.data("list_threats", period)["items"], "id time parties/SRC_CLIENT/id"),
        json!([["evt-0002", "2026-08-08T21:38:19.647Z", "aa:bb:cc:00:00:02"]])
    );
}

#[test]
fn older_events() {
    let Some(rig) = serving(true, &[("POST", "stat/event", "stat-event.mixed")]) else { return };
    let events = rig.data("list_events", json!({"since": "2020-04-01"}))["items"].take();
    let keys = "SW_Upgraded SW_Connected SW_Lost_Contact SW_RestartedUnknown WU_Connected LU_Disconnected LU_Connected WU_Disconnected";
    assert_eq!(table(&events, "key"), Value::from_iter(keys.split(' ').map(|key| format!("EVT_{key}"))));
    assert_eq!(
        row(&events, "1/time 1/message 4/parties"),
        json!([
            "2020-05-03T08:35:35.241Z",
            "Switch[fc:ec:da:11:22:33] was connected",
            {"CLIENT": {"id": "00:00:00:00:00:01", "name": "client"}, "AP": {"id": "80:2a:a8:00:01:02"}},
        ])
    );
}
