//! The trait behind which each kind keeps what is awkward about it, and the table from a kind to its rules.

use std::sync::Arc;

use model::{Action, Change, Fields, Kind, Object};
use serde_json::Value;

use super::{Draft, Edit};
use crate::{Planner, Result, Site};

/// Evaluates an expression in which `R` is the type that holds this kind's [`Rules`].
///
/// A trait with `async fn`s cannot be made an object, so the table is a `match`.
macro_rules! with_rules {
    ($kind:expr, $rules:ident => $body:expr) => {
        with_rules!(@table $kind, $rules, $body,
            AccessUser => doors::AccessUsers,
            Camera => cameras::Cameras,
            Client => clients::Clients,
            ContentFilter => services::ContentFilters,
            Device => devices::Devices,
            DhcpOption => network_links::DhcpOptions,
            DnsRecord => dns::DnsRecords,
            Door => doors::Doors,
            DoorLockRule => doors::LockRules,
            DynamicDns => services::DynamicDns,
            FirewallGroup => groups::Groups,
            FirewallPolicy => policies::Policies,
            FirewallPolicyOrder => ordering::PolicyOrders,
            FirewallRule => legacy_rules::LegacyRules,
            FirewallZone => zones::Zones,
            Network => networks::Networks,
            PortForward => forwards::Forwards,
            PortProfile => profiles::Profiles,
            Route => routing::Routes,
            Setting => services::Settings,
            TrafficRoute => routing::TrafficRoutes,
            TrafficRule => routing::TrafficRules,
            Visitor => doors::Visitors,
            Wlan => wlans::Wlans,
        )
    };
    (@table $kind:expr, $rules:ident, $body:expr, $($name:ident => $module:ident::$own:ident,)*) => {
        match $kind {
            $(model::Kind::$name => {
                type $rules = $crate::rules::$module::$own;
                $body
            })*
            _ => {
                type $rules = $crate::rules::kinds::Plain;
                $body
            }
        }
    };
}
pub(super) use with_rules;

/// The rules of a kind whose table of fields says everything.
pub(super) struct Plain;

impl Rules for Plain {}

/// How a list came to be as it is shown.
#[derive(Clone, Copy)]
pub(crate) struct History<'a> {
    /// The controller's list.
    pub read: &'a [Arc<Object>],
    /// The changes since, to the kinds that it follows.
    pub changes: &'a [Arc<Change>],
}

/// What becomes of a reference when its target is deleted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reference {
    /// The controller refuses the delete.
    Blocks,
    /// It stays, and leads nowhere.
    Dangles,
    /// The controller takes it away.
    Yields,
}

/// What a kind needs beyond its table of fields. By default that is nothing.
pub(super) trait Rules {
    /// The kinds whose changes make the controller do more to this kind's list than they say. See [`Rules::settle`].
    const FOLLOWS: &[Kind] = &[];
    /// As JSON, the members that the controller fills in where a write leaves them out.
    const FILLED: &str = "{}";
    /// The lists that a new object's defaults come from.
    const READS_TO_CREATE: &[Kind] = &[];

    /// The lists that planning these values looks at, besides the kind's own and those that they refer to.
    fn reads(_values: &Fields) -> Vec<Kind> {
        Vec::new()
    }

    /// The update that a one-off action on such an object comes to, if it leaves a setting changed.
    fn action_effect(_action: &Change) -> Option<Change> {
        None
    }

    /// Adds what a caller's values imply. Undo and replay skip this: their values are already whole.
    async fn complete(_site: &Site, _draft: &mut Draft<'_>) -> Result<()> {
        Ok(())
    }

    /// Holds a caller's values to what controllers accept. Undo and replay skip this: a controller has held theirs.
    async fn check(_site: &Site, _edit: &Edit<'_>) -> Result<()> {
        Ok(())
    }

    /// Checks that an object's values go together. Any update may give a mixture that no controller has held, but an
    /// object that is put back whole does not.
    async fn check_fit(_site: &Site, _edit: &Edit<'_>) -> Result<()> {
        Ok(())
    }

    /// Refuses an object that can be neither updated nor deleted.
    fn check_changeable(_object: &Object) -> Result<()> {
        Ok(())
    }

    fn check_action(_planner: &mut Planner<'_>, _action: Action, _object: &Object) -> Result<()> {
        Ok(())
    }

    /// Takes out of an update whatever the object already holds in another spelling.
    async fn drop_spelt_out(_site: &Site, _object: &Object, _values: &mut Fields) -> Result<()> {
        Ok(())
    }

    /// Checks a create or update against the site, warns, and plans whatever must come first.
    async fn prepare(_planner: &mut Planner<'_>, _edit: &Edit<'_>) -> Result<()> {
        Ok(())
    }

    /// The same for a delete.
    async fn prepare_delete(_planner: &mut Planner<'_>, _object: &Object) -> Result<()> {
        Ok(())
    }

    /// What the controller does about this kind's reference, at this path, to an object that is to be deleted.
    async fn reference(_site: &Site, _holder: &Object, _path: &str, _target: &Object) -> Result<Reference> {
        Ok(Reference::Blocks)
    }

    /// The objects, namesakes aside, that we would not let a caller put beside this one, or would warn of.
    async fn rivals(_site: &Site, _object: &Object) -> Result<Vec<Arc<Object>>> {
        Ok(Vec::new())
    }

    /// Whether the controller keeps this field up by itself, so that it is never written.
    fn follows_by_itself(_object: &Object, _path: &str) -> bool {
        false
    }

    /// The other kinds that this change updates in effect, which the gates must allow too.
    async fn side_effects(_site: &Site, _change: &Change) -> Result<Vec<Kind>> {
        Ok(Vec::new())
    }

    /// Does to an object what the controller does as it stores it.
    fn store(_before: Option<&Object>, _sent: &mut Value) {}

    /// Does to the list what the controller does along with the changes that it follows. `objects` show only their own.
    async fn settle(_site: &Site, _history: History<'_>, objects: Vec<Arc<Object>>) -> Result<Vec<Arc<Object>>> {
        Ok(objects)
    }

    /// The object with whatever only an answer needs to have brought up to date.
    async fn shown(_site: &Site, object: Arc<Object>) -> Result<Arc<Object>> {
        Ok(object)
    }

    /// A warning, if deleting this object loses something that no record can hold.
    fn lost_by_delete(_object: &Object) -> Option<&'static str> {
        None
    }

    /// What a record of release 0.1.0 shows to be missing: a field that the recorded ones call for.
    fn unrecorded(_object: &Object) -> Vec<String> {
        Vec::new()
    }
}
