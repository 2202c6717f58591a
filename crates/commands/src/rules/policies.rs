//! The policies of the zone-based firewall: selectors that must take effect, replies, and what opens the WAN.

use std::sync::Arc;

use model::{Fields, Kind, Object, printable};
use serde_json::Value;

use super::{
    Draft, Edit, History, Reference, Role, Rules,
    firewall::{BLOCKS_GATEWAY, OPENS_WAN, imply_protocol},
    generated, is_empty, placing, zone_of,
};
use crate::{
    Planner, Result, Site,
    error::refuse,
    storage::{self, sort_policies},
};

/// A policy heeds a selector only under its matching target and type.
type Selector = (&'static str, &'static str, Option<&'static str>);
const HOSTS: &[Selector] = &[
    ("ips", "IP", Some("SPECIFIC")),
    ("ip_group_id", "IP", Some("OBJECT")),
    ("network_ids", "NETWORK", Some("OBJECT")),
    ("client_macs", "CLIENT", Some("SPECIFIC")),
    ("macs", "MAC", Some("SPECIFIC")),
    ("mac_group_id", "MAC", Some("OBJECT")),
    ("web_domains", "WEB", Some("SPECIFIC")),
    ("web_group_id", "WEB", Some("OBJECT")),
    ("app_ids", "APP", Some("SPECIFIC")),
    ("app_category_ids", "APP_CATEGORY", Some("SPECIFIC")),
    ("regions", "REGION", Some("SPECIFIC")),
];
const PORTS: &[Selector] = &[("port", "SPECIFIC", None), ("port_group_id", "OBJECT", None)];

pub(super) struct Policies;

impl Rules for Policies {
    const FOLLOWS: &[Kind] = &[Kind::FirewallPolicy, Kind::FirewallPolicyOrder, Kind::FirewallZone];
    const FILLED: &str = r#"{"description": "", "predefined": false}"#;

    // Groups and networks tell whether one policy hides another.
    fn reads(_: &Fields) -> Vec<Kind> {
        vec![Kind::FirewallZone, Kind::FirewallGroup, Kind::Network]
    }

    async fn complete(site: &Site, draft: &mut Draft<'_>) -> Result<()> {
        for (side, mode, selectors) in choices() {
            let path = |(name, ..): &Selector| format!("{side}.{name}");
            let given: Vec<_> = selectors.iter().filter(|selector| draft.given(&path(selector)).is_some()).collect();
            let is_cleared = selectors.iter().any(|selector| draft.values.contains_key(&path(selector)))
                && selectors.iter().all(|selector| is_empty(&draft.get(&path(selector))));
            let chosen = match given[..] {
                [first, second, ..] => {
                    refuse!("a policy matches by `{}` or `{}`, not both. Make two.", path(first), path(second))
                }
                [only] => Some(only),
                [] if is_cleared || draft.gives(&mode, "ANY") => None,
                [] => continue,
            };
            draft.set(&mode, chosen.map_or("ANY", |(_, target, _)| target));
            if selectors[0].2.is_some() {
                draft.set(&format!("{side}.matching_target_type"), chosen.and_then(|(.., how)| *how));
            }
            let others = selectors.iter().filter(|other| Some(*other) != chosen).map(path);
            for other in others.filter(|other| Kind::FirewallPolicy.field(other).is_some()) {
                draft.set(&other, Value::Null);
            }
        }
        if draft.given("destination.web_group_id").is_some() {
            draft.fill("destination.web_matching_type", "CUSTOM");
        }
        draft.imply_switch("source.match_mac", &["source.mac"]);
        draft.imply_switch("match_ip_sec", &["match_ip_sec_type"]);
        imply_protocol(draft, Kind::FirewallPolicy, "protocol");
        if draft.values.contains_key("connection_states") {
            draft.imply(
                "connection_state_type",
                if draft.given("connection_states").is_some() { "CUSTOM" } else { "ALL" },
            );
        }
        if let Some(version) = draft.given("protocol").and_then(only_version) {
            draft.imply("ip_version", version);
        }
        complete_replies(site, draft).await
    }

    /// A group can be deleted from under a policy, which the controller then no longer takes as it is.
    async fn check(site: &Site, edit: &Edit<'_>) -> Result<()> {
        for (kind, id) in crate::references(Kind::FirewallPolicy, [&edit.after.fields()]) {
            if kind == Kind::FirewallGroup && site.by_id(kind, &id).await?.is_none() {
                let is_real = site.held(kind).await?.iter().any(|group| group.id == id);
                if is_real || model::is_placeholder(&id) {
                    refuse!("{} uses a group that an earlier step deletes. Give it another.", edit.after.subject());
                }
            }
        }
        Ok(())
    }

    async fn check_fit(site: &Site, edit: &Edit<'_>) -> Result<()> {
        let policy = edit.after;
        let lacked = edit.before.map_or_default(missing_selectors);
        if let Some(path) = missing_selectors(policy).iter().find(|path| !lacked.contains(path)) {
            refuse!("the policy's matching target needs `{}`. Give it.", printable(path));
        }
        check_target_types(edit)?;
        if edit.touches(&["connection_state_type", "connection_states"])
            && policy.has("connection_state_type", "CUSTOM")
            && !edit.is_set("connection_states")
        {
            refuse!("`connection_state_type` CUSTOM needs `connection_states`. Give them.");
        }
        for (switch, needed) in [("match_ip_sec", "match_ip_sec_type"), ("source.match_mac", "source.mac")] {
            if edit.touches(&[switch, needed]) && policy.has(switch, true) && !edit.is_set(needed) {
                refuse!("`{switch}` needs `{needed}`. Give it.");
            }
        }
        if let Some(version) =
            only_version(&policy.get("protocol")).filter(|version| !policy.has("ip_version", *version))
            && edit.touches(&["protocol", "ip_version"])
        {
            refuse!("{} needs `ip_version` {version}. Give that.", policy.text("protocol"));
        }
        let replies = policy.has("create_allow_respond", true);
        if edit.touches(&["action", "create_allow_respond"]) && replies && !policy.has("action", "ALLOW") {
            refuse!("only an ALLOW policy can have `create_allow_respond`. Leave it off.");
        }
        if edit.touches(&["create_allow_respond", "protocol", "destination.zone_id"])
            && replies
            && !can_reply(site, &policy.get("destination.zone_id"), &policy.get("protocol")).await?
        {
            refuse!(
                "a policy for ICMP, or towards External or the gateway, cannot have `create_allow_respond`. Leave it off."
            );
        }
        Ok(())
    }

    async fn prepare(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
        let (policy, site) = (edit.after, planner.site);
        if !edit.has_effect() {
            return Ok(());
        }
        if let Some(before) = edit.before
            && edit.touches(&["source.zone_id", "destination.zone_id", "after_generated"])
        {
            keep_place(planner, before).await?;
        }

        let allows = policy.has("action", "ALLOW");
        for side in ["source", "destination"] {
            let Some(zone) = site.by_id(Kind::FirewallZone, &policy.text(&format!("{side}.zone_id"))).await? else {
                continue;
            };
            match (side, Role::of(&zone), policy.has("enabled", true)) {
                ("source", Role::External, true) if allows => planner.warn(OPENS_WAN),
                ("destination", Role::Gateway, true) if !allows => planner.warn(BLOCKS_GATEWAY),
                _ => {}
            }
            for id in policy.texts(&format!("{side}.network_ids")) {
                let Some(network) = site.by_id(Kind::Network, &id).await? else { continue };
                if zone_of(site, &network).await?.id != zone.id {
                    planner.warn(format!(
                        "{} is not in {}, so the policy will not match it.",
                        network.subject(),
                        zone.subject()
                    ));
                }
            }
        }
        Ok(())
    }

    async fn prepare_delete(planner: &mut Planner<'_>, policy: &Object) -> Result<()> {
        keep_place(planner, policy).await
    }

    fn check_changeable(policy: &Object) -> Result<()> {
        if policy.is_generated() {
            refuse!(
                "{} is one that the controller generates. Add a policy of your own, which runs first.",
                policy.subject()
            );
        }
        Ok(())
    }

    /// Before Network 11, whose ids are UUIDs, a group can be deleted from under a policy.
    async fn reference(site: &Site, _: &Object, _: &str, target: &Object) -> Result<Reference> {
        let has_uuids = site.held(Kind::FirewallZone).await?.iter().any(|zone| zone.id.contains('-'));
        Ok(if target.kind == Kind::FirewallGroup && !has_uuids { Reference::Dangles } else { Reference::Blocks })
    }

    async fn settle(site: &Site, history: History<'_>, policies: Vec<Arc<Object>>) -> Result<Vec<Arc<Object>>> {
        let placed = placing::place(history, policies);
        let mut policies = generated::regenerate(site, history, placed).await?;
        sort_policies(&mut policies);
        Ok(policies)
    }

    fn unrecorded(policy: &Object) -> Vec<String> {
        let mut missing = missing_selectors(policy);
        missing.extend(policy.has("match_ip_sec", true).then(|| "match_ip_sec_type".into()));
        missing
    }
}

/// Each side's two choices: the field that says how it matches, and the selectors to choose from.
fn choices() -> impl Iterator<Item = (&'static str, String, &'static [Selector])> {
    let per_side =
        |side| [(side, format!("{side}.matching_target"), HOSTS), (side, format!("{side}.port_matching_type"), PORTS)];
    ["source", "destination"].into_iter().flat_map(per_side)
}

/// The one IP version under which a controller accepts a protocol, if it has only one.
fn only_version(protocol: &Value) -> Option<&'static str> {
    match protocol.as_str()? {
        "icmp" | "igmp" => Some("IPV4"),
        "icmpv6" | "ipv6-icmp" => Some("IPV6"),
        _ => None,
    }
}

