//! Members that a write must carry for its changes to take effect, and that say nothing of their own.

use model::{Change, Field, Fields, Kind, Object, Op};
use serde_json::json;

use crate::{
    Result, Site,
    rules::{Role, default_network, destination},
};

/// While the second field is set, the controller wants the first spelt out, even where it has its default.
const SPELT_OUT: [(&str, &str); 3] = [
    ("src_networkconf_type", "src_networkconf_id"),
    ("dst_networkconf_type", "dst_networkconf_id"),
    ("src_limiting_type", "src_limiting_enabled"),
];

pub(super) async fn add(site: &Site, change: &Change, after: &Object, body: &mut Fields) -> Result<()> {
    add_plain(after, body);
    match after.kind {
        Kind::Network if body.contains_key("purpose") => body.extend(zone_for_purpose(site, change, after).await?),
        // In a stored profile, no `poe_mode` means auto. A write has to say so.
        Kind::PortProfile if change.op == Op::Create => _ = body.entry("poe_mode").or_insert(json!("auto")),
        _ => {}
    }
    if let Some(path) = default_network_field(after.kind)
        && change.op == Op::Update
        && change.after.get(path).is_some_and(|network| network.is_null())
    {
        body.insert(path.into(), json!(default_network(site).await?.id));
    }
    Ok(())
}

/// Those that follow from the object alone.
pub(super) fn add_plain(after: &Object, body: &mut Fields) {
    for (path, cause) in SPELT_OUT {
        if after.kind.field(cause).is_some_and(|field| !field.is_unset(&after.get(cause))) && after.get(path).is_null()
        {
            body.extend(after.kind.field(path).and_then(Field::clearing).map(|value| (path.into(), value)));
        }
    }
    match after.kind {
        // The console shows a note only under this flag.
        Kind::Client if body.contains_key("note") => {
            _ = body.insert("noted".into(), json!(!after.text("note").is_empty()))
        }
        Kind::Device => list_allowed_macs(body),
        _ => {}
    }
}

/// With zones, a network is a guest network exactly while it is in Hotspot, whatever `purpose` is sent.
async fn zone_for_purpose(site: &Site, change: &Change, network: &Object) -> Result<Fields> {
    if change.op == Op::Create && !network.has("purpose", "guest") {
        return Ok(Fields::new());
    }
    let zones = site.all(Kind::FirewallZone).await?;
    // A network that was vlan-only for a while is still in the zone that it had.
    let is_in_hotspot =
        zones.iter().any(|zone| Role::of(zone) == Role::Hotspot && network.text("firewall_zone_id") == zone.id);
    let leaves_hotspot = is_in_hotspot && network.has("purpose", "corporate");
    let Some(role) = destination(change).or(leaves_hotspot.then_some(Role::Internal)) else { return Ok(Fields::new()) };
    let zone = zones.iter().find(|zone| Role::of(zone) == role);
    Ok(zone.map(|zone| ("firewall_zone_id".into(), json!(zone.id))).into_iter().collect())
}

/// A kind's field that means the default network while it is unset. A write cannot unset it, and names that network.
pub fn default_network_field(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::PortProfile => Some("native_networkconf_id"),
        Kind::Device => Some("mgmt_network_id"),
        _ => None,
    }
}

/// A disabled port is one whose list of allowed MACs is there, and empty.
fn list_allowed_macs(body: &mut Fields) {
    let ports = body.get_mut("port_overrides").and_then(|ports| ports.as_array_mut()).into_iter().flatten();
    for port in
        ports.filter(|port| port["port_security_enabled"] == true && port["port_security_mac_address"].is_null())
    {
        port["port_security_mac_address"] = json!([]);
    }
}
