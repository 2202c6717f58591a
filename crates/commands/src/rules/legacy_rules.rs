//! The rules of the legacy firewall: their IPv6 fields, and the indexes that order them.

use std::sync::Arc;

use model::{Change, Fields, Kind, Object, printable};
use serde_json::{Value, json};

use super::{
    Draft, Edit, History, Rules,
    firewall::{BLOCKS_GATEWAY, OPENS_WAN, imply_protocol},
};
use crate::{Planner, Result, Site, error::refuse};

pub(super) struct LegacyRules;

impl Rules for LegacyRules {
    const FOLLOWS: &[Kind] = &[Kind::FirewallRule];

    // Zones tell the generation. The others tell whether one rule hides another.
    fn reads(_: &Fields) -> Vec<Kind> {
        vec![Kind::FirewallZone, Kind::FirewallGroup, Kind::Network]
    }

    async fn complete(site: &Site, draft: &mut Draft<'_>) -> Result<()> {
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

    async fn check(site: &Site, edit: &Edit<'_>) -> Result<()> {
        let rule = edit.after;
        if let Some(field) =
            rule.field("protocol_v6").filter(|_| edit.is_set("protocol_v6") && edit.touches(&["protocol_v6"]))
            && field.check(&rule.get("protocol_v6")).is_err()
        {
            refuse!("IPv6 has no protocol {}. Its ICMP is icmpv6.", model::show(&rule.get("protocol_v6")));
        }
        for path in ["src_firewallgroup_ids", "dst_firewallgroup_ids"].into_iter().filter(|path| edit.touches(&[path]))
        {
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

    async fn prepare(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
        let (rule, ruleset) = (edit.after, edit.after.text("ruleset"));
        if edit.touches(&["rule_index", "ruleset"]) {
            let rules = planner.site.all(Kind::FirewallRule).await?;
            // Versions that number from 20000 refuse the short indexes, and older ones the long.
            let index = |rule: &Object| rule.get("rule_index").as_i64().unwrap_or_default();
            let is_long = |rule: &Object| matches!(index(rule), 20_000..30_000 | 40_000..50_000);
            let takes_short = rules.is_empty() || !rules.iter().all(|other| is_long(other));
            let takes_long = rules.is_empty() || rules.iter().any(|other| is_long(other));
            if !(takes_long && is_long(rule) || takes_short && matches!(index(rule), 2000..3000 | 4000..5000)) {
                let first = match (takes_short, takes_long) {
                    (true, true) => "2000 to 2999 or, on newer versions, 20000 to 29999",
                    (true, false) => "2000 to 2999",
                    (false, _) => "20000 to 29999",
                };
                refuse!(
                    "`rule_index` {} is out of range. Give {first}, renumbering other rules to make room.",
                    index(rule)
                );
            }
            let same_place =
                |other: &Object| ["ruleset", "rule_index"].iter().all(|path| other.has(path, rule.get(path)));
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

    async fn settle(_: &Site, _: History<'_>, mut rules: Vec<Arc<Object>>) -> Result<Vec<Arc<Object>>> {
        rules.sort_by_cached_key(|rule| (rule.text("ruleset"), rule.get("rule_index").as_i64()));
        Ok(rules)
    }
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
