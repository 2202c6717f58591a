//! A draft: one session's pending previews on one site. They are an open-ended batch, each planned from what its call
//! asked for, on what the earlier ones leave. The server and replay both plan it here.

mod editing;
mod preview;
mod revisions;
mod stand_ins;

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use model::{Change, Op};

pub use preview::{Preview, prepare_logged};
use revisions::{Part, Revisions};
pub use stand_ins::STAND_IN;
pub(crate) use stand_ins::is_stand_in;

use crate::{Error, Placeholders, Plan, Planner, Result, Site, tools::batch::numbered};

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

    /// Drops the previews that are settled. For each of those, `made` gives the ids that its placeholders have become.
    pub fn drop_settled(&mut self, mut made: impl FnMut(&mut Preview) -> Option<Vec<(String, String)>>) {
        let (count, mut ids) = (self.previews.len(), HashMap::new());
        self.previews.retain_mut(|preview| {
            if let Some(made) = made(preview) {
                ids.extend(made);
                return false;
            }
            if !ids.is_empty() {
                // A placeholder that is given out again stands for another object from here on.
                preview.changes.iter().filter(|one| one.op == Op::Create).for_each(|one| drop(ids.remove(&one.id)));
                preview.replace_ids(&ids);
            }
            true
        });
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

        let (mut moved, mut located) = (HashSet::new(), HashMap::new());
        let mut turns = Vec::new();
        // A preview is settled by the last turn that holds a part of it, or of what revised it.
        let mut last_turns = HashMap::new();
        for (index, preview) in self.previews.iter().enumerate() {
            let parts = self.parts_at(site, index, &revisions, &mut moved, &mut located).await?;
            let planned = self.plan_parts(site, preview, &parts, &mut located, advises).await?;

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

    /// What stands in the place of one preview: each of its commands, or the last revision of that.
    ///
    /// A revision that cannot be planned here leaves the place empty, and stays in its own. `moved` has those that can.
    async fn parts_at(
        &self,
        site: &Site,
        index: usize,
        revisions: &Revisions<'_>,
        moved: &mut HashSet<Part>,
        located: &mut HashMap<String, String>,
    ) -> Result<Vec<Part>> {
        let (slot, mut parts) = (&self.previews[index], Vec::new());
        for own in slot.members().into_iter().map(|member| Part { preview: index, member }) {
            if moved.contains(&own) {
                continue;
            }

            parts.push(own);
            for revision in revisions.after(own) {
                parts.pop();
                parts.push(revision);

                let mark = site.mark();
                let fits = self.plan_parts(site, slot, &parts, located, false).await?.0.is_ok();
                site.rewind(mark);
                if !fits || !moved.insert(revision) {
                    parts.pop();
                    break;
                }
            }
        }
        Ok(parts)
    }

    /// Plans the parts that stand in the place of `slot`. `located` says what the ids in earlier previews have become.
    ///
    /// The outer error is a controller that cannot be read, which is no preview's fault.
    async fn plan_parts(
        &self,
        site: &Site,
        slot: &Preview,
        parts: &[Part],
        located: &mut HashMap<String, String>,
        advises: bool,
    ) -> Result<(Result<Plan>, Vec<usize>)> {
        let mark = site.mark();
        let mut planner = Planner::new(site, self.placeholders.clone(), advises);
        planner.located = std::mem::take(located);

        let (mut authors, mut failure) = (Vec::new(), None);
        for part in parts {
            let preview = &self.previews[part.preview];
            if let Err(error) = plan_part(&mut planner, preview, part.member).await {
                failure = Some((part.member, error));
                break;
            }
            if preview.id != slot.id {
                planner.adopt(slot.changes.iter().map(|change| &**change), authors.len());
            }
            planner.adopt(preview.changes_of(part.member), authors.len());
            authors.resize(planner.plan().steps.len(), part.preview);
        }

        *located = std::mem::take(&mut planner.located);
        match failure {
            None => Ok((Ok(planner.finish()), authors)),
            Some((_, Error::Controller(error))) if !error.is_unsupported() => Err(error.into()),
            Some((member, error)) => {
                site.rewind(mark);
                Ok((Err(numbered(member, error)), Vec::new()))
            }
        }
    }
}

async fn plan_part(planner: &mut Planner<'_>, preview: &Preview, member: Option<usize>) -> Result<()> {
    planner.begin(member, Some(preview));
    preview.command(member).1.plan(planner).await
}
