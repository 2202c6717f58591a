//! The collections under `rest/`.

use super::rules::Rule::*;
use super::rules::{BLANK_IPV4, Fields, LIST, MACS, NAME, NETWORK, NETWORKS, PREFERENCE, Rule, TEXT, TEXTS};
use super::{Api, Collection};

const RADIUS_PROFILE: Rule = Blank(&Id("radiusprofile"));
const RATE: Rule = Or(&Int(2, 100_000), "-1");
const ENABLED: &str = r#"{"enabled":true}"#;

const fn rest(name: &'static str, key: &'static str, fields: Fields) -> Collection {
    Collection::new(name, Api::Legacy, key, fields)
}

const NETWORKCONF: Fields = &[
    ("name", NAME),
    ("purpose", OneOf("corporate guest vlan-only wan remote-user-vpn site-vpn vpn-client")),
    ("vlan", Blank(&Int(2, 4018))),
    ("ip_subnet", Subnet),
    ("networkgroup", OneOf("LAN LAN2 LAN3 LAN4 LAN5 LAN6 LAN7 LAN8")),
    ("dhcpd_leasetime", Int(1, 31_536_000)),
    ("dhcpd_start dhcpd_stop", Ipv4),
    ("dhcpd_dns_1 dhcpd_dns_2 dhcpd_dns_3 dhcpd_dns_4 dhcpd_gateway", BLANK_IPV4),
    ("dhcpd_ip_1 dhcpd_ip_2 dhcpd_ip_3 dhcpd_unifi_controller wan_dns1 wan_dns2 wan_ip wan_gateway", BLANK_IPV4),
    (
        "enabled vlan_enabled dhcpd_enabled dhcpd_dns_enabled internet_access_enabled network_isolation_enabled \
         igmp_snooping dhcpguard_enabled upnp_lan_enabled dhcpd_gateway_enabled dhcpd_ntp_enabled dhcpd_wins_enabled \
         dhcpd_time_offset_enabled dhcpd_boot_enabled dhcp_relay_enabled is_nat auto_scale_enabled ipv6_ra_enabled \
         dhcpdv6_enabled dhcpdv6_dns_auto ipv6_pd_auto_prefixid_enabled wan_vlan_enabled wan_smartq_enabled",
        Bool,
    ),
    (
        "domain_name dhcpd_ntp_1 dhcpd_ntp_2 dhcpd_tftp_server dhcpd_boot_server dhcpd_boot_filename ipv6_subnet \
         ipv6_pd_interface ipv6_pd_prefixid ipv6_pd_start ipv6_pd_stop ipv6_ra_priority ipv6_client_address_assignment \
         dhcpdv6_start dhcpdv6_stop wan_networkgroup wan_username x_wan_password wan_netmask wan_type_v6 \
         wan_load_balance_type vpn_type x_wireguard_private_key wireguard_public_key wireguard_interface \
         wireguard_client_configuration_file openvpn_configuration x_openvpn_password x_ipsec_pre_shared_key",
        TEXT,
    ),
    ("ipv6_interface_type", OneOf("none static pd single_network")),
    ("wan_type", OneOf("dhcp static pppoe disabled")),
    ("setting_preference wan_dns_preference ipv6_setting_preference", PREFERENCE),
    ("local_port wan_vlan wan_failover_priority wan_load_balance_weight", Int(1, 65_535)),
    ("firewall_zone_id", Blank(&Id("zone"))),
    ("radiusprofile_id", RADIUS_PROFILE),
];

const WLANCONF: Fields = &[
    ("name", Text(1, 32)),
    ("security", OneOf("open wpapsk wpaeap wep osen")),
    ("x_passphrase", Passphrase),
    ("networkconf_id", Id("networkconf")),
    ("usergroup_id", Id("usergroup")),
    ("ap_group_ids", List(&Id("apgroups"))),
    ("radiusprofile_id", RADIUS_PROFILE),
    (
        "enabled hide_ssid is_guest l2_isolation wpa3_support wpa3_transition mac_filter_enabled schedule_enabled \
         private_preshared_keys_enabled fast_roaming_enabled bss_transition proxy_arp uapsd_enabled \
         mcastenhance_enabled bc_filter_enabled no2ghz_oui enhanced_iot mlo_enabled",
        Bool,
    ),
    ("wpa_mode", OneOf("wpa2 wpa1 auto")),
    ("wpa_enc", OneOf("auto ccmp gcmp ccmp-256 gcmp-256")),
    ("pmf_mode", OneOf("disabled optional required")),
    ("wlan_bands", List(&OneOf("2g 5g 6g"))),
    ("wlan_band", OneOf("2g 5g both")),
    ("ap_group_mode", OneOf("all groups devices")),
    ("mac_filter_policy", OneOf("allow deny")),
    ("mac_filter_list bc_filter_list", MACS),
    ("schedule_with_duration", LIST),
    ("dtim_mode", OneOf("default custom")),
    ("dtim_ng dtim_na group_rekey", Int(0, 86_400)),
    ("setting_preference minrate_setting_preference", PREFERENCE),
    ("private_preshared_keys", List(&Object("password", &[("password", Passphrase), ("networkconf_id", NETWORK)]))),
];

