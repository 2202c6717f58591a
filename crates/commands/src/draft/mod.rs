//! A draft: one session's pending previews on one site. They are an open-ended batch, each planned from what its call
//! asked for, on what the earlier ones leave. The server and replay both plan it here.

mod preview;
mod revisions;
mod stand_ins;

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::{Arc, LazyLock},
};

use audit::short_id;
use model::{Change, Op, printable};

pub use preview::{Preview, prepare_logged};
use revisions::{Part, Revisions};
pub use stand_ins::STAND_IN;
pub(crate) use stand_ins::is_stand_in;

use crate::{Error, Placeholders, Plan, Planner, Result, Site, error::refuse, tools::batch::numbered};

/// What takes one preview's place in the plan of a draft.
pub struct Turn {
    /// The index of the preview that it stands for.
    pub preview: usize,
    /// The previews that are wholly dealt with once it is applied, its own and those that it revises among them.
    pub settles: Vec<usize>,
    pub plan: Result<Plan>,
    /// For each of the plan's steps, the preview that asked for it.
    pub authors: Vec<usize>,
}

#[derive(Clone, Default)]
pub struct Draft {
    previews: Vec<Preview>,
    /// What they would change, in order. None once that must be planned again.
    changes: Option<Vec<Arc<Change>>>,
    placeholders: Placeholders,
}

impl Draft {
    pub fn new(previews: Vec<Preview>, placeholders: Placeholders) -> Self {
        Self { previews, changes: None, placeholders }
    }

    pub fn previews(&self) -> &[Preview] {
        &self.previews
    }

    pub fn placeholders(&self) -> &Placeholders {
        &self.placeholders
    }

    pub fn retain(&mut self, is_pending: impl FnMut(&Preview) -> bool) {
        let count = self.previews.len();
        self.previews.retain(is_pending);
        if self.previews.len() < count {
            self.changes = None;
        }
    }

    /// Adds a preview. One that `follows` was planned on what the others leave, so nothing need be planned again.
    pub fn push(&mut self, preview: Preview, follows: bool) {
        match &mut self.changes {
            Some(changes) if follows => changes.extend(preview.changes.iter().cloned()),
            _ => self.changes = None,
        }
        self.previews.push(preview);
    }

    /// For each preview, the later one that has revised all of it, if any has.
    pub fn revisers(&self) -> Vec<Option<usize>> {
        let revisions = Revisions::among(&self.previews);
        let reviser = |(index, preview): (usize, &Preview)| {
            let latest = preview.members().into_iter().map(|member| revisions.latest(Part { preview: index, member }));
            let latest: BTreeSet<_> = latest.map(|part| part.preview).collect();
            latest.last().copied().filter(|_| !latest.contains(&index))
        };
        self.previews.iter().enumerate().map(reviser).collect()
    }

    /// How many previews would change something.
    pub fn count(&self) -> usize {
        let previews = self.previews.iter().zip(self.revisers());
        previews.filter(|(preview, reviser)| reviser.is_none() && !preview.changes.is_empty()).count()
    }

    /// Makes a fresh view of the site show the draft.
    pub async fn show_on(&mut self, site: &Site) -> Result<()> {
        let changes = match &self.changes {
            Some(changes) => changes.clone(),
            None => {
                let turns = self.plan(&site.fresh(), false).await?;
                let steps = turns.into_iter().flat_map(|turn| turn.plan).flat_map(|plan| plan.steps);
                self.changes.insert(steps.map(|step| Arc::new(step.change)).collect()).clone()
            }
        };
        site.overlay(changes);
        Ok(())
    }

