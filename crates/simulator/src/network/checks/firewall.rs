//! Rules, policies, groups and forwards.

use serde_json::Value;

use super::{Problems, is_set, others};
use crate::json::{Loose, among};
use crate::schema::formats::{is_addresses, is_domain, is_ports};
use crate::site::Site;

const MOST_FORWARDED_PORTS: usize = 15;

pub fn rule(site: &Site, rule: &Value, found: &mut Problems) {
    for side in ["src", "dst"] {
        let is_untyped =
            is_set(rule, &format!("{side}_networkconf_id")) && !rule.has(&format!("{side}_networkconf_type"));
        found.add_if(is_untyped, "FirewallRuleNetworkConfTypeRequired");

        let ids = rule.list(&format!("{side}_firewallgroup_ids")).iter().filter_map(Value::as_str);
        let groups: Vec<_> = ids.filter_map(|id| site.get("firewallgroup", id)).collect();
        let of_same_type =
            |group: &Value| groups.iter().filter(|other| other["group_type"] == group["group_type"]).count();
        found.add_if(groups.iter().any(|group| of_same_type(group) > 1), "FirewallGroupTypeExists");
    }

    let index = rule.number("rule_index");
    let in_range = match index {
        Some(2000..3000 | 4000..5000) => site.options.short_rule_indexes,
        Some(20_000..30_000 | 40_000..50_000) => !site.options.short_rule_indexes,
        _ => false,
    };
    found.add_if(site.has_zones() || !in_range, "FirewallRuleIndexOutOfRange");

    let same_place = |other: Value| other["ruleset"] == rule["ruleset"] && other.number("rule_index") == index;
    found.add_if(others(site, "firewallrule", rule).any(same_place), "FirewallRuleIndexExisted");
}

pub fn group(site: &Site, group: &Value, found: &mut Problems) {
    for member in group.list("group_members") {
        let text = member.as_str().unwrap_or_default();
        let fits = match group.text("group_type") {
            "port-group" => is_ports(text) && !text.contains(','),
            "domain-group" => is_domain(text.trim_prefix("*.")),
            "ipv6-address-group" => is_addresses(text) && text.contains(':'),
            _ => is_addresses(text) && !text.contains(':') && text != "0.0.0.0",
        };
        found.add_about(!fits, "FirewallGroupInvalidArgs", member.clone());
    }

    let has_namesake = others(site, "firewallgroup", group).any(|other| other["name"] == group["name"]);
    found.add_if(group.has("name") && has_namesake, "FirewallGroupExisted");

    let stored = site.by_id("firewallgroup", group.id());
    found.add_if(stored.is_some_and(|stored| stored["group_type"] != group["group_type"]), "FirewallGroupTypeFixed");
}

pub fn forward(forward: &Value, found: &mut Problems) {
    for field in ["dst_port", "fwd_port"] {
        let too_many = forward.text(field).split(',').count() > MOST_FORWARDED_PORTS;
        found.invalid_if(too_many, field, &format!("at most {MOST_FORWARDED_PORTS} ports or ranges"));
    }

    let is_several = |field| forward.text(field).contains([',', '-']);
    found.add_if(is_several("dst_port") && !is_several("fwd_port"), "IncorrectMultiportFwdPort");
}

pub fn policy(site: &Site, policy: &Value, found: &mut Problems) {
    let protocol = policy.text("protocol");
    let is_other_version = |protocols, version| among(protocols, protocol) && policy["ip_version"] != version;
    found.add_if(is_other_version("icmp igmp", "IPV4") || is_other_version("icmpv6", "IPV6"), "UnsupportedProtocol");

    let to = site.get("zone", policy["destination"].text("zone_id")).unwrap_or_default();
    let has_no_return =
        policy["action"] != "ALLOW" || among("external gateway", to.text("zone_key")) || among("icmp icmpv6", protocol);
    found.add_if(
        policy.flag("create_allow_respond") && has_no_return,
        "FirewallPolicyCreateRespondTrafficPolicyNotAllowed",
    );

    found.add_if(policy["connection_state_type"] == "CUSTOM" && !is_set(policy, "connection_states"), "InvalidObject");
    if policy.flag("match_ip_sec") {
        found.require(policy, "match_ip_sec_type");
    }

    side(&policy["source"], "ANY IP NETWORK CLIENT MAC REGION VPN_USER IDENTITY IID", found);
    side(&policy["destination"], "ANY IP NETWORK WEB APP APP_CATEGORY REGION IID", found);
    schedule(&policy["schedule"], found);
}

fn side(side: &Value, targets: &str, found: &mut Problems) {
    let (target, target_type) = (side.text("matching_target"), side.text("matching_target_type"));
    found.invalid_if(!among(targets, target), "matching_target", &targets.replace(' ', "|"));

    match (target, target_type) {
        ("IP" | "NETWORK", "" | "ANY") => found.add_if(true, "MissingFirewallPolicyMatchingTargetType"),
        ("IP", "SPECIFIC") => found.require(side, "ips"),
        ("IP", _) => found.require(side, "ip_group_id"),
        ("NETWORK", _) => found.require(side, "network_ids"),
        ("CLIENT", _) => found.require(side, "client_macs"),
        ("MAC", _) if !is_set(side, "mac_group_id") => found.require(side, "macs"),
        ("WEB", "OBJECT") => found.require(side, "web_group_id"),
        ("WEB", _) => found.require(side, "web_domains"),
        ("REGION", _) => found.require(side, "regions"),
        ("APP", _) => found.require(side, "app_ids"),
        ("APP_CATEGORY", _) => found.require(side, "app_category_ids"),
        ("IID", _) => found.require(side, "iid"),
        _ => {}
    }
    if side.flag("match_mac") {
        found.require(side, "mac");
    }

    match side.text("port_matching_type") {
        "SPECIFIC" => found.require(side, "port"),
        "OBJECT" => found.require(side, "port_group_id"),
        _ => {}
    }
}

/// Members that the mode does not use may stay, as they do when it is changed in the web UI.
pub fn schedule(schedule: &Value, found: &mut Problems) {
    let needed: &[&str] = match schedule.text("mode") {
        "EVERY_DAY" => &[],
        "EVERY_WEEK" => &["repeat_on_days"],
        "ONE_TIME_ONLY" => &["date"],
        "CUSTOM" => &["date_start", "date_end"],
        _ => return,
    };
    needed.iter().for_each(|field| found.require(schedule, field));

    if !schedule.flag("time_all_day") {
        found.require(schedule, "time_range_start");
        found.require(schedule, "time_range_end");
    }
}

pub fn traffic(site: &Site, collection: &str, rule: &Value, found: &mut Problems) {
    // Migration to zones turned every traffic rule into a policy.
    found.add_if(collection == "trafficrules" && site.has_zones(), "TrafficRulesNotSupportedWithZones");

    let has_all_lists = ["domains", "ip_addresses", "ip_ranges", "regions"].iter().all(|field| rule.has(field));
    found.add_if(collection == "trafficroutes" && !has_all_lists, "InvalidObject");
    found.add_if(!is_set(rule, "target_devices"), "InvalidObject");
    found.add_if(rule["matching_target"] == "DOMAIN" && !is_set(rule, "domains"), "MissingDomain");
    schedule(&rule["schedule"], found);
}
