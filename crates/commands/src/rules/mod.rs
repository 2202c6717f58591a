//! What particular kinds need beyond their tables: defaults that depend on the site, clashes, and warnings.

mod cameras;
mod dns;
mod doors;
mod drafts;
mod firewall;
mod hardware;
mod identity;
mod loss;
mod network_links;
mod networks;
mod ordering;
mod preference;
mod routing;
mod schedules;
mod shadowing;
mod wlans;
mod zones;

use futures::future::BoxFuture;
use model::{Action, Fields, Kind, Object};
use serde_json::Value;

pub(crate) use cameras::require_connected;
pub(crate) use dns::check_unsucceeded;
pub use dns::{are_rivals, is_address, is_among};
pub(crate) use doors::require_hub;
pub use drafts::{cannot_merge, is_retracted};
pub use firewall::adapt;
pub(crate) use hardware::{check_element, drop_spelt_out, is_uplink, network_holding, port, reserved_address};
pub use identity::{identify, namesakes, rivals};
pub(crate) use loss::advise_on_loss;
pub use loss::{drop_scrubbed, listed, losses};
pub(crate) use network_links::keep_key_pair;
pub use network_links::takes_mdns;
pub use networks::default_network;
pub use networks::is_local;
pub(crate) use networks::subnet;
pub(crate) use ordering::{complete_order, spare_later_order};
pub(crate) use preference::{accompany, spare_later_settings};
pub use preference::{is_controllers_choice, is_switch};
pub(crate) use shadowing::warn_if_shadowed;
pub(crate) use zones::{Role, zone_of, zone_with_role};
pub use zones::{check_unmoved, follows_by_itself, show_zone_effects};

use crate::{Planner, Result, Site, error::refuse};

/// Adds what a caller's values imply. Undo and replay skip this: their values are already whole.
pub(crate) async fn complete(
    planner: &Planner<'_>,
    subject: &Object,
    held: Option<&Object>,
    values: &mut Fields,
) -> Result<()> {
    let mut draft = Draft { subject, held, values };
    preference::complete(&mut draft)?;
    match subject.kind {
        Kind::Network => networks::complete(&mut draft),
        Kind::Wlan => wlans::complete(planner.site, &mut draft).await,
        Kind::Client => hardware::complete_client(planner.site, &mut draft).await,
        Kind::FirewallRule => firewall::complete_rule(planner.site, &mut draft).await,
        Kind::FirewallPolicy => firewall::complete_policy(planner.site, &mut draft).await,
        Kind::FirewallZone => zones::complete(&draft),
        Kind::Camera => cameras::complete(&mut draft),
        Kind::Visitor => doors::complete_visitor(&draft),
        Kind::PortForward => firewall::complete_forward(planner.site, &mut draft).await,
        Kind::TrafficRule | Kind::TrafficRoute => {
            routing::complete_traffic(&mut draft);
            Ok(())
        }
        Kind::PortProfile => hardware::complete_port(&mut draft, ""),
        Kind::Device => hardware::complete_device(&mut draft),
        _ => Ok(()),
    }
}

/// Holds a caller's values to what controllers accept. Undo and replay skip this: a controller has held their values.
pub(crate) async fn check(site: &Site, before: Option<&Object>, after: &Object) -> Result<()> {
    let edit = Edit { before, after };
    if before.is_none() {
        check_fit(site, &edit).await?;
    }
    schedules::check(&edit)?;
    match after.kind {
        Kind::Network => network_links::check_mdns(site, &edit).await,
        Kind::FirewallZone => network_links::check_wans_stay_external(site, &edit).await,
        Kind::Wlan => wlans::check(&edit),
        Kind::Device => hardware::check_device(&edit),
        Kind::Client => hardware::check_client(site, &edit).await,
        Kind::FirewallGroup => firewall::check_group(site, &edit).await,
        Kind::FirewallRule => firewall::check_rule(site, &edit).await,
        Kind::PortForward => firewall::check_forward(&edit),
        Kind::Route => routing::check_destination(&edit),
        Kind::DnsRecord => dns::check(site, &edit).await,
        _ => Ok(()),
    }
}

/// Checks that an object's values go together. Any update may give a mixture that no controller has held, but an
/// object that is put back whole does not.
async fn check_fit(site: &Site, edit: &Edit<'_>) -> Result<()> {
    match edit.after.kind {
        Kind::Network => networks::check_fit(edit),
        Kind::Wlan => wlans::check_fit(edit),
        Kind::FirewallPolicy => firewall::check_policy(site, edit).await,
        Kind::Route => routing::check_route(edit),
        Kind::TrafficRule | Kind::TrafficRoute => routing::check_traffic(edit),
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
                Some(option) if option.kind == Kind::DhcpOption => {
                    network_links::clear_option_values(planner, option).await
                }
                Some(policy) if policy.kind == Kind::FirewallPolicy => firewall::keep_place(planner, policy).await,
                _ => Ok(()),
            };
        };
        let edit = Edit { before, after };
        if before.is_none_or(|before| before.identity() != after.identity())
            && namesakes(planner.site, after).await?.iter().any(|other| !planner.beside.contains(&other.id))
        {
            refuse!("{} already exists. Choose another name.", after.subject());
        }
        if before.is_some() {
            check_fit(planner.site, &edit).await?;
        }
        match after.kind {
            Kind::Network => networks::prepare(planner, &edit).await,
            Kind::Wlan => wlans::prepare(planner, &edit).await,
            Kind::Device => hardware::prepare_device(planner, &edit),
            Kind::Client => hardware::prepare_client(planner, &edit).await,
            Kind::FirewallRule => firewall::prepare_rule(planner, &edit).await,
            Kind::FirewallPolicy => firewall::prepare_policy(planner, &edit).await,
            Kind::PortForward => firewall::prepare_forward(planner, &edit).await,
            Kind::FirewallZone => zones::prepare(planner, &edit).await,
            Kind::DnsRecord => dns::prepare(planner, &edit).await,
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

/// A caller's values on their way to becoming a change.
struct Draft<'a> {
    /// The object, which is blank if it is new.
    subject: &'a Object,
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

    /// Sets a field that would otherwise be empty.
    fn fill(&mut self, path: &str, value: impl Into<Value>) {
        if is_empty(&self.get(path)) {
            self.set(path, value);
        }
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
        let Some(before) = self.before else { return true };
        let paths = before.fields().into_iter().chain(self.after.fields()).map(|(path, _)| path);
        paths.filter(|path| path != before.kind.spec().key).any(|path| self.touches(&[&path]))
    }
}
