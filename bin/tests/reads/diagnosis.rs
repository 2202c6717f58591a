use serde_json::json;
use simulator::{Contents, Effect, Options};

use super::{LAPTOP, NAS, Rig, row, table};

#[test]
fn each_trouble_is_found_with_its_evidence() {
    let rig = Rig::with(Options { clients: 4, ..Options::default() });
    let diagnose = || rig.data("diagnose_site", json!({}));
    assert_eq!(
        table(&diagnose()["findings"], "check"),
        json!(["device_offline", "subsystem_degraded", "rogue_ap", "alarm", "device_unsettled", "firmware_update"])
    );
    let ports =
        json!([{"port_idx": 2, "up": true, "rx_errors": "5000"}, {"port_idx": 3, "up": true, "stp_state": "blocking"}]);
    let console = &rig.console;
    console.edit(
        "device",
        "Core Switch",
        json!({"system-stats": {"cpu": "97.5"}, "overheating": true, "port_table": ports}),
    );
    let radios = json!([{"radio": "ng", "channel": 6, "cu_total": 85}]);
    console.edit("device", "Garage AP", json!({"uplink": {"speed": 100}, "radio_table_stats": radios}));
    console.edit("sta", LAPTOP, json!({"ip": "10.0.10.51", "signal": -82}));
    console.edit("sta", "02:00:00:01:00:03", json!({"ip": "169.254.3.3"}));
    console.edit("networkconf", "Servers", json!({"dhcpd_start": "10.0.10.51", "dhcpd_stop": "10.0.10.51"}));
    console.edit("wlanconf", "Home", json!({"security": "open"}));
    console.edit("wlanconf", "Home Visitors", json!({"security": "open"}));
    rig.serve_rows("stat/health", json!([{"subsystem": "www", "status": "error", "latency": 240}]));
    rig.serve_rows("stat/sysinfo", json!([{"version": "10.0.1", "update_available": true}]));
    let diagnosis = diagnose();
    assert_eq!(row(&diagnosis, "status unread"), json!(["critical", []]));
    for (check, members, evidence) in [
        ("subsystem_down", "subsystem", json!("www")),
        ("device_offline", "name state", json!(["Garden AP", 0])),
        ("device_overheating", "name", json!("Core Switch")),
        ("slow_internet", "latency", json!(240)),
        ("device_busy", "name cpu_percent", json!(["Core Switch", 97.5])),
        ("slow_uplink", "name speed max_speed", json!(["Garage AP", 100, 1000])),
        ("port_errors", "port_idx rx_errors", json!([2, 5000])),
        ("port_blocked", "name port_idx", json!(["Core Switch", 3])),
        ("crowded_channel", "name channel_use_percent", json!(["Garage AP", 85])),
        ("duplicate_address", "ip macs", json!(["10.0.10.51", [NAS, LAPTOP]])),
        ("no_address", "hostname", json!("phone-3")),
        ("dhcp_pool_full", "network in_use size", json!(["Servers", 1, 1])),
        ("open_wlan", "name", json!("Home")),
        ("weak_signal", "name signal", json!(["Work Laptop", -82])),
        ("controller_update", "version", json!("10.0.1")),
    ] {
        let finding = diagnosis["findings"].as_array().unwrap().iter().find(|finding| finding["check"] == check);
        assert_eq!(table(&finding.expect(check)["evidence"], members), json!([evidence]), "{check}");
    }
}

#[test]
fn what_could_not_be_read_is_named_and_never_passes_for_healthy() {
    let rig = Rig::with(Options { contents: Contents::Empty, ..Options::default() });
    assert_eq!(row(&rig.data("diagnose_site", json!({})), "status findings unread"), json!(["ok", [], []]));
    rig.always("GET", "stat/device", Effect::Status(403));
    rig.serve_rows("stat/sta", json!([7]));
    let diagnosis = rig.data("diagnose_site", json!({}));
    assert_eq!(diagnosis["status"], "unknown");
    assert_eq!(table(&diagnosis["unread"], "source"), json!(["devices", "clients"]));
    assert!(diagnosis["unread"][0]["error"].as_str().unwrap().contains("lacks permission"));
    rig.console.clear_faults();
    ["GET", "POST"].iter().for_each(|method| rig.always(method, "/default/", Effect::Html(502)));
    rig.fails("diagnose_site", json!({}), "web page");
}
