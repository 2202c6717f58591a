//! A composite's rules follow from the site that it was planned on, and the target may be laid out otherwise.

use std::collections::HashMap;

use commands::{Placeholders, Planner};
use model::{GROUP_STEP, Kind, Object, Op};

use super::{Hold, Rehearsal};
use crate::{
    Cause, Job,
    matching::is_rule_of_composite,
    story::{Step, mentioned},
    transcribe,
};

impl Rehearsal<'_> {
    pub(super) async fn serves_other_generation(&self, step: &Step) -> bool {
        step.change.creates_step(GROUP_STEP) && self.site.check_generation(Kind::FirewallRule).await.is_err()
    }

    pub(super) async fn plan_other_generation(
        &mut self,
        planner: &mut Planner<'_>,
        at: usize,
        step: &Step,
    ) -> Result<(), Hold> {
        if is_rule_of_composite(step) {
            self.plan_rules(planner, step).await?;
        }
        self.awaits_create[at] = false;
        Ok(())
    }

    /// Plans a composite's rules again from its arguments.
    async fn plan_rules(&self, planner: &mut Planner<'_>, step: &Step) -> Result<(), Hold> {
        let is_network = |thread: &usize| self.story.threads.get(*thread).is_some_and(|one| one.kind == Kind::Network);
        let network = match mentioned(step.change.kind, &step.change.after).find(is_network) {
            Some(network) if self.story.threads[network].is_doomed() => return Ok(()),
            Some(network) => Some(self.object(network).await?.ok_or(Hold::Needs(network))?),
            None => None,
        };
        let write = transcribe::command(&self.calls[step.call].record, &HashMap::new())?;
        Ok(write.plan_rules(planner, step.change.step.as_deref().unwrap_or_default(), network.as_deref()).await?)
    }

    /// Reports a composite that would need a policy between other zones than those that it was logged with.
    pub(super) async fn check_layout(&mut self, step: &Step) {
        let is_policy = step.change.kind == Kind::FirewallPolicy && is_rule_of_composite(step);
        if !is_policy || self.request.force || self.request.job != Job::Replay {
            return;
        }
        let (call, mut steps) = (&self.calls[step.call], self.story.threads.iter().flat_map(|thread| &thread.steps));
        // Only each network's last move is replayed, so the zones are not what an applied call saw on the way.
        if call.is_at_home || steps.any(|step| !step.moves.is_empty()) {
            return;
        }
        let scratch = self.site.clone();
        let mut planner = Planner::new(&scratch, Placeholders::default(), false);
        // What stops the rules altogether stops the logged ones too.
        self.plan_rules(&mut planner, step).await.ok();
        let is_sibling = |other: &Step| other.call == step.call && other.change.step == step.change.step;
        let siblings = self.story.threads.iter().filter(|thread| thread.steps.first().is_some_and(is_sibling));
        let mut logged: Vec<_> = siblings.map(|thread| thread.identities[0].clone()).collect();
        logged.iter_mut().for_each(|identity| identity.replace_ids(&self.ids));
        let plan = planner.finish();
        let needed = plan.changes().filter(|change| change.op == Op::Create).find(|change| {
            let zones = Object::planned(change.kind, "", &change.after).identity().within;
            logged.iter().all(|identity| identity.within != zones)
        });
        let Some(needed) = needed else { return };
        let zone = needed.after.get("destination.zone_id").and_then(|id| plan.refs.get(id.as_str()?));
        let zone = Kind::FirewallZone.subject(zone.map_or("", |zone| &zone.key));
        let message =
            format!("this call was planned with the networks in other zones, and lacks a policy towards {zone}.");
        if !self.problems.iter().any(|told| told.message == message && told.place.as_ref() == Some(&call.place)) {
            let remedy = "--skip it and make the call again afterwards; --force applies it as it was logged.";
            self.problems.push(call.problem(Cause::Conflict, message, remedy));
        }
    }
}