const FIREWALLRULE: Fields = &[
    ("name", NAME),
    (
        "ruleset",
        OneOf(
            "WAN_IN WAN_OUT WAN_LOCAL LAN_IN LAN_OUT LAN_LOCAL GUEST_IN GUEST_OUT GUEST_LOCAL WANv6_IN WANv6_OUT \
             WANv6_LOCAL LANv6_IN LANv6_OUT LANv6_LOCAL GUESTv6_IN GUESTv6_OUT GUESTv6_LOCAL",
        ),
    ),
    ("rule_index", Int(2000, 49_999)),
    ("action", OneOf("accept drop reject")),
    ("protocol protocol_v6", Blank(&OneOf("all tcp udp tcp_udp icmp icmpv6 igmp gre esp ah"))),
    ("enabled logging state_new state_established state_related state_invalid protocol_match_excepted", Bool),
    ("src_mac_address", Blank(&Mac)),
    ("src_address dst_address src_address_ipv6 dst_address_ipv6", Blank(&Addresses)),
    ("src_port dst_port", Blank(&Ports)),
    ("src_firewallgroup_ids dst_firewallgroup_ids", List(&Id("firewallgroup"))),
    ("src_networkconf_id dst_networkconf_id", NETWORK),
    ("src_networkconf_type dst_networkconf_type", OneOf("NETv4 ADDRv4")),
    ("icmp_typename icmpv6_typename ipsec", TEXT),
    ("setting_preference", PREFERENCE),
];

/// Serves both a port profile and a single port's override.
const PORT_OVERRIDE: Fields = &[
    ("port_idx", Int(1, 64)),
    ("name", Text(0, 128)),
    ("portconf_id", Blank(&Id("portconf"))),
    ("native_networkconf_id voice_networkconf_id", NETWORK),
    ("excluded_networkconf_ids", NETWORKS),
    ("forward", OneOf("all native customize disabled")),
    ("tagged_vlan_mgmt", OneOf("auto block_all custom")),
    ("poe_mode", OneOf("auto pasv24 passthrough off")),
    ("op_mode", OneOf("switch mirror aggregate")),
    ("speed", OneOf("10 100 1000 2500 5000 10000 25000")),
    ("dot1x_ctrl", OneOf("auto force_authorized force_unauthorized mac_based multi_host")),
    ("autoneg full_duplex isolation stp_port_mode lldpmed_enabled port_security_enabled", Bool),
    ("stormctrl_bcast_enabled egress_rate_limit_kbps_enabled", Bool),
    ("port_security_mac_address", MACS),
    ("setting_preference", PREFERENCE),
];

const RADIO: Fields = &[
    ("radio", OneOf("ng na 6e ad")),
    ("channel", Or(&Int(1, 233), "auto")),
    ("ht", OneOf("20 40 80 160 240 320")),
    ("tx_power_mode", OneOf("auto low medium high custom disabled")),
    ("tx_power", Or(&Int(0, 49), "auto")),
    ("min_rssi_enabled", Bool),
    ("min_rssi", Int(-90, -67)),
];

const DEVICE: Fields = &[
    ("name", Text(0, 128)),
    ("disabled", Bool),
    ("led_override", OneOf("default on off")),
    ("mgmt_network_id", NETWORK),
    ("config_network", Object("type", &[("type", OneOf("dhcp static")), ("ip", Ipv4)])),
    ("port_overrides", List(&Object("port_idx", PORT_OVERRIDE))),
    ("radio_table", List(&Object("radio", RADIO))),
    ("outlet_overrides", List(&Object("index", &[("index", Int(1, 64)), ("relay_state cycle_enabled", Bool)]))),
];

const USER: Fields = &[
    ("mac", Mac),
    ("name note local_dns_record", TEXT),
    ("noted use_fixedip local_dns_record_enabled fixed_ap_enabled virtual_network_override_enabled", Bool),
    ("fixed_ip", BLANK_IPV4),
    ("fixed_ap_mac", Blank(&Mac)),
    ("usergroup_id", Blank(&Id("usergroup"))),
    ("network_id virtual_network_override_id", NETWORK),
];

const PORTFORWARD: Fields = &[
    ("name", NAME),
    ("enabled log src_limiting_enabled", Bool),
    ("dst_port fwd_port", Ports),
    ("fwd", Ipv4),
    ("proto", OneOf("tcp udp tcp_udp")),
    ("src destination_ip", Or(&Addresses, "any")),
    ("pfwd_interface", OneOf("wan wan2 both all")),
    ("src_limiting_type", OneOf("ip firewall_group")),
    ("src_firewall_group_id", Blank(&Id("firewallgroup"))),
];

