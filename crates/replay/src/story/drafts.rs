//! Previews as drafts: a later call revises one, merges with it or clashes with it.

use audit::Source;
use commands::{are_rivals, cannot_merge, is_address};
use model::{Change, Identity, Kind, Op};

use super::{Step, Story};
use crate::selection::Call;

impl Story {
    /// Adds a step, in place of whichever previews it supersedes.
    pub(super) fn append(&mut self, calls: &[Call], thread: usize, step: Step) {
        let is_superseded = |earlier: &Step| earlier.call != step.call && calls[earlier.call].is_preview();
        let last = self.threads[thread].steps.last().filter(|last| is_superseded(last)).map(|last| last.change.op);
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
            (Some(_), Op::Create) if self.threads[thread].steps.iter().all(is_superseded) => {
                self.replace(calls, thread, step.call);
            }
            _ => {}
        }
        self.touched.entry(step.call).or_default().push(thread);
        self.threads[thread].steps.push(step);
    }

    /// Drops a thread's previewed steps. A composite that is given again drops all of its earlier self.
    fn replace(&mut self, calls: &[Call], thread: usize, by: usize) {
        let later = &calls[by].record;
        for step in std::mem::take(&mut self.threads[thread].steps) {
            self.replaced.extend(step.merged.iter().chain([&step.call]).map(|call| (*call, by)));
            let is_composite = step.change.step.as_deref().is_some_and(|name| !name.starts_with('#'));
            if is_composite
                && calls[step.call].record.tool == later.tool
                && !matches!(later.source, Some(Source::Replay(_)))
            {
                for other in self.touched.remove(&step.call).unwrap_or_default() {
                    self.threads[other].steps.retain(|other| other.call != step.call);
                }
            }
        }
    }

    fn note_draft(&mut self, calls: &[Call], thread: usize, step: &Step) {
        let (call, change) = (&calls[step.call], &step.change);
        match (change.kind, change.op) {
            (Kind::FirewallPolicy | Kind::FirewallRule, Op::Create) if call.is_preview() => {
                self.first_drafts.entry(thread).or_insert(step.turn);
            }
            (_, Op::Create) => {
                self.first_drafts.remove(&thread);
                self.drafts.remove(&thread);
            }
            (_, Op::Update) => {
                let drafts = self.drafts.entry(thread).or_default();
                for (earlier, draft) in drafts.iter_mut().filter(|(earlier, _)| *earlier != step.call) {
                    self.clashes.extend(cannot_merge(draft, change).then_some((*earlier, step.call)));
                    draft.after.retain(|path, _| !change.after.contains_key(path));
                }
                drafts.retain(|(_, draft)| !draft.after.is_empty());
                drafts.extend((call.is_preview() && !call.is_taken_up).then(|| (step.call, change.clone())));
            }
            (_, Op::Delete | Op::Action) => {}
        }
    }

    /// The thread of a previewed DNS record that this create gives another address.
    pub(super) fn revised_address(
        &mut self,
        calls: &[Call],
        call: usize,
        change: &Change,
        identity: &Identity,
    ) -> Option<usize> {
        let is_draft = |step: &Step| step.call != call && calls[step.call].is_preview();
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
