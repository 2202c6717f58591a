//! The policies that the controller generates: the defaults between each pair of zones, and one for the replies to
//! each policy that allows them. It numbers them as it likes, so a new one's id and index are only stand-ins.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use model::{Fields, Kind, Object, Op, placeholder};
use serde_json::{Value, json};

use super::{History, Role, placing::ZONES};
use crate::{Result, Site, storage::FIRST_GENERATED_INDEX};

const INVALID_INDEX: i64 = FIRST_GENERATED_INDEX + 1;
const LAST_INDEX: i64 = i32::MAX as i64;

/// The list, with the generated policies that these changes leave.
pub(super) async fn regenerate(
    site: &Site,
    history: History<'_>,
    mut policies: Vec<Arc<Object>>,
) -> Result<Vec<Arc<Object>>> {
    let changed = |kind: Kind| history.changes.iter().filter(move |change| change.kind == kind);
    let zones_by = |op: Op| changed(Kind::FirewallZone).filter(move |change| change.op == op).map(|change| &change.id);
    let (added, deleted): (HashSet<_>, HashSet<_>) = (zones_by(Op::Create).collect(), zones_by(Op::Delete).collect());
    let parents: HashSet<_> = changed(Kind::FirewallPolicy).map(|change| change.id.as_str()).collect();

    let is_outdated = |policy: &mut Arc<Object>| {
        policy.is_generated()
            && (parents.contains(parent_of(policy)) || ZONES.iter().any(|path| deleted.contains(&policy.text(path))))
    };
    let outdated: Vec<_> = policies.extract_if(.., is_outdated).collect();
    let earlier: HashMap<_, _> = outdated.iter().map(|policy| (parent_of(policy), policy)).collect();

    let mut last = policies
        .iter()
        .chain(&outdated)
        .filter(|policy| !parent_of(policy).is_empty())
        .map(|policy| index_of(policy))
        .fold(INVALID_INDEX, i64::max);
    let mut generated = Vec::new();
    for parent in
        policies.iter().filter(|one| parents.contains(one.id.as_str()) && one.has("create_allow_respond", true))
    {
        let (id, index) = match earlier.get(parent.id.as_str()) {
            Some(earlier) => (earlier.id.clone(), index_of(earlier)),
            None => {
                last = last.saturating_add(1);
                (stand_in(&[&parent.id, "return"]), last)
            }
        };
        generated.push(replies_to(parent, &id, index));
    }

    if !added.is_empty() {
        let zones = site.all(Kind::FirewallZone).await?;
        for source in zones.iter() {
            for destination in zones.iter().filter(|other| added.contains(&source.id) || added.contains(&other.id)) {
                generated.extend(defaults(source, destination));
            }
        }
    }
    policies.extend(generated);
    Ok(policies)
}

fn parent_of(policy: &Object) -> &str {
    policy.raw()["origin_id"].as_str().unwrap_or_default()
}

fn index_of(policy: &Object) -> i64 {
    policy.get("index").as_i64().unwrap_or_default()
}

fn stand_in(parts: &[&str]) -> String {
    placeholder(&parts.join("-").replace(['<', '>'], ""))
}

fn replies_to(parent: &Object, id: &str, index: i64) -> Arc<Object> {
    let raw = parent.raw();
    let members = json!({
        "name": format!("{} (Return)", parent.key), "origin_id": parent.id, "action": "ALLOW",
        "source": raw["destination"], "destination": raw["source"],
        "enabled": raw["enabled"], "protocol": raw["protocol"], "ip_version": raw["ip_version"],
        "connection_state_type": "RESPOND_ONLY", "connection_states": ["RELATED", "ESTABLISHED"],
    });
    policy(id, index, ["", ""], members)
}

/// A zone of the admin's own reaches only the internet and the gateway, and only the gateway reaches it.
fn defaults(source: &Object, destination: &Object) -> Vec<Arc<Object>> {
    let leads_out = matches!(Role::of(destination), Role::External | Role::Gateway);
    let is_open = leads_out || Role::of(source) == Role::Gateway;
    let between = |index: i64, members| {
        let id = stand_in(&[&source.id, &destination.id, &index.to_string()]);
        policy(&id, index, [&source.id, &destination.id], members)
    };

    let mut policies = Vec::new();
    if leads_out || !is_open {
        let invalid = json!({
            "name": "Block Invalid Traffic", "action": "BLOCK",
            "connection_state_type": "CUSTOM", "connection_states": ["INVALID"],
        });
        policies.push(between(INVALID_INDEX, invalid));
    }
    let (name, action) = if is_open { ("Allow All Traffic", "ALLOW") } else { ("Block All Traffic", "BLOCK") };
    policies.push(between(LAST_INDEX, json!({"name": name, "action": action})));
    policies
}

/// A generated policy that matches everything between two zones, unless these members say otherwise.
fn policy(id: &str, index: i64, zones: [&str; 2], members: Value) -> Arc<Object> {
    let kind = Kind::FirewallPolicy;
    let mut values: Fields =
        kind.fields().iter().filter_map(|field| Some((field.name.into(), field.initial()?))).collect();
    values.extend(ZONES.into_iter().zip(zones).map(|(path, zone)| (path.into(), zone.into())));

    let mut raw = Object::planned(kind, id, &values).raw().clone();
    for (member, value) in members.as_object().into_iter().flatten() {
        raw[member] = value.clone();
    }
    (raw["index"], raw["predefined"]) = (index.into(), true.into());
    Arc::new(Object::new(kind, raw))
}
