//! The one place that writes. It sends each change of a recorded plan once, reads it back, and rolls back on failure.

mod verdict;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use audit::Recorded;
use commands::{Plan, Site, Step, storage};
use controller::{WriteError, Writer};
use futures::{StreamExt, stream};
use model::{Change, Identities, Object, Op, Outcome, StepResult, replace_ids, with_ids};
use serde_json::Value;
use verdict::{Doubt, Sent, Verdict};

/// How many slow read-backs are polled at once.
const POLLED_AT_ONCE: usize = 64;

pub(crate) struct Report {
    pub outcome: Outcome,
    /// The plan's changes, with their real ids and what became of each.
    pub changes: Vec<Change>,
    pub refs: Identities,
    pub verified: bool,
    /// The cause and the next step, unless everything applied.
    pub problem: Option<String>,
    pub warnings: Vec<String>,
    pub revealed: Vec<(&'static str, Value)>,
}

pub(crate) struct Executor<'a> {
    site: &'a Site,
    /// The view that the plan was made on, which shows what else the site held.
    planned: &'a Site,
    writer: Writer,
    /// Placeholders, and ids of objects that have been put back, with the ids that the controller gave.
    ids: HashMap<String, String>,
    /// The objects that have been written to, whose planned state is therefore out of date.
    written: HashSet<String>,
    /// The objects with a write that no read has shown yet, so that a read of them may be behind.
    unconfirmed: HashSet<String>,
    warnings: Vec<String>,
    revealed: Vec<(&'static str, Value)>,
}

impl<'a> Executor<'a> {
    pub fn new(site: &'a Site, planned: &'a Site, writer: Writer) -> Self {
        Self {
            site,
            planned,
            writer,
            ids: HashMap::new(),
            written: HashSet::new(),
            unconfirmed: HashSet::new(),
            warnings: Vec::new(),
            revealed: Vec::new(),
        }
    }

    pub async fn run(mut self, plan: &Recorded<Plan>) -> Report {
        let mut steps = plan.steps.clone();
        let verdicts = self.carry_out(&mut steps).await;
        let refs = with_ids(plan.refs.clone(), &self.ids);
        let verified = verdicts.iter().all(|verdict| verdict.is_verified);
        let mut problem = problem_of(&steps, &verdicts, plan.steps.len() > 1);
        let has = |steps: &[Step], result| steps.iter().any(|step| step.change.result == Some(result));
        let is_in_doubt = has(&steps, StepResult::Unknown);
        // A marked place matters only if the delete that follows it went out.
        for index in 1..steps.len() {
            let is_undeleted = matches!(steps[index].change.result, Some(StepResult::Failed | StepResult::NotSent));
            if is_undeleted && steps[index - 1].change.only_marks_place() {
                steps[index - 1].change.result = Some(StepResult::NotSent);
            }
        }
        if let Some(problem) = problem.as_mut().filter(|_| steps.len() > 1) {
            problem.push(' ');
            problem.push_str(&match is_in_doubt {
                true => "Nothing was rolled back; `partial` lists the steps that stand.".into(),
                false => self.roll_back(&mut steps).await,
            });
        }
        let outcome = match problem {
            None => Outcome::Applied,
            Some(_) if is_in_doubt => Outcome::Unknown,
            Some(_) if steps.iter().any(|step| step.change.stands()) || has(&steps, StepResult::Unknown) => {
                Outcome::Partial
            }
            Some(_) if has(&steps, StepResult::RolledBack) => Outcome::RolledBack,
            Some(_) => Outcome::Failed,
        };
        let changes = steps.into_iter().map(|step| step.change).collect();
        Report { outcome, changes, refs, verified, problem, warnings: self.warnings, revealed: self.revealed }
    }

