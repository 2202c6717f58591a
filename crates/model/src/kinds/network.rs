//! The Network application's kinds.

use crate::{KindSpec, Lifecycle, Storage};

pub static NETWORK: KindSpec = KindSpec {
    create_arguments: &[
        ("name", "name"),
        ("vlan_id", "vlan"),
        ("subnet", "ip_subnet"),
        ("dhcp_start", "dhcpd_start"),
        ("dhcp_stop", "dhcpd_stop"),
        ("purpose", "purpose"),
    ],
    table: include_str!("../../fields/network.txt"),
    ..KindSpec::named("network", Storage::Rest("rest/networkconf"), "network_id")
};

pub static WLAN: KindSpec = KindSpec {
    create_arguments: &[
        ("name", "name"),
        ("passphrase", "x_passphrase"),
        ("network_id", "networkconf_id"),
        ("security", "security"),
        ("wpa_mode", "wpa_mode"),
        ("is_guest", "is_guest"),
        ("hide_ssid", "hide_ssid"),
        ("wlan_band", "wlan_band"),
        ("ap_group_ids", "ap_group_ids"),
    ],
    table: include_str!("../../fields/wlan.txt"),
    ..KindSpec::named("WLAN", Storage::Rest("rest/wlanconf"), "wlan_id")
};

pub static PORT_PROFILE: KindSpec = KindSpec {
    table: include_str!("../../fields/port_profile.txt"),
    ..KindSpec::named("port profile", Storage::Rest("rest/portconf"), "profile_id")
};

pub static USER_GROUP: KindSpec = KindSpec {
    table: include_str!("../../fields/user_group.txt"),
    ..KindSpec::named("user group", Storage::Rest("rest/usergroup"), "group_id")
};

pub static AP_GROUP: KindSpec = KindSpec {
    table: include_str!("../../fields/ap_group.txt"),
    ..KindSpec::named("AP group", Storage::V2("apgroups"), "group_id")
};

pub static RADIUS_PROFILE: KindSpec = KindSpec {
    table: include_str!("../../fields/radius_profile.txt"),
    ..KindSpec::named("RADIUS profile", Storage::Rest("rest/radiusprofile"), "profile_id")
};

pub static FIREWALL_GROUP: KindSpec = KindSpec {
    within: &["group_type"],
    create_arguments: &[("name", "name"), ("group_type", "group_type"), ("members", "group_members")],
    table: include_str!("../../fields/firewall_group.txt"),
    ..KindSpec::named("firewall group", Storage::Rest("rest/firewallgroup"), "group_id")
};

pub static FIREWALL_RULE: KindSpec = KindSpec {
    within: &["ruleset"],
    table: include_str!("../../fields/firewall_rule.txt"),
    ..KindSpec::named("firewall rule", Storage::Rest("rest/firewallrule"), "rule_id")
};

pub static FIREWALL_ZONE: KindSpec = KindSpec {
    builtin: "zone_key",
    strict: true,
    table: include_str!("../../fields/firewall_zone.txt"),
    ..KindSpec::named("firewall zone", Storage::V2("firewall/zone"), "zone_id")
};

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
    table: include_str!("../../fields/firewall_policy.txt"),
    ..KindSpec::named("firewall policy", Storage::V2("firewall-policies"), "policy_id")
};

pub static FIREWALL_POLICY_ORDER: KindSpec = KindSpec {
    lifecycle: Lifecycle::Given,
    key: "key",
    within: &["source_zone_id", "destination_zone_id"],
    table: include_str!("../../fields/firewall_policy_order.txt"),
    ..KindSpec::named("policy order", Storage::PolicyOrder, "order_id")
};

pub static PORT_FORWARD: KindSpec = KindSpec {
    table: include_str!("../../fields/port_forward.txt"),
    ..KindSpec::named("port forward", Storage::Rest("rest/portforward"), "forward_id")
};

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
    table: include_str!("../../fields/route.txt"),
    ..KindSpec::named("route", Storage::Rest("rest/routing"), "route_id")
};

