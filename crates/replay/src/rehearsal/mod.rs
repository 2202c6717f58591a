//! The dry pass: plans the remaining steps in order against an overlay of the target, with the checks that tools get.
//!
//! Skipping steps can make others clash that never met in the log. So a step that cannot be planned in its turn waits:
//! it is merged into its object's next step, or tried again at the end. Only one that never fits is a problem.

mod composites;
mod loss;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use commands::{Error, Placeholders, Planner, Site, check_unmoved, namesakes};
use model::{Change, Coverage, Fields, Kind, Lifecycle, Object, Op, Storage, holds_marker, printable, replace_ids};
use serde_json::Value;

use crate::{
    Cause, Job, Problem, Request,
    matching::{Matching, Standing},
    problem::passing_over,
    secrets::{STAND_IN, is_opaque, keep_held},
    selection::Call,
    snapshot,
    story::{MEMBERS, Step, Story, lacks_secret, mentioned, thread_of, token},
};

/// Why a step was not planned.
enum Hold {
    /// It needs this thread's object, which the target does not have at present.
    Needs(usize),
    Refused(String),
    Unreachable(Error),
}

impl From<Error> for Hold {
    fn from(error: Error) -> Self {
        match error {
            Error::Controller(_) => Self::Unreachable(error),
            _ => Self::Refused(error.to_string()),
        }
    }
}

/// The plan of one command, and the calls that it comes from, its own first.
pub(crate) type Rehearsed = (commands::Plan, Vec<usize>);

pub(crate) struct Rehearsal<'a> {
    story: &'a Story,
    calls: &'a [Call],
    request: &'a Request,
    site: &'a Site,
    placeholders: &'a Placeholders,
    standings: Vec<Standing>,
    ids: HashMap<String, String>,
    /// Whether a create of each thread has yet to be planned.
    awaits_create: Vec<bool>,
    waiting: BTreeMap<usize, (Step, Hold)>,
    /// The missing objects that a warning has named.
    reported: BTreeSet<usize>,
    /// Whether nothing more will be made, so that a carried member must do without what it refers to.
    is_last_round: bool,
    pub rehearsed: Vec<Rehearsed>,
    pub problems: Vec<Problem>,
    pub warnings: Vec<String>,
    /// The calls of which something was passed over as missing.
    pub passed_over: BTreeSet<usize>,
    /// Each secret that nobody has given, with the first call that needs it.
    pub missing_secrets: BTreeMap<String, usize>,
}

impl<'a> Rehearsal<'a> {
    pub async fn run(
        story: &'a Story,
        calls: &'a [Call],
        request: &'a Request,
        site: &'a Site,
        matching: Matching<'a>,
        placeholders: &'a Placeholders,
    ) -> commands::Result<Self> {
        let Matching { standings, remaining, problems, warnings, ids, .. } = matching;
        let awaits_create =
            remaining.iter().map(|steps| steps.iter().any(|step| step.change.op == Op::Create)).collect();
        let (waiting, reported, rehearsed, passed_over, missing_secrets) = Default::default();
        let mut this = Self {
            story,
            calls,
            request,
            site,
            placeholders,
            standings,
            ids,
            awaits_create,
            waiting,
            reported,
            is_last_round: false,
            rehearsed,
            problems,
            warnings,
            passed_over,
            missing_secrets,
        };
        let steps =
            remaining.into_iter().enumerate().flat_map(|(at, steps)| steps.into_iter().map(move |step| (at, step)));
        this.play(steps.collect()).await?;
        while !this.waiting.is_empty() {
            let count = this.waiting.len();
            let steps = std::mem::take(&mut this.waiting).into_iter().map(|(at, (step, _))| (at, step));
            this.play(steps.collect()).await?;
            if this.waiting.len() == count && std::mem::replace(&mut this.is_last_round, true) {
                break;
            }
        }
        this.give_up();
        Ok(this)
    }

    async fn play(&mut self, mut steps: Vec<(usize, Step)>) -> commands::Result<()> {
        steps.sort_by_key(|(at, step)| (step.call, step.turn, self.story.threads[*at].kind));
        for command in steps.chunk_by(|(_, a), (_, b)| a.call == b.call) {
            let mut planner = Planner::new(self.site, self.placeholders.clone(), self.request.job != Job::Drift);
            let mut sources = vec![command[0].1.call];
            for (at, step) in command {
                let step = self.after_waiting(*at, step.clone());
                match self.plan_step(&mut planner, *at, &step).await {
                    Ok(()) => sources.extend(step.merged.iter().chain([&step.call])),
                    Err(Hold::Unreachable(error)) => return Err(error),
                    Err(hold) => self.hold(*at, step, hold),
                }
            }
            let mut plan = planner.finish();
            // The engine reads each object again, and a device is some tens of KB.
            plan.drop_bases();
            if plan.changes().any(|change| !change.only_marks_place()) {
                self.rehearsed.push((plan, sources));
            }
        }
        Ok(())
    }