/// A controller refuses a return policy for ICMP and towards External or the gateway.
async fn can_reply(site: &Site, zone: &Value, protocol: &Value) -> Result<bool> {
    let role = site.by_id(Kind::FirewallZone, zone.as_str().unwrap_or_default()).await?.map(|zone| Role::of(&zone));
    Ok(!matches!(role, Some(Role::External | Role::Gateway))
        && !matches!(protocol.as_str(), Some("icmp" | "icmpv6" | "ipv6-icmp")))
}

/// An ALLOW lets replies through as well, wherever the controller takes that.
async fn complete_replies(site: &Site, draft: &mut Draft<'_>) -> Result<()> {
    let changes = |path: &str| {
        draft.given(path).is_some_and(|value| draft.held.is_none_or(|held| !held.has(path, value.clone())))
    };
    let (is_new, is_retargeted) = (changes("action"), changes("protocol") || changes("destination.zone_id"));
    if !is_new && !is_retargeted {
        return Ok(());
    }
    let zone = draft.get("destination.zone_id");
    let is_possible = draft.get("action") == "ALLOW" && can_reply(site, &zone, &draft.get("protocol")).await?;
    if is_new || !is_possible {
        draft.imply("create_allow_respond", is_possible);
    }
    Ok(())
}

/// For each side that matches by something other than ANY, the selector that it lacks.
pub(super) fn missing_selectors(policy: &Object) -> Vec<String> {
    let mut missing = Vec::new();
    for (side, mode, selectors) in choices().filter(|(_, mode, _)| !policy.has(mode, "ANY")) {
        let how = policy.text(&format!("{side}.matching_target_type"));
        let mut fitting: Vec<_> = selectors.iter().filter(|(_, target, _)| policy.has(&mode, *target)).collect();
        fitting.sort_by_key(|(.., own)| *own != Some(&how));
        let paths: Vec<_> = fitting.iter().map(|(name, ..)| format!("{side}.{name}")).collect();
        if paths.iter().all(|path| is_empty(&policy.get(path))) {
            missing.push(paths.into_iter().next().unwrap_or_else(|| format!("{side}'s {}", policy.text(&mode))));
        }
    }
    missing
}

