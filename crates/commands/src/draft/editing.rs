//! Adding a preview to a draft, and taking some out of it.

use std::{
    collections::BTreeSet,
    sync::{Arc, LazyLock},
};

use audit::short_id;
use model::{Change, Op, printable};

use super::{Draft, Preview, Revisions, Turn, plan_part};
use crate::{Error, Plan, Planner, Result, Site, error::refuse, tools::batch::numbered};

/// Warnings name no more earlier previews than this.
const MOST_NAMED: usize = 5;

impl Draft {
    /// Plans a new call on what the draft leaves. Returns its plan, and whether it comes after all the others.
    pub async fn plan_next(&mut self, site: &Site, call: &Preview) -> Result<(Plan, bool)> {
        self.show_on(site).await?;
        let mut planner = Planner::new(site, self.placeholders.clone(), true);
        let (revisions, mut revising) = (LazyLock::new(|| Revisions::among(&self.previews)), Vec::new());

        for member in call.members() {
            let planned = plan_part(&mut planner, call, member).await;
            for wanted in std::mem::take(&mut planner.wanted) {
                if let Some((_, id)) = revisions.revised_by(call.command(member), &Preview::identity_of(&wanted)) {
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
        let failing = self.failing(site).await?;

        let (index, mut revised) = (self.previews.len(), self.clone());
        revised.previews.push(revision);
        let mut own = Plan::default();
        for Turn { preview, plan, authors, .. } in revised.plan(site, true).await? {
            match plan {
                Err(error) if preview == index => return Err(error),
                Err(_) if failing.contains(&preview) => {}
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
        let failing = self.failing(site).await?;

        let revisers = self.revisers();
        let mut gone: BTreeSet<_> =
            (0..self.previews.len()).filter(|at| ids.contains(&self.previews[*at].id)).collect();
        loop {
            let count = gone.len();
            let revised = revisers.iter().enumerate().filter(|(_, by)| by.is_some_and(|by| gone.contains(&by)));
            gone.extend(revised.map(|(index, _)| index).collect::<Vec<_>>());

            let left: Vec<_> = (0..self.previews.len()).filter(|index| !gone.contains(index)).collect();
            let rest = left.iter().map(|index| self.previews[*index].clone()).collect();
            let broken = Self::new(rest, self.placeholders.clone()).failing(site).await?;

            gone.extend(broken.iter().map(|at| left[*at]).filter(|index| !failing.contains(index)));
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

    /// The previews that cannot be planned, by index. The view stays as it was.
    async fn failing(&self, site: &Site) -> Result<BTreeSet<usize>> {
        let mark = site.mark();
        let turns = self.plan(site, false).await?;
        site.rewind(mark);
        Ok(turns.iter().filter(|turn| turn.plan.is_err()).map(|turn| turn.preview).collect())
    }
}

impl Preview {
    /// The preview in a sentence, as in `preview 1f2e3d4c (unifi_delete_wlan)`.
    fn title(&self) -> String {
        format!("preview {} ({})", printable(short_id(&self.id)), printable(&self.tool))
    }
}
