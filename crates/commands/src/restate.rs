//! The internal command that makes logged changes again. Undo is this, given their inverses.

use std::{collections::HashMap, sync::Arc};

use model::{
    Change, Coverage, Fields, Identities, Identity, Kind, Lifecycle, Object, Op, fits_scrubbed, holds_marker, mismatch,
    replace_ids, texts_of_member, with_ids,
};

use serde_json::Value;

use crate::{
    Error, Planner, Result, Site, counterparts::Counterparts, error::refuse, planner::references, rules, storage,
};

/// Changes for the site whose ids they hold.
#[derive(Clone, Debug, Default)]
pub struct Restate {
    pub changes: Vec<Change>,
    pub refs: Identities,
    pub coverage: Coverage,
    /// Whether to make an object even without something that it had.
    pub accept_loss: bool,
}

/// Logged ids, and the ids that their objects have here.
type Ids = HashMap<String, String>;

impl Restate {
    /// The changes that take these back, newest first. Actions have no inverse.
    pub fn inverse_of<'a>(changes: impl DoubleEndedIterator<Item = &'a Change>, mut refs: Identities) -> Self {
        let changes: Vec<_> = changes.rev().filter_map(Change::inverse).collect();
        // The log gives identities as they were before the call; the inverse starts from how the call left them.
        for change in changes.iter().rev() {
            if let Some(identity) = refs.get_mut(&change.id) {
                identity.key.clone_from(&change.key);
                identity.follow(&change.before);
            }
        }
        Self { changes, refs, ..Self::default() }
    }

    /// Gives objects the ids that they have by now.
    pub fn replace_ids(&mut self, ids: &Ids) {
        self.changes.iter_mut().for_each(|change| change.replace_ids(ids));
        self.refs = with_ids(std::mem::take(&mut self.refs), ids);
    }

    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        let mut known = planner.counterparts(&self.refs, self.coverage == Coverage::Partial);
        let planned = self.plan_among(planner, &mut known).await;
        planner.located = known.ids;

        // The record of a call that was already so still says which objects it found.
        if self.changes.is_empty() {
            planner.plan.refs.extend(self.refs.clone());
        }
        planned
    }

    async fn plan_among(&self, planner: &mut Planner<'_>, known: &mut Counterparts<'_>) -> Result<()> {
        for logged in &self.changes {
            if let Some(step) = &logged.step {
                planner.step(step);
            }
            for (kind, id) in references(logged.kind, [&logged.before]) {
                known.locate(planner.site, kind, &id).await?;
            }
            for (kind, id) in references(logged.kind, [&logged.after]) {
                // An order may name policies that have gone since; any other reference must hold.
                let found = known.locate(planner.site, kind, &id).await?;
                if found.is_none() && logged.kind != Kind::FirewallPolicyOrder && self.refs.contains_key(&id) {
                    return Err(self.missing(kind, &id));
                }
            }
            for id in logged.carried.after.iter().flat_map(texts_of_member) {
                let Some(identity) = self.refs.get(id) else { continue };
                if known.locate(planner.site, identity.kind, id).await?.is_none() {
                    return Err(self.missing(identity.kind, id));
                }
            }
            let others = self.refs.keys().filter(|id| **id != logged.id);
            planner.beside = others.map(|id| known.ids.get(id).unwrap_or(id).clone()).collect();
            let found = match logged.op {
                Op::Create => None,
                _ => known.locate(planner.site, logged.kind, &logged.id).await?,
            };
            planner.ask_as(logged);
            let mut change = logged.clone();
            change.replace_ids(&known.ids);
            // An object may still hold a reference as it was logged: an id from before Network 11, or a dangling one.
            let is_held = |(path, value): &(&String, &Value)| found.as_ref().is_some_and(|it| it.get(path) == **value);
            change
                .before
                .extend(logged.before.iter().filter(is_held).map(|(path, value)| (path.clone(), value.clone())));
            if let Some(object) = self.plan_change(planner, change, found).await? {
                known.ids.insert(logged.id.clone(), object.id.clone());
            }
        }
        Ok(())
    }

    async fn plan_change(
        &self,
        planner: &mut Planner<'_>,
        mut change: Change,
        found: Option<Arc<Object>>,
    ) -> Result<Option<Arc<Object>>> {
        let kind = change.kind;
        planner.site.check_served(kind, change.after.keys())?;
        let is_implicit = kind.spec().lifecycle == Lifecycle::Implicit;
        match (change.op, change.action, found) {
            (Op::Create, ..) => self.plan_create(planner, change).await.map(Some),
            (Op::Update, _, Some(object)) => {
                rules::spare_later_settings(planner, &object, &mut change);
                let mut expected = change.before.clone();
                expected.retain(|path, before| {
                    change.after.get(path).is_some_and(|after| after != before && !object.has(path, after.clone()))
                });
                if !expected.is_empty() {
                    expected.extend(changed_context(&change, &object, self.coverage));
                }
                self.check_holds(planner.site, &change, &object, &expected, "has changed since: its").await?;
                if let Some(path) = set_back(&change, &object) {
                    return Err(conflict(
                        &change.subject(),
                        &format!("has changed since: `{path}` has been set again"),
                    ));
                }
                rules::check_unmoved(planner.site, kind, Some(&object), &change.after).await?;
                if change.only_marks_place() {
                    rules::spare_later_order(planner.plan(), &object, &mut change.after);
                }
                self.spare_scrubbed(planner, &object, &mut change)?;
                planner.update_carrying(&object, change.after, change.carried.after).await.map(Some)
            }
            (Op::Update, _, None) if is_implicit => {
                change.after.retain(|path, value| !kind.field(path).is_some_and(|field| field.is_unset(value)));
                if change.after.is_empty() {
                    return Ok(None);
                }
                change.after.insert(kind.spec().key.into(), change.key.as_str().into());
                planner.create_exactly(change).await.map(Some)
            }
            (Op::Delete, _, Some(object)) => {
                for values in [&change.before, &changed_context(&change, &object, self.coverage)] {
                    self.check_holds(planner.site, &change, &object, values, "has changed since: its").await?;
                }
                // Replay passes no values for a client that its run has written to. Only a reservation creates one.
                let is_judged = change.before.is_empty();
                // A client's history, and what others have set since, must outlast the settings that we gave it.
                let is_theirs = |path: &String| {
                    !is_judged && !change.before.contains_key(path) && !may_hold(&object, path, &Value::Null)
                };
                if is_implicit && (!object.raw()["last_seen"].is_null() || object.fields().keys().any(is_theirs)) {
                    let given = change.before.keys().filter(|path| *path != kind.spec().key);
                    let given = given.map(String::as_str).chain(is_judged.then_some("use_fixedip"));
                    let cleared = given.map(|path| (path.into(), Value::Null)).collect();
                    return planner.update_exactly(&object, cleared).await.map(Some);
                }
                planner.delete(&object).await.map(|()| None)
            }
            (Op::Delete, _, None) => Ok(None),
            (Op::Update, _, None) if kind == Kind::FirewallPolicyOrder => Ok(None),
            (Op::Action, Some(action), Some(object)) => planner.act(action, &object, change.after).await.map(|()| None),
            _ => Err(self.missing(kind, &change.id)),
        }
    }

    async fn plan_create(&self, planner: &mut Planner<'_>, mut change: Change) -> Result<Arc<Object>> {
        let (kind, site) = (change.kind, planner.site);
        let builtin = self.refs.get(&change.id).and_then(|identity| identity.builtin.clone());
        let wanted = Object::planned(kind, "", &change.after);
        let identity = Identity { builtin, ..wanted.identity() };

        // A namesake that the record does not know may be this very object, put back by an earlier undo.
        let mut candidates = match kind.is_keyed_by_mac() {
            true => Vec::from_iter(site.by_identity(&identity).await?),
            false => site.all_by_identity(&identity).await?,
        };
        candidates.retain(|other| !planner.beside.contains(&other.id));
        candidates
            .sort_by_key(|other| change.after.iter().filter(|(path, value)| !may_hold(other, path, value)).count());
        if let Some(taken) = candidates.first() {
            if kind.spec().lifecycle != Lifecycle::Implicit && identity.builtin.is_none() {
                self.check_holds(site, &change, taken, &change.after, "already exists, and its").await?;
            }
            rules::drop_scrubbed(&mut change);
            return planner.update_exactly(taken, change.after).await;
        }

        rules::check_unmoved(site, kind, None, &change.after).await?;
        rules::check_unsucceeded(site, &wanted, &self.refs).await?;
        let lost = rules::losses(&change, self.coverage);
        self.accept(planner, &mut change, lost)?;
        planner.create_exactly(change).await
    }

    /// Leaves scrubbed text as the object has it, where that fits. Elsewhere it is lost.
    fn spare_scrubbed(&self, planner: &mut Planner<'_>, object: &Object, change: &mut Change) -> Result<()> {
        let carried = object.carried();
        change.carried.after.retain(|path, value| !(holds_marker(value) && carried.contains_key(path)));
        let is_plain = |path: &str| object.field(path).is_some_and(|field| !field.ty.holds_secrets());
        let is_there = |path: &str, value: &Value| {
            fits_scrubbed(value, &object.get(path)) && !change.before.get(path).is_some_and(holds_marker)
        };
        change.after.retain(|path, value| !(is_plain(path) && holds_marker(value) && is_there(path, value)));
        let lost = rules::losses(change, Coverage::Whole);
        self.accept(planner, change, lost)
    }

    /// Refuses a loss, unless the caller accepts it. Then the change goes on without all that the log lacks.
    fn accept(&self, planner: &mut Planner<'_>, change: &mut Change, mut lost: Vec<String>) -> Result<()> {
        if self.accept_loss {
            lost.extend(
                rules::drop_scrubbed(change).into_iter().filter(|path| !lost.contains(path)).collect::<Vec<_>>(),
            );
        }
        if lost.is_empty() {
            return Ok(());
        }
        let (subject, lost) = (change.subject(), rules::listed(&lost));
        if !self.accept_loss {
            refuse!(
                "{subject} would come back without {lost}, which the log does not hold. `accept_loss` goes on all the same."
            );
        }
        planner.warn(format!("{subject} comes back without {lost}."));
        Ok(())
    }

    /// Refuses an object that holds other values than these.
    async fn check_holds(
        &self,
        site: &Site,
        change: &Change,
        object: &Object,
        values: &Fields,
        state: &str,
    ) -> Result<()> {
        let differs = values.iter().find(|(path, value)| !may_hold(object, path, value));
        let Some((path, value)) = differs else { return Ok(()) };
        let mut sides = [object.get(path), value.clone()].map(|value| change.kind.hidden(path, value));
        let mut names: Ids = self.refs.iter().map(|(id, identity)| (id.clone(), identity.key.clone())).collect();
        for side in &mut sides {
            for (kind, id) in change.kind.field(path).map_or_default(|field| field.ty.references(side)) {
                names.extend(site.by_id(kind, &id).await?.map(|object| (id, object.title().into())));
            }
            replace_ids(side, &names);
        }
        Err(conflict(&change.subject(), &format!("{state} {}", mismatch(path, &sides[0], &sides[1]))))
    }

    fn missing(&self, kind: Kind, id: &str) -> Error {
        let name = self.refs.get(id).map_or(id, |identity| &identity.key).to_owned();
        Error::Missing { kind, name, hint: "It has been removed since; bring it back first.".into() }
    }
}

