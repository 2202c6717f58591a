//! What particular kinds need beyond their tables: defaults, checks, and what the controller does along with a write.
//!
//! Each such kind implements [`Rules`] in a module of its own. The functions here call them for the planner and the site.

mod cameras;
mod clients;
mod devices;
mod dns;
mod doors;
mod edit;
mod firewall;
mod forwards;
mod generated;
mod groups;
mod identity;
mod kinds;
mod legacy_rules;
mod loss;
mod membership;
mod network_links;
mod networks;
mod ordering;
mod placing;
mod policies;
mod preference;
mod profiles;
mod provisioning;
mod routing;
mod schedules;
mod services;
mod shadowing;
mod usage;
mod wlans;
mod zones;

use std::{collections::BTreeSet, sync::Arc};

use futures::future::BoxFuture;
use model::{Action, Change, Fields, Kind, Object, Op, Ty};

pub(crate) use cameras::require_connected;
pub(crate) use clients::{network_holding, reserved_address};
pub(crate) use devices::{check_element, is_uplink, port};
pub(crate) use dns::check_unsucceeded;
pub use dns::{are_rivals, is_address, is_among};
pub(crate) use doors::require_hub;
pub(crate) use edit::is_empty;
use edit::{Draft, Edit};
pub use identity::{identify, namesakes, rivals};
pub(crate) use kinds::History;
use kinds::{Reference, Rules, with_rules};
pub use legacy_rules::adapt;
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
pub(crate) use usage::dangling;
pub use zones::check_unmoved;
pub(crate) use zones::{Role, destination, zone_of, zone_with_role};

use crate::{Planner, Result, Site, error::refuse, referrers::referring_kinds, storage};

/// The lists that planning a write of these values will read. Hardware and clients are read one at a time instead.
pub(crate) fn reads(kind: Kind, op: Op, values: &Fields) -> BTreeSet<Kind> {
    let mut kinds = BTreeSet::from_iter((!storage::is_read_singly(kind)).then_some(kind));
    kinds.extend(with_rules!(kind, R => R::reads(values)));
    for (path, value) in values {
        let Some(field) = kind.field(path) else { continue };
        kinds.extend(field.ty.references(value).into_iter().map(|(kind, _)| kind));
        field.ty.visit(&mut value.clone(), &mut |ty, _| {
            if let Ty::MacOf(kind) = ty {
                kinds.insert(*kind);
            }
        });
    }
    match op {
        Op::Create => kinds.extend(with_rules!(kind, R => R::READS_TO_CREATE)),
        Op::Delete => kinds.extend(referring_kinds(kind)),
        Op::Update | Op::Action => {}
    }
    kinds
}

pub(crate) async fn complete(
    planner: &Planner<'_>,
    subject: &Object,
    held: Option<&Object>,
    values: &mut Fields,
) -> Result<()> {
    let mut draft = Draft { subject, held, values };
    preference::complete(&mut draft)?;
    with_rules!(subject.kind, R => R::complete(planner.site, &mut draft).await)
}

pub(crate) async fn check(site: &Site, before: Option<&Object>, after: &Object) -> Result<()> {
    let edit = Edit { before, after };
    if before.is_none() {
        check_fit(site, &edit).await?;
    }
    schedules::check(&edit)?;
    with_rules!(after.kind, R => R::check(site, &edit).await)
}

async fn check_fit(site: &Site, edit: &Edit<'_>) -> Result<()> {
    with_rules!(edit.after.kind, R => R::check_fit(site, edit).await)
}

pub(crate) fn check_action(planner: &mut Planner<'_>, action: Action, object: &Object) -> Result<()> {
    with_rules!(object.kind, R => R::check_action(planner, action, object))
}

pub(crate) async fn drop_spelt_out(site: &Site, object: &Object, values: &mut Fields) -> Result<()> {
    with_rules!(object.kind, R => R::drop_spelt_out(site, object, values).await)
}

/// Checks a create, update or delete against the site, warns, and plans whatever must come first.
pub(crate) fn prepare<'a>(
    planner: &'a mut Planner<'_>,
    before: Option<&'a Object>,
    after: Option<&'a Object>,
) -> BoxFuture<'a, Result<()>> {
    Box::pin(async move {
        if let Some(before) = before {
            with_rules!(before.kind, R => R::check_changeable(before))?;
        }
        match (before, after) {
            (_, Some(after)) => prepare_edit(planner, &Edit { before, after }).await,
            (Some(object), None) => {
                usage::check_unused(planner.site, object).await?;
                with_rules!(object.kind, R => R::prepare_delete(planner, object).await)
            }
            (None, None) => Ok(()),
        }
    })
}

async fn prepare_edit(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
    let Edit { before, after } = *edit;
    if before.is_none_or(|before| before.identity() != after.identity())
        && namesakes(planner.site, after).await?.iter().any(|other| !planner.beside.contains(&other.id))
    {
        refuse!("{} already exists. Choose another name.", after.subject());
    }
    if before.is_some() {
        check_fit(planner.site, edit).await?;
    }
    with_rules!(after.kind, R => R::prepare(planner, edit).await)
}

/// Whether the controller keeps this field up by itself, so that it is never written.
pub fn follows_by_itself(object: &Object, path: &str) -> bool {
    with_rules!(object.kind, R => R::follows_by_itself(object, path))
}

pub(crate) async fn side_effects(site: &Site, change: &Change) -> Result<Vec<Kind>> {
    with_rules!(change.kind, R => R::side_effects(site, change).await)
}

/// The object as the controller would store it after a create or update.
pub(crate) fn outcome(change: &Change, before: Option<&Object>) -> Object {
    let (kind, mut raw) = (change.kind, storage::as_sent(change, before));
    let filled: Fields = serde_json::from_str(with_rules!(kind, R => R::FILLED)).unwrap_or_default();
    for (member, value) in filled {
        if raw[&member].is_null() {
            model::put(&mut raw, &member, Some(value));
        }
    }

    preference::store(kind, before.is_none(), &mut raw);
    with_rules!(kind, R => R::store(before, &mut raw));
    Object::new(kind, raw)
}

/// The update that a one-off action comes to, if it leaves a setting changed.
pub(crate) fn action_effect(action: &Change) -> Option<Change> {
    with_rules!(action.kind, R => R::action_effect(action))
}

pub(crate) fn follows(kind: Kind) -> &'static [Kind] {
    with_rules!(kind, R => R::FOLLOWS)
}

pub(crate) fn settle<'a>(
    site: &'a Site,
    kind: Kind,
    history: History<'a>,
    objects: Vec<Arc<Object>>,
) -> BoxFuture<'a, Result<Vec<Arc<Object>>>> {
    Box::pin(async move { with_rules!(kind, R => R::settle(site, history, objects).await) })
}

pub(crate) async fn shown(site: &Site, object: Arc<Object>) -> Result<Arc<Object>> {
    with_rules!(object.kind, R => R::shown(site, object).await)
}
