//! The collections under `v2/`, where a PUT replaces the whole object.

use super::rules::Rule::*;
use super::rules::{Fields, LIST, MACS, NAME, NETWORK, NETWORKS, Rule, TEXT, TEXTS};
use super::{Api, Collection};

const fn v2(name: &'static str, key: &'static str, fields: Fields) -> Collection {
    Collection::new(name, Api::V2, key, fields)
}

const SCHEDULE: Rule = Object("mode", &[("mode", OneOf("ALWAYS EVERY_DAY EVERY_WEEK ONE_TIME_ONLY CUSTOM"))]);

const SIDE: Rule = Object(
    "zone_id matching_target",
    &[
        ("zone_id", Id("zone")),
        ("matching_target", OneOf("ANY IP NETWORK CLIENT MAC WEB APP APP_CATEGORY REGION")),
        ("matching_target_type port_matching_type", OneOf("ANY SPECIFIC OBJECT")),
        ("ips", List(&Addresses)),
        ("network_ids", NETWORKS),
        ("ip_group_id port_group_id", Blank(&Id("firewallgroup"))),
        ("port", Blank(&Ports)),
        ("client_macs", MACS),
        ("web_domains regions", TEXTS),
        ("match_opposite_ips match_opposite_networks match_opposite_ports", Bool),
    ],
);

const POLICY: Fields = &[
    ("name", NAME),
    ("action", OneOf("ALLOW BLOCK REJECT")),
    ("enabled create_allow_respond logging match_ip_sec match_opposite_protocol", Bool),
    ("source destination", SIDE),
    ("schedule", SCHEDULE),
    ("protocol", OneOf("all tcp udp tcp_udp icmp icmpv6 igmp gre esp ah")),
    ("ip_version", OneOf("BOTH IPV4 IPV6")),
    ("connection_state_type", OneOf("ALL RESPOND_ONLY CUSTOM")),
    ("connection_states", List(&OneOf("NEW ESTABLISHED RELATED INVALID"))),
    ("description icmp_typename icmp_v6_typename", TEXT),
];

const TRAFFIC: Fields = &[
    ("description next_hop", TEXT),
    ("enabled kill_switch_enabled", Bool),
    ("action", OneOf("BLOCK ALLOW")),
    ("matching_target", OneOf("INTERNET IP DOMAIN APP APP_CATEGORY REGION LOCAL_NETWORK")),
    (
        "target_devices",
        List(&Object(
            "type",
            &[("type", OneOf("ALL_CLIENTS CLIENT NETWORK")), ("client_mac", Mac), ("network_id", NETWORK)],
        )),
    ),
    ("domains", List(&Object("domain", &[("domain", Text(1, 253))]))),
    ("ip_addresses", List(&Object("ip_or_subnet", &[("ip_or_subnet", Addresses)]))),
    ("ip_ranges", List(&Object("ip_start ip_stop", &[("ip_start ip_stop", Addresses)]))),
    ("regions", TEXTS),
    ("app_ids app_category_ids", LIST),
    ("network_id", Id("networkconf")),
    ("network_ids", NETWORKS),
    ("schedule", SCHEDULE),
    ("bandwidth_limit", Object("", &[("enabled", Bool)])),
];

pub const COLLECTIONS: &[Collection] = &[
    v2("zone", "name", &[("name", NAME), ("network_ids", NETWORKS)]).requires("name"),
    v2("firewall-policies", "name", POLICY)
        .requires("name action enabled source destination schedule protocol ip_version")
        .defaults_to(
            r#"{"connection_state_type":"ALL","connection_states":[],"create_allow_respond":false,"logging":false,
                "description":"","icmp_typename":"ANY","icmp_v6_typename":"ANY","match_ip_sec":false,
                "match_opposite_protocol":false}"#,
        ),
    v2("apgroups", "name", &[("name", NAME), ("device_macs", MACS), ("for_wlanconf", Bool)]).requires("name device_macs"),
    v2("trafficrules", "description", TRAFFIC).requires("action matching_target target_devices").defaults_to(
        r#"{"enabled":true,"app_ids":[],"app_category_ids":[],"domains":[],"ip_addresses":[],"ip_ranges":[],"regions":[],
            "network_ids":[],"schedule":{"mode":"ALWAYS"},
            "bandwidth_limit":{"enabled":false,"download_limit_kbps":1024,"upload_limit_kbps":1024}}"#,
    ),
    v2("trafficroutes", "description", TRAFFIC)
        .requires("network_id matching_target target_devices")
        .defaults_to(r#"{"enabled":true,"kill_switch_enabled":false,"next_hop":""}"#),
    v2(
        "static-dns",
        "key record_type value",
        &[
            ("key value", Text(1, 1024)),
            ("record_type", OneOf("A AAAA CNAME MX NS PTR SRV TXT")),
            ("enabled", Bool),
            ("ttl", Int(0, 604_800)),
            ("port priority weight", Int(0, 65_535)),
        ],
    )
    .requires("key record_type value")
    .defaults_to(r#"{"enabled":true,"ttl":0,"port":0,"priority":0,"weight":0}"#),
    v2(
        "content-filtering",
        "name",
        &[
            ("name", NAME),
            ("enabled", Bool),
            ("categories allow_list block_list safe_search", TEXTS),
            ("client_macs", MACS),
            ("network_ids", NETWORKS),
            ("schedule", SCHEDULE),
        ],
    )
    .requires("name enabled")
    .defaults_to(r#"{"categories":[],"allow_list":[],"block_list":[],"safe_search":[],"client_macs":[],"network_ids":[]}"#),
];
