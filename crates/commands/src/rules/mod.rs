//! What particular kinds need beyond their tables: defaults that depend on the site, clashes, and warnings.

mod cameras;
mod dns;
mod doors;
mod drafts;
mod firewall;
mod hardware;
mod networks;
mod ordering;
mod preference;
mod routing;
mod shadowing;
mod wlans;
mod zones;

use futures::future::BoxFuture;
use model::{Action, Fields, Kind, Object};
use serde_json::Value;

pub(crate) use cameras::require_connected;
pub(crate) use dns::check_unsucceeded;
pub use dns::{are_rivals, is_address, is_among, rivals};
pub(crate) use doors::require_hub;
pub use drafts::{cannot_merge, is_retracted};
pub(crate) use hardware::{check_element, is_uplink, network_holding, port, reserved_address};
pub use networks::is_local;
pub(crate) use networks::subnet;
pub(crate) use ordering::{complete_order, spare_later_order};
pub(crate) use preference::{accompany, spare_later_settings};
pub(crate) use shadowing::warn_if_shadowed;
pub(crate) use zones::{Role, zone_of, zone_with_role};
pub use zones::{check_unmoved, follows_by_itself, show_zone_effects};

use crate::{Planner, Result, error::refuse, storage};

/// Adds what a caller's values imply. Undo and replay skip this: their values are already whole.
pub(crate) async fn complete(
    planner: &Planner<'_>,
    kind: Kind,
    held: Option<&Object>,
    values: &mut Fields,
) -> Result<()> {
    let mut draft = Draft { held, values };
    preference::complete(&mut draft)?;
    match kind {
        Kind::Network => networks::complete(&mut draft),
        Kind::Wlan => wlans::complete(planner.site, &mut draft).await,
        Kind::Client => hardware::complete_client(planner.site, &mut draft).await,
        Kind::FirewallRule => firewall::complete_rule(planner.site, &mut draft).await,
        Kind::FirewallPolicy => firewall::complete_policy(planner.site, &mut draft).await,
        Kind::FirewallZone => zones::complete(&draft),
        Kind::Camera => cameras::complete(&mut draft),
        Kind::Visitor => doors::complete_visitor(&draft),
        Kind::PortForward => firewall::complete_forward(&mut draft),
        Kind::TrafficRule | Kind::TrafficRoute => {
            routing::complete_traffic(&mut draft);
            Ok(())
        }
        Kind::PortProfile => {
            hardware::complete_profile(&mut draft);
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Checks a create, update or delete against the site, warns, and plans whatever must come first.
pub(crate) fn prepare<'a>(
    planner: &'a mut Planner<'_>,
    before: Option<&'a Object>,
    after: Option<&'a Object>,
) -> BoxFuture<'a, Result<()>> {
    Box::pin(async move {
        if let Some(generated) = before.filter(|object| object.is_generated()) {
            refuse!(
                "{} is one that the controller generates. Add a policy of your own, which runs first.",
                generated.subject()
            );
        }
        let Some(after) = after else {
            return match before {
                Some(network) if network.kind == Kind::Network => networks::prepare_delete(planner, network).await,
                Some(policy) if policy.kind == Kind::FirewallPolicy => firewall::keep_place(planner, policy).await,
                _ => Ok(()),
            };
        };
        let edit = Edit { before, after };
        if before.is_some_and(|before| before.identity() != after.identity()) {
            let wanted = model::Identity { builtin: None, ..after.identity() };
            if planner.site.by_identity(&wanted).await?.is_some_and(|other| other.id != after.id) {
                refuse!("{} already exists. Choose another name.", after.subject());
            }
        }
        match after.kind {
            Kind::Network => networks::prepare(planner, &edit).await,
            Kind::Wlan => wlans::prepare(planner, &edit).await,
            Kind::Device => hardware::prepare_device(planner, &edit),
            Kind::Client => hardware::prepare_client(planner, &edit).await,
            Kind::FirewallRule => firewall::prepare_rule(planner, &edit).await,
            Kind::FirewallPolicy => firewall::prepare_policy(planner, &edit).await,
            Kind::FirewallGroup => firewall::check_group(&edit),
            Kind::PortForward => firewall::prepare_forward(planner, &edit).await,
            Kind::FirewallZone => zones::prepare(planner, &edit).await,
            Kind::Route => routing::check_route(&edit),
            Kind::DnsRecord => dns::prepare(planner, &edit).await,
            Kind::TrafficRule | Kind::TrafficRoute => routing::check_traffic(&edit),
            Kind::Camera => cameras::prepare(planner, &edit),
            Kind::DoorLockRule => doors::prepare_lock_rule(planner, &edit),
            Kind::Visitor => doors::prepare_visitor(planner, &edit),
            Kind::AccessUser => {
                doors::advise_on_user(planner, &edit);
                Ok(())
            }
            Kind::Setting if edit.touches(&["upnp_enabled"]) && after.has("upnp_enabled", true) => {
                planner.warn("UPnP lets any local device open ports to the internet.");
                Ok(())
            }
            _ => Ok(()),
        }
    })
}

pub(crate) fn check_action(planner: &mut Planner<'_>, action: Action, object: &Object) -> Result<()> {
    match object.kind {
        Kind::Camera => cameras::check_action(planner.site, action, object),
        Kind::Door => doors::check_action(planner, action, object),
        _ => hardware::check_action(planner, action, object),
    }
}

/// Names what a record of this object's deletion will not hold.
pub(crate) fn advise_on_loss(planner: &mut Planner<'_>, object: &Object) {
    if object.kind == Kind::Client {
        return planner.warn("The controller forgets this client, with its history, which undo cannot bring back.");
    }
    if object.kind == Kind::Wlan && is_empty(&object.get("ap_group_ids")) {
        planner.warn("This cannot be undone: a WLAN can be created only with an AP group, and this one has none.");
    }
    let spec = object.kind.spec();
    let is_modelled = |member: &str| {
        let mut kept = object.modelled().filter(|field| !field.hashed);
        [spec.id, "key"].contains(&member) || kept.any(|field| field.source.split('.').next() == Some(member))
    };
    let members = object.raw().as_object().into_iter().flatten();
    let lost =
        members.filter(|(member, value)| !is_modelled(member) && !storage::is_assigned(member) && !is_empty(value));
    let sides = ["source", "destination"].into_iter().filter_map(|side| Some((side, object.raw()[side].as_object()?)));
    let inner =
        sides.flat_map(|(side, members)| members.iter().map(move |(name, value)| (format!("{side}.{name}"), value)));
    let inner = inner.filter(|(path, value)| object.kind.field(path).is_none() && !is_empty(value) && **value != false);
    let lost = lost.map(|(member, _)| member.clone()).chain(inner.map(|(path, _)| path));
    let lost: Vec<_> = lost.map(|path| model::printable(&path).into_owned()).collect();
    if !lost.is_empty() {
        planner.warn(format!("Undo would not restore these fields of {}: {}.", object.subject(), lost.join(", ")));
    }
}

/// A caller's values on their way to becoming a change.
struct Draft<'a> {
    held: Option<&'a Object>,
    values: &'a mut Fields,
}

