//! Policies, legacy rules, groups and forwards: selectors that must take effect, and what opens the WAN.

use std::{ops::RangeInclusive, sync::Arc};

use model::{Change, Form, Kind, Object, Ty, address_range, port_ranges, printable};
use serde_json::{Value, json};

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
    ("macs", "MAC", Some("SPECIFIC")),
    ("mac_group_id", "MAC", Some("OBJECT")),
    ("web_domains", "WEB", Some("SPECIFIC")),
    ("web_group_id", "WEB", Some("OBJECT")),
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
    if draft.given("destination.web_group_id").is_some() {
        draft.fill("destination.web_matching_type", "CUSTOM");
    }
    draft.imply_switch("source.match_mac", &["source.mac"]);
    draft.imply_switch("match_ip_sec", &["match_ip_sec_type"]);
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

/// Only TCP and UDP have ports.
fn imply_protocol(draft: &mut Draft, kind: Kind, field: &str) {
    let (protocol, ports) = (draft.get(field), kind.rests_on(field));
    if ports.iter().any(|path| draft.given(path).is_some()) && (is_empty(&protocol) || protocol == "all") {
        draft.set(field, "tcp_udp");
    }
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

pub(super) async fn check_policy(site: &Site, edit: &Edit<'_>) -> Result<()> {
    let policy = edit.after;
    let lacked = edit.before.map_or_default(missing_selectors);
    if let Some(path) = missing_selectors(policy).iter().find(|path| !lacked.contains(path)) {
        refuse!("the policy's matching target needs `{}`. Give it.", printable(path));
    }
    for (switch, needed) in [("match_ip_sec", "match_ip_sec_type"), ("source.match_mac", "source.mac")] {
        if edit.touches(&[switch, needed]) && policy.has(switch, true) && !edit.is_set(needed) {
            refuse!("`{switch}` needs `{needed}`. Give it.");
        }
    }
    if let Some(version) = only_version(&policy.get("protocol")).filter(|version| !policy.has("ip_version", *version))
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

pub(super) async fn prepare_policy(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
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

/// Records the order before a policy leaves it, so that undo puts the policy back in its place.
pub(super) async fn keep_place(planner: &mut Planner<'_>, policy: &Object) -> Result<()> {
    let order =
        storage::policy_order(planner.site, &policy.text("source.zone_id"), &policy.text("destination.zone_id"))
            .await?;
    if order.texts("policy_ids").last() == Some(&policy.id) {
        return Ok(());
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
    if draft.gives("protocol", "icmpv6") {
        draft.set("protocol", "ipv6-icmp");
    }
    imply_protocol(draft, Kind::FirewallRule, if for_v6 { "protocol_v6" } else { "protocol" });
    if draft.held.is_none() {
        let (rules, ruleset) = (site.all(Kind::FirewallRule).await?, draft.get("ruleset"));
        let index = |rule: &Arc<Object>| rule.get("rule_index").as_i64();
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

pub(super) async fn check_rule(site: &Site, edit: &Edit<'_>) -> Result<()> {
    let rule = edit.after;
    if let Some(field) =
        rule.field("protocol_v6").filter(|_| edit.is_set("protocol_v6") && edit.touches(&["protocol_v6"]))
        && field.check(&rule.get("protocol_v6")).is_err()
    {
        refuse!("IPv6 has no protocol {}. Its ICMP is icmpv6.", model::show(&rule.get("protocol_v6")));
    }
    for path in ["src_firewallgroup_ids", "dst_firewallgroup_ids"].into_iter().filter(|path| edit.touches(&[path])) {
        let mut types = Vec::new();
        for id in rule.texts(path) {
            let Some(group) = site.by_id(Kind::FirewallGroup, &id).await? else { continue };
            let sort = group.text("group_type");
            if types.contains(&sort) {
                refuse!("`{path}` takes one {} at most. Merge the groups, or make two rules.", printable(&sort));
            }
            types.push(sort);
        }
    }
    Ok(())
}

/// Numbers a logged rule as this site does. Older versions count from 2000 and 4000, and newer ones from ten times that.
pub async fn adapt(site: &Site, change: &mut Change) -> Result<()> {
    if change.kind != Kind::FirewallRule || site.check_generation(change.kind).await.is_err() {
        return Ok(());
    }
    let rules = site.all(Kind::FirewallRule).await?;
    let counts_short = rules.iter().any(|rule| rule.get("rule_index").as_i64().is_some_and(|index| index < 20_000));
    for index in [&mut change.before, &mut change.after].into_iter().filter_map(|values| values.get_mut("rule_index")) {
        match index.as_i64() {
            Some(short @ (2000..3000 | 4000..5000)) if !counts_short => {
                *index = json!(short / 1000 * 10_000 + short % 1000)
            }
            Some(long @ (20_000..21_000 | 40_000..41_000)) if counts_short => {
                *index = json!(long / 10_000 * 1000 + long % 1000)
            }
            _ => {}
        }
    }
    Ok(())
}

pub(super) async fn check_group(site: &Site, edit: &Edit<'_>) -> Result<()> {
    let (group, sort) = (edit.after, edit.after.text("group_type"));
    if edit.before.is_some() && edit.touches(&["group_type"]) {
        refuse!("a group keeps the type that it was made with. Create another.");
    }
    let groups = site.all(Kind::FirewallGroup).await?;
    if edit.touches(&["name"]) && groups.iter().any(|other| other.key == group.key && other.id != group.id) {
        refuse!("{} already exists. Choose another name.", group.subject());
    }

    let held = edit.before.map_or_default(|before| before.texts("group_members"));
    for member in group.texts("group_members").into_iter().filter(|member| !held.contains(member)) {
        let first = address_range(&member).map(|range| *range.start());
        let (fits, expected) = match sort.as_str() {
            "port-group" => (Ty::Ports.check(&json!(member)).is_ok() && !member.contains(','), "one port or one range"),
            "domain-group" => (Ty::Form(Form::Host, &[]).check(&json!(member.trim_prefix("*."))).is_ok(), "a domain"),
            "ipv6-address-group" => (first.is_some_and(|first| first.is_ipv6()), "an IPv6 address, subnet or range"),
            _ => (
                first.is_some_and(|first| first.is_ipv4()) && !matches!(member.as_str(), "0.0.0.0" | "0.0.0.0/0"),
                "an IPv4 address, subnet or range, other than 0.0.0.0",
            ),
        };
        if !fits {
            refuse!("each member of this group must be {expected}, not '{}'. Correct it.", printable(&member));
        }
    }
    Ok(())
}

pub(super) fn check_forward(edit: &Edit) -> Result<()> {
    const MOST_PORTS: usize = 15;
    if !edit.touches(&["dst_port", "fwd_port"]) {
        return Ok(());
    }
    let [outside, inside] = ["dst_port", "fwd_port"].map(|path| edit.after.text(path));
    if [&outside, &inside].iter().any(|ports| ports.split(',').count() > MOST_PORTS) {
        refuse!("a forward takes {MOST_PORTS} ports or ranges at most. Make two.");
    }
    if outside.contains([',', '-']) && !inside.contains([',', '-']) {
        refuse!("several ports cannot be forwarded to one. Give `fwd_port` the same as `dst_port`.");
    }
    Ok(())
}

/// A forward on all WANs lists them. A cellular link takes no connections, so the console leaves it out.
async fn complete_wans(site: &Site, draft: &mut Draft<'_>) -> Result<()> {
    if draft.gives("pfwd_interface", "all") && is_empty(&draft.get("destination_ips")) {
        let networks = site.all(Kind::Network).await?;
        let wired = networks.iter().filter(|one| one.has("purpose", "wan") && one.raw()["wan_5g_index"].is_null());
        let mut wans: Vec<_> = wired.map(|wan| wan.text("wan_networkgroup").to_lowercase()).collect();
        wans.retain(|wan| wan.starts_with("wan") && !wan.contains("lte"));
        wans.sort();
        draft.set(
            "destination_ips",
            Value::from_iter(wans.iter().map(|wan| json!({"destination_ip": "any", "interface": wan}))),
        );
    } else if draft.held.is_some() && draft.given("pfwd_interface").is_some_and(|interface| interface != "all") {
        draft.imply("destination_ips", Value::Null);
    }
    Ok(())
}

/// A forward heeds one of its two sources, and only while its switch is on.
pub(super) async fn complete_forward(site: &Site, draft: &mut Draft<'_>) -> Result<()> {
    const GROUP: &str = "src_firewall_group_id";
    complete_wans(site, draft).await?;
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

/// The other forwards that take some of this one's traffic.
pub(super) async fn on_same_port(site: &Site, forward: &Object) -> Result<Vec<Arc<Object>>> {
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
    let forwards = site.all(Kind::PortForward).await?;
    Ok(forwards.iter().filter(|other| other.id != forward.id && clashes(other)).cloned().collect())
}

pub(super) async fn prepare_forward(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
    let forward = edit.after;
    if !edit.has_effect() || forward.has("enabled", false) {
        return Ok(());
    }
    let others = on_same_port(planner.site, forward).await?;
    if edit.touches(&["dst_port", "proto", "pfwd_interface", "src", "enabled"])
        && let Some(other) = others.iter().find(|other| !planner.beside.contains(&other.id))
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