pub(crate) fn conflict(subject: &str, state: &str) -> Error {
    Error::Conflict(format!("{subject} {state}. Undo the later change first, or change it with a tool."))
}

/// The fields of a change's context that differ now, with what they held. A new object held nothing else.
pub fn changed_context(change: &Change, object: &Object, coverage: Coverage) -> Fields {
    let kind = object.kind;
    let Some(context) = change.context.as_ref().filter(|_| kind.spec().lifecycle != Lifecycle::Implicit) else {
        return Fields::new();
    };
    let is_stated = |path: &str| change.before.contains_key(path) || change.after.contains_key(path);
    // Undoing a later call may leave these behind.
    let lingers = |path: &str, first: &Value| {
        rules::is_switch(object, path) || (first.is_null() && storage::is_stuck(kind, path))
    };
    // The record gives no identity for these ids, which change when their objects are put back.
    let holds_ids =
        |path: &str, first: &Value| kind.field(path).is_some_and(|one| !one.ty.references(first).is_empty());
    let rest = if change.op == Op::Update { Fields::new() } else { object.fields() };
    let rest = rest.into_iter().filter(|(path, _)| coverage.speaks_for(kind, path));
    let mut first: Fields = rest.map(|(path, _)| (path, Value::Null)).collect();
    first.extend(context.clone());
    first.retain(|path, first| {
        !(is_stated(path) || lingers(path, first) || holds_ids(path, first) || may_hold(object, path, first))
    });
    first
}

