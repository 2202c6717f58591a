//! Both firewall generations, and port forwards.

use super::{ENABLED, MACS, NAME, NETWORK_REF, NETWORK_REFS, PREFERENCE, SCHEDULE, TEXTS};
use crate::{Field as F, Kind, KindSpec, Lifecycle, Storage, Ty};

const GROUP: Ty = Ty::Ref(Kind::FirewallGroup);
const ZONE: Ty = Ty::Ref(Kind::FirewallZone);
const PROTOCOLS: &[&str] = &["all", "tcp", "udp", "tcp_udp", "icmp", "icmpv6", "igmp", "gre", "esp", "ah"];
const PROTOCOL: F = F::choice("protocol", PROTOCOLS).absent("all").initially("all").selector();
const RULE_PORTS: &[&str] = &["src_port", "dst_port"];
const POLICY_PORTS: &[&str] = &["source.port", "source.port_group_id", "destination.port", "destination.port_group_id"];

pub static FIREWALL_GROUP: KindSpec = KindSpec {
    within: &["group_type"],
    create_arguments: &[("name", "name"), ("group_type", "group_type"), ("members", "group_members")],
    fields: &[
        F::new("name", Ty::Text(64)).required().brief(),
        F::choice("group_type", &["address-group", "ipv6-address-group", "port-group"]).required().brief(),
        F::new("group_members", TEXTS).required().selector().about("Addresses or ports"),
    ],
    ..KindSpec::named("firewall group", Storage::Rest("rest/firewallgroup"), "group_id")
};

const RULESETS: &[&str] = &[
    "WAN_IN",
    "WAN_OUT",
    "WAN_LOCAL",
    "LAN_IN",
    "LAN_OUT",
    "LAN_LOCAL",
    "GUEST_IN",
    "GUEST_OUT",
    "GUEST_LOCAL",
    "WANv6_IN",
    "WANv6_OUT",
    "WANv6_LOCAL",
    "LANv6_IN",
    "LANv6_OUT",
    "LANv6_LOCAL",
    "GUESTv6_IN",
    "GUESTv6_OUT",
    "GUESTv6_LOCAL",
];

pub static FIREWALL_RULE: KindSpec = KindSpec {
    within: &["ruleset"],
    fields: &[
        NAME,
        F::choice("ruleset", RULESETS).required().brief(),
        F::choice("action", &["accept", "drop", "reject"]).required().brief(),
        F::new("rule_index", Ty::Int(2000, 49_999)).brief().about("Lower runs first; by default after the last rule"),
        ENABLED,
        PROTOCOL.rests_on(RULE_PORTS),
        F::choice("protocol_v6", PROTOCOLS).absent("all").implied().selector().rests_on(RULE_PORTS),
        F::flag("protocol_match_excepted").implied(),
        F::text("icmp_typename").implied().selector(),
        F::text("icmpv6_typename").implied().selector(),
        F::text("ipsec").implied().selector(),
        F::new("src_address", Ty::Address).selector(),
        F::new("src_address_ipv6", Ty::Address).implied().selector(),
        F::new("src_networkconf_id", NETWORK_REF).selector(),
        F::choice("src_networkconf_type", &["NETv4", "ADDRv4"]).absent("NETv4"),
        F::new("src_firewallgroup_ids", Ty::List(&GROUP)).selector(),
        F::new("src_mac_address", Ty::Mac).selector(),
        F::new("src_port", Ty::Ports).selector(),
        F::new("dst_address", Ty::Address).selector(),
        F::new("dst_address_ipv6", Ty::Address).implied().selector(),
        F::new("dst_networkconf_id", NETWORK_REF).selector(),
        F::choice("dst_networkconf_type", &["NETv4", "ADDRv4"]).absent("NETv4"),
        F::new("dst_firewallgroup_ids", Ty::List(&GROUP)).selector(),
        F::new("dst_port", Ty::Ports).selector(),
        F::flag("state_new").brief(),
        F::flag("state_established").brief().auto_owned(),
        F::flag("state_related").auto_owned(),
        F::flag("state_invalid"),
        F::flag("logging"),
        PREFERENCE,
    ],
    ..KindSpec::named("firewall rule", Storage::Rest("rest/firewallrule"), "rule_id")
};

