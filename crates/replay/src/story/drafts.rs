//! Previews as drafts: a later call revises one, merges with it or clashes with it.

use commands::{are_rivals, cannot_merge, is_address, is_retracted};
use model::{Change, Identity, Kind, Op, split_keyed};
use serde_json::Value;

use super::{Step, Story, composites::is_shared, token};
use crate::selection::Call;

impl Step {
    /// Whether this is a preview that another call can revise.
    fn is_draft_for(&self, calls: &[Call], call: usize) -> bool {
        self.call != call && calls[self.call].is_preview()
    }
}

impl Story {
    /// Adds a step, in place of whichever previews it supersedes.
    pub(super) fn append(&mut self, calls: &[Call], thread: usize, step: Step) {
        let last = self.threads[thread].steps.last().filter(|last| last.is_draft_for(calls, step.call));
        let last = last.map(|last| last.change.op);
        self.note_draft(calls, thread, &step);
        match (last, step.change.op) {
            // Each one counts, since each may place another policy.
            _ if step.change.kind == Kind::FirewallPolicyOrder => {}
            (Some(Op::Create | Op::Update), Op::Update) if calls[step.call].is_preview() => {
                if let Some(last) = self.threads[thread].steps.last_mut() {
                    // Of the zones that a network is previewed into, the last counts.
                    if last.change.kind == Kind::FirewallZone {
                        last.turn = step.turn;
                    }
                    last.absorb(step);
                }
                return;
            }
            (Some(Op::Delete), _) => {
                self.replaced.extend(self.threads[thread].steps.pop().map(|deletion| (deletion.call, step.call)));
            }
            (Some(_), Op::Create) if !is_shared(&step.change) => self.replace(calls, thread, step.call),
            _ => {}
        }
        self.touched.entry(step.call).or_default().push(thread);
        self.threads[thread].steps.push(step);
    }

    /// Drops a thread's steps, if they are all earlier previews.
    pub(super) fn replace(&mut self, calls: &[Call], thread: usize, by: usize) {
        let steps = &mut self.threads[thread].steps;
        if steps.iter().all(|step| step.is_draft_for(calls, by)) {
            let dropped = steps.drain(..).flat_map(|step| step.merged.into_iter().chain([step.call]));
            self.replaced.extend(dropped.map(|call| (call, by)));
        }
    }

    fn note_draft(&mut self, calls: &[Call], thread: usize, step: &Step) {
        let (call, change) = (&calls[step.call], &step.change);
        match (change.kind, change.op) {
            (Kind::FirewallPolicy | Kind::FirewallRule | Kind::Network, Op::Create) if call.is_preview() => {
                self.first_drafts.entry(thread).or_insert(step.turn);
            }
            (_, Op::Create) => {
                self.first_drafts.remove(&thread);
                self.drafts.remove(&thread);
            }
            (_, Op::Update) => {
                let drafts = self.drafts.entry(thread).or_default();
                for (earlier, draft) in drafts.iter_mut().filter(|(earlier, _)| *earlier != step.call) {
                    let clashes = !calls[*earlier].is_taken_up && cannot_merge(draft, change);
                    self.clashes.extend(clashes.then_some((*earlier, step.call, thread)));
                    draft.after.retain(|path, _| !change.after.contains_key(path));
                }
                drafts.retain(|(_, draft)| !draft.after.is_empty());
                // The previews of an object that is itself only previewed do see each other.
                drafts.extend(
                    (call.is_preview() && !self.threads[thread].ids.is_empty()).then(|| (step.call, change.clone())),
                );
            }
            (_, Op::Delete | Op::Action) => {}
        }
    }

    /// The previewed values of a thread that a call did not see, each with its call.
    pub(super) fn drafts_before(&self, thread: usize, call: usize) -> impl Iterator<Item = &(usize, Change)> {
        self.drafts.get(&thread).into_iter().flatten().filter(move |(earlier, _)| *earlier != call)
    }

