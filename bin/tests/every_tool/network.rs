//! Examples of the Network tools.

use serde_json::json;

use super::example::{Example, example};

const LAPTOP: &str = "02:00:00:01:00:02";
const NEW_MAC: &str = "02:00:00:aa:00:01";

/// Objects of the kinds of which the home has none of its own.
fn unseeded() -> [serde_json::Value; 4] {
    [
        json!({"name": "Staff", "auth_servers": [{"ip": "10.0.10.5", "port": 1812, "x_secret": "planted-radius-secret"}]}),
        json!({"name": "ada", "x_password": "planted-account-password", "vlan": 20}),
        json!({"name": "Phones", "code": 150, "type": "ipaddress"}),
        json!({"name": "Nightly", "cron_expr": "0 4 * * *", "upgrade_targets": [{"mac": "Office AP"}]}),
    ]
}

pub fn reads() -> Vec<Example> {
    let [radius, account, option, task] = unseeded();
    vec![
        example!(unifi_describe {"kind": "wlan", "query": "schedule"}),
        example!(unifi_get_content_filter {"filter_id": "Family Filter"}),
        example!(unifi_list_traffic_rules {}).legacy(),
        example!(unifi_get_radius_profile {"profile_id": "Staff"}).after("unifi_create_radius_profile", radius),
        example!(unifi_get_radius_account {"account_id": "ada"}).after("unifi_create_radius_account", account),
        example!(unifi_get_dhcp_option {"option_id": "Phones"}).after("unifi_create_dhcp_option", option),
        example!(unifi_get_scheduled_task {"task_id": "Nightly"}).after("unifi_create_scheduled_task", task),
        example!(unifi_get_device {"device_id": "Core Switch"}),
        example!(unifi_get_client {"mac": LAPTOP}),
        example!(unifi_find_clients {"query": "laptop"}),
        example!(unifi_get_client_sessions {"mac": "Work Laptop"}),
        example!(unifi_find_references {"value": "Servers"}),
        example!(unifi_audit_open_ports {}),
        example!(unifi_audit_open_ports {}).legacy(),
        example!(unifi_get_network {"network_id": "Remote Access"}),
        example!(unifi_get_wlan {"wlan_id": "Home Shared"}).with_password(),
        example!(unifi_get_port_forward {"forward_id": "Media Server"}),
        example!(unifi_get_firewall_policy {"policy_id": "Things reach media"}),
        example!(unifi_get_firewall_zone {"zone_id": "internal"}),
        example!(unifi_list_firewall_rules {}).legacy(),
        example!(unifi_get_firewall_rule {"rule_id": "Things reach media"}).legacy(),
        example!(unifi_get_firewall_group {"group_id": "Media Ports"}),
        example!(unifi_get_port_profile {"profile_id": "Things Only"}),
        example!(unifi_get_route {"route_id": "Workshop"}),
        example!(unifi_get_dns_record {"record_id": "nas.home.example"}),
        example!(unifi_get_dynamic_dns {"entry_id": "home.dyn.example"}),
        example!(unifi_get_traffic_rule {"rule_id": "Tablet bedtime"}).legacy(),
        example!(unifi_get_traffic_route {"route_id": "Streaming abroad"}),
        example!(unifi_get_ap_group {"group_id": "Indoors"}),
        example!(unifi_get_user_group {"group_id": "Throttled"}),
        example!(unifi_get_settings {"section": "snmp"}),
        example!(unifi_find_tools {"query": "add a wifi key"}),
        example!(unifi_read {"tool": "unifi_list_routes"}),
    ]
}