pub static FIREWALL_ZONE: KindSpec = KindSpec {
    builtin: "zone_key",
    strict: true,
    fields: &[
        NAME,
        F::new("network_ids", NETWORK_REFS).initially("[]").brief(),
        F::text("zone_key").read_only().brief(),
    ],
    ..KindSpec::named("firewall zone", Storage::V2("firewall/zone"), "zone_id")
};

/// The fields that choose a side's hosts, of which a policy heeds one, and those that choose its ports.
macro_rules! choice_of {
    (hosts, "source") => {
        choice_of!("source": "matching_target", "ips", "ip_group_id", "network_ids", "client_macs")
    };
    (hosts, "destination") => {
        choice_of!("destination": "matching_target", "ips", "ip_group_id", "network_ids", "web_domains", "app_ids",
            "app_category_ids", "regions")
    };
    (ports, $side:tt) => {
        choice_of!($side: "port_matching_type", "port", "port_group_id")
    };
    ($side:tt: $($name:literal),*) => {
        &[$(concat!($side, ".", $name)),*]
    };
}

/// A policy's fields around those of its two sides, which are alike.
macro_rules! policy_fields {
    ([$($head:expr),*], [$($side:tt),*], [$($tail:expr),*]) => {&[
        $($head,)*
        $(
            F::new(concat!($side, ".zone_id"), ZONE).required().brief(),
            F::choice(concat!($side, ".matching_target"), TARGETS).absent("ANY").initially("ANY").brief(),
            F::choice(concat!($side, ".matching_target_type"), &["SPECIFIC", "OBJECT", "ANY"]).absent("ANY").derived(),
            F::new(concat!($side, ".ips"), Ty::List(&Ty::Address)).selector().rests_on(choice_of!(hosts, $side)),
            F::new(concat!($side, ".ip_group_id"), GROUP).selector().rests_on(choice_of!(hosts, $side)),
            F::new(concat!($side, ".network_ids"), NETWORK_REFS).selector().rests_on(choice_of!(hosts, $side)),
            F::choice(concat!($side, ".port_matching_type"), &["ANY", "SPECIFIC", "OBJECT"]).absent("ANY").initially("ANY"),
            F::new(concat!($side, ".port"), Ty::Ports).selector().rests_on(choice_of!(ports, $side)),
            F::new(concat!($side, ".port_group_id"), GROUP).selector().rests_on(choice_of!(ports, $side)),
            F::flag(concat!($side, ".match_opposite_ips")),
            F::flag(concat!($side, ".match_opposite_networks")),
            F::flag(concat!($side, ".match_opposite_ports")).initially("false"),
        )*
        $($tail,)*
    ]};
}

const TARGETS: &[&str] = &["ANY", "IP", "NETWORK", "CLIENT", "MAC", "WEB", "APP", "APP_CATEGORY", "REGION"];
const NUMBERS: Ty = Ty::List(&Ty::Int(0, i64::MAX));