    /// The step together with the one of its object that waits, if any. An action neither waits nor overtakes values.
    fn after_waiting(&mut self, at: usize, step: Step) -> Step {
        let waits = if step.change.op == Op::Action { None } else { self.waiting.remove(&at) };
        match waits {
            Some((mut earlier, _)) if step.change.op != Op::Delete => {
                earlier.merged.push(earlier.call);
                (earlier.call, earlier.turn) = (step.call, step.turn);
                earlier.absorb(step);
                earlier
            }
            _ => step,
        }
    }

    fn hold(&mut self, at: usize, step: Step, hold: Hold) {
        let is_hopeless = |needed: usize| {
            let is_lost = matches!(self.standings[needed], Standing::Lost);
            // A later step may stop referring to a deleted object, but nothing brings one that was always missing.
            is_lost || !(self.awaits_create[needed] || self.story.threads[needed].is_doomed())
        };
        match hold {
            Hold::Needs(needed) if is_hopeless(needed) || step.change.op == Op::Action => self.miss(at, &step, needed),
            Hold::Refused(message) if step.change.op == Op::Action => {
                self.problems.push(self.calls[step.call].refusal(message))
            }
            _ => drop(self.waiting.insert(at, (step, hold))),
        }
    }

    /// Reports a missing object, once, or passes over the step that needs it.
    fn miss(&mut self, at: usize, step: &Step, needed: usize) {
        let (call, thread) = (&self.calls[step.call], &self.story.threads[needed]);
        let is_optional = (snapshot::is_optional(&call.record) || self.is_optional(needed)) && !call.is_at_home;
        if is_optional && self.request.job != Job::Drift {
            let (subject, needed) = (self.story.threads[at].subject(), thread.subject());
            self.warnings.push(match subject == needed {
                true => format!("{subject} is not restored: add it on the controller, then run this again."),
                false => format!("{subject} is not restored, as it needs {needed}."),
            });
        } else if self.request.skip_missing {
            if self.reported.insert(needed) {
                self.warnings.push(passing_over(&call.place, &thread.subject()));
            }
        } else if !matches!(self.standings[needed], Standing::Lost) {
            let key = printable(&thread.identities[0].key);
            let mut remedy = match is_optional {
                true => "A restore cannot create it. Add it on the controller; --skip-missing passes over it.".into(),
                false => format!("--map '{key}=NEW' puts another in its place; --skip-missing passes over it."),
            };
            if thread.kind.spec().module == model::Module::Protect {
                remedy +=
                    " Another console's devices are matched by MAC, which Protect before 6.2 hides from an API key.";
            }
            self.problems.push(call.problem(
                Cause::Missing,
                format!("the target has no {}.", thread.subject()),
                remedy,
            ));
            self.standings[needed] = Standing::Lost;
        }
        self.passed_over.insert(step.call);
        if step.change.op == Op::Create && !matches!(self.standings[at], Standing::Found(_)) {
            self.standings[at] = Standing::Lost;
        }
    }

    fn is_optional(&self, thread: usize) -> bool {
        self.story.threads[thread].steps.iter().any(|step| snapshot::is_optional(&self.calls[step.call].record))
    }

    /// Turns what still waits into problems. A step that only waits for another has none of its own.
    fn give_up(&mut self) {
        let waiting = std::mem::take(&mut self.waiting);
        for (at, (step, hold)) in &waiting {
            match hold {
                Hold::Needs(needed) if needed == at || !waiting.contains_key(needed) => self.miss(*at, step, *needed),
                Hold::Refused(message) => {
                    let message = format!("cannot {} {}: {message}", step.change.op, self.story.threads[*at].subject());
                    self.problems.push(self.calls[step.call].refusal(message));
                }
                Hold::Needs(needed) if self.waits_for(&waiting, *needed, *at) => {
                    let (subject, other) = (self.story.threads[*at].subject(), self.story.threads[*needed].subject());
                    let message = format!("{subject} and {other} each need the other first.");
                    self.problems.push(self.calls[step.call].refusal(message));
                }
                _ => drop(self.passed_over.insert(step.call)),
            }
        }
    }

    fn waits_for(&self, waiting: &BTreeMap<usize, (Step, Hold)>, thread: usize, other: usize) -> bool {
        let next = |thread: &usize| if let (_, Hold::Needs(next)) = waiting.get(thread)? { Some(*next) } else { None };
        std::iter::successors(Some(thread), next).take(waiting.len()).any(|thread| thread == other)
    }