pub fn changes() -> Vec<Example> {
    let [radius, account, option, task] = unseeded();
    let lab = json!({"name": "Lab", "vlan_id": 50, "subnet": "10.50.0.0/24"});
    let composites = [
        example!(unifi_create_iot_network {"name": "iot", "vlan_id": 40, "passphrase": "planted-passphrase"}),
        example!(unifi_create_guest_network {"name": "cafe", "ssid": "Cafe", "vlan_id": 41, "passphrase": "planted-passphrase"}),
        example!(unifi_provision_homelab_service {
            "name": "git", "mac": NEW_MAC, "ip": "10.0.10.9", "network_id": "Servers", "ports": [22, 443], "wan_expose": true
        }),
    ];
    let mut examples = vec![
        example!(unifi_rename_device {"device_id": "Office AP", "name": "Attic AP"}),
        example!(unifi_rename_devices {"names": {"Office AP": "Garage AP", "Garage AP": "Office AP"}}),
        example!(unifi_locate_device {"device_id": "02-00-00-00-00-04", "enabled": true}),
        example!(unifi_set_device_led {"device_id": "Office AP", "mode": "off"}),
        example!(unifi_set_ports {"device_id": "Core Switch", "ports": [
            {"port_idx": 5, "name": "Camera", "native_network": "Smart Home", "tagged_networks": ["Servers"], "poe_mode": "off"},
            {"port_idx": 4, "profile": "", "enabled": false},
        ]}),
        example!(unifi_set_radio {"device_id": "Garage AP", "band": "5g", "channel": 36, "width": 80, "power": 17, "min_rssi": "off"}),
        example!(unifi_set_outlet {"device_id": "Rack PDU", "index": 3, "enabled": false, "name": "Fan"}),
        example!(unifi_update_client {"mac": LAPTOP, "updates": {
            "name": "Spare", "note": "Lent out", "usergroup_id": "Throttled", "fixed_ip": "192.168.1.30",
            "local_dns_record": "spare.home.example", "virtual_network_override_id": "Servers",
        }}),
        example!(unifi_block_client {"mac": "Work Laptop"}),
        example!(unifi_unblock_client {"mac": "02:00:00:ff:00:03"}),
        example!(unifi_quarantine_client {"mac": "NAS"}),
        example!(unifi_create_static_dhcp_lease {"mac": LAPTOP, "ip": "10.0.10.9"}),
        example!(unifi_create_static_dhcp_lease {"mac": NEW_MAC, "ip": "10.0.10.9", "name": "New"}),
        example!(unifi_delete_static_dhcp_lease {"mac": "Printer"}),
        Example::new("unifi_create_vlan", lab.clone()),
        example!(unifi_create_vlan {"name": "Trunk", "vlan_id": 51, "purpose": "vlan-only"}),
        example!(unifi_update_vlan {"network_id": "Smart Home", "updates": {"dhcpd_dns_1": "10.0.10.51", "domain_name": "iot.example"}}),
        example!(unifi_update_vlan {"network_id": "Visitors", "updates": {"name": "Guests", "ip_subnet": "10.50.8.0/22"}}),
        example!(unifi_delete_vlan {"network_id": "Lab"}).after("unifi_create_vlan", lab.clone()),
        example!(unifi_delete_vlan {"network_id": "Lab"})
            .after("unifi_create_vlan", lab.clone())
            .after("unifi_update_firewall_zone", json!({"zone_id": "Workbench", "updates": {"network_ids": ["Lab"]}})),
        example!(unifi_set_vpn_enabled {"network_id": "Travel Tunnel", "enabled": true}),
        example!(unifi_create_wlan {"name": "Lab", "passphrase": "planted-passphrase", "network_id": "Servers", "wpa_mode": "wpa3"}),
        example!(unifi_create_wlan {"name": "Open", "security": "open", "network_id": "Visitors", "wlan_band": "5g", "ap_group_ids": ["Indoors"]}),
        example!(unifi_update_wlan {"wlan_id": "Home", "updates": {"x_passphrase": "planted-new-passphrase", "l2_isolation": true}}),
        example!(unifi_delete_wlan {"wlan_id": "Home Shared"}),
        example!(unifi_add_wlan_key {"wlan_id": "Home Shared", "passphrase": "planted-private-key", "network_id": "Visitors"}),
        example!(unifi_remove_wlan_key {"wlan_id": "Home Shared", "network_id": "Servers"}),
        example!(unifi_create_port_forward {"name": "Web", "fwd": "10.0.10.51", "fwd_port": 443, "dst_port": 8443, "src": "198.51.100.0/24"}),
        example!(unifi_update_port_forward {"forward_id": "Old Game Server", "updates": {"enabled": true, "src": "any"}}),
        example!(unifi_delete_port_forward {"forward_id": "Media Server"}),
        example!(unifi_create_firewall_policy {
            "name": "Hub reaches DNS", "action": "allow", "source_zone": "Internal", "destination_zone": "Internal",
            "source_network_ids": ["Smart Home"], "destination_addresses": ["10.0.10.51"], "destination_ports": "53",
            "before": "Things stay off servers",
        }),
        example!(unifi_update_firewall_policy {"policy_id": "Things reach media", "updates": {"action": "BLOCK", "destination": {"ips": ["10.0.10.9"]}}}),
        example!(unifi_delete_firewall_policy {"policy_id": "Things reach media"}),
        example!(unifi_reorder_firewall_policies {"policy_ids": ["Things stay off servers", "Things reach media"]}),
        example!(unifi_create_firewall_zone {"name": "Untrusted", "network_ids": ["Smart Home", "Visitors"]}),
        example!(unifi_update_firewall_zone {"zone_id": "Workbench", "updates": {"name": "Bench", "network_ids": ["Servers"]}}),
        example!(unifi_delete_firewall_zone {"zone_id": "Workbench"}),
        example!(unifi_create_firewall_rule {"name": "Replies", "ruleset": "LAN_IN", "action": "accept", "state_established": true, "dst_port": "53"}).legacy(),
        example!(unifi_update_firewall_rule {"rule_id": "Things stay off servers", "updates": {"dst_networkconf_id": "any", "rule_index": 20010}}).legacy(),
        example!(unifi_delete_firewall_rule {"rule_id": "Things reach media"}).legacy(),
        example!(unifi_create_firewall_group {"name": "Web", "group_type": "port-group", "members": [80, "443"]}),
        example!(unifi_update_firewall_group {"group_id": "Storage Hosts", "updates": {"group_members": ["10.0.10.9"]}}),
        example!(unifi_delete_firewall_group {"group_id": "Web"})
            .after("unifi_create_firewall_group", json!({"name": "Web", "group_type": "port-group", "members": ["80"]})),
        example!(unifi_create_port_profile {"name": "Trunk", "native_networkconf_id": "Default", "excluded_networkconf_ids": ["Visitors"]}),
        example!(unifi_update_port_profile {"profile_id": "Things Only", "updates": {"tagged_vlan_mgmt": "auto", "isolation": true}}),
        example!(unifi_delete_port_profile {"profile_id": "Spare"}).after("unifi_create_port_profile", json!({"name": "Spare"})),
        example!(unifi_create_route {"name": "Barn", "destination": "192.168.78.0/24", "next_hop": "192.168.1.41"}),
        example!(unifi_update_route {"route_id": "Workshop", "updates": {"static-route_distance": "5"}}),
        example!(unifi_delete_route {"route_id": "Workshop"}),
        example!(unifi_create_dns_record {"key": "git.home.example", "value": "10.0.10.9"}),
        example!(unifi_update_dns_record {"record_id": "nas.home.example", "updates": {"value": "10.0.10.9"}}),
        example!(unifi_delete_dns_record {"record_id": "media.home.example"}),
        example!(unifi_create_dynamic_dns {"host_name": "b.dyn.example", "service": "cloudflare", "interface": "wan2", "login": "planted-login", "x_password": "planted-token"}),
        example!(unifi_update_dynamic_dns {"entry_id": "home.dyn.example", "updates": {"x_password": "planted-token"}}),
        example!(unifi_delete_dynamic_dns {"entry_id": "home.dyn.example"}),
        example!(unifi_create_traffic_rule {
            "description": "No games", "action": "BLOCK", "matching_target": "DOMAIN", "domains": [{"domain": "games.example"}],
            "target_devices": [{"type": "NETWORK", "network_id": "Visitors"}],
        }).legacy(),
        example!(unifi_update_traffic_rule {"rule_id": "Tablet bedtime", "updates": {"enabled": false}}).legacy(),
        example!(unifi_delete_traffic_rule {"rule_id": "Tablet bedtime"}).legacy(),
        Example::new("unifi_create_radius_profile", radius.clone()),
        example!(unifi_update_radius_profile {"profile_id": "Staff", "updates": {"vlan_enabled": true}}).after("unifi_create_radius_profile", radius.clone()),
        example!(unifi_delete_radius_profile {"profile_id": "Staff"}).after("unifi_create_radius_profile", radius),
        Example::new("unifi_create_radius_account", account.clone()),
        example!(unifi_update_radius_account {"account_id": "ada", "updates": {"x_password": "planted-other"}}).after("unifi_create_radius_account", account.clone()),
        example!(unifi_delete_radius_account {"account_id": "ada"}).after("unifi_create_radius_account", account),
        Example::new("unifi_create_dhcp_option", option.clone()),
        example!(unifi_update_dhcp_option {"option_id": "Phones", "updates": {"code": 160}}).after("unifi_create_dhcp_option", option.clone()),
        example!(unifi_delete_dhcp_option {"option_id": "Phones"}).after("unifi_create_dhcp_option", option),
        Example::new("unifi_create_scheduled_task", task.clone()),
        example!(unifi_update_scheduled_task {"task_id": "Nightly", "updates": {"cron_expr": "0 5 * * *"}}).after("unifi_create_scheduled_task", task.clone()),
        example!(unifi_delete_scheduled_task {"task_id": "Nightly"}).after("unifi_create_scheduled_task", task),
        example!(unifi_update_device {"device_id": "Core Switch", "updates": {
            "jumboframe_enabled": true, "port_overrides": [{"port_idx": 5, "speed": 100}], "port_overrides[6].isolation": true,
        }}),
        example!(unifi_create_traffic_route {
            "description": "Laptop abroad", "network_id": "Travel Tunnel", "matching_target": "INTERNET",
            "target_devices": [{"type": "CLIENT", "client_mac": LAPTOP}],
        }),
        example!(unifi_update_traffic_route {"route_id": "Streaming abroad", "updates": {"kill_switch_enabled": true}}),
        example!(unifi_delete_traffic_route {"route_id": "Streaming abroad"}),
        example!(unifi_create_ap_group {"name": "Outdoors", "device_macs": ["Garage AP"]}),
        example!(unifi_update_ap_group {"group_id": "Indoors", "updates": {"device_macs": ["Office AP"]}}),
        example!(unifi_delete_ap_group {"group_id": "Spare"}).after("unifi_create_ap_group", json!({"name": "Spare"})),
        example!(unifi_create_user_group {"name": "Slow", "qos_rate_max_down": 1000}),
        example!(unifi_update_user_group {"group_id": "Throttled", "updates": {"qos_rate_max_up": -1}}),
        example!(unifi_delete_user_group {"group_id": "Spare"}).after("unifi_create_user_group", json!({"name": "Spare"})),
        example!(unifi_update_settings {"section": "ntp", "updates": {"ntp_server_1": "time.example"}}),
        example!(unifi_update_settings {"section": "snmp", "updates": {"enabled": true, "community": "planted-community"}}),
        example!(unifi_update_settings {"section": "ips", "updates": {
            "ips_mode": "ids", "honeypot_enabled": true, "honeypot": [{"ip_address": "10.0.10.2", "network_id": "Servers", "version": "v4"}],
        }}),
        example!(unifi_update_content_filter {"filter_id": "Family Filter", "updates": {"block_list": [], "network_ids": ["Default"]}}),
        example!(unifi_batch {"commands": [
            {"tool": "unifi_create_vlan", "arguments": lab},
            {"tool": "create_wlan", "arguments": {"name": "Lab", "passphrase": "planted-passphrase", "network_id": "Lab"}},
            {"tool": "update_vlan", "arguments": {"network_id": "Lab", "updates": {"name": "Bench"}}},
            {"tool": "set_ports", "arguments": {"device_id": "Core Switch", "ports": [{"port_idx": 5, "native_network": "Bench"}]}},
            {"tool": "set_ports", "arguments": {"device_id": "Core Switch", "ports": [{"port_idx": 6, "name": "Spare"}]}},
            {"tool": "delete_route", "arguments": {"route_id": "Workshop"}},
        ]}),
        example!(unifi_write {"tool": "unifi_update_wlan", "arguments": {"wlan_id": "Home", "updates": {"x_passphrase": "planted-other"}}}),
        example!(unifi_undo {"audit_id": "@/audit_id"}).after("unifi_delete_route", json!({"route_id": "Workshop"})),
    ];
    examples.extend(composites.into_iter().flat_map(|example| [example.clone(), example.legacy()]));
    examples
}

pub fn actions() -> Vec<Example> {
    vec![
        example!(unifi_restart_device {"device_id": "Office AP"}),
        example!(unifi_power_cycle_port {"device_id": "Core Switch", "port_idx": 2}),
        example!(unifi_upgrade_device {"device_id": "Office AP"}),
        example!(unifi_adopt_device {"device_id": "02:00:00:00:00:0a"}),
        example!(unifi_provision_device {"device_id": "Gateway"}),
        example!(unifi_reconnect_client {"mac": LAPTOP}),
        example!(unifi_forget_client {"mac": "Old Laptop"}),
        example!(unifi_authorize_guest {"mac": "02:00:00:01:00:0a", "minutes": 60}),
        example!(unifi_unauthorize_guest {"mac": "02:00:00:01:00:0a"}),
        example!(unifi_create_vouchers {"minutes": 60, "count": 2}),
        example!(unifi_revoke_voucher {"voucher_id": "@/items/0/id"}).after("unifi_list_vouchers", json!({})),
    ]
}
