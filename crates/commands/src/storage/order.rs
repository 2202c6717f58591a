//! The order of the policies between two zones, as an object of its own, so that it previews and undoes like any other.

use std::sync::Arc;

use controller::{Api, Request};
use model::{Kind, Module, Object};
use serde::Deserialize;
use serde_json::json;

use super::sites::official_sites;
use crate::{Error, Result, Site, error::refuse, site::Objects};

pub(crate) const ORDER_NEEDS_KEY: &str =
    "only the official API reorders policies, and it needs an API key. Set UNIFI_API_KEY.";

/// The order between these zones.
pub(crate) async fn policy_order(site: &Site, source: &str, destination: &str) -> Result<Arc<Object>> {
    let (policies, zones) = tokio::try_join!(site.all(Kind::FirewallPolicy), site.all(Kind::FirewallZone))?;
    let own = policies.iter().filter(|policy| {
        !policy.is_generated() && policy.has("source.zone_id", source) && policy.has("destination.zone_id", destination)
    });
    let name = |id| zones.iter().find(|zone| zone.id == id).map_or(id, |zone| zone.key.as_str());
    let order = json!({
        "_id": format!("order:{source}:{destination}"),
        "key": "order",
        "name": format!("{} → {}", name(source), name(destination)),
        "source_zone_id": source,
        "destination_zone_id": destination,
        "policy_ids": own.map(|policy| policy.id.as_str()).collect::<Vec<_>>(),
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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ordering {
    ordered_firewall_policy_ids: Halves,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Halves {
    #[serde(default)]
    after_system_defined: Vec<String>,
}

/// Only the official API reorders, and it knows objects by their external ids.
pub(super) async fn ordering_request(site: &Site, order: &Object) -> Result<Request> {
    if site.reader().uses_password(Module::Network) {
        refuse!("{ORDER_NEEDS_KEY}");
    }
    let site = site.fresh();
    let external = async |kind: Kind, id: &str| {
        let object = site.by_id(kind, id).await?;
        object.and_then(|object| object.raw()["external_id"].as_str().map(str::to_owned)).ok_or_else(|| {
            let label = kind.label();
            Error::Invalid(format!("the official API does not know a {label} of this order. Update UniFi Network."))
        })
    };
    let Some(official) = official_sites(site.reader()).await?.into_iter().find(|one| one.slug == site.slug) else {
        refuse!("the official API does not list this site. Update UniFi Network.");
    };
    let source = external(Kind::FirewallZone, &order.text("source_zone_id")).await?;
    let destination = external(Kind::FirewallZone, &order.text("destination_zone_id")).await?;
    let route = |request: Request| {
        let request = request.segment(&official.id).path("firewall/policies/ordering");
        request.query("sourceFirewallZoneId", &source).query("destinationFirewallZoneId", &destination)
    };
    let current: Ordering = site.read(route(Request::get(Api::Integration, "sites"))).await?.data()?;
    let mut ids = Vec::new();
    for id in order.texts("policy_ids") {
        ids.push(external(Kind::FirewallPolicy, &id).await?);
    }
    // Each policy stays on its side of the built-in ones.
    let (after, before): (Vec<_>, Vec<_>) =
        ids.into_iter().partition(|id| current.ordered_firewall_policy_ids.after_system_defined.contains(id));
    let body = json!({"orderedFirewallPolicyIds": {"beforeSystemDefined": before, "afterSystemDefined": after}});
    Ok(route(Request::put(Api::Integration, "sites")).json(body))
}