    /// The ids of the objects that the log shows beside a thread's, and that therefore do not clash with it.
    fn beside(&self, at: usize, step: &Step) -> HashSet<String> {
        let (thread, record) = (&self.story.threads[at], &self.calls[step.call].record);
        let mentioned = record.refs.keys().filter_map(|id| self.story.thread_with(thread.kind, id));
        let mut threads: Vec<_> = mentioned.collect();
        // Release 0.1.0 did not mention them, but all that a snapshot holds stood together.
        if record.tool == snapshot::TOOL && record.coverage() == Coverage::Partial {
            threads
                .extend((0..self.story.threads.len()).filter(|other| self.story.threads[*other].kind == thread.kind));
        }
        threads.into_iter().filter_map(|other| self.ids.get(&token(other)).cloned()).collect()
    }

    /// A thread's object as the overlay holds it now.
    async fn object(&self, at: usize) -> commands::Result<Option<Arc<Object>>> {
        let thread = &self.story.threads[at];
        match &self.standings[at] {
            _ if thread.kind.spec().storage == Storage::PolicyOrder => {
                let mut identity = thread.identity().clone();
                identity.replace_ids(&self.ids);
                self.site.by_identity(&identity).await
            }
            Standing::Found(object) if thread.kind.spec().storage == Storage::None => Ok(Some(object.clone())),
            Standing::Found(object) => self.site.by_id(thread.kind, &object.id).await,
            _ => Ok(None),
        }
    }

    async fn plan_step(&mut self, planner: &mut Planner<'_>, at: usize, step: &Step) -> Result<(), Hold> {
        let (change, kind) = (&step.change, step.change.kind);
        if let Some(name) = &change.step {
            planner.step(name);
        }
        if self.site.check_generation(kind).await.is_err() {
            return self.plan_other_generation(planner, at, step).await;
        }
        if self.serves_other_generation(step).await {
            return Ok(());
        }
        let object = self.object(at).await?;
        planner.beside = self.beside(at, step);
        planner.ask_as(change);
        match (change.op, change.action, object) {
            _ if matches!(self.standings[at], Standing::Lost) => Err(Hold::Needs(at)),
            (Op::Action, Some(action), Some(object)) => Ok(planner.act(action, &object, change.after.clone()).await?),
            (Op::Action, ..) => Err(Hold::Needs(at)),
            (Op::Delete, _, object) => self.delete(planner, at, object).await,
            (_, _, Some(object)) => {
                let values = self.values(at, step, Some(&object))?;
                self.check_zone(kind, Some(&object), &values).await?;
                let (change, lost) = self.whole(step, values, Some(&object))?;
                let updated = planner.update_carrying(&object, change.after, change.carried.after).await?;
                self.report_unlike(step, &updated);
                self.report_loss(at, step, &lost);
                self.awaits_create[at] = false;
                Ok(())
            }
            (_, _, None) if kind == Kind::FirewallPolicyOrder => self.values(at, step, None).map(drop),
            (Op::Update, _, None) if kind.spec().lifecycle != Lifecycle::Implicit => Err(Hold::Needs(at)),
            (_, _, None) => self.create(planner, at, step).await,
        }
    }

    async fn check_zone(&self, kind: Kind, object: Option<&Object>, values: &Fields) -> commands::Result<()> {
        match self.request.job == Job::Undo && !self.request.force {
            true => check_unmoved(self.site, kind, object, values).await,
            false => Ok(()),
        }
    }

    async fn create(&mut self, planner: &mut Planner<'_>, at: usize, step: &Step) -> Result<(), Hold> {
        let (thread, kind) = (&self.story.threads[at], step.change.kind);
        if thread.identity().builtin.is_some() {
            self.awaits_create[at] = false;
            return Err(Hold::Needs(at));
        }
        let mut values = self.values(at, step, None)?;
        if step.change.op == Op::Update {
            values.retain(|path, value| !kind.field(path).is_some_and(|field| field.is_unset(value)));
            if values.is_empty() {
                return Ok(());
            }
            values.insert(kind.spec().key.into(), thread.identity().key.as_str().into());
        }
        let others = namesakes(self.site, &Object::planned(kind, "", &values)).await?;
        if others.iter().any(|other| !planner.beside.contains(&other.id)) {
            return Err(Hold::Refused("another logged object has that name on the target.".into()));
        }
        self.check_zone(kind, None, &values).await?;
        self.check_layout(step).await;
        let (change, lost) = self.whole(step, values, None)?;
        let restores = thread.ids.last().filter(|_| self.calls[step.call].is_at_home).cloned();
        let object = planner.create_exactly(Change { restores, ..change }).await?;
        self.report_loss(at, step, &lost);
        self.ids.insert(token(at), object.id.clone());
        (self.standings[at], self.awaits_create[at]) = (Standing::Found(object), false);
        Ok(())
    }

