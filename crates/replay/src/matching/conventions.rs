//! Fields that a controller does not simply store as it is told.

use commands::{Error, default_network, is_controllers_choice, listed, storage, takes_mdns};
use model::{Kind, Object, Op};

use super::Matching;
use crate::{Job, snapshot, story::Step};

pub(super) const MDNS: &str = "mdns_enabled";

impl Matching<'_> {
    /// Reads what it takes to judge such fields, if the log has a use for it.
    pub(super) async fn learn_conventions(&mut self) -> commands::Result<()> {
        let steps = || self.story.threads.iter().flat_map(|thread| &thread.steps);
        let is_snapshot = |step: &Step| self.calls[step.call].record.tool == snapshot::TOOL;
        // A snapshot also speaks for the fields that it leaves out.
        let states = |step: &Step, path: &str| is_snapshot(step) || step.change.after.contains_key(path);

        let with_mdns: Vec<_> =
            steps().filter(|step| step.change.kind == Kind::Network && states(step, MDNS)).collect();
        self.takes_mdns = !with_mdns.is_empty() && takes_mdns(self.site).await?;
        for step in
            with_mdns.iter().filter(|step| !self.takes_mdns && step.change.op == Op::Update && !is_snapshot(step))
        {
            let (place, subject) = (&self.calls[step.call].place, step.change.subject());
            self.warnings
                .push(format!("{place}: the target ignores `{MDNS}`. Set mDNS for {subject} on the controller."));
        }

        if steps().any(|step| storage::default_network_field(step.change.kind).is_some_and(|path| states(step, path))) {
            self.default_network = match default_network(self.site).await {
                Err(error @ Error::Controller(_)) => return Err(error),
                found => found.ok().map(|network| network.id.clone()),
            };
        }
        Ok(())
    }

    /// Names the fields that have been set since a snapshot, and that no restore could unset.
    pub(super) fn warn_of_stuck_fields(&mut self, steps: &[Step], object: &Object) {
        let Some(step) = steps.last().filter(|_| self.request.job == Job::Drift) else { return };
        let is_stuck = |path: &&String| {
            step.change.after[*path].is_null()
                && storage::is_stuck(object.kind, path)
                && !object.has(path, serde_json::Value::Null)
                && !is_controllers_choice(object, path)
        };

        let stuck: Vec<_> = step.change.after.keys().filter(is_stuck).cloned().collect();
        if !stuck.is_empty() {
            self.warnings.push(format!(
                "{}: {} has {} set, unlike the log, and the controller has no way to unset that.",
                self.calls[step.call].place,
                object.subject(),
                listed(&stuck)
            ));
        }
    }
}
