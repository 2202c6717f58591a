//! Health and other summaries, worked out from the site's state.

use serde_json::{Value, json};

use crate::json::{Loose, among};
use crate::options::Platform;
use crate::site::Site;
use crate::wire::Reply;

/// The types of device that route.
const GATEWAYS: &str = "udm ugw uxg";

pub fn gateway(site: &Site) -> Option<Value> {
    GATEWAYS.split(' ').find_map(|kind| site.find_by("device", "type", kind))
}

pub fn health(site: &mut Site) -> Vec<Value> {
    let clients = site.table("sta");
    let (total, wired) = (clients.len(), clients.count_mentions(r#""is_wired":true"#));
    let guests = clients.count_mentions(r#""is_guest":true"#);
    let of_type = |kind: &str| format!(r#""type":"{kind}""#);
    let [access_points, switches, gateways] = ["uap", "usw", GATEWAYS]
        .map(|kinds| kinds.split(' ').map(|kind| site.table("device").count_mentions(&of_type(kind))).sum::<usize>());
    // Only the few unusual devices are parsed, so that a large site answers quickly.
    let offline: Vec<_> =
        site.mentioning("device", r#""state":0"#).filter(|one| one["state"] == 0 && one.flag("adopted")).collect();
    let unadopted: Vec<_> =
        site.mentioning("device", r#""adopted":false"#).filter(|one| !one.flag("adopted")).collect();
    let subsystem = |name: &str, kinds: &str, total: usize, connected_key: &str| {
        let [lost, pending] =
            [&offline, &unadopted].map(|devices| devices.iter().filter(|one| among(kinds, one.text("type"))).count());
        let adopted = total - pending;
        let status = match (adopted, lost) {
            (0, _) => "unknown",
            (_, 0) => "ok",
            _ if lost == adopted => "error",
            _ => "warning",
        };
        json!({
            "subsystem": name, "status": status, connected_key: adopted - lost, "num_adopted": adopted,
            "num_disconnected": lost, "num_pending": pending, "tx_bytes-r": 48_211, "rx_bytes-r": 301_877,
        })
    };
    let wireless = total.saturating_sub(wired + guests);
    let mut wan = subsystem("wan", GATEWAYS, gateways, "num_gw");
    let mut www = json!({"subsystem": "www", "status": wan["status"]});
    if let Some(gateway) = gateway(site) {
        wan.merge(&json!({
            "wan_ip": gateway["wan1"]["ip"], "netmask": "255.255.255.0", "gateways": ["203.0.113.1"], "nameservers": [],
            "num_sta": total, "gw_mac": gateway["mac"], "gw_name": gateway["name"], "gw_version": gateway["version"],
            "gw_system-stats": gateway["system-stats"], "uptime_stats": gateway["uptime_stats"],
            "isp_name": "Example Fibre", "isp_organization": "Example Fibre Ltd",
        }));
        www.merge(&json!({"latency": 9, "uptime": gateway["uptime"], "drops": 1, "gw_mac": gateway["mac"]}));
    }
    if let Some(test) = site.all("speedtest").max_by_key(|test| test.number("time")) {
        www.merge(&json!({
            "xput_down": test["xput_download"], "xput_up": test["xput_upload"], "speedtest_ping": test["latency"],
            "speedtest_status": "Success", "speedtest_lastrun": test.number("time").map(|time| time / 1000),
        }));
    }
    let remote_users =
        site.find_by("networkconf", "purpose", "remote-user-vpn").is_some_and(|vpn| vpn["enabled"] != false);
    vec![
        subsystem("wlan", "uap", access_points, "num_ap")
            .with(json!({"num_user": wireless, "num_guest": guests, "num_iot": 0})),
        wan,
        www,
        subsystem("lan", "usw", switches, "num_sw")
            .with(json!({"lan_ip": null, "num_user": wired, "num_guest": 0, "num_iot": 0})),
        json!({"subsystem": "vpn", "status": if remote_users { "ok" } else { "unknown" }, "remote_user_enabled": remote_users}),
    ]
}

pub fn sysinfo(site: &Site) -> Value {
    let version = site.options.version();
    let info = json!({
        "version": version, "build": format!("atag_{version}_30112"), "hostname": "console", "name": "Console",
        "uptime": 1_209_600, "timezone": "UTC", "update_available": false, "update_downloaded": false, "autobackup": true,
        "ip_addrs": ["192.168.1.1"], "https_port": 8443, "inform_port": 8080, "data_retention_days": 90,
        "anonymous_controller_id": site.external_id, "sso_app_id": "simulated", "sso_app_sec": "simulated-sso-secret",
    });
    match site.options.platform {
        Platform::UnifiOs => info.with(json!({"ubnt_device_type": "UDMPRO", "console_display_version": "5.1.12"})),
        Platform::Standalone => info,
    }
}

fn wans(site: &Site) -> impl Iterator<Item = Value> {
    site.all("networkconf").filter(|network| network["purpose"] == "wan")
}

pub fn wan_details(site: &Site) -> Reply {
    Reply::json(Value::from_iter(wans(site).map(|wan| {
        json!({
            "configuration": wan, "details": {"service_provider": {"asn": 64_500, "name": "Example Fibre"}},
            "statistics": {"uptime_percentage": 99.98, "peak_usage": {"download_percentage": 41.5, "upload_percentage": 12.25}},
        })
    })))
}

pub fn wan_states(site: &Site) -> Reply {
    let state = |wan: &Value| if wan["wan_networkgroup"] == "WAN" { "ACTIVE" } else { "BACKUP" };
    let interfaces: Value =
        wans(site).map(|wan| wan.pick("name wan_networkgroup").with(json!({"state": state(&wan)}))).collect();
    Reply::json(json!({"wan_interfaces": interfaces}))
}
