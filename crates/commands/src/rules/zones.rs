//! Firewall zones. A network is in exactly one, so a move is planned as leaving one zone and joining another.

use std::sync::Arc;

use model::{Change, Fields, Kind, Object, is_placeholder};

use super::{Draft, Edit, History, Reference, Rules, membership};
use crate::{Error, Firewall, Planner, Result, Site, error::refuse};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Internal,
    External,
    Gateway,
    Hotspot,
    Other,
}

impl Role {
    pub(crate) fn of(zone: &Object) -> Self {
        match zone.builtin() {
            _ if zone.kind != Kind::FirewallZone => Self::Other,
            Some("internal" | "lan") => Self::Internal,
            Some("external" | "wan") => Self::External,
            Some("gateway") => Self::Gateway,
            Some("hotspot") => Self::Hotspot,
            _ => Self::Other,
        }
    }

    /// Where the controller puts a new network.
    fn for_new(network: &Object) -> Self {
        if network.has("purpose", "guest") { Self::Hotspot } else { Self::Internal }
    }
}

pub(super) struct Zones;

impl Rules for Zones {
    const FOLLOWS: &[Kind] = &[Kind::FirewallZone, Kind::Network];

    fn reads(_: &Fields) -> Vec<Kind> {
        vec![Kind::Network]
    }

    async fn complete(_: &Site, draft: &mut Draft<'_>) -> Result<()> {
        if let Some(internal) = draft.held.filter(|zone| Role::of(zone) == Role::Internal) {
            let wanted = draft.get("network_ids");
            if internal
                .texts("network_ids")
                .into_iter()
                .any(|id| !wanted.as_array().is_some_and(|ids| ids.contains(&id.into())))
            {
                refuse!("a network leaves {} only by joining another zone. Add it there instead.", internal.subject());
            }
        }
        Ok(())
    }

    async fn check(site: &Site, edit: &Edit<'_>) -> Result<()> {
        super::network_links::check_wans_stay_external(site, edit).await
    }

    async fn prepare(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
        if !edit.touches(&["network_ids"]) {
            return Ok(());
        }
        for id in edit.after.texts("network_ids") {
            if let Some(old) = holder(planner.site, &id).await?.filter(|old| old.id != edit.after.id) {
                remove(planner, &old, &id).await?;
            }
        }
        if Role::of(edit.after) == Role::Hotspot {
            align_purposes(planner, edit).await?;
        }
        if edit.before.is_some() || edit.is_set("network_ids") {
            planner.warn("A network that changes zone comes under that zone's policies, which may cut it off.");
        }
        Ok(())
    }

    /// Internal takes in whatever leaves another zone, so its own list is never written.
    fn follows_by_itself(zone: &Object, path: &str) -> bool {
        path == "network_ids" && Role::of(zone) == Role::Internal
    }

    async fn reference(_: &Site, _: &Object, _: &str, _: &Object) -> Result<Reference> {
        Ok(Reference::Yields)
    }

    async fn settle(_: &Site, history: History<'_>, zones: Vec<Arc<Object>>) -> Result<Vec<Arc<Object>>> {
        Ok(membership::settle(history, zones))
    }
}

/// The built-in zone that an update of a network's purpose takes it to.
pub(crate) fn destination(update: &Change) -> Option<Role> {
    let was_guest = update.before.get("purpose").is_some_and(|purpose| purpose == "guest");
    match update.after.get("purpose")?.as_str()? {
        "guest" => Some(Role::Hotspot),
        "corporate" if was_guest => Some(Role::Internal),
        _ => None,
    }
}

pub(crate) async fn zone_with_role(site: &Site, role: Role) -> Result<Arc<Object>> {
    match site.all(Kind::FirewallZone).await?.iter().find(|zone| Role::of(zone) == role) {
        Some(zone) => Ok(zone.clone()),
        None => refuse!("this site lacks one of the built-in firewall zones. Check its zones on the controller."),
    }
}