    /// Undoes the steps that stand, newest first, and says how that went.
    async fn roll_back(&mut self, steps: &mut [Step]) -> String {
        let inverse = |step: &Step| {
            let change = step.change.inverse().filter(|_| step.change.stands())?;
            let made = || Arc::new(Object::planned(change.kind, &change.id, &step.change.after));
            Some(Step { base: step.base.clone().or_else(|| Some(made())), change, referred_by: Vec::new() })
        };
        let (mut undone, mut inverses): (Vec<_>, Vec<_>) =
            steps.iter_mut().rev().filter_map(|step| inverse(step).map(|inverse| (step, inverse))).unzip();
        let verdicts = self.carry_out(&mut inverses).await;
        let mut leftovers = Vec::new();
        for (step, verdict) in undone.iter_mut().zip(&verdicts) {
            match verdict.result {
                StepResult::Applied => {
                    if step.change.op == Op::Delete {
                        step.change.restored_as.clone_from(&verdict.id);
                    }
                    leftovers.extend(mark_rolled_back(&mut step.change));
                }
                StepResult::Unknown => step.change.result = Some(StepResult::Unknown),
                _ => {}
            }
        }
        match problem_of(&inverses, &verdicts, true) {
            Some(problem) => {
                format!("The rollback failed too: {problem} `partial` lists what stands; unifi_undo can try again.")
            }
            None if inverses.is_empty() => "Nothing was changed.".into(),
            None if leftovers.is_empty() => "The other steps were rolled back.".into(),
            None => format!(
                "The other steps were rolled back, but the controller has no way to unset {}.",
                leftovers.join(" or ")
            ),
        }
    }

    /// Makes the changes in order, up to the first that does not apply, and writes into each what became of it.
    async fn carry_out(&mut self, steps: &mut [Step]) -> Vec<Verdict> {
        let mut verdicts: Vec<Verdict> = Vec::new();
        // Hardware is slow to show a write, so its read-backs wait until a later step depends on them.
        let mut awaited: Vec<Sent> = Vec::new();
        let all_applied = |verdicts: &[Verdict]| verdicts.iter().all(|verdict| verdict.result == StepResult::Applied);
        for step in steps.iter_mut() {
            step.change.replace_ids(&self.ids);
            let lags = storage::lags(step.change.kind);
            if !lags || awaited.iter().any(|sent| sent.change.id == step.change.id) {
                self.settle(&mut awaited, &mut verdicts).await;
            }
            if !all_applied(&verdicts) {
                break;
            }
            match self.send(step).await {
                Ok(Some(sent)) if lags && sent.doubt.is_none() => awaited.push(sent),
                Ok(Some(sent)) => {
                    awaited.push(sent);
                    self.settle(&mut awaited, &mut verdicts).await;
                }
                unsent => {
                    self.settle(&mut awaited, &mut verdicts).await;
                    verdicts.push(unsent.map_or_else(Verdict::failed, |_| Verdict::applied(true)));
                }
            }
        }
        self.settle(&mut awaited, &mut verdicts).await;
        for (index, step) in steps.iter_mut().enumerate() {
            step.change.replace_ids(&self.ids);
            match verdicts.get(index) {
                Some(verdict) => verdict.write_into(&mut step.change),
                None => step.change.result = Some(StepResult::NotSent),
            }
        }
        verdicts
    }

    async fn settle(&mut self, awaited: &mut Vec<Sent>, verdicts: &mut Vec<Verdict>) {
        let checks: Vec<_> = awaited.iter().map(|sent| sent.read_back(self.site, self.planned)).collect();
        let settled: Vec<Verdict> = stream::iter(checks).buffered(POLLED_AT_ONCE).collect().await;
        for (sent, verdict) in awaited.drain(..).zip(settled) {
            if verdict.result == StepResult::Applied && !verdict.is_verified && storage::lags(sent.change.kind) {
                self.unconfirmed.insert(sent.change.id.clone());
            }
            if let Some(id) = verdict.id.as_ref().filter(|id| **id != sent.change.id) {
                self.ids.insert(sent.change.id, id.clone());
            }
            if verdict.result == StepResult::Applied {
                self.warnings.extend(verdict.note.clone());
            }
            verdicts.push(verdict);
        }
    }

