//! Routes and traffic rules: values that must agree with a type.

use model::{Fields, Kind};

use super::{Draft, Edit, Rules};
use crate::{Result, Site, error::refuse};

pub(super) struct Routes;

impl Rules for Routes {
    async fn check(_: &Site, edit: &Edit<'_>) -> Result<()> {
        if edit.touches(&["static-route_network"]) && edit.after.text("static-route_network").ends_with("/0") {
            refuse!("a static route's prefix starts at /1. To send all traffic another way, make a traffic route.");
        }
        Ok(())
    }

    async fn check_fit(_: &Site, edit: &Edit<'_>) -> Result<()> {
        let (needed, what) = match edit.after.text("static-route_type").as_str() {
            "nexthop-route" => ("static-route_nexthop", "next hop"),
            "interface-route" => ("static-route_interface", "interface"),
            _ => return Ok(()),
        };
        if edit.touches(&["static-route_type", needed]) && !edit.is_set(needed) {
            refuse!("a route of this type needs its {what}. Give it.");
        }
        Ok(())
    }
}

pub(super) struct TrafficRoutes;

impl Rules for TrafficRoutes {
    const FILLED: &str = r#"{"kill_switch_enabled": false, "next_hop": ""}"#;

    async fn complete(_: &Site, draft: &mut Draft<'_>) -> Result<()> {
        complete_traffic(draft);
        Ok(())
    }

    async fn check_fit(_: &Site, edit: &Edit<'_>) -> Result<()> {
        check_traffic(edit)
    }
}

pub(super) struct TrafficRules;

impl Rules for TrafficRules {
    const FILLED: &str =
        r#"{"bandwidth_limit": {"enabled": false, "download_limit_kbps": 1024, "upload_limit_kbps": 1024}}"#;

    // Zones tell the generation.
    fn reads(_: &Fields) -> Vec<Kind> {
        vec![Kind::FirewallZone]
    }

    async fn complete(_: &Site, draft: &mut Draft<'_>) -> Result<()> {
        complete_traffic(draft);
        Ok(())
    }

    async fn check_fit(_: &Site, edit: &Edit<'_>) -> Result<()> {
        check_traffic(edit)
    }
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
fn complete_traffic(draft: &mut Draft) {
    for (path, member) in [("ip_addresses", "ip_or_subnet"), ("ip_ranges", "ip_start")] {
        for entry in draft.values.get_mut(path).and_then(|list| list.as_array_mut()).into_iter().flatten() {
            let is_v6 = entry[member].as_str().is_some_and(|address| address.contains(':'));
            model::put(entry, "ip_version", Some(if is_v6 { "v6" } else { "v4" }.into()));
        }
    }
}

fn check_traffic(edit: &Edit) -> Result<()> {
    let rule = edit.after;
    for (target, selectors) in TARGETS {
        let is_set = selectors.iter().any(|path| edit.is_set(path));
        match (rule.has("matching_target", *target), is_set) {
            (true, false) if edit.touches(&["matching_target"]) || edit.touches(selectors) => {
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
    if !edit.touches(&["target_devices"]) {
        return Ok(());
    }
    if !edit.is_set("target_devices") {
        refuse!("`target_devices` is empty, so nothing would match. Give at least one entry.");
    }
    for device in rule.get("target_devices").as_array().into_iter().flatten() {
        let names_one = ["client_mac", "network_id"].iter().any(|member| !super::is_empty(&device[member]));
        if device["type"] == "ALL_CLIENTS" && names_one {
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