const ROUTING: Fields = &[
    ("name", NAME),
    ("enabled", Bool),
    ("type", OneOf("static-route")),
    ("static-route_network", Addresses),
    ("static-route_type", OneOf("nexthop-route interface-route blackhole")),
    ("static-route_nexthop", Blank(&Addresses)),
    ("static-route_interface", Or(&NETWORK, "WAN WAN2")),
    ("static-route_distance", Blank(&Int(1, 255))),
    ("gateway_device", Blank(&Mac)),
    ("gateway_type", OneOf("default switch")),
];

pub const COLLECTIONS: &[Collection] = &[
    rest("networkconf", "name", NETWORKCONF)
        .defaults_to(
            r#"{"enabled":true,"internet_access_enabled":true,"is_nat":true,"networkgroup":"LAN","dhcpd_leasetime":86400,
                "ipv6_interface_type":"none","setting_preference":"auto"}"#,
        )
        .auto_owning(
            "dhcpd_dns_enabled dhcpd_leasetime domain_name igmp_snooping dhcpguard_enabled upnp_lan_enabled \
             dhcpd_gateway_enabled dhcpd_ntp_enabled dhcpd_wins_enabled dhcpd_time_offset_enabled dhcpd_tftp_server \
             dhcpd_unifi_controller",
        ),
    rest("wlanconf", "name", WLANCONF)
        .requires("name security")
        .defaults_to(
            r#"{"enabled":true,"wpa_mode":"wpa2","wpa_enc":"ccmp","pmf_mode":"disabled","wlan_band":"both",
                "wlan_bands":["2g","5g"],"ap_group_mode":"all","mac_filter_policy":"allow","bss_transition":true,
                "dtim_mode":"default","dtim_ng":1,"group_rekey":3600,"setting_preference":"auto"}"#,
        )
        .auto_owning(
            "l2_isolation fast_roaming_enabled bss_transition proxy_arp uapsd_enabled mcastenhance_enabled \
             bc_filter_enabled dtim_mode dtim_ng group_rekey",
        ),
    rest("usergroup", "name", &[("name", NAME), ("qos_rate_max_down qos_rate_max_up", RATE)])
        .requires("name")
        .defaults_to(r#"{"qos_rate_max_down":-1,"qos_rate_max_up":-1}"#),
    rest(
        "firewallgroup",
        "name group_type",
        &[
            ("name", Text(1, 64)),
            ("group_type", OneOf("address-group ipv6-address-group port-group")),
            ("group_members", TEXTS),
        ],
    )
    .requires("name group_type"),
    rest("firewallrule", "ruleset name", FIREWALLRULE)
        .requires("name ruleset rule_index action")
        .defaults_to(
            r#"{"enabled":true,"protocol":"all","protocol_v6":"all","src_networkconf_type":"NETv4","dst_networkconf_type":"NETv4",
                "setting_preference":"auto"}"#,
        )
        .auto_owning("state_established state_related"),
    rest("portforward", "name", PORTFORWARD)
        .defaults_to(r#"{"enabled":true,"proto":"tcp_udp","src":"any","pfwd_interface":"wan","destination_ip":"any",
            "src_limiting_type":"ip"}"#),
    rest("portconf", "name", PORT_OVERRIDE)
        .requires("name")
        .defaults_to(
            r#"{"forward":"all","tagged_vlan_mgmt":"auto","poe_mode":"auto","op_mode":"switch","autoneg":true,
                "dot1x_ctrl":"force_authorized","stp_port_mode":true,"lldpmed_enabled":true,"setting_preference":"auto"}"#,
        )
        .auto_owning("isolation autoneg stp_port_mode stormctrl_bcast_enabled lldpmed_enabled egress_rate_limit_kbps_enabled"),
    rest("routing", "name", ROUTING)
        .requires("name type static-route_network static-route_type")
        .defaults_to(r#"{"enabled":true,"static-route_distance":1,"gateway_type":"default"}"#),
    rest(
        "dynamicdns",
        "host_name interface",
        &[("service host_name login x_password server", Word), ("interface", OneOf("wan wan2"))],
    )
    .requires("service host_name")
    .defaults_to(r#"{"interface":"wan"}"#),
    rest("radiusprofile", "name", &[("name", NAME), ("auth_servers acct_servers", LIST), ("use_usg_auth_server", Bool)])
        .requires("name"),
    rest("account", "name", &[("name x_password", NAME), ("vlan", Blank(&Int(2, 4018))), ("enabled", Bool)])
        .requires("name")
        .defaults_to(ENABLED),
    rest("dpigroup", "name", &[("name", NAME), ("dpiapp_ids", TEXTS)]).requires("name"),
    rest("dpiapp", "name", &[("name", NAME), ("enabled blocked log", Bool), ("apps cats", LIST)]).defaults_to(ENABLED),
    rest("user", "mac", USER).requires("mac").live_with("blocked"),
    rest("device", "mac", DEVICE).defaults_to(r#"{"led_override":"default"}"#).live_with("mac locating adopted"),
    rest("setting", "key", &[]),
];
