//! Groups of calls that bear on each other.

use serde_json::{Value, json};

use crate::replay::set;

pub type Call = (&'static str, Value);

fn updates(tool: &'static str, argument: &str, object: &str, each: Value) -> Vec<Call> {
    each.as_array().unwrap().iter().map(|updates| (tool, set(argument, object, updates.clone()))).collect()
}

fn variations(tool: &'static str, common: Value, each: Value) -> Vec<Call> {
    let call = |own: &Value| {
        let mut arguments = common.clone();
        arguments.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
        (tool, arguments)
    };
    each.as_array().unwrap().iter().map(call).collect()
}

/// Some calls restate a value that the object starts with.
pub fn topics() -> Vec<Vec<Call>> {
    let port = |settings: &Value| {
        let mut port = settings.clone();
        port["port_idx"] = 7.into();
        ("set_ports", json!({"device_id": "Core Switch", "ports": [port]}))
    };
    let ports = json!([
        {"enabled": false}, {"enabled": true, "name": "Spare"}, {"native_network": "Servers"}, {"native_network": "Visitors"},
        {"tagged_networks": ["Smart Home"]}, {"tagged_networks": "all", "poe_mode": "off"}, {"profile": "Things Only"},
        {"enabled": true, "native_network": "Smart Home"},
    ]);
    let zone = |name, networks| ("update_firewall_zone", set("zone_id", name, json!({"network_ids": networks})));
    let camera = json!({"camera_id": "Driveway"});
    vec![
        updates(
            "update_wlan",
            "wlan_id",
            "Home",
            json!([
                {"hide_ssid": true}, {"hide_ssid": false, "l2_isolation": true}, {"wpa_mode": "wpa3"}, {"wpa_mode": "wpa2"},
                {"pmf_mode": "optional"}, {"security": "open"}, {"wlan_band": "5g"}, {"wlan_bands": ["2g", "5g", "6g"]},
                {"mac_filter_enabled": true}, {"mac_filter_list": ["02:00:00:01:00:02"]}, {"setting_preference": "auto"},
            ]),
        ),
        updates(
            "update_vlan",
            "network_id",
            "Visitors",
            json!([
                {"dhcpd_dns_1": "192.0.2.1"}, {"dhcpd_dns_2": "192.0.2.2"}, {"dhcpd_dns_1": "", "vlan": 77},
                {"ip_subnet": "10.77.0.0/24"}, {"ip_subnet": "10.78.0.0/22"}, {"dhcpd_enabled": false}, {"purpose": "corporate"},
                {"domain_name": "guests.example"}, {"setting_preference": "auto"},
            ]),
        ),
        updates(
            "update_firewall_policy",
            "policy_id",
            "Things reach media",
            json!([
                {"action": "BLOCK"}, {"action": "ALLOW", "logging": true}, {"destination.ips": ["10.0.10.9"]},
                {"destination.network_ids": ["Servers"]}, {"destination.matching_target": "ANY"}, {"destination.port": "22"},
                {"destination.port_matching_type": "ANY", "protocol": "icmp"}, {"protocol": "udp"}, {"source.port": "53"},
                {"destination.zone_id": "External"}, {"connection_states": ["NEW"]},
            ]),
        ),
        updates(
            "update_port_forward",
            "forward_id",
            "Media Server",
            json!([
                {"src": "203.0.113.5"}, {"src_firewall_group_id": "Storage Hosts"}, {"src": "any", "log": true},
                {"enabled": false}, {"enabled": true, "fwd": "10.0.10.9"},
            ]),
        ),
        [
            updates(
                "update_client",
                "mac",
                "02:00:00:01:00:02",
                json!([
                    {"fixed_ip": "192.168.1.30"}, {"fixed_ip": "10.0.10.30", "local_dns_record": "spare.example"},
                    {"fixed_ip": "", "name": "Lent"}, {"virtual_network_override_id": "Servers"},
                    {"virtual_network_override_id": "", "name": "Spare"},
                ]),
            ),
            ["block_client", "unblock_client"].map(|tool| (tool, json!({"mac": "02:00:00:01:00:02"}))).into(),
        ]
        .concat(),
        ports.as_array().unwrap().iter().map(port).collect(),
        variations(
            "set_radio",
            json!({"device_id": "Office AP", "band": "5g"}),
            json!([
                {"power": "17"}, {"power": "low"}, {"power": "auto", "channel": "36"}, {"min_rssi": "-80"}, {"min_rssi": "off", "width": 20},
            ]),
        ),
        vec![
            zone("Dmz", json!(["Servers"])),
            zone("Dmz", json!(["Smart Home"])),
            zone("Workbench", json!(["Servers", "Visitors"])),
            zone("Hotspot", json!([])),
            zone("Hotspot", json!(["Visitors", "Servers"])),
            zone("Hotspot", json!(["Visitors", "Smart Home"])),
            zone("Dmz", json!(["Visitors"])),
        ],
        updates(
            "update_settings",
            "section",
            "ntp",
            json!([{"ntp_server_1": "a.example"}, {"ntp_server_2": "b.example"}, {"setting_preference": "auto"}]),
        ),
        vec![
            ("update_vlan", set("network_id", "Servers", json!({"name": "Rack"}))),
            ("update_vlan", set("network_id", "Smart Home", json!({"vlan": 88}))),
            ("create_vlan", json!({"name": "Lab", "vlan_id": 88, "subnet": "10.88.0.0/24"})),
            ("create_vlan", json!({"name": "Rack", "vlan_id": 89, "subnet": "10.89.0.0/24"})),
            port(&json!({"tagged_networks": ["Visitors"]})),
            port(&json!({"tagged_networks": ["Lab"]})),
        ],
        variations(
            "rename_devices",
            json!({}),
            json!([
                {"names": {"02:00:00:00:00:04": "Attic AP"}},
                {"names": {"02:00:00:00:00:04": "Living Room AP", "02:00:00:00:00:05": "Study AP"}},
            ]),
        ),
        [
            variations(
                "protect_set_camera_privacy_mode",
                camera.clone(),
                json!([{"enabled": true}, {"enabled": false}]),
            ),
            variations(
                "protect_set_camera_recording_mode",
                camera,
                json!([{"mode": "never"}, {"mode": "always"}, {"mode": "detections"}]),
            ),
            updates("protect_update_camera", "camera_id", "Driveway", json!([{"micVolume": 30}])),
        ]
        .concat(),
        updates(
            "update_port_profile",
            "profile_id",
            "Things Only",
            json!([
                {"tagged_vlan_mgmt": "auto"}, {"excluded_networkconf_ids": ["Visitors"]}, {"tagged_vlan_mgmt": "block_all", "isolation": true},
            ]),
        ),
        updates(
            "update_traffic_rule",
            "rule_id",
            "Tablet bedtime",
            json!([
                {"matching_target": "DOMAIN", "domains": [{"domain": "games.example"}]}, {"matching_target": "REGION", "regions": ["AQ"]},
                {"matching_target": "INTERNET", "enabled": false},
            ]),
        ),
    ]
}