    /// Plans every preview in its turn. One that cannot be planned leaves no trace on the view.
    pub async fn plan(&self, site: &Site, advises: bool) -> Result<Vec<Turn>> {
        let revisions = Revisions::among(&self.previews);
        let mentioned = self.previews.iter().flat_map(|preview| &preview.changes).map(|change| change.kind);
        site.prefetch(mentioned.filter(|kind| !kind.is_keyed_by_mac()).collect::<BTreeSet<_>>()).await;

        let mut placed = HashSet::new();
        let mut turns = Vec::new();
        // A preview is settled by the last turn that holds a part of it, or of what revised it.
        let mut last_turns = HashMap::new();
        for (index, preview) in self.previews.iter().enumerate() {
            let slots = preview.members().into_iter().map(|member| revisions.latest(Part { preview: index, member }));
            let slots: Vec<_> = slots.collect();
            let mut parts: Vec<_> = slots.iter().copied().filter(|part| !placed.contains(part)).collect();
            parts.dedup();

            let mut planned = self.plan_parts(site, &parts, advises).await?;
            if planned.0.is_err() && parts.iter().any(|part| part.preview != index) {
                parts.retain(|part| part.preview == index);
                planned = self.plan_parts(site, &parts, advises).await?;
            }

            placed.extend(parts.iter().copied());
            last_turns.extend(parts.iter().map(|part| (*part, turns.len())));
            let own = parts.iter().find(|part| part.preview == index).or(parts.first());
            if let Some(own) = own {
                turns.push(Turn { preview: own.preview, settles: Vec::new(), plan: planned.0, authors: planned.1 });
            }
        }

        for (index, preview) in self.previews.iter().enumerate() {
            let parts = preview.members().into_iter().map(|member| revisions.latest(Part { preview: index, member }));
            if let Some(turn) = parts.filter_map(|part| last_turns.get(&part)).max() {
                turns[*turn].settles.push(index);
            }
        }
        Ok(turns)
    }

    /// The outer error is a controller that cannot be read, which is no preview's fault.
    async fn plan_parts(&self, site: &Site, parts: &[Part], advises: bool) -> Result<(Result<Plan>, Vec<usize>)> {
        let mark = site.mark();
        let mut planner = Planner::new(site, self.placeholders.clone(), advises);
        let mut authors = Vec::new();
        for part in parts {
            match plan_part(&mut planner, &self.previews[part.preview], part.member).await {
                Ok(()) => authors.resize(planner.plan().steps.len(), part.preview),
                Err(Error::Controller(error)) if !error.is_unsupported() => return Err(error.into()),
                Err(error) => {
                    site.rewind(mark);
                    return Ok((Err(numbered(part.member, error)), Vec::new()));
                }
            }
        }
        Ok((Ok(planner.finish()), authors))
    }

    /// Plans a new call on what the draft leaves. Returns its plan, and whether it comes after all the others.
    pub async fn plan_next(&mut self, site: &Site, call: &Preview) -> Result<(Plan, bool)> {
        self.show_on(site).await?;
        let mut planner = Planner::new(site, self.placeholders.clone(), true);
        let (revisions, mut revising) = (LazyLock::new(|| Revisions::among(&self.previews)), Vec::new());

        for member in call.members() {
            let planned = plan_part(&mut planner, call, member).await;
            for wanted in std::mem::take(&mut planner.wanted) {
                if let Some((_, id)) = revisions.revised_by(call.command(member).0, &Preview::identity_of(&wanted)) {
                    revising.push(Arc::new(Change { id: id.into(), ..wanted }));
                }
            }
            // A revision clashes with what it revises, so only its plan in that one's place tells.
            if let Err(error) = planned
                && revising.is_empty()
            {
                return Err(numbered(member, self.explain(error)));
            }
        }

        if revising.is_empty() {
            return Ok((planner.finish(), true));
        }
        // Its names mean what they mean now, wherever it comes to stand.
        let Plan { pins, refs, .. } = planner.finish();
        let revision = Preview { pins, refs, changes: revising, ..call.clone() };
        Ok((self.plan_revision(&site.fresh(), revision).await?, false))
    }

    async fn plan_revision(&self, site: &Site, revision: Preview) -> Result<Plan> {
        let mark = site.mark();
        let failing = failures(self.plan(site, false).await?);
        site.rewind(mark);

        let (index, mut revised) = (self.previews.len(), self.clone());
        revised.previews.push(revision);
        let mut own = Plan::default();
        for Turn { preview, plan, authors, settles } in revised.plan(site, true).await? {
            match plan {
                Err(error) if preview == index => return Err(error),
                Err(_) if settles.iter().all(|one| failing.contains_key(one)) => {}
                Err(error) => {
                    let other = self.previews[preview].title();
                    refuse!(
                        "this would revise an earlier create, and then {other} would fail: {error} Discard that first."
                    );
                }
                Ok(mut plan) if preview == index || authors.contains(&index) => {
                    let mut authors = authors.into_iter();
                    plan.steps.retain(|_| authors.next() == Some(index));
                    own.absorb(plan);
                }
                Ok(_) => {}
            }
        }
        own.warnings.push("This takes the place of the earlier preview that would create it.".into());
        Ok(own)
    }