/// Records the order before a policy leaves it, so that undo puts the policy back in its place.
async fn keep_place(planner: &mut Planner<'_>, policy: &Object) -> Result<()> {
    let order =
        storage::policy_order(planner.site, &policy.text("source.zone_id"), &policy.text("destination.zone_id"))
            .await?;
    if order.texts("policy_ids").last() == Some(&policy.id) {
        return Ok(());
    }
    planner.keep(order, "policy_ids").await
}

/// Addresses and domains come as a list or as a group, and the type must name the one that is there.
fn check_target_types(edit: &Edit) -> Result<()> {
    for side in ["source", "destination"] {
        let (mode, how) = (format!("{side}.matching_target"), format!("{side}.matching_target_type"));
        let (target, given) = (edit.after.text(&mode), edit.after.text(&how));
        let is_set =
            |(name, own_target, _): &&Selector| *own_target == target && edit.is_set(&format!("{side}.{name}"));
        let needed: Vec<_> = HOSTS.iter().filter(is_set).filter_map(|(.., how)| *how).collect();
        let fits = match target.as_str() {
            "NETWORK" => !matches!(given.as_str(), "" | "ANY"),
            "WEB" if given != "OBJECT" => needed.contains(&"SPECIFIC"),
            "IP" | "WEB" => needed.contains(&given.as_str()),
            _ => true,
        };
        if let Some(needed) = needed.first().filter(|_| !fits && edit.touches(&[&mode, &how])) {
            refuse!("with what this side matches by, `{how}` must be {needed}. Leave it out.");
        }
    }
    Ok(())
}