/// The zone that lists a network, Internal aside: whatever no other zone holds is there.
async fn holder(site: &Site, network_id: &str) -> Result<Option<Arc<Object>>> {
    let holds = |zone: &&Arc<Object>| {
        Role::of(zone) != Role::Internal && zone.texts("network_ids").iter().any(|id| id == network_id)
    };
    Ok(site.all(Kind::FirewallZone).await?.iter().find(holds).cloned())
}

/// The zone that a network is in.
pub(crate) async fn zone_of(site: &Site, network: &Object) -> Result<Arc<Object>> {
    match holder(site, &network.id).await? {
        Some(zone) => Ok(zone),
        None => zone_with_role(site, Role::Internal).await,
    }
}

/// For undo: refuses to take a network back from a zone that it has been put in since.
pub async fn check_unmoved(site: &Site, kind: Kind, object: Option<&Object>, values: &Fields) -> Result<()> {
    let is_made_guest = values.get("purpose").is_some_and(|purpose| purpose == "guest");
    let members = match (kind, object) {
        (Kind::FirewallZone, _) => Object::planned(kind, "", values).texts("network_ids"),
        (Kind::Network, Some(network)) if is_made_guest => vec![network.id.clone()],
        _ => return Ok(()),
    };
    let is_home = |zone: &Object| match is_made_guest {
        true => Role::of(zone) == Role::Hotspot,
        false => object.is_some_and(|own| own.id == zone.id),
    };
    for id in members.iter().filter(|id| !is_placeholder(id)) {
        let other = holder(site, id).await?.filter(|zone| !is_home(zone));
        if let Some((other, network)) = other.zip(site.by_id(Kind::Network, id).await?) {
            let (network, other) = (network.subject(), other.subject());
            return Err(Error::Conflict(format!("{network} has moved to {other} since. Undo the later change first.")));
        }
    }
    Ok(())
}

/// The controller makes a network that joins Hotspot a guest network, and one that leaves it a corporate one.
async fn align_purposes(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
    let (old, new) = (edit.before.map_or_default(|zone| zone.texts("network_ids")), edit.after.texts("network_ids"));
    for (from, to, purpose) in [(&old, &new, "corporate"), (&new, &old, "guest")] {
        for id in from.iter().filter(|id| !to.contains(id)) {
            let is_routed = |network: &Arc<Object>| matches!(network.text("purpose").as_str(), "corporate" | "guest");
            if let Some(network) = planner.site.by_id(Kind::Network, id).await?.filter(is_routed) {
                planner.update_exactly(&network, Fields::from_iter([("purpose".into(), purpose.into())])).await?;
            }
        }
    }
    Ok(())
}

/// Plans the move between zones that comes with a new purpose.
pub(super) async fn prepare_purpose(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
    let is_guest = edit.after.has("purpose", "guest");
    if edit.before.is_none_or(|before| before.has("purpose", "guest") == is_guest)
        || planner.site.firewall().await? == Firewall::Legacy
    {
        return Ok(());
    }
    planner.warn(format!(
        "{} {} the Hotspot zone, and comes under other policies.",
        edit.after.subject(),
        if is_guest { "joins" } else { "leaves" }
    ));
    if is_guest {
        leave_zone(planner, edit.after).await?;
    }
    Ok(())
}

/// Records the zone that a network is about to lose, so that undo does not leave it in Internal.
pub(super) async fn leave_zone(planner: &mut Planner<'_>, network: &Object) -> Result<()> {
    match holder(planner.site, &network.id).await? {
        Some(zone) if Role::of(&zone) != Role::for_new(network) => remove(planner, &zone, &network.id).await,
        _ => Ok(()),
    }
}

async fn remove(planner: &mut Planner<'_>, zone: &Arc<Object>, network_id: &str) -> Result<()> {
    let kept = zone.texts("network_ids").into_iter().filter(|id| id != network_id).collect();
    planner.update_exactly(zone, Fields::from_iter([("network_ids".into(), kept)])).await.map(drop)
}