    /// The previews that go if these do: what they revised, and whatever could then no longer be planned.
    pub async fn with_dependents(&self, site: &Site, ids: &[String]) -> Result<Vec<String>> {
        let mark = site.mark();
        let failing = failures(self.plan(site, false).await?);
        site.rewind(mark);

        let revisers = self.revisers();
        let mut gone: BTreeSet<_> =
            (0..self.previews.len()).filter(|at| ids.contains(&self.previews[*at].id)).collect();
        loop {
            let count = gone.len();
            let revised = revisers.iter().enumerate().filter(|(_, by)| by.is_some_and(|by| gone.contains(&by)));
            gone.extend(revised.map(|(index, _)| index).collect::<Vec<_>>());

            let left: Vec<_> = (0..self.previews.len()).filter(|index| !gone.contains(index)).collect();
            let rest = left.iter().map(|index| self.previews[*index].clone()).collect();
            let mark = site.mark();
            let broken = failures(Self::new(rest, self.placeholders.clone()).plan(site, false).await?);
            site.rewind(mark);

            gone.extend(broken.keys().map(|at| left[*at]).filter(|index| !failing.contains_key(index)));
            if gone.len() == count {
                return Ok(gone.into_iter().map(|index| self.previews[index].id.clone()).collect());
            }
        }
    }

    /// A warning for each earlier preview that this plan needs, as far as its objects tell.
    pub fn foundations(&self, plan: &Plan) -> Vec<String> {
        let standing = self.previews.iter().zip(self.revisers()).filter(|(_, reviser)| reviser.is_none());
        let earlier: Vec<_> =
            standing.flat_map(|(one, _)| one.changes.iter().map(move |change| (one, change))).collect();
        let mut needed: Vec<_> = earlier.iter().filter(|(_, change)| plan.refs.contains_key(&change.id)).collect();
        if needed.is_empty() {
            // It takes a name, VLAN or port that one of them sets free.
            let frees = |change: &Change| change.op != Op::Create && plan.changes().any(|own| own.kind == change.kind);
            needed = earlier.iter().filter(|(_, change)| frees(change)).collect();
        }

        let warning = |(preview, change): &&(&Preview, &Arc<Change>)| {
            let (subject, op, id) = (change.subject(), change.op, short_id(&preview.id));
            format!("Builds on {subject}, which an earlier preview would {op}. Apply that first ({id}).")
        };
        needed.iter().take(MOST_NAMED).map(warning).collect()
    }

    /// Names the preview that has taken an object's name away.
    fn explain(&self, error: Error) -> Error {
        let Error::Missing { kind, name, .. } = &error else { return error };
        let takes_away = |change: &&Arc<Change>| {
            let is_named = [Some(&change.id), Some(&change.key), change.name.as_ref()].contains(&Some(name));
            let is_renamed = change.after.contains_key("name") || change.key_after() != change.key;
            change.kind == *kind && is_named && (change.op == Op::Delete || (change.op == Op::Update && is_renamed))
        };
        let found = self.previews.iter().rev().find_map(|one| Some((one, one.changes.iter().find(takes_away)?)));
        let Some((preview, change)) = found else { return error };

        let verb = if change.op == Op::Delete { "deletes" } else { "renames" };
        let hint = format!("In the draft, {} {verb} it; unifi_discard_preview withdraws that.", preview.title());
        Error::Missing { kind: *kind, name: name.clone(), hint }
    }
}

/// A warning names no more earlier previews than this.
const MOST_NAMED: usize = 5;

impl Preview {
    /// The preview in a sentence, as in `preview 1f2e3d4c (unifi_delete_wlan)`.
    pub fn title(&self) -> String {
        format!("preview {} ({})", printable(short_id(&self.id)), printable(&self.tool))
    }
}

async fn plan_part(planner: &mut Planner<'_>, preview: &Preview, member: Option<usize>) -> Result<()> {
    planner.begin(member, Some(preview));
    preview.command(member).1.plan(planner).await
}

/// By preview, why it cannot be planned.
fn failures(turns: Vec<Turn>) -> HashMap<usize, Error> {
    turns.into_iter().filter_map(|turn| Some((turn.preview, turn.plan.err()?))).collect()
}