pub static FIREWALL_POLICY: KindSpec = KindSpec {
    within: &["source.zone_id", "destination.zone_id"],
    create_arguments: &[
        ("name", "name"),
        ("action", "action"),
        ("source_zone", "source.zone_id"),
        ("destination_zone", "destination.zone_id"),
        ("protocol", "protocol"),
        ("source_network_ids", "source.network_ids"),
        ("source_addresses", "source.ips"),
        ("source_address_group", "source.ip_group_id"),
        ("source_macs", "source.client_macs"),
        ("source_ports", "source.port"),
        ("destination_network_ids", "destination.network_ids"),
        ("destination_addresses", "destination.ips"),
        ("destination_address_group", "destination.ip_group_id"),
        ("destination_domains", "destination.web_domains"),
        ("destination_ports", "destination.port"),
        ("destination_port_group", "destination.port_group_id"),
        ("connection_states", "connection_states"),
        ("create_allow_respond", "create_allow_respond"),
        ("ip_version", "ip_version"),
        ("enabled", "enabled"),
        ("logging", "logging"),
        ("description", "description"),
    ],
    fields: policy_fields!(
        [
            NAME,
            F::choice("action", &["ALLOW", "BLOCK", "REJECT"]).required().brief(),
            ENABLED,
            PROTOCOL.rests_on(POLICY_PORTS)
        ],
        ["source", "destination"],
        [
            F::new("source.client_macs", MACS).selector().rests_on(choice_of!(hosts, "source")),
            F::new("destination.web_domains", TEXTS).selector().rests_on(choice_of!(hosts, "destination")),
            F::new("destination.app_ids", NUMBERS).selector().rests_on(choice_of!(hosts, "destination")),
            F::new("destination.app_category_ids", NUMBERS).selector().rests_on(choice_of!(hosts, "destination")),
            F::new("destination.regions", TEXTS).selector().rests_on(choice_of!(hosts, "destination")),
            F::choice("ip_version", &["BOTH", "IPV4", "IPV6"]).absent("BOTH").initially("BOTH"),
            F::choice("connection_state_type", &["ALL", "RESPOND_ONLY", "CUSTOM"]).absent("ALL").initially("ALL"),
            F::new("connection_states", Ty::List(&Ty::Choice(&["NEW", "ESTABLISHED", "RELATED", "INVALID"])))
                .initially("[]")
                .brief()
                .selector(),
            F::flag("create_allow_respond")
                .initially("false")
                .about("Also let replies through; the default for ALLOW between local zones"),
            F::flag("logging").initially("false"),
            F::text("icmp_typename").absent("ANY").initially("ANY"),
            F::text("icmp_v6_typename").absent("ANY").initially("ANY"),
            F::flag("match_ip_sec").initially("false"),
            F::flag("match_opposite_protocol").initially("false"),
            F::text("description"),
            SCHEDULE,
            F::int("index").read_only().brief(),
            F::flag("predefined").read_only().brief()
        ]
    ),
    ..KindSpec::named("firewall policy", Storage::V2("firewall-policies"), "policy_id")
};

pub static FIREWALL_POLICY_ORDER: KindSpec = KindSpec {
    lifecycle: Lifecycle::Given,
    key: "key",
    within: &["source_zone_id", "destination_zone_id"],
    fields: &[
        F::new("source_zone_id", ZONE).read_only(),
        F::new("destination_zone_id", ZONE).read_only(),
        F::new("policy_ids", Ty::Order(Kind::FirewallPolicy)),
    ],
    ..KindSpec::named("policy order", Storage::PolicyOrder, "order_id")
};

pub static PORT_FORWARD: KindSpec = KindSpec {
    fields: &[
        NAME,
        F::new("fwd", Ty::Ipv4).required().brief().about("The inside address"),
        F::new("fwd_port", Ty::Ports).required().selector().about("The inside port"),
        F::new("dst_port", Ty::Ports).required().selector().about("The outside port"),
        F::choice("proto", &["tcp", "udp", "tcp_udp"]).absent("tcp_udp").initially("tcp").brief(),
        F::new("src", Ty::Address)
            .absent("any")
            .initially("any")
            .selector()
            .about("Who may connect: an address, a subnet or any"),
        ENABLED,
        F::flag("log").initially("false"),
        F::choice("pfwd_interface", &["wan", "wan2", "both", "all"]).absent("wan").initially("wan"),
        F::new("destination_ip", Ty::Address).absent("any").implied().selector(),
        F::flag("src_limiting_enabled").implied().rests_on(&["src", "src_firewall_group_id"]),
        F::choice("src_limiting_type", &["ip", "firewall_group"]).absent("ip").implied(),
        F::new("src_firewall_group_id", GROUP).selector(),
    ],
    ..KindSpec::named("port forward", Storage::Rest("rest/portforward"), "forward_id")
};