    /// Sends one change, unless it is already so. An error says why nothing was stored.
    async fn send(&mut self, step: &Step) -> Result<Option<Sent>, String> {
        let change = &step.change;
        let base = self.current(step).await?;
        let namesakes = self.namesakes(change).await.map_err(|error| error.to_string())?;
        let is_already_so = |base: &Object| change.after.iter().all(|(path, value)| base.surely_has(path, value));
        let is_up_to_date = !self.unconfirmed.contains(&change.id);
        let sets_fields = change.op == Op::Update && !change.only_carries();
        if sets_fields && is_up_to_date && base.as_deref().is_some_and(is_already_so) {
            return Ok(None);
        }
        let request =
            storage::write_request(self.site, change, base.as_deref()).await.map_err(|error| error.to_string())?;
        self.written.insert(change.id.clone());
        let (reply, doubt) = match self.writer.send(&request).await {
            Ok(reply) => (Some(reply), None),
            Err(WriteError::Unknown(error)) => (None, Some(Doubt { cause: error.to_string(), may_land_later: true })),
            Err(WriteError::TurnedAway(error)) => {
                (None, Some(Doubt { cause: error.to_string(), may_land_later: false }))
            }
            Err(error) => return Err(error.to_string()),
        };
        if let (Some(action), Some(reply)) = (change.action, &reply) {
            match storage::action_result(self.site, action, reply).await {
                Ok(shown) => self.revealed.extend(shown),
                Err(error) => self.warnings.push(format!("It was done, but its result could not be read: {error}")),
            }
        }
        let made = reply.filter(|_| change.op == Op::Create).and_then(|reply| storage::created_id(change.kind, &reply));
        let mut sent = Sent::new(change.clone(), base, made, doubt);
        sent.namesakes = namesakes;
        Ok(Some(sent))
    }

    /// The ids of the other objects that the plan saw under the name of one that it creates.
    async fn namesakes(&self, change: &Change) -> commands::Result<Vec<String>> {
        if change.op != Op::Create {
            return Ok(Vec::new());
        }
        let others =
            commands::namesakes(self.planned, &Object::planned(change.kind, &change.id, &change.after)).await?;
        Ok(others.iter().map(|other| self.ids.get(&other.id).unwrap_or(&other.id).clone()).collect())
    }

    /// The object that a step changes. Earlier steps may have changed it, directly or as a side effect.
    async fn current(&self, step: &Step) -> Result<Option<Arc<Object>>, String> {
        let Some(mut base) = step.base.clone() else { return Ok(None) };
        if !self.ids.is_empty() {
            let mut raw = base.raw().clone();
            replace_ids(&mut raw, &self.ids);
            base = Arc::new(Object::new(base.kind, raw));
        }
        let is_stale = self.written.contains(&base.id) || !(self.written.is_empty() || storage::lags(base.kind));
        if step.change.op != Op::Update || !is_stale {
            return Ok(Some(base));
        }
        let again = storage::read_again(self.site, &base).await.map_err(|error| error.to_string())?;
        again.map(Some).ok_or_else(|| "it no longer exists. Preview the change again".into())
    }
}

/// Notes that a change's inverse was applied. Returns the fields that it could not unset, and that so still stand.
fn mark_rolled_back(change: &mut Change) -> Vec<String> {
    let stays = |path: &str| change.before.get(path) == Some(&Value::Null) && storage::is_stuck(change.kind, path);
    let left: Vec<_> = change.after.keys().filter(|path| stays(path)).cloned().collect();
    if left.is_empty() {
        change.result = Some(StepResult::RolledBack);
        return left;
    }
    change.result = Some(StepResult::Partial);
    for (path, value) in change.after.iter_mut().filter(|(path, _)| !left.contains(path)) {
        let asked = std::mem::replace(value, change.before.get(path).cloned().unwrap_or_default());
        change.asked.entry(path).or_insert(asked);
    }
    left.iter().map(|path| format!("`{path}` of {}", change.subject())).collect()
}

/// What went wrong first, if anything did.
fn problem_of(steps: &[Step], verdicts: &[Verdict], names_step: bool) -> Option<String> {
    let (step, verdict) = steps.iter().zip(verdicts).find(|(_, verdict)| verdict.result != StepResult::Applied)?;
    let note = verdict.note.as_deref().unwrap_or_default().trim_end_matches('.');
    Some(if names_step { format!("at the step to {}, {note}.", step.change.headline()) } else { format!("{note}.") })
}
