use serde_json::json;
use simulator::{Effect, Options};

use super::{Rig, row, table};

#[test]
fn a_page_of_devices_is_read_without_the_others() {
    let rig = Rig::new();
    let all = rig.data("list_devices", json!({}))["items"].take();
    let whole_list = rig.console.stats().bytes_sent;
    let page = rig.data("list_devices", json!({"offset": 4, "limit": 2}));
    assert_eq!(row(&page, "items total next_offset"), json!([[all[4], all[5]], 10, 6]));
    assert!(rig.console.stats().bytes_sent - whole_list < whole_list / 3);
    assert_eq!(row(&rig.data("list_devices", json!({"offset": 10})), "items total"), json!([[], 10]));

    let none = Effect::Body(json!({"meta": {"rc": "ok"}, "data": []}).to_string());
    for (method, path, effect) in [("POST", "stat/device", none), ("GET", "device-basic", Effect::Status(404))] {
        rig.always(method, path, effect);
        assert_eq!(rig.data("list_devices", json!({"offset": 4, "limit": 2})), page, "{method} {path}");
    }
}

#[test]
fn one_odd_field_is_null_and_the_list_still_comes() {
    let rig = Rig::new();
    rig.serve_rows(
        "stat/device",
        json!([
            {"_id": "b", "mac": "02:00:00:00:00:02", "state": "1", "uptime": 12.0, "adopted": "true", "x_authkey": "k",
             "radio_table_stats": [{"radio": "ng", "channel": "auto", "cu_total": "41"}, {"radio": "na", "channel": 44}]},
            {"_id": "a", "mac": "02:00:00:00:00:01", "state": 99, "uptime": "", "name": {"odd": 1}, "adopted": []},
        ]),
    );
    let devices = rig.data("list_devices", json!({}));
    assert_eq!(
        table(&devices["items"], "id state uptime adopted name"),
        json!([["a", 99, null, null, null], ["b", 1, 12, true, null]])
    );
    let device = rig.data("get_device", json!({"device_id": "02:00:00:00:00:02"}));
    assert_eq!(
        table(&device["radios"], "radio channel channel_use_percent"),
        json!([["ng", null, 41], ["na", 44, null]])
    );
    assert!(!format!("{devices}{device}").contains("x_authkey"));
}

#[test]
fn one_device_is_read_alone_by_mac_or_name_and_found_by_a_uuid() {
    let rig = Rig::with(Options { uuid_ids: true, ..Options::default() });
    let route = "stat/device/02:00:00:00:00:05";
    assert_eq!(rig.routes("get_device", json!({"device_id": "020000000005"})), [route]);
    assert_eq!(rig.routes("get_device", json!({"device_id": "Office AP"})), ["stat/device-basic", route]);
    let id = rig.console.object("device", "Office AP").unwrap()["_id"].clone();
    assert_eq!(
        row(&rig.data("get_device", json!({"device_id": id})), "id upgradable upgrade_to_firmware uplink/uplink_mac"),
        json!([id, true, "6.8.2.15592", "02:00:00:00:00:03"])
    );
    rig.fails("get_device", json!({"device_id": "../../rest/wlanconf"}), "there is no device");
    assert!(rig.console.requests().iter().all(|request| !request.path.contains("wlanconf")));
}

#[test]
fn the_topology_puts_each_device_under_its_uplink() {
    let rig = Rig::with(Options { clients: 2, ..Options::default() });
    assert_eq!(
        table(&rig.data("get_topology", json!({}))["items"], "name depth parent_port"),
        json!([
            ["Gateway", 0, null],
            ["Core Switch", 1, 1],
            ["Office Switch", 2, 1],
            ["Office AP", 3, 1],
            ["Living Room AP", 2, 2],
            ["Garage AP", 2, 6],
            ["Rack PDU", 2, 7],
            ["Garden AP", 2, 8],
            ["Media Switch", 2, 9],
            [null, 0, null],
        ])
    );
    let branch = rig.data("get_topology", json!({"device_id": "Office Switch", "include_clients": true}));
    assert_eq!(
        table(&branch["items"], "name type depth"),
        json!([["Office Switch", "usw", 0], ["Office AP", "uap", 1], ["NAS", "client", 1]])
    );
}

#[test]
fn a_ring_of_uplinks_loses_no_device() {
    let rig = Rig::new();
    rig.console.edit("device", "Gateway", json!({"uplink": {"uplink_mac": "02:00:00:00:00:03"}}));
    rig.console.edit("device", "Rack PDU", json!({"uplink": {"uplink_mac": "02:00:00:00:00:07"}}));
    assert_eq!(rig.data("get_topology", json!({}))["total"], 10);
}

#[test]
fn hostile_names_stay_text_in_the_diagram() {
    let rig = Rig::with(Options { devices: 4, clients: 0, ..Options::default() });
    rig.console.edit("device", "Gateway", json!({"name": "a\"]\nclick n0 call x()"}));
    rig.console.edit("device", "Core Switch", json!({"name": "<script>`#1;%%\u{1b}"}));
    rig.console.edit("device", "Office Switch", json!({"name": "direction LR", "state": 0}));
    rig.console.edit(
        "device",
        "Living Room AP",
        json!({"name": "Büro", "uplink": {"type": "wireless", "uplink_remote_port": ""}}),
    );
    let diagram = rig.data("get_topology", json!({"format": "Mermaid"}));
    assert_eq!(
        Vec::from_iter(diagram["mermaid"].as_str().unwrap().lines()),
        [
            "flowchart TD",
            r##"  n0["a#34;#93;#92;nclick n0 call x#40;#41;"]"##,
            r##"  n1["#60;script#62;#96;#35;1#59;#37;#37;#92;u#123;1b#125;"]"##,
            "  n0 -->|port 1| n1",
            r##"  n2["direction#32;LR (offline)"]"##,
            "  n1 -->|port 1| n2",
            r#"  n3["Büro"]"#,
            "  n1 -.-> n3",
        ]
    );
}

#[test]
fn wan_status_does_without_the_routes_that_older_versions_lack() {
    let rig = Rig::new();
    let link = || table(&rig.data("get_wan_status", json!({}))["links"], "name state isp up ip");
    assert_eq!(link(), json!([["Internet 1", "ACTIVE", "Example Fibre", true, "203.0.113.20"]]));
    rig.always("GET", "/wan/", Effect::Status(404));
    assert_eq!(link(), json!([["Internet 1", null, null, true, "203.0.113.20"]]));
}

#[test]
fn vpns_and_backups_are_listed() {
    let rig = Rig::new();
    rig.console.edit("networkconf", "Remote Access", json!({"enabled": null}));
    assert_eq!(
        table(&rig.data("list_vpns", json!({}))["items"], "name vpn_type enabled local_port"),
        json!([["Remote Access", "wireguard-server", true, 51820], ["Travel Tunnel", "wireguard-client", false, null]])
    );
    assert_eq!(
        table(&rig.data("list_backups", json!({}))["items"], "filename size"),
        json!([["autobackup_weekly_2.unf", 48211], ["autobackup_weekly_1.unf", 47980]])
    );
}
