//! The official Integration API: UUIDs, camelCase, and lists in pages.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::firewall::POLICIES;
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
    // Nothing in the v2 record gives this id away.
    let id = Uuid::from_slice(&Sha256::digest(policy.id())[..16]).unwrap_or_default();
    policy.pick("name enabled index").with(json!({
        "id": id, "action": {"type": policy["action"]}, "loggingEnabled": policy["logging"],
        "source": side("source"), "destination": side("destination"), "metadata": origin(policy.flag("predefined")),
    }))
}