    /// Adds the values that the call found already so, where an earlier preview would have changed them.
    pub(super) fn restate_kept(&self, calls: &[Call], call: usize, thread: usize, change: &mut Change) {
        let kept = calls[call].record.kept.get(&change.id);
        let asked: Vec<_> = change.after.keys().chain(kept.into_iter().flatten()).cloned().collect();
        for (_, draft) in self.drafts_before(thread, call) {
            let is_overruled = |path: &String| {
                draft.after.contains_key(path) && (asked.contains(path) || is_retracted(draft, path, &asked))
            };
            for (path, live) in draft.before.iter().filter(|(path, _)| is_overruled(path)) {
                change.before.entry(path).or_insert_with(|| live.clone());
                change.after.entry(path).or_insert_with(|| live.clone());
            }
        }
    }

    /// Adds a step for each object that the call found wholly as asked, if that overrules an earlier preview.
    pub(super) fn add_untouched(&mut self, calls: &[Call], call: usize) {
        let record = &calls[call].record;
        for id in record.kept.keys().filter(|id| record.changes.iter().all(|change| change.id != **id)) {
            let Some(identity) = record.refs.get(id) else { continue };
            let Some(&thread) = self.by_id.get(&(identity.kind, id.clone())) else { continue };
            let untouched = Change::new(Op::Update, identity.kind, id, &identity.key);
            let mut restated = untouched.clone();
            self.restate_kept(calls, call, thread, &mut restated);
            if !restated.after.is_empty() {
                self.add(calls, call, untouched);
            }
        }
    }

    /// A port lists the networks that it does not carry, and its preview did not see those of earlier previews.
    pub(super) fn exclude_previewed(&self, calls: &[Call], call: usize, change: &mut Change) {
        let Call { record, .. } = &calls[call];
        let is_unseen = |at: &&usize| {
            let thread = &self.threads[**at];
            let is_pending = thread.kind == Kind::Network && thread.is_created() && !thread.is_doomed();
            is_pending && !record.refs.values().any(|known| thread.identities.contains(known))
        };
        for list in exclusions(change).filter(|_| calls[call].is_preview()) {
            list.extend(self.first_drafts.keys().filter(is_unseen).map(|at| token(*at).into()));
        }
    }

    /// A port need not exclude a previewed network that a later preview has withdrawn.
    pub(super) fn forget_abandoned_networks(&mut self) {
        let is_abandoned = |at: &&usize| self.threads[**at].is_doomed() || !self.threads[**at].is_created();
        let abandoned: Vec<Value> = self.first_drafts.keys().filter(is_abandoned).map(|at| token(*at).into()).collect();
        let steps = self.threads.iter_mut().filter(|_| !abandoned.is_empty()).flat_map(|thread| &mut thread.steps);
        steps.flat_map(|step| exclusions(&mut step.change)).for_each(|list| list.retain(|id| !abandoned.contains(id)));
    }

    /// The thread of a previewed DNS record that this create gives another address.
    pub(super) fn revised_address(
        &mut self,
        calls: &[Call],
        call: usize,
        change: &Change,
        identity: &Identity,
    ) -> Option<usize> {
        let is_draft = |step: &Step| step.is_draft_for(calls, call);
        let is_revised = |at: &&usize| {
            let thread = &self.threads[**at];
            let is_previewed = thread.ids.is_empty() && thread.is_created() && thread.steps.iter().all(is_draft);
            is_previewed && !thread.is_doomed() && are_rivals(thread.identity(), identity)
        };
        let namesakes = self.by_key.get(&(identity.kind, identity.key.clone()));
        let namesakes = namesakes.filter(|_| change.op == Op::Create && is_address(identity))?;
        let at = *namesakes.iter().filter(is_revised).max_by_key(|at| self.threads[**at].identity() == identity)?;
        self.note_id(at, &change.id);
        Some(at)
    }
}

/// Each list of the networks that a port does not carry.
fn exclusions(change: &mut Change) -> impl Iterator<Item = &mut Vec<Value>> {
    let is_list = |path: &str| matches!(split_keyed(path), Some((.., "excluded_networkconf_ids")));
    change.after.iter_mut().filter(move |(path, _)| is_list(path)).filter_map(|(_, list)| list.as_array_mut())
}
