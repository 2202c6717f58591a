//! Policies, legacy rules, groups and forwards: selectors that must take effect, and what opens the WAN.

use std::ops::RangeInclusive;

use model::{Kind, Module, Object, Ty, port_ranges};
use serde_json::Value;

use super::{Draft, Edit, Role, is_empty, zone_of};
use crate::{Planner, Result, Site, error::refuse, storage};

const OPENS_WAN: &str = "This lets connections from the internet in.";
const BLOCKS_GATEWAY: &str = "This blocks traffic to the gateway itself, which could cut you off from the controller.";

/// A policy heeds a selector only under its matching target and type.
type Selector = (&'static str, &'static str, Option<&'static str>);
const HOSTS: &[Selector] = &[
    ("ips", "IP", Some("SPECIFIC")),
    ("ip_group_id", "IP", Some("OBJECT")),
    ("network_ids", "NETWORK", Some("OBJECT")),
    ("client_macs", "CLIENT", Some("SPECIFIC")),
    ("web_domains", "WEB", Some("SPECIFIC")),
    ("app_ids", "APP", Some("SPECIFIC")),
    ("app_category_ids", "APP_CATEGORY", Some("SPECIFIC")),
    ("regions", "REGION", Some("SPECIFIC")),
];
const PORTS: &[Selector] = &[("port", "SPECIFIC", None), ("port_group_id", "OBJECT", None)];

/// Each side's two choices: the field that says how it matches, and the selectors to choose from.
fn choices() -> impl Iterator<Item = (&'static str, String, &'static [Selector])> {
    let per_side =
        |side| [(side, format!("{side}.matching_target"), HOSTS), (side, format!("{side}.port_matching_type"), PORTS)];
    ["source", "destination"].into_iter().flat_map(per_side)
}

pub(super) async fn complete_policy(site: &Site, draft: &mut Draft<'_>) -> Result<()> {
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
    imply_protocol(draft, Kind::FirewallPolicy, "protocol");
    if draft.values.contains_key("connection_states") {
        draft.imply("connection_state_type", if draft.given("connection_states").is_some() { "CUSTOM" } else { "ALL" });
    }
    if let Some(version) = draft.given("protocol").and_then(only_version) {
        draft.imply("ip_version", version);
    }
    complete_replies(site, draft).await
}

/// The one IP version under which a controller accepts a protocol, if it has only one.
fn only_version(protocol: &Value) -> Option<&'static str> {
    match protocol.as_str()? {
        "icmp" | "igmp" => Some("IPV4"),
        "icmpv6" => Some("IPV6"),
        _ => None,
    }
}

/// A controller refuses a return policy for ICMP and towards External or the gateway.
async fn can_reply(site: &Site, zone: &Value, protocol: &Value) -> Result<bool> {
    let role = site.by_id(Kind::FirewallZone, zone.as_str().unwrap_or_default()).await?.map(|zone| Role::of(&zone));
    Ok(!matches!(role, Some(Role::External | Role::Gateway)) && !matches!(protocol.as_str(), Some("icmp" | "icmpv6")))
}

/// Some controllers also refuse a return policy within one zone, so there it has to be asked for.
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
        draft.imply("create_allow_respond", is_possible && zone != draft.get("source.zone_id"));
    }
    Ok(())
}

/// Only TCP and UDP have ports.
fn imply_protocol(draft: &mut Draft, kind: Kind, field: &str) {
    let (protocol, ports) = (draft.get(field), kind.rests_on(field));
    if ports.iter().any(|path| draft.given(path).is_some()) && (is_empty(&protocol) || protocol == "all") {
        draft.set(field, "tcp_udp");
    }
}

