//! The order of the policies between two zones, as an object of its own, so that it previews and undoes like any other.

use std::{borrow::Borrow, collections::HashSet, sync::Arc};

use controller::Request;
use model::{Fields, Kind, Object};
use serde_json::json;

use crate::{Result, Site, site::Objects};

/// The field of a policy that says on which side of the generated ones it runs.
pub(crate) const LATE: &str = "after_generated";
/// A pair's generated policies are numbered from here, and an admin's own from 10000.
pub(crate) const FIRST_GENERATED_INDEX: i64 = 30_000;

/// A policy as read, with the side that its index shows.
pub(super) fn with_side(policy: Object) -> Object {
    let is_late = !policy.is_generated() && policy.get("index").as_i64() >= Some(FIRST_GENERATED_INDEX);
    if is_late { policy.with(&Fields::from_iter([(LATE.into(), true.into())])) } else { policy }
}

/// Puts policies in the order in which they run between each pair of zones.
pub(crate) fn sort_policies(policies: &mut [impl Borrow<Object>]) {
    policies.sort_by_cached_key(|policy| {
        let policy: &Object = policy.borrow();
        let zones = [policy.text("source.zone_id"), policy.text("destination.zone_id")];
        (policy.is_generated() || policy.has(LATE, true), zones, policy.get("index").as_i64())
    });
}

/// The ids of the admin's own policies that run after the generated ones.
pub(crate) async fn late_policies(site: &Site) -> Result<HashSet<String>> {
    let policies = site.all(Kind::FirewallPolicy).await?;
    Ok(policies.iter().filter(|policy| policy.has(LATE, true)).map(|policy| policy.id.clone()).collect())
}

/// The order between these zones.
pub(crate) async fn policy_order(site: &Site, source: &str, destination: &str) -> Result<Arc<Object>> {
    let (policies, zones) = tokio::try_join!(site.all(Kind::FirewallPolicy), site.all(Kind::FirewallZone))?;
    let own = policies.iter().filter(|policy| {
        !policy.is_generated() && policy.has("source.zone_id", source) && policy.has("destination.zone_id", destination)
    });
    let mut own: Vec<_> = own.collect();
    own.sort_by_key(|policy| policy.has(LATE, true));
    let name = |id| zones.iter().find(|zone| zone.id == id).map_or(id, |zone| zone.key.as_str());
    let order = json!({
        "_id": format!("order:{source}:{destination}"),
        "key": "order",
        "name": format!("{} → {}", name(source), name(destination)),
        "source_zone_id": source,
        "destination_zone_id": destination,
        "policy_ids": own.iter().map(|policy| policy.id.as_str()).collect::<Vec<_>>(),
    });
    Ok(Arc::new(Object::new(Kind::FirewallPolicyOrder, order)))
}

/// The order of each pair of zones that has policies of the admin's own.
pub(crate) async fn policy_orders(site: &Site) -> Result<Objects> {
    let policies = site.all(Kind::FirewallPolicy).await?;
    let own = policies.iter().filter(|policy| !policy.is_generated());
    let pairs: std::collections::BTreeSet<_> =
        own.map(|policy| (policy.text("source.zone_id"), policy.text("destination.zone_id"))).collect();
    let mut orders = Vec::new();
    for (source, destination) in pairs {
        orders.push(policy_order(site, &source, &destination).await?);
    }
    Ok(Arc::new(orders))
}

/// The request that gives a pair of zones this order. Each policy stays on its side of the generated ones.
pub(super) async fn ordering_request(site: &Site, order: &Object) -> Result<Request> {
    Ok(batch_reorder(site, order, order.texts("policy_ids"), &late_policies(&site.fresh()).await?))
}

/// The request that moves a policy to the end of the side that it now names.
pub(super) async fn side_request(site: &Site, policy: &Object) -> Result<Request> {
    let site = site.fresh();
    let order = policy_order(&site, &policy.text("source.zone_id"), &policy.text("destination.zone_id")).await?;
    let (mut ids, mut late) = (order.texts("policy_ids"), late_policies(&site).await?);
    ids.sort_by_key(|id| *id == policy.id);
    late.remove(&policy.id);
    late.extend(policy.has(LATE, true).then(|| policy.id.clone()));
    Ok(batch_reorder(&site, &order, ids, &late))
}

fn batch_reorder(site: &Site, order: &Object, ids: Vec<String>, late: &HashSet<String>) -> Request {
    let (after, before): (Vec<_>, Vec<_>) = ids.into_iter().partition(|id| late.contains(id));
    Request::put(site.v2(), "firewall-policies/batch-reorder").json(json!({
        "source_zone_id": order.get("source_zone_id"),
        "destination_zone_id": order.get("destination_zone_id"),
        "before_predefined_ids": before,
        "after_predefined_ids": after,
    }))
}
