//! Routes, DNS records and traffic rules: values that must agree with a type.

use std::net::{Ipv4Addr, Ipv6Addr};

use model::{Kind, show};

use super::{Draft, Edit};
use crate::{Planner, Result, error::refuse};

pub(super) fn check_route(edit: &Edit) -> Result<()> {
    let (needed, what) = match edit.after.text("static-route_type").as_str() {
        "nexthop-route" => ("static-route_nexthop", "next hop"),
        "interface-route" => ("static-route_interface", "interface"),
        _ => return Ok(()),
    };
    if edit.has_effect() && !edit.is_set(needed) {
        refuse!("a route of this type needs its {what}. Give it.");
    }
    Ok(())
}

pub(super) async fn prepare_dns_record(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
    let record = edit.after;
    let (record_type, value) = (record.text("record_type"), record.text("value"));
    match record_type.as_str() {
        "A" if value.parse::<Ipv4Addr>().is_err() => refuse!("an A record's `value` is an IPv4 address. Correct it."),
        "AAAA" if value.parse::<Ipv6Addr>().is_err() => {
            refuse!("an AAAA record's `value` is an IPv6 address. Correct it.")
        }
        "A" | "AAAA" if edit.before.is_none() => {}
        _ => return Ok(()),
    }
    let records = planner.site.all(Kind::DnsRecord).await?;
    let namesakes = records.iter().filter(|other| other.key == record.key && other.has("record_type", &*record_type));
    for other in namesakes.filter(|other| other.has("enabled", true)) {
        let (subject, held) = (other.subject(), show(&other.get("value")));
        planner.warn(format!("{subject} already gives {held}, and clients will get both. Delete one if it is old."));
    }
    Ok(())
}

/// Each `matching_target`, and the selectors that the controller heeds under it.
const TARGETS: &[(&str, &[&str])] = &[
    ("DOMAIN", &["domains"]),
    ("IP", &["ip_addresses", "ip_ranges"]),
    ("REGION", &["regions"]),
    ("APP", &["app_ids"]),
    ("APP_CATEGORY", &["app_category_ids"]),
    ("LOCAL_NETWORK", &["network_ids"]),
];

/// Each address says which IP version it is of.
pub(super) fn complete_traffic(draft: &mut Draft) {
    for (path, member) in [("ip_addresses", "ip_or_subnet"), ("ip_ranges", "ip_start")] {
        for entry in draft.values.get_mut(path).and_then(|list| list.as_array_mut()).into_iter().flatten() {
            let is_v6 = entry[member].as_str().is_some_and(|address| address.contains(':'));
            model::put(entry, "ip_version", Some(if is_v6 { "v6" } else { "v4" }.into()));
        }
    }
}

pub(super) fn check_traffic(edit: &Edit) -> Result<()> {
    let rule = edit.after;
    for (target, selectors) in TARGETS {
        let is_set = selectors.iter().any(|path| edit.is_set(path));
        match (rule.has("matching_target", *target), is_set) {
            (true, false) if edit.has_effect() => {
                refuse!("`matching_target` {target} needs `{}`. Give it.", selectors[0])
            }
            (false, true) if edit.touches(selectors) => {
                refuse!(
                    "`{}` would be ignored, and the rule would match more. Set `matching_target` to {target}.",
                    selectors[0]
                )
            }
            _ => {}
        }
    }
    for device in rule.get("target_devices").as_array().into_iter().flatten() {
        let names_one = ["client_mac", "network_id"].iter().any(|member| !super::is_empty(&device[member]));
        if device["type"] == "ALL_CLIENTS" && names_one && edit.touches(&["target_devices"]) {
            refuse!(
                "an ALL_CLIENTS entry ignores the client or network that it names. Set its `type` to CLIENT or NETWORK."
            );
        }
        let needed =
            [("CLIENT", "client_mac"), ("NETWORK", "network_id")].into_iter().find(|(name, _)| device["type"] == *name);
        if let Some((name, member)) = needed.filter(|(_, member)| super::is_empty(&device[member])) {
            refuse!("a {name} entry of `target_devices` needs `{member}`. Give it.");
        }
    }
    Ok(())
}