/// A field of an undo that someone has set back already, but without one that rests on it, which they then meant.
pub fn set_back(change: &Change, object: &Object) -> Option<String> {
    let is_restored = |path: &String| change.after.get(path).is_some_and(|value| may_hold(object, path, value));
    let is_set_back = |path: &String| {
        is_restored(path) && change.before.get(path).is_some_and(|value| !may_hold(object, path, value))
    };
    let mut pending = change.after.keys().filter(|path| !is_restored(path));
    pending.find_map(|path| object.kind.rests_on(path).into_iter().find(is_set_back))
}

/// Whether the object holds a logged value, as far as that can be told and is not the controller's to decide.
fn may_hold(object: &Object, path: &str, logged: &Value) -> bool {
    let Some(field) = object.field(path) else { return true };
    if field.derived || (rules::is_controllers_choice(object, path) && field.is_stock(logged)) {
        return true;
    }
    match (field.hidden(object.get(path)), logged) {
        // The keys of a list are scrubbed, but how many there are and where they lead is not.
        (Value::Array(held), Value::Array(items)) if holds_marker(logged) => {
            !held.iter().any(holds_marker) || (held.len() == items.len() && field.same(&held.into(), logged))
        }
        _ => holds_marker(logged) || object.has(path, logged.clone()),
    }
}