pub static DNS_RECORD: KindSpec = KindSpec {
    key: "key",
    within: &["record_type", "value"],
    table: include_str!("../../fields/dns_record.txt"),
    ..KindSpec::named("DNS record", Storage::V2("static-dns"), "record_id")
};

pub static DYNAMIC_DNS: KindSpec = KindSpec {
    key: "host_name",
    within: &["interface"],
    table: include_str!("../../fields/dynamic_dns.txt"),
    ..KindSpec::named("dynamic DNS entry", Storage::Rest("rest/dynamicdns"), "entry_id")
};

pub static TRAFFIC_RULE: KindSpec = KindSpec {
    key: "description",
    table: include_str!("../../fields/traffic_rule.txt"),
    ..KindSpec::named("traffic rule", Storage::V2("trafficrules"), "rule_id")
};

pub static TRAFFIC_ROUTE: KindSpec = KindSpec {
    key: "description",
    table: include_str!("../../fields/traffic_route.txt"),
    ..KindSpec::named("traffic route", Storage::V2("trafficroutes"), "route_id")
};

pub static CONTENT_FILTER: KindSpec = KindSpec {
    lifecycle: Lifecycle::Given,
    table: include_str!("../../fields/content_filter.txt"),
    ..KindSpec::named("content filter", Storage::V2("content-filtering"), "filter_id")
};

pub static DEVICE: KindSpec = KindSpec {
    lifecycle: Lifecycle::Given,
    key: "mac",
    table: include_str!("../../fields/device.txt"),
    ..KindSpec::named("device", Storage::Devices, "device_id")
};

pub static CLIENT: KindSpec = KindSpec {
    lifecycle: Lifecycle::Implicit,
    key: "mac",
    table: include_str!("../../fields/client.txt"),
    ..KindSpec::named("client", Storage::Clients, "mac")
};

pub static SETTING: KindSpec = KindSpec {
    lifecycle: Lifecycle::Given,
    id: "key",
    key: "key",
    table: include_str!("../../fields/setting.txt"),
    ..KindSpec::named("settings section", Storage::Settings, "section")
};

pub static VOUCHER: KindSpec = KindSpec {
    lifecycle: Lifecycle::ReadOnly,
    key: "_id",
    table: include_str!("../../fields/voucher.txt"),
    ..KindSpec::named("voucher", Storage::Rest("stat/voucher"), "voucher_id")
};

pub static SITE: KindSpec =
    KindSpec { lifecycle: Lifecycle::ReadOnly, ..KindSpec::named("site", Storage::None, "site") };

pub static RADIUS_ACCOUNT: KindSpec = KindSpec {
    table: include_str!("../../fields/radius_account.txt"),
    ..KindSpec::named("RADIUS account", Storage::Rest("rest/account"), "account_id")
};

pub static DHCP_OPTION: KindSpec = KindSpec {
    table: include_str!("../../fields/dhcp_option.txt"),
    ..KindSpec::named("DHCP option", Storage::Rest("rest/dhcpoption"), "option_id")
};

pub static SCHEDULED_TASK: KindSpec = KindSpec {
    table: include_str!("../../fields/scheduled_task.txt"),
    ..KindSpec::named("scheduled task", Storage::Rest("rest/scheduletask"), "task_id")
};

/// A kind that other objects refer to. It is found by its name on another console, and never written.
const fn referred_to(label: &'static str, storage: Storage) -> KindSpec {
    KindSpec {
        lifecycle: Lifecycle::ReadOnly,
        table: include_str!("../../fields/named.txt"),
        ..KindSpec::named(label, storage, "group_id")
    }
}

pub static DPI_GROUP: KindSpec = referred_to("DPI group", Storage::Rest("rest/dpigroup"));
pub static WLAN_GROUP: KindSpec = referred_to("WLAN group", Storage::Rest("rest/wlangroup"));
pub static CLIENT_GROUP: KindSpec =
    KindSpec { id: "id", ..referred_to("client group", Storage::V2("network-members-groups")) };