pub(super) async fn prepare_policy(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
    let (policy, site) = (edit.after, planner.site);
    if !edit.has_effect() {
        return Ok(());
    }
    for (side, mode, selectors) in choices() {
        let mut under_mode = selectors.iter().filter(|(_, target, _)| policy.has(&mode, *target)).peekable();
        if let Some((name, target, _)) = under_mode.peek().copied()
            && !under_mode.any(|(name, ..)| edit.is_set(&format!("{side}.{name}")))
        {
            refuse!("`{mode}` {target} needs `{side}.{name}`. Give it.");
        }
    }
    if let Some(version) = only_version(&policy.get("protocol")).filter(|version| !policy.has("ip_version", *version))
        && edit.touches(&["protocol", "ip_version"])
    {
        refuse!("{} needs `ip_version` {version}. Give that.", policy.text("protocol"));
    }
    if let Some(before) = edit.before.filter(|_| edit.touches(&["source.zone_id", "destination.zone_id"])) {
        keep_place(planner, before).await?;
    }
    let allows = policy.has("action", "ALLOW");
    if !allows && policy.has("create_allow_respond", true) {
        refuse!("only an ALLOW policy can have `create_allow_respond`. Leave it off.");
    }
    if edit.touches(&["create_allow_respond", "protocol", "destination.zone_id"])
        && policy.has("create_allow_respond", true)
        && !can_reply(site, &policy.get("destination.zone_id"), &policy.get("protocol")).await?
    {
        refuse!(
            "a policy for ICMP, or towards External or the gateway, cannot have `create_allow_respond`. Leave it off."
        );
    }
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

/// Records the order before a policy leaves it, so that undo puts the policy back in its place.
pub(super) async fn keep_place(planner: &mut Planner<'_>, policy: &Object) -> Result<()> {
    let order =
        storage::policy_order(planner.site, &policy.text("source.zone_id"), &policy.text("destination.zone_id"))
            .await?;
    if order.texts("policy_ids").last() == Some(&policy.id) {
        return Ok(());
    }
    if planner.site.reader().uses_password(Module::Network) {
        planner.warn("Undo would put this policy after the others of its zones: only an API key can reorder them.");
    }
    planner.keep(order, "policy_ids").await
}

pub(super) async fn complete_rule(site: &Site, draft: &mut Draft<'_>) -> Result<()> {
    let is_v6 = |ruleset: Value| ruleset.as_str().is_some_and(|ruleset| ruleset.contains("v6"));
    let for_v6 = is_v6(draft.get("ruleset"));
    if draft.held.is_some_and(|held| is_v6(held.get("ruleset")) != for_v6) {
        refuse!("a rule's selectors do not carry over between IPv4 and IPv6. Create a new rule instead.");
    }
    if for_v6 {
        // An IPv6 rule has fields of its own, and would match everything if given only the others.
        for (path, twin) in
            [("protocol", "protocol_v6"), ("src_address", "src_address_ipv6"), ("dst_address", "dst_address_ipv6")]
        {
            if let Some(value) = draft.values.shift_remove(path) {
                draft.set(twin, value);
            }
        }
    }
    imply_protocol(draft, Kind::FirewallRule, if for_v6 { "protocol_v6" } else { "protocol" });
    if draft.held.is_none() {
        let (rules, ruleset) = (site.all(Kind::FirewallRule).await?, draft.get("ruleset"));
        let index = |rule: &std::sync::Arc<Object>| rule.get("rule_index").as_i64();
        let last = rules.iter().filter(|rule| rule.get("ruleset") == ruleset).filter_map(index).max();
        // Older versions number from 2000, and newer ones refuse that.
        let first = if rules.iter().filter_map(index).any(|index| index < 20_000) { 2000 } else { 20_000 };
        draft.imply("rule_index", last.map_or(first, |last| last.saturating_add(1)));
    }
    Ok(())
}

pub(super) async fn prepare_rule(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
    let (rule, ruleset) = (edit.after, edit.after.text("ruleset"));
    if edit.touches(&["rule_index", "ruleset"]) {
        let rules = planner.site.all(Kind::FirewallRule).await?;
        // Versions that number from 20000 refuse the short indexes.
        let index = |rule: &Object| rule.get("rule_index").as_i64().unwrap_or_default();
        let is_long = |rule: &Object| matches!(index(rule), 20_000..30_000 | 40_000..50_000);
        let takes_short = rules.is_empty() || !rules.iter().all(|other| is_long(other));
        if !(is_long(rule) || takes_short && matches!(index(rule), 2000..3000 | 4000..5000)) {
            let first =
                if takes_short { "2000 to 2999 or, on newer versions, 20000 to 29999" } else { "20000 to 29999" };
            refuse!(
                "`rule_index` {} is out of range. Give {first}, renumbering other rules to make room.",
                index(rule)
            );
        }
        let same_place = |other: &Object| ["ruleset", "rule_index"].iter().all(|path| other.has(path, rule.get(path)));
        if let Some(other) = rules.iter().find(|other| other.id != rule.id && same_place(other)) {
            refuse!("`rule_index` {} is taken by {}. Choose another.", rule.get("rule_index"), other.subject());
        }
    }
    if edit.has_effect() && rule.has("enabled", true) {
        match (rule.has("action", "accept"), ruleset.starts_with("WAN")) {
            (true, true) if !ruleset.ends_with("OUT") => planner.warn(OPENS_WAN),
            (false, false) if ruleset.ends_with("LOCAL") => planner.warn(BLOCKS_GATEWAY),
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn check_group(edit: &Edit) -> Result<()> {
    let ty = if edit.after.has("group_type", "port-group") { Ty::Ports } else { Ty::Address };
    if edit.touches(&["group_members", "group_type"])
        && let Err(problem) =
            edit.after.texts("group_members").into_iter().try_for_each(|one| ty.check(&one.into()).map(drop))
    {
        refuse!("each member of this group {problem}. Correct it.");
    }
    Ok(())
}

/// A forward heeds one of its two sources, and only while its switch is on.
pub(super) fn complete_forward(draft: &mut Draft) -> Result<()> {
    const GROUP: &str = "src_firewall_group_id";
    if !["src", GROUP].iter().any(|path| draft.values.contains_key(*path)) {
        return Ok(());
    }
    match (draft.given("src").is_some(), draft.given(GROUP).is_some()) {
        (true, true) => refuse!("a forward is limited by `src` or `{GROUP}`, not both. Leave one out."),
        (true, false) if draft.held.is_some() => draft.set(GROUP, Value::Null),
        (false, true) if draft.held.is_some() => draft.set("src", Value::Null),
        (false, false) if !draft.values.contains_key(GROUP) && !is_empty(&draft.get(GROUP)) => {
            refuse!("this forward is limited by a group, not by `src`. Set `{GROUP}` to any, to open it to anyone.")
        }
        _ => {}
    }
    let (source, by_group) = (draft.get("src"), !is_empty(&draft.get(GROUP)));
    let is_limited = by_group || !(is_empty(&source) || source == "any");
    draft.set("src_limiting_enabled", is_limited);
    if is_limited {
        draft.set("src_limiting_type", if by_group { "firewall_group" } else { "ip" });
    }
    Ok(())
}

pub(super) async fn prepare_forward(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
    let forward = edit.after;
    if !edit.has_effect() || forward.has("enabled", false) {
        return Ok(());
    }
    let ports: Vec<_> = port_ranges(&forward.text("dst_port")).collect();
    let clashes = |other: &Object| {
        let shares = |path: &str, all: &[&str]| {
            other.has(path, forward.get(path)) || all.iter().any(|all| other.has(path, *all) || forward.has(path, *all))
        };
        let overlap = |a: RangeInclusive<u16>| ports.iter().any(|b| a.start() <= b.end() && b.start() <= a.end());
        other.has("enabled", true)
            && shares("proto", &["tcp_udp"])
            && shares("pfwd_interface", &["both", "all"])
            && shares("src", &["any"])
            && other.raw()["destination_ip"].as_str().is_none_or(|address| matches!(address, "any" | ""))
            && port_ranges(&other.text("dst_port")).any(overlap)
    };
    let forwards = planner.site.all(Kind::PortForward).await?;
    if edit.touches(&["dst_port", "proto", "pfwd_interface", "src", "enabled"])
        && let Some(other) = forwards.iter().find(|other| other.id != forward.id && clashes(other))
    {
        refuse!(
            "outside port {} is already forwarded by {}. Choose another.",
            forward.text("dst_port"),
            other.subject()
        );
    }
    planner.warn(format!(
        "This opens the WAN: port {} of {} is reachable from the internet.",
        forward.text("fwd_port"),
        forward.text("fwd")
    ));
    Ok(())
}
