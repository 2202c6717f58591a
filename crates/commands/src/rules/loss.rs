//! What an object had that its record cannot give back.

use model::{Change, Coverage, Kind, Object, holds_marker, printable};

use super::{firewall, is_empty};
use crate::Planner;

/// The members that an object would lack if this logged create made it again.
///
/// Secret fields are not among them, since the person can give those.
pub fn losses(create: &Change, coverage: Coverage) -> Vec<String> {
    let is_secret = |path: &str| create.field(path).is_some_and(|field| field.ty.holds_secrets());
    let fields = create.after.iter().filter(|(path, _)| !is_secret(path));
    let scrubbed = fields.chain(&create.carried.after).filter(|(_, value)| holds_marker(value));
    let mut lost: Vec<_> = scrubbed.map(|(path, _)| path.clone()).collect();

    if coverage == Coverage::Partial {
        lost.extend(unrecorded(&Object::planned(create.kind, "", &create.after)));
    }
    lost
}

/// What a record of release 0.1.0 shows to be missing: a field that the recorded ones call for.
fn unrecorded(object: &Object) -> Vec<String> {
    let mut missing = Vec::new();
    match object.kind {
        Kind::FirewallPolicy => {
            missing.extend(firewall::missing_selectors(object));
            missing.extend(object.has("match_ip_sec", true).then(|| "match_ip_sec_type".into()));
        }
        Kind::Network if object.has("ipv6_interface_type", "pd") => missing.push("ipv6_pd_interface".into()),
        Kind::Network if object.has("ipv6_interface_type", "single_network") => {
            missing.push("ipv6_single_network_interface".into());
        }
        Kind::PortForward if object.has("pfwd_interface", "all") => missing.push("destination_ips".into()),
        Kind::Wlan if object.has("security", "wep") => missing.push("x_wep".into()),
        Kind::DynamicDns if object.has("service", "custom") && object.get("server").is_null() => {
            missing.push("custom_service".into());
        }
        _ => {}
    }
    missing
}

/// Takes out of a logged change whatever the log has scrubbed, and returns the paths.
pub fn drop_scrubbed(change: &mut Change) -> Vec<String> {
    let mut dropped = Vec::new();
    for values in [&mut change.after, &mut change.carried.after] {
        dropped.extend(values.iter().filter(|(_, value)| holds_marker(value)).map(|(path, _)| path.clone()));
        values.retain(|_, value| !holds_marker(value));
    }
    dropped
}

/// Paths as they read in a sentence.
pub fn listed(paths: &[String]) -> String {
    paths.iter().map(|path| format!("`{}`", printable(path))).collect::<Vec<_>>().join(", ")
}

/// Says beforehand what no record of this object's deletion can hold.
pub(crate) fn advise_on_loss(planner: &mut Planner<'_>, object: &Object) {
    if object.kind == Kind::Client {
        return planner.warn("The controller forgets this client, with its history, which undo cannot bring back.");
    }
    if object.kind == Kind::Wlan && is_empty(&object.get("ap_group_ids")) {
        planner.warn("This cannot be undone: a WLAN can be created only with an AP group, and this one has none.");
    }
    let unreadable: Vec<_> =
        object.carried_or_lost().into_iter().filter(|(_, value)| holds_marker(value)).map(|(path, _)| path).collect();
    if !unreadable.is_empty() {
        planner.warn(format!("Undo would not restore {} of {}.", listed(&unreadable), object.subject()));
    }
}
