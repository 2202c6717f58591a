//! The calls that random sessions are made of, by topic.
//!
//! In a template, `"$name"` stands for one value of that pool, `any([…])` for one of its choices, and a member whose
//! name ends in `?` is sometimes left out. The pools are small, so that calls meet on one name, VLAN or port.
//!
//! Three values differ from console to console, and are filled in at the call: `"#x"` is the id of the network x,
//! `"@0"` is the audit id of the first call that was applied before the session, and `"@voucher"` is a voucher's id.

use serde_json::{Value, json};
use simulator::Firewall;

pub type Template = (&'static str, Value);

/// The member that holds the choices of [`any`].
pub const CHOICES: &str = "$";

macro_rules! any {
    ($($choices:tt)*) => { json!({CHOICES: [$($choices)*]}) };
}

macro_rules! templates {
    ($($tool:ident $arguments:tt)*) => { vec![$((stringify!($tool), json!($arguments))),*] };
}

pub fn pool(name: &str) -> Value {
    match name {
        "name" => json!(["x", "y", "z"]),
        "flag" => json!([true, false]),
        "secret" => json!(["planted-one", "planted-two", "planted-three"]),
        "vlan" => json!([60, 61, 62, 63, 64, 30]),
        "subnet" => json!(["10.0.60.0/24", "10.0.61.0/24", "10.0.62.0/24", "10.0.64.0/23", "10.0.30.0/24"]),
        "address" => json!(["10.0.10.60", "10.0.10.61", "10.0.10.51", "10.0.60.9", "192.168.1.54"]),
        "port" => json!([22, 53, 443, 32400]),
        "network" => json!(["x", "y", "#x", "Servers", "Servers", "Visitors", "Smart Home", "Default"]),
        "wlan" => json!(["x", "y", "Home Shared", "Home Things", "Home Visitors"]),
        "zone" => json!(["Internal", "Internal", "Internal", "x", "Hotspot", "Workbench", "Dmz", "External"]),
        "own zone" => json!(["x", "y", "Workbench"]),
        "rule" => json!(["x", "y", "Things reach media", "Things stay off servers", "Isolate x"]),
        "address group" => json!(["x", "Storage Hosts"]),
        "port group" => json!(["y", "Media Ports"]),
        "group" => json!(["x", "y", "Storage Hosts", "Media Ports"]),
        "forward" => json!(["x", "y", "Media Server", "Old Game Server", "x 22"]),
        "profile" => json!(["x", "y", "Things Only"]),
        "switch" => json!(["Core Switch", "Core Switch", "02:00:00:00:00:02", "Office Switch"]),
        "switch port" => json!([4, 5, 5, 10]),
        "access point" => json!(["Office AP", "Garage AP", "02:00:00:00:00:05", "x"]),
        "device name" => json!(["x", "y", "Office AP", "Garage AP"]),
        "client" => json!(["02:00:00:01:00:02", "Work Laptop", "NAS", "Printer", "02:00:00:aa:00:01", "x"]),
        "mac" => json!(["02:00:00:01:00:02", "02:00:00:01:00:01", "02:00:00:aa:00:01"]),
        "host" => json!(["x.example", "y.example", "nas.home.example", "media.home.example", "printer.home.example"]),
        "public host" => json!(["x.dyn.example", "y.dyn.example", "home.dyn.example"]),
        "camera" => json!(["Driveway", "Driveway", "Back Garden", "x"]),
        "recording" => json!(["always", "never", "detections"]),
        "door" => json!(["Front Door", "Side Gate"]),
        "person" => json!(["Resident One", "Lodger Three"]),
        _ => panic!("there is no pool {name}"),
    }
}

/// Topics whose calls bear on each other. A session draws on one of these lists.
pub fn themes(firewall: Firewall) -> Vec<Vec<Template>> {
    let rules = || if firewall == Firewall::Zones { [zones(), policies()].concat() } else { legacy_rules() };
    let mut themes = vec![
        [networks(), wlans()].concat(),
        [networks(), rules(), composites()].concat(),
        rules(),
        [rules(), groups(), forwards()].concat(),
        [networks(), ports()].concat(),
        [networks(), clients(), composites(), forwards()].concat(),
        [devices(), wlans(), wlan_groups()].concat(),
        [clients(), dns(), wlan_groups()].concat(),
        [networks(), routing(), settings(), services()].concat(),
        [cameras(), doors()].concat(),
    ];

    // Only this one has the tools of the other firewall generation, which both consoles must refuse.
    themes.push([themes.concat(), zones(), policies(), legacy_rules(), actions()].concat());
    themes
}

fn networks() -> Vec<Template> {
    templates! {
        unifi_create_vlan {"name": "$name", "vlan_id": "$vlan", "subnet": "$subnet"}
        unifi_create_vlan {"name": "x", "vlan_id": "$vlan", "subnet": "$subnet", "purpose?": "guest"}
        unifi_create_vlan {"name": any!["$name", "Visitors"], "vlan_id": "$vlan", "purpose": "vlan-only"}
        unifi_update_vlan {"network_id": "$network", "updates": any![
            {"name": "$name"}, {"vlan": "$vlan"}, {"ip_subnet": "$subnet"}, {"purpose": any!["guest", "corporate"]},
        ]}
        unifi_update_vlan {"network_id": "$network", "updates": any![
            {"dhcpd_dns_1": any!["192.0.2.1", ""]}, {"dhcpd_dns_2": "192.0.2.2"}, {"dhcpd_enabled": "$flag"},
            {"igmp_snooping": "$flag"}, {"setting_preference": "auto"}, {"network_isolation_enabled": "$flag"},
            {"internet_access_enabled": "$flag"}, {"enabled": "$flag"}, {"domain_name": "$host"},
        ]}
        unifi_delete_vlan {"network_id": any!["$name", "$network"]}
    }
}

fn wlans() -> Vec<Template> {
    templates! {
        unifi_create_wlan {"name": "$name", "network_id": "$network", "passphrase": "$secret", "wpa_mode?": "wpa3"}
        unifi_create_wlan {"name": "$name", "network_id": "$network", "security": "open", "ap_group_ids?": [any!["x", "Indoors"]]}
        unifi_update_wlan {"wlan_id": "$wlan", "updates": any![
            {"name": "$name"}, {"networkconf_id": "$network"}, {"x_passphrase": "$secret"}, {"hide_ssid": "$flag"},
            {"wpa_mode": any!["wpa2", "wpa3"]}, {"security": any!["open", "wpapsk"]}, {"wlan_band": any!["5g", "both"]},
            {"usergroup_id": any!["x", "Throttled"]}, {"setting_preference": "auto"}, {"mac_filter_list": ["$mac"]},
        ]}
        unifi_add_wlan_key {"wlan_id": "$wlan", "network_id": "$network", "passphrase": "$secret"}
        unifi_remove_wlan_key {"wlan_id": any!["Home Shared", "$wlan"], "network_id": "$network"}
        unifi_remove_wlan_key {"wlan_id": "$wlan", "passphrase": "$secret"}
        unifi_delete_wlan {"wlan_id": "$wlan"}
    }
}

fn wlan_groups() -> Vec<Template> {
    templates! {
        unifi_create_ap_group {"name": "$name", "device_macs?": ["$access point"]}
        unifi_update_ap_group {"group_id": any!["x", "Indoors"], "updates": any![{"name": "$name"}, {"device_macs": ["$access point"]}]}
        unifi_delete_ap_group {"group_id": any!["$name", "Indoors"]}
        unifi_create_user_group {"name": "$name", "qos_rate_max_down?": 1000}
        unifi_update_user_group {"group_id": any!["x", "Throttled"], "updates": any![{"name": "$name"}, {"qos_rate_max_up": any![-1, 500]}]}
        unifi_delete_user_group {"group_id": any!["$name", "Throttled"]}
    }
}

fn composites() -> Vec<Template> {
    templates! {
        unifi_create_iot_network {"name": "$name", "vlan_id": "$vlan", "passphrase": "$secret", "ssid?": "$name", "isolate?": false}
        unifi_create_guest_network {"name": "$name", "vlan_id": "$vlan", "passphrase": "$secret", "ssid": "$name"}
        unifi_provision_homelab_service {
            "name": "$name", "mac": "$mac", "ip": "$address", "network_id": any!["Servers", "$network"], "ports": ["$port"],
            "wan_expose": "$flag",
        }
    }
}

fn zones() -> Vec<Template> {
    templates! {
        unifi_create_firewall_zone {"name": "$name", "network_ids?": ["$network"]}
        unifi_update_firewall_zone {"zone_id": any!["$zone", "Hotspot", "$own zone"], "updates": {
            "network_ids": any![["$network"], ["$network", "Visitors"], []],
        }}
        unifi_update_firewall_zone {"zone_id": "$own zone", "updates": {"name": "$name"}}
        unifi_delete_firewall_zone {"zone_id": "$own zone"}
    }
}

fn policies() -> Vec<Template> {
    templates! {
        unifi_create_firewall_policy {
            "name": "$name", "action": any!["block", "allow"], "source_zone": "Internal", "destination_zone": "Internal",
            "destination_ports?": "$port", "before?": "$rule",
        }
        unifi_create_firewall_policy {
            "name": "$name", "action": any!["block", "allow"], "source_zone": "$zone", "destination_zone": "$zone",
            "source_network_ids?": ["$network"], "destination_address_group?": "$address group",
            "destination_port_group?": "$port group",
        }
        unifi_update_firewall_policy {"policy_id": "$rule", "updates": any![
            {"name": "$name"}, {"action": any!["ALLOW", "BLOCK"]}, {"protocol": any!["udp", "all", "icmp"]},
            {"destination.port": "$port"}, {"destination.ips": ["$address"]}, {"destination.network_ids": ["$network"]},
            {"destination.matching_target": "ANY"}, {"destination.zone_id": "$zone"}, {"enabled": "$flag"},
        ]}
        unifi_reorder_firewall_policies {"policy_ids": any![["$rule", "$rule"], ["Things stay off servers", "$name", "Things reach media"]]}
        unifi_delete_firewall_policy {"policy_id": "$rule"}
    }
}

fn legacy_rules() -> Vec<Template> {
    let index = || any![20000, 20001, 20002, 20003, 20010];
    let target = || any![{"type": "NETWORK", "network_id": "$network"}, {"type": "CLIENT", "client_mac": "$mac"}];
    templates! {
        unifi_create_firewall_rule {
            "name": "$name", "ruleset": any!["LAN_IN", "LAN_IN", "GUEST_IN"], "action": any!["drop", "accept"],
            "rule_index?": index(), "src_networkconf_id?": "$network", "dst_firewallgroup_ids?": ["$group"],
        }
        unifi_create_firewall_rule {"name": "$name", "ruleset": "LAN_IN", "action": "drop", "dst_port?": "$port"}
        unifi_update_firewall_rule {"rule_id": "$rule", "updates": any![
            {"name": "$name"}, {"rule_index": index()}, {"ruleset": "GUEST_IN"}, {"logging": "$flag"},
            {"dst_networkconf_id": any!["$network", "any"]}, {"protocol": any!["udp", "all"]}, {"dst_port": "$port"},
        ]}
        unifi_delete_firewall_rule {"rule_id": "$rule"}
        unifi_create_traffic_rule {"description": "$name", "action": "BLOCK", "matching_target": "INTERNET", "target_devices": [target()]}
        unifi_update_traffic_rule {"rule_id": any!["x", "Tablet bedtime"], "updates": any![
            {"description": "$name"}, {"matching_target": "DOMAIN", "domains": [{"domain": "$host"}]},
            {"matching_target": "INTERNET", "enabled": "$flag"}, {"target_devices": [target()]},
        ]}
        unifi_delete_traffic_rule {"rule_id": any!["$name", "Tablet bedtime"]}
    }
}

fn groups() -> Vec<Template> {
    templates! {
        unifi_create_firewall_group {"name": any!["x", "$group"], "group_type": "address-group", "members": ["$address"]}
        unifi_create_firewall_group {"name": any!["y", "$group"], "group_type": "port-group", "members": ["$port"]}
        unifi_update_firewall_group {"group_id": "$address group", "updates": {"group_members": ["10.0.10.51", "$address"]}}
        unifi_update_firewall_group {"group_id": "$group", "updates": any![{"name": "$name"}, {"group_members": ["$port"]}]}
        unifi_delete_firewall_group {"group_id": "$group"}
    }
}

fn forwards() -> Vec<Template> {
    templates! {
        unifi_create_port_forward {
            "name": "$name", "fwd": "$address", "fwd_port": "$port", "dst_port": "$port", "proto?": any!["tcp", "udp"],
            "enabled?": false, "pfwd_interface?": any!["wan2", "all"],
        }
        unifi_update_port_forward {"forward_id": "$forward", "updates": any![
            {"name": "$name"}, {"dst_port": "$port", "fwd_port": "$port"}, {"enabled": "$flag"},
            {"src": any!["203.0.113.5", "any"]}, {"src_firewall_group_id": any!["$address group", "any"]},
        ]}
        unifi_delete_port_forward {"forward_id": "$forward"}
    }
}

fn ports() -> Vec<Template> {
    templates! {
        unifi_set_ports {"device_id": "$switch", "ports": [{
            "port_idx": "$switch port", "native_network?": "$network", "tagged_networks?": any![["$network"], "all"], "name?": "$name",
        }]}
        unifi_set_ports {"device_id": "$switch", "ports": [any![
            {"port_idx": "$switch port", "enabled": "$flag"},
            {"port_idx": "$switch port", "enabled": true, "native_network": "$network"},
            {"port_idx": "$switch port", "profile": any!["$profile", ""]},
            {"port_idx": "$switch port", "poe_mode": any!["off", "auto"]},
        ]]}
        unifi_update_device {"device_id": "$switch", "updates": any![
            {"mgmt_network_id": "$network"}, {"jumboframe_enabled": "$flag"},
            {"port_overrides": [{"port_idx": "$switch port", "speed": 100}]}, {"port_overrides[5].isolation": "$flag"},
        ]}
        unifi_create_port_profile {"name": "$name", "native_networkconf_id?": "$network", "excluded_networkconf_ids?": ["$network"]}
        unifi_update_port_profile {"profile_id": "$profile", "updates": any![
            {"name": "$name"}, {"native_networkconf_id": "$network"}, {"tagged_vlan_mgmt": any!["auto", "block_all"]},
            {"excluded_networkconf_ids": ["$network"]}, {"forward": any!["all", "native"]},
        ]}
        unifi_delete_port_profile {"profile_id": "$profile"}
    }
}

fn devices() -> Vec<Template> {
    templates! {
        unifi_rename_device {"device_id": "$access point", "name": "$device name"}
        unifi_rename_devices {"names": {"Office AP?": "$device name", "Garage AP": "$device name"}}
        unifi_locate_device {"device_id": "$access point", "enabled": "$flag"}
        unifi_set_device_led {"device_id": "$access point", "mode": any!["on", "off", "default"]}
        unifi_set_radio {
            "device_id": "$access point", "band": "5g", "power": any!["17", "low", "auto"], "channel?": any![36, "auto"],
            "width?": any![20, 80], "min_rssi?": any!["-80", "off"],
        }
        unifi_set_outlet {"device_id": "Rack PDU", "index": any![2, 3], "enabled": "$flag", "name?": "$name"}
    }
}

fn clients() -> Vec<Template> {
    templates! {
        unifi_update_client {"mac": "$client", "updates": any![
            {"name": any!["$name", "NAS"]}, {"note": any!["Lent out", ""]}, {"fixed_ip": any!["$address", ""]},
            {"local_dns_record": "$host"}, {"virtual_network_override_id": any!["$network", ""]},
            {"usergroup_id": any!["x", "Throttled"]},
        ]}
        unifi_create_static_dhcp_lease {"mac": "$client", "ip": "$address", "name?": "$name"}
        unifi_delete_static_dhcp_lease {"mac": "$client"}
        unifi_block_client {"mac": "$client"}
        unifi_unblock_client {"mac": "$client"}
        unifi_quarantine_client {"mac": "$client"}
    }
}

fn dns() -> Vec<Template> {
    templates! {
        unifi_create_dns_record {"key": "$host", "value": "$address"}
        unifi_create_dns_record {"key": "$host", "record_type": any!["CNAME", "TXT"], "value": "$host"}
        unifi_update_dns_record {"record_id": "$host", "updates": any![{"key": "$host"}, {"value": "$address"}, {"enabled": "$flag"}]}
        unifi_delete_dns_record {"record_id": "$host"}
        unifi_create_dynamic_dns {"host_name": "$public host", "service": "afraid", "interface?": "wan2", "login": "me", "x_password": "$secret"}
        unifi_update_dynamic_dns {"entry_id": "$public host", "updates": any![{"host_name": "$public host"}, {"x_password": "$secret"}]}
        unifi_delete_dynamic_dns {"entry_id": "$public host"}
    }
}

fn routing() -> Vec<Template> {
    let destination = || any!["192.168.77.0/24", "192.168.78.0/24"];
    templates! {
        unifi_create_route {"name": "$name", "destination": destination(), "next_hop": "$address"}
        unifi_update_route {"route_id": any!["x", "Workshop"], "updates": any![
            {"name": "$name"}, {"static-route_network": destination()}, {"static-route_type": "blackhole"},
        ]}
        unifi_delete_route {"route_id": any!["$name", "Workshop"]}
        unifi_set_vpn_enabled {"network_id": any!["Travel Tunnel", "Remote Access"], "enabled": "$flag"}
        unifi_create_traffic_route {
            "description": "$name", "network_id": "Travel Tunnel", "matching_target": "INTERNET",
            "target_devices": [{"type": "NETWORK", "network_id": "$network"}],
        }
        unifi_update_traffic_route {"route_id": any!["x", "Streaming abroad"], "updates": any![
            {"description": "$name"}, {"kill_switch_enabled": "$flag"}, {"matching_target": "INTERNET"},
        ]}
        unifi_delete_traffic_route {"route_id": any!["$name", "Streaming abroad"]}
    }
}

fn settings() -> Vec<Template> {
    templates! {
        unifi_update_settings {"section": "ntp", "updates": any![{"ntp_server_1": "$host"}, {"ntp_server_2": "$host"}, {"setting_preference": "auto"}]}
        unifi_update_settings {"section": "snmp", "updates": {"enabled": "$flag", "community?": "$secret"}}
        unifi_update_settings {"section": "ips", "updates": {
            "honeypot_enabled": "$flag", "honeypot?": [{"ip_address": "$address", "network_id": "$network", "version": "v4"}],
        }}
        unifi_update_content_filter {"filter_id": any!["Family Filter", "Family Filter", "x"], "updates": any![
            {"name": "$name"}, {"network_ids": ["$network"]}, {"block_list": any![["$host"], []]},
        ]}
    }
}

fn services() -> Vec<Template> {
    let schedule = || any!["0 4 * * *", "0 5 * * *"];
    templates! {
        unifi_create_radius_profile {"name": "$name", "auth_servers": [{"ip": "$address", "port": 1812, "x_secret": "$secret"}]}
        unifi_update_radius_profile {"profile_id": "$name", "updates": any![{"name": "$name"}, {"vlan_enabled": "$flag"}]}
        unifi_delete_radius_profile {"profile_id": "$name"}
        unifi_create_radius_account {"name": any!["$name", "roaming"], "x_password": "$secret", "vlan?": "$vlan"}
        unifi_update_radius_account {"account_id": any!["x", "roaming"], "updates": any![{"name": "$name"}, {"x_password": "$secret"}]}
        unifi_delete_radius_account {"account_id": any!["$name", "roaming"]}
        unifi_create_dhcp_option {"name": "$name", "code": any![150, 160], "type": "ipaddress"}
        unifi_update_dhcp_option {"option_id": "$name", "updates": any![{"name": "$name"}, {"code": any![150, 160]}]}
        unifi_delete_dhcp_option {"option_id": "$name"}
        unifi_create_scheduled_task {"name": "$name", "cron_expr": schedule(), "upgrade_targets": [{"mac": "$access point"}]}
        unifi_update_scheduled_task {"task_id": "$name", "updates": any![{"name": "$name"}, {"cron_expr": schedule()}]}
        unifi_delete_scheduled_task {"task_id": "$name"}
    }
}

fn cameras() -> Vec<Template> {
    templates! {
        protect_rename_camera {"camera_id": "$camera", "name": any!["x", "Driveway"]}
        protect_set_camera_privacy_mode {"camera_id": "$camera", "enabled": "$flag"}
        protect_set_camera_recording_mode {"camera_id": "$camera", "mode": "$recording"}
        protect_set_motion_sensitivity {"camera_id": "$camera", "sensitivity": any![50, 80]}
        protect_provision_camera {"camera_id": "$camera", "recording_mode": "$recording", "retention_days?": 14, "privacy_enabled?": "$flag"}
        protect_update_camera {"camera_id": "$camera", "updates": any![{"micVolume": any![30, 60]}, {"ledSettings": {"isEnabled": "$flag"}}]}
        protect_update_light {"light_id": "Driveway Light", "updates": any![{"isLightForceEnabled": "$flag"}, {"lightDeviceSettings": {"ledLevel": 6}}]}
        protect_update_chime {"chime_id": "Hall Chime", "updates": any![{"cameraIds": ["$camera"]}, {"volume": any![10, 80]}]}
    }
}

fn doors() -> Vec<Template> {
    templates! {
        access_set_door_lock_rule {"door_id": "$door", "type": any!["keep_lock", "keep_unlock", "reset", "lock_now"]}
        access_set_user_status {"user_id": "$person", "status": any!["active", "deactivated"]}
        access_set_user_policies {"user_id": "$person", "policy_ids": any![["Garden Only"], ["Household", "Garden Only"], []]}
        access_create_visitor {
            "first_name": any!["Courier", "Plumber"], "last_name": "Four", "start_time": 2_000_000_000,
            "end_time": any![2_000_100_000, 2_000_200_000], "door_ids": ["$door"],
        }
        access_delete_visitor {"visitor_id": any!["Courier Four", "Plumber Four"]}
    }
}

fn actions() -> Vec<Template> {
    templates! {
        unifi_restart_device {"device_id": "$access point"}
        unifi_upgrade_device {"device_id": "$access point"}
        unifi_provision_device {"device_id": "$access point"}
        unifi_adopt_device {"device_id": "02:00:00:00:00:0a"}
        unifi_power_cycle_port {"device_id": "$switch", "port_idx": "$switch port"}
        unifi_reconnect_client {"mac": "$client"}
        unifi_forget_client {"mac": "$client"}
        unifi_authorize_guest {"mac": "$client", "minutes": 60}
        unifi_unauthorize_guest {"mac": "$client"}
        unifi_create_vouchers {"minutes": 60}
        unifi_revoke_voucher {"voucher_id": "@voucher"}
        unifi_create_backup {}
        unifi_run_speedtest {}
        protect_reboot_camera {"camera_id": "$camera"}
        protect_goto_ptz_preset {"camera_id": "$camera", "slot": 0}
        access_unlock_door {"door_id": "$door"}
    }
}
