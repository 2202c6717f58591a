//! Routes, DNS, and the rules that steer or filter traffic.

use super::{ENABLED, MACS, NAME, NETWORK_REF, NETWORK_REFS, SCHEDULE, TEXTS};
use crate::{Field as F, Kind, KindSpec, Lifecycle, Storage, Ty};

pub static ROUTE: KindSpec = KindSpec {
    create_arguments: &[
        ("name", "name"),
        ("destination", "static-route_network"),
        ("next_hop", "static-route_nexthop"),
        ("distance", "static-route_distance"),
        ("route_type", "static-route_type"),
        ("interface", "static-route_interface"),
        ("enabled", "enabled"),
    ],
    fields: &[
        NAME,
        ENABLED,
        F::choice("type", &["static-route"]).initially("static-route"),
        F::new("static-route_network", Ty::Cidr).required().brief(),
        F::choice("static-route_type", &["nexthop-route", "interface-route", "blackhole"])
            .initially("nexthop-route")
            .brief(),
        F::new("static-route_nexthop", Ty::Address).brief().about("Needed for a next-hop route"),
        F::new("static-route_interface", Ty::RefOr(Kind::Network, &["WAN", "WAN2"]))
            .brief()
            .about("WAN, WAN2 or a network"),
        F::new("static-route_distance", Ty::Int(1, 255)).absent("1").initially("1").brief(),
    ],
    ..KindSpec::named("route", Storage::Rest("rest/routing"), "route_id")
};

const SMALL: Ty = Ty::Int(0, 65_535);

pub static DNS_RECORD: KindSpec = KindSpec {
    key: "key",
    within: &["record_type", "value"],
    fields: &[
        F::new("key", Ty::Text(253)).required().brief().about("The host name"),
        F::choice("record_type", &["A", "AAAA", "CNAME", "MX", "NS", "SRV", "TXT"]).initially("A").brief(),
        F::text("value").required().brief(),
        ENABLED,
        F::new("ttl", Ty::Int(0, 604_800)).absent("0").brief(),
        F::new("port", SMALL).absent("0"),
        F::new("priority", SMALL).absent("0"),
        F::new("weight", SMALL).absent("0"),
    ],
    ..KindSpec::named("DNS record", Storage::V2("static-dns"), "record_id")
};

pub static DYNAMIC_DNS: KindSpec = KindSpec {
    key: "host_name",
    within: &["interface"],
    fields: &[
        F::new("host_name", Ty::Text(253)).required().brief(),
        F::text("service").required().brief().about("Such as cloudflare, afraid or custom"),
        F::choice("interface", &["wan", "wan2"]).absent("wan").initially("wan").brief(),
        // Some providers put the token in the login or in the server's URL.
        F::new("login", Ty::Secret),
        F::new("x_password", Ty::Secret),
        F::new("server", Ty::Secret),
    ],
    ..KindSpec::named("dynamic DNS entry", Storage::Rest("rest/dynamicdns"), "entry_id")
};

const PORTS: F = F::new("ports", Ty::List(&SMALL)).initially("[]");
const PORT_RANGES: F = F::new("port_ranges", Ty::List(&Ty::Json)).initially("[]");
const IP_VERSION: F = F::choice("ip_version", &["v4", "v6"]).absent("v4");
const DESCRIPTION: F = F::new("description", Ty::Text(128)).required().brief().about("Serves as its name");
const TARGET: Ty = Ty::Object(&[
    F::choice("type", &["ALL_CLIENTS", "CLIENT", "NETWORK"]).required(),
    F::new("client_mac", Ty::Mac),
    F::new("network_id", NETWORK_REF),
]);
const TARGET_DEVICES: F = F::new("target_devices", Ty::List(&TARGET)).required().selector();
const DOMAIN: Ty = Ty::Object(&[F::text("domain").required(), PORTS, PORT_RANGES]);
const DOMAINS: F = F::new("domains", Ty::List(&DOMAIN)).initially("[]").selector();
const ADDRESS: Ty = Ty::Object(&[F::new("ip_or_subnet", Ty::Address).required(), IP_VERSION, PORTS, PORT_RANGES]);
const ADDRESSES: F = F::new("ip_addresses", Ty::List(&ADDRESS)).initially("[]").selector();
const RANGE: Ty =
    Ty::Object(&[F::new("ip_start", Ty::Address).required(), F::new("ip_stop", Ty::Address).required(), IP_VERSION]);
const RANGES: F = F::new("ip_ranges", Ty::List(&RANGE)).initially("[]").selector();
const REGIONS: F = F::new("regions", TEXTS).initially("[]").selector();

pub static TRAFFIC_RULE: KindSpec = KindSpec {
    key: "description",
    fields: &[
        DESCRIPTION,
        ENABLED,
        F::choice("action", &["BLOCK", "ALLOW"]).required().brief(),
        F::choice("matching_target", &["INTERNET", "IP", "DOMAIN", "APP", "APP_CATEGORY", "REGION", "LOCAL_NETWORK"])
            .required()
            .brief(),
        TARGET_DEVICES,
        DOMAINS,
        ADDRESSES,
        RANGES,
        REGIONS,
        F::new("app_ids", Ty::List(&Ty::Int(0, i64::MAX))).initially("[]").selector(),
        F::new("app_category_ids", Ty::List(&Ty::Int(0, i64::MAX))).initially("[]").selector(),
        F::new("network_ids", NETWORK_REFS).initially("[]").selector(),
        SCHEDULE,
        F::new("bandwidth_limit", Ty::Json),
    ],
    ..KindSpec::named("traffic rule", Storage::V2("trafficrules"), "rule_id")
};

pub static TRAFFIC_ROUTE: KindSpec = KindSpec {
    key: "description",
    fields: &[
        DESCRIPTION,
        ENABLED,
        F::new("network_id", NETWORK_REF).required().brief().about("The WAN or VPN to leave by"),
        F::choice("matching_target", &["INTERNET", "IP", "DOMAIN", "REGION"]).required().brief(),
        TARGET_DEVICES,
        DOMAINS,
        ADDRESSES,
        RANGES,
        REGIONS,
        F::flag("kill_switch_enabled"),
        F::new("next_hop", Ty::Address),
    ],
    ..KindSpec::named("traffic route", Storage::V2("trafficroutes"), "route_id")
};

pub static CONTENT_FILTER: KindSpec = KindSpec {
    lifecycle: Lifecycle::Given,
    fields: &[
        NAME,
        ENABLED,
        F::new("categories", TEXTS).brief(),
        F::new("allow_list", TEXTS).brief(),
        F::new("block_list", TEXTS).brief(),
        F::new("client_macs", MACS).brief(),
        F::new("network_ids", NETWORK_REFS).brief(),
        F::new("safe_search", TEXTS).brief(),
        SCHEDULE,
    ],
    ..KindSpec::named("content filter", Storage::V2("content-filtering"), "filter_id")
};
