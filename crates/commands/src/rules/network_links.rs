//! What ties a network to something else: the site's mDNS scope, DHCP options, the External zone, and its own keys.

use controller::Request;
use model::{Fields, Kind, Object};
use serde_json::Value;

use super::{Edit, Role, Rules, default_network};
use crate::{Planner, Result, Site, error::refuse, storage};

/// Whether a network's `mdns_enabled` is a setting, as it is up to Network 9. Later it only mirrors the site's scope.
pub async fn takes_mdns(site: &Site) -> Result<bool> {
    let system: Value = site.read(Request::get(site.legacy(), "stat/sysinfo")).await?.data()?;
    let major = system[0]["version"].as_str().and_then(|version| version.split('.').next()?.parse::<u32>().ok());
    Ok(major.is_some_and(|major| major < 10))
}

pub(super) async fn check_mdns(site: &Site, edit: &Edit<'_>) -> Result<()> {
    let held = edit.before.is_some_and(|before| before.has("mdns_enabled", true));
    if !edit.after.has("mdns_enabled", held) && !takes_mdns(site).await? {
        refuse!(
            "Network 10 and later ignore `mdns_enabled`. Leave it out, and choose the networks for mDNS on the controller."
        );
    }
    Ok(())
}

pub(super) struct DhcpOptions;

impl Rules for DhcpOptions {
    /// A network holds an option's value under the option's id. Clearing it first lets undo give it back under the new id.
    async fn prepare_delete(planner: &mut Planner<'_>, option: &Object) -> Result<()> {
        let member = format!("dhcpd_user_option_{}", option.id);
        let has_value = |network: &Object| network.raw().get(&member).is_some_and(|value| !super::is_empty(value));

        for network in planner.site.all(Kind::Network).await?.iter().filter(|network| has_value(network)) {
            planner.warn(format!("{} loses its value for {}.", network.subject(), option.subject()));
            planner.carry(network, &Fields::from_iter([(member.clone(), "".into())])).await?;
        }
        Ok(())
    }
}

/// Some fields cannot be unset again, only given as the default network, which means the same. This drops such a
/// value where the object has that network already. Elsewhere it gives the field and that network's id.
pub(super) async fn unsets_to_default(
    site: &Site,
    object: &Object,
    values: &mut Fields,
) -> Result<Option<(&'static str, String)>> {
    let unsets = |path: &&str| values.get(*path).is_some_and(Value::is_null);
    let Some(path) = storage::default_network_field(object.kind).filter(unsets) else { return Ok(None) };

    let default = default_network(site).await?.id.clone();
    if object.text(path) == default {
        values.shift_remove(path);
        return Ok(None);
    }
    Ok(Some((path, default)))
}

/// In any other zone, the internet would come under policies that were written for local networks.
pub(super) async fn check_wans_stay_external(site: &Site, edit: &Edit<'_>) -> Result<()> {
    let (old, new) = (edit.before.map_or_default(|zone| zone.texts("network_ids")), edit.after.texts("network_ids"));
    let (listing, lacking) = if Role::of(edit.after) == Role::External { (old, new) } else { (new, old) };

    for id in listing.iter().filter(|id| !lacking.contains(id)) {
        if let Some(wan) = site.by_id(Kind::Network, id).await?.filter(|network| network.has("purpose", "wan")) {
            refuse!("{} is a WAN, and stays in the External zone. Leave it where it is.", wan.subject());
        }
    }
    Ok(())
}

/// WireGuard's public key follows from the private one. Written alone, it would be handed to peers and never work.
pub(crate) fn keep_key_pair(planner: &mut Planner<'_>, object: &Object, values: &mut Fields) {
    if !values.contains_key("x_wireguard_private_key") && values.shift_remove("wireguard_public_key").is_some() {
        planner.warn(format!(
            "{} keeps its `wireguard_public_key`, which changes only along with `x_wireguard_private_key`.",
            object.subject()
        ));
    }
}
