//! Port profiles, and what a switch port's own settings share with them.

use model::{Fields, Kind, Object, put};
use serde_json::{Value, json};

use super::{Draft, Reference, Rules, default_network, is_empty, network_links};
use crate::{Planner, Result, Site, error::refuse, referrers::referrers};

const NATIVE: &str = "native_networkconf_id";
const EXCLUDED: &str = "excluded_networkconf_ids";

/// Each `forward`, and the `tagged_vlan_mgmt` from which the controller derives it.
const FORWARDING: [(&str, &str); 3] = [("all", "auto"), ("native", "block_all"), ("customize", "custom")];

pub(super) struct Profiles;

impl Rules for Profiles {
    fn reads(_: &Fields) -> Vec<Kind> {
        vec![Kind::Network]
    }

    async fn complete(site: &Site, draft: &mut Draft<'_>) -> Result<()> {
        if draft.gives(NATIVE, Value::Null) && draft.held.is_some_and(|held| !is_empty(&held.get(NATIVE))) {
            draft.set(NATIVE, default_network(site).await?.id.as_str());
        }
        complete_port(draft, "")
    }

    /// A profile's native network cannot be unset again, only given as the default network, which means the same.
    async fn drop_spelt_out(site: &Site, profile: &Object, values: &mut Fields) -> Result<()> {
        network_links::unsets_to_default(site, profile, values).await.map(drop)
    }

    async fn reference(_: &Site, _: &Object, path: &str, _: &Object) -> Result<Reference> {
        Ok(reference_of_port(path))
    }

    fn store(before: Option<&Object>, profile: &mut Value) {
        let inputs = ["forward", "tagged_vlan_mgmt", "port_security_enabled", "port_security_mac_address"];
        if before.is_none_or(|before| inputs.iter().any(|member| before.raw()[member] != profile[member])) {
            put(profile, "forward", Some("all".into()));
            derive_forward(profile);
        }
    }
}

/// Completes a profile, or the port whose members start with `prefix`.
pub(super) fn complete_port(draft: &mut Draft, prefix: &str) -> Result<()> {
    let path = |member: &str| format!("{prefix}{member}");
    let (forward, tagging) = (path("forward"), path("tagged_vlan_mgmt"));
    if draft.given(&path("speed")).is_some() {
        draft.imply(&path("autoneg"), false);
        // Without autonegotiation, a port that is not told otherwise runs at half duplex.
        draft.imply(&path("full_duplex"), true);
    }
    if draft.gives(&forward, "disabled") {
        if !draft.gives(&path("port_security_enabled"), true) && !draft.subject.has(&forward, "disabled") {
            refuse!("`forward` disabled alone leaves a port on. Turn ports off with unifi_set_ports.");
        }
        return Ok(());
    }

    if draft.given(&path(EXCLUDED)).is_some() {
        draft.imply(&tagging, "custom");
    }
    if let Some((shown, mode)) = FORWARDING.into_iter().find(|(shown, _)| draft.gives(&forward, *shown)) {
        draft.imply(&tagging, mode);
        if !draft.gives(&tagging, mode) {
            refuse!("`forward` {shown} means `tagged_vlan_mgmt` {mode}. Leave `forward` out.");
        }
    }
    if let Some((shown, _)) = FORWARDING.into_iter().find(|(_, mode)| draft.gives(&tagging, *mode)) {
        draft.imply(&forward, shown);
    }
    Ok(())
}

/// The controller works out a port's `forward`, whatever is sent. Port security that allows no MAC disables the port.
pub(super) fn derive_forward(port: &mut Value) {
    if port["port_security_enabled"] == true && is_empty(&port["port_security_mac_address"]) {
        for (member, value) in [("forward", "disabled"), (NATIVE, ""), ("tagged_vlan_mgmt", "block_all")] {
            put(port, member, Some(json!(value)));
        }
    } else if !port["forward"].is_null() {
        let shown = FORWARDING.into_iter().find(|(_, mode)| port["tagged_vlan_mgmt"] == *mode);
        put(port, "forward", Some(shown.map_or("all", |(shown, _)| shown).into()));
    }
}

/// A port that only keeps a network out does not use it.
pub(super) fn reference_of_port(path: &str) -> Reference {
    if path.ends_with(EXCLUDED) { Reference::Yields } else { Reference::Blocks }
}

/// Takes a network that is to be deleted off the lists of those that ports keep out. A controller may do that by itself,
/// but unrecorded, and undo would then bring the network back tagged on every one of those ports.
pub(super) async fn stop_excluding(planner: &mut Planner<'_>, network: &Object) -> Result<()> {
    let mut lists = referrers(planner.site, network).await?;
    lists.retain(|(_, path)| path.ends_with(EXCLUDED));

    for own in lists.chunk_by(|(one, _), (next, _)| one.id == next.id) {
        let holder = &own[0].0;
        let without = |path: &str| holder.texts(path).into_iter().filter(|id| *id != network.id).collect();
        planner.update_exactly(holder, own.iter().map(|(_, path)| (path.clone(), without(path))).collect()).await?;
    }
    Ok(())
}
