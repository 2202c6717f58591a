//! The official Integration API: UUIDs, camelCase, and lists in pages.

use serde_json::{Value, json};

use super::firewall::{self, FIRST_GENERATED_INDEX, FIRST_LATE_INDEX, FIRST_OWN_INDEX, POLICIES};
use crate::json::Loose;
use crate::site::Site;
use crate::wire::{Answer, Refusal, Reply, Request, refuse_if};

const DEFAULT_PAGE: usize = 25;
const LARGEST_PAGE: usize = 200;
const INVALID: &str = "api.request.argument-validation-error";

fn not_found() -> Refusal {
    Refusal::new(404, "api.request.not-found")
}

pub fn answer(sites: &mut [Site], request: &Request, path: &[&str]) -> Answer {
    match (request.method.as_str(), path) {
        ("GET", ["info"]) => Ok(Reply::json(json!({"applicationVersion": sites[0].options.version()}))),
        ("GET", ["sites"]) => {
            let describe =
                |site: &Site| json!({"id": site.external_id, "internalReference": site.slug, "name": site.label});
            page(request, sites.iter().map(describe))
        }
        (_, ["sites", id, rest @ ..]) => {
            within_site(sites.iter_mut().find(|site| site.external_id == *id).ok_or_else(not_found)?, request, rest)
        }
        _ => Err(not_found()),
    }
}

fn within_site(site: &mut Site, request: &Request, path: &[&str]) -> Answer {
    match (request.method.as_str(), path) {
        (_, ["firewall", ..]) if !site.has_zones() => {
            Err(Refusal::bad("api.firewall.zone-based-firewall-not-configured"))
        }
        ("GET", ["firewall", "zones"]) => page(request, site.all("zone").map(|zone| describe_zone(site, &zone))),
        ("GET", ["firewall", "policies"]) => {
            page(request, site.all(POLICIES).map(|policy| describe_policy(site, &policy)))
        }
        ("GET", ["firewall", "policies", "ordering"]) => ordering(site, request),
        ("PUT", ["firewall", "policies", "ordering"]) => reorder(site, request),
        ("GET", ["networks"]) => {
            let local = site.all("networkconf").filter(|network| network.has("networkgroup"));
            page(request, local.map(|row| json!({"id": row["external_id"], "name": row["name"], "vlanId": row.number("vlan").unwrap_or(1)})))
        }
        _ => Err(not_found()),
    }
}

fn page(request: &Request, rows: impl Iterator<Item = Value>) -> Answer {
    let (offset, limit) = (request.count("offset").unwrap_or(0), request.count("limit").unwrap_or(DEFAULT_PAGE));
    refuse_if(limit > LARGEST_PAGE, INVALID)?;
    let rows: Vec<_> = rows.collect();
    let data: Vec<_> = rows.iter().skip(offset).take(limit).collect();
    Ok(Reply::json(
        json!({"offset": offset, "limit": limit, "count": data.len(), "totalCount": rows.len(), "data": data}),
    ))
}

fn external_id(site: &Site, collection: &str, id: &Value) -> Value {
    site.get(collection, id.as_str().unwrap_or_default()).unwrap_or_default()["external_id"].clone()
}

fn origin(built_in: bool) -> Value {
    json!({"origin": if built_in { "SYSTEM_DEFINED" } else { "USER_DEFINED" }})
}

fn describe_zone(site: &Site, zone: &Value) -> Value {
    let networks: Value = zone.list("network_ids").iter().map(|id| external_id(site, "networkconf", id)).collect();
    json!({"id": zone["external_id"], "name": zone["name"], "networkIds": networks, "metadata": origin(zone.flag("default_zone"))})
}

fn describe_policy(site: &Site, policy: &Value) -> Value {
    let side = |side: &str| json!({"zoneId": external_id(site, "zone", &policy[side]["zone_id"])});
    policy.pick("name enabled index").with(json!({
        "id": policy["external_id"], "action": {"type": policy["action"]}, "loggingEnabled": policy["logging"],
        "source": side("source"), "destination": side("destination"), "metadata": origin(policy.flag("predefined")),
    }))
}

fn policies_asked_for(site: &Site, request: &Request) -> Answer<Vec<Value>> {
    let zone = |name: &str| {
        let zone = request.query(name).and_then(|id| site.find_by("zone", "external_id", &id));
        zone.ok_or_else(|| Refusal::bad(INVALID).saying(format!("{name} must be the UUID of a zone")))
    };
    Ok(firewall::own_policies(site, zone("sourceFirewallZoneId")?.id(), zone("destinationFirewallZoneId")?.id()))
}

fn ordering(site: &Site, request: &Request) -> Answer {
    let policies = policies_asked_for(site, request)?;
    let ids = |early: bool| {
        let part = policies.iter().filter(|policy| (policy.number("index") < Some(FIRST_GENERATED_INDEX)) == early);
        Value::from_iter(part.map(|policy| policy["external_id"].clone()))
    };
    Ok(Reply::json(
        json!({"orderedFirewallPolicyIds": {"beforeSystemDefined": ids(true), "afterSystemDefined": ids(false)}}),
    ))
}

fn reorder(site: &mut Site, request: &Request) -> Answer {
    let policies = policies_asked_for(site, request)?;
    let order = &request.body["orderedFirewallPolicyIds"];
    let early = order.list("beforeSystemDefined").iter().zip(FIRST_OWN_INDEX..);
    let places: Vec<_> = early.chain(order.list("afterSystemDefined").iter().zip(FIRST_LATE_INDEX..)).collect();
    let index_of =
        |policy: &Value| places.iter().find(|(id, _)| **id == policy["external_id"]).map(|(_, index)| *index);
    if places.len() != policies.len() || !policies.iter().all(|policy| index_of(policy).is_some()) {
        return Err(Refusal::bad(INVALID).saying("The order must name each policy of the zone pair exactly once"));
    }
    policies.iter().for_each(|policy| site.patch(POLICIES, policy.id(), json!({"index": index_of(policy)})));
    ordering(site, request)
}