impl Draft<'_> {
    /// A value that the caller gave, unless it clears the field.
    fn given(&self, path: &str) -> Option<&Value> {
        self.values.get(path).filter(|value| !is_empty(value))
    }

    fn gives(&self, path: &str, value: impl Into<Value>) -> bool {
        self.values.get(path) == Some(&value.into())
    }

    /// The value that the field will have.
    fn get(&self, path: &str) -> Value {
        self.values.get(path).cloned().or_else(|| self.held.map(|held| held.get(path))).unwrap_or_default()
    }

    fn set(&mut self, path: &str, value: impl Into<Value>) {
        self.values.insert(path.into(), value.into());
    }

    /// Sets a field unless the caller has.
    fn imply(&mut self, path: &str, value: impl Into<Value>) {
        self.values.entry(path).or_insert_with(|| value.into());
    }

    /// Keeps a flag in step with whether the fields that it enables are set.
    fn imply_switch(&mut self, flag: &str, paths: &[impl AsRef<str>]) {
        if paths.iter().any(|path| self.values.contains_key(path.as_ref())) {
            self.imply(flag, paths.iter().any(|path| !is_empty(&self.get(path.as_ref()))));
        }
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || *value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// An object before and after a create or update.
struct Edit<'a> {
    before: Option<&'a Object>,
    after: &'a Object,
}

impl Edit<'_> {
    /// Checks look only at what changes, so that an old oddity does not block a rename.
    fn touches(&self, paths: &[&str]) -> bool {
        self.before.is_none_or(|before| paths.iter().any(|path| !before.has(path, self.after.get(path))))
    }

    fn is_set(&self, path: &str) -> bool {
        !is_empty(&self.after.get(path))
    }

    /// Whether anything changes but the name.
    fn has_effect(&self) -> bool {
        let spec = self.after.kind.spec();
        self.touches(&spec.fields.iter().map(|field| field.name).filter(|name| *name != spec.key).collect::<Vec<_>>())
    }
}