    async fn delete(&mut self, planner: &mut Planner<'_>, at: usize, object: Option<Arc<Object>>) -> Result<(), Hold> {
        if let Some(object) = object {
            let lets_go = |(_, (step, _)): &(&usize, &(Step, Hold))| {
                mentioned(step.change.kind, &step.change.before).any(|one| one == at)
            };
            if let Some((holder, _)) = self.waiting.iter().find(lets_go) {
                return Err(Hold::Needs(*holder));
            }
            planner.delete(&object).await?;
        }
        self.ids.remove(&token(at));
        (self.standings[at], self.awaits_create[at]) = (Standing::Absent, false);
        Ok(())
    }

    /// A step's values with the target's ids, and with every secret filled in.
    fn values(&mut self, at: usize, step: &Step, object: Option<&Object>) -> Result<Fields, Hold> {
        let (kind, mut values) = (step.change.kind, step.change.after.clone());
        self.drop_absent_groups(at, step, &mut values);
        let is_absent = |thread: &usize| *thread < self.standings.len() && !self.ids.contains_key(&token(*thread));
        // The controller works a derived field out for itself, so one never holds a step up.
        values.retain(|path, value| {
            let lacks = |(_, id): &(Kind, String)| thread_of(id).is_some_and(|thread| is_absent(&thread));
            !kind.field(path).is_some_and(|field| field.derived && field.ty.references(value).iter().any(lacks))
        });
        // An order or a zone takes whichever of its objects the target has or will have.
        let is_listed_only = kind == Kind::FirewallPolicyOrder;
        let is_coming =
            |thread: &usize| self.awaits_create[*thread] && !matches!(self.standings[*thread], Standing::Lost);
        let joining = step.moves.iter().filter(|(_, joins)| *joins).map(|(network, _)| *network);
        let leaving = step.moves.iter().map(|(network, _)| *network).filter(is_coming);
        let mut needed = mentioned(kind, &values).filter(|one| !is_listed_only || is_coming(one)).chain(leaving);
        let is_spared = self.request.skip_missing || snapshot::is_optional(&self.calls[step.call].record);
        if let Some(needed) = needed
            .find(is_absent)
            .or_else(|| joining.filter(|one| !is_spared && !self.is_optional(*one)).find(is_absent))
        {
            return Err(Hold::Needs(needed));
        }
        if lacks_secret(&values) {
            self.fill_secrets(at, step, object, &mut values);
        }
        values.values_mut().for_each(|value| replace_ids(value, &self.ids));
        if kind == Kind::FirewallZone && (object.is_none() || !step.moves.is_empty()) {
            let mut members = object.map_or_default(|zone| zone.texts(MEMBERS));
            for (id, joins) in step.moves.iter().filter_map(|(one, joins)| Some((self.ids.get(&token(*one))?, *joins)))
            {
                members.retain(|member| member != id);
                members.extend(joins.then(|| id.clone()));
            }
            values.insert(MEMBERS.into(), members.into());
        }
        Ok(values)
    }

    /// Keeps the secrets that the step keeps, and notes the others as missing.
    fn fill_secrets(&mut self, at: usize, step: &Step, object: Option<&Object>, values: &mut Fields) {
        let kind = step.change.kind;
        let trusts = self.request.job == Job::Drift || self.calls[step.call].was_made_here(self.request.job);
        let tokens: HashMap<_, _> = self.ids.iter().map(|(token, id)| (id.clone(), token.clone())).collect();
        for (path, value) in values.iter_mut() {
            let (Some(field), Some(object)) = (kind.field(path), object) else { continue };
            if trusts || !is_opaque(field, step.change.before.get(path).unwrap_or(&Value::Null), value) {
                let mut held = object.get(path);
                replace_ids(&mut held, &tokens);
                keep_held(field, value, &held);
            }
        }
        if self.request.accept_loss {
            return;
        }
        // A simulator is as strict about a PIN as a console is.
        let wants_digits = self.request.stub && values.contains_key("pin_code");
        self.story.visit_secrets(at, values, &mut |names, secret| {
            if holds_marker(secret) {
                self.missing_secrets.entry(names[0].clone()).or_insert(step.call);
                // Keys of one list must differ.
                let count = self.missing_secrets.len();
                *secret = if wants_digits { format!("{count:08}") } else { format!("{STAND_IN}-{count}") }.into();
            }
        });
    }
}
