//! Finds each thread's object on the target, and the steps that it still needs.

mod assignment;
mod conflicts;
mod conventions;
mod states;

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use commands::{Error, RULE_STEP, Site, are_rivals, changed_context, is_address, is_among};
use futures::future::try_join_all;
use model::{Identity, Kind, Lifecycle, Mac, Object, Op, Storage, Ty, printable};
use serde_json::Value;

use self::assignment::{Claim, assign, rings};
pub(crate) use self::states::baseline;
use crate::{
    Cause, Job, Problem, Request,
    selection::Call,
    snapshot,
    story::{Step, Story, Thread, carried_by, mentioned, thread_of, token},
};

/// Above this many, one read of the whole list is quicker than a read for each MAC.
const FEW_MACS: usize = 4;

/// How a thread stands on the target.
#[derive(Clone, Default)]
pub(crate) enum Standing {
    Found(Arc<Object>),
    #[default]
    Absent,
    /// It has a problem of its own, or was passed over, so whatever needs it is left out without another word.
    Lost,
}

pub(crate) struct Matching<'a> {
    story: &'a Story,
    calls: &'a [Call],
    request: &'a Request,
    site: &'a Site,
    pub standings: Vec<Standing>,
    /// Each thread's steps that remain.
    pub remaining: Vec<Vec<Step>>,
    pub problems: Vec<Problem>,
    pub warnings: Vec<String>,
    /// Tokens, and the ids of the objects found for them.
    pub ids: HashMap<String, String>,
    /// Every id that the target has been seen to hold.
    present: HashSet<String>,
    /// Whether a network's `mdns_enabled` is a setting on the target, and not a mirror.
    takes_mdns: bool,
    /// The id of the target's default network, if a thread's kind has a field that falls back on it.
    default_network: Option<String>,
}

impl<'a> Matching<'a> {
    pub async fn find(
        story: &'a Story,
        calls: &'a [Call],
        request: &'a Request,
        site: &'a Site,
    ) -> commands::Result<Self> {
        let count = story.threads.len();
        let (standings, remaining) = (vec![Standing::Absent; count], vec![Vec::new(); count]);
        let (problems, warnings, ids, present) = Default::default();
        let (takes_mdns, default_network) = (false, None);
        let mut matching = Self {
            story,
            calls,
            request,
            site,
            standings,
            remaining,
            problems,
            warnings,
            ids,
            present,
            takes_mdns,
            default_network,
        };
        matching.learn_conventions().await?;
        // A kind comes after those that it refers to, so its references can be compared.
        for kind in story.threads.iter().map(|thread| thread.kind).collect::<BTreeSet<_>>() {
            let threads: Vec<_> = (0..count).filter(|thread| story.threads[*thread].kind == kind).collect();
            match matching.objects(kind, &threads).await {
                Ok(objects) => matching.match_kind(&threads, &objects),
                Err(Error::Controller(error)) if !error.is_unsupported() => return Err(error.into()),
                Err(error) => matching.refuse_kind(&threads, &error),
            }
        }
        matching.make_what_is_needed();
        Ok(matching)
    }

    async fn objects(&self, kind: Kind, threads: &[usize]) -> commands::Result<Vec<Arc<Object>>> {
        self.site.check_generation(kind).await?;
        if kind.spec().storage == Storage::None {
            return Ok(vec![self.site.subject()]);
        }
        // Protect can only list its devices, and does not show every credential their MACs.
        if !kind.is_keyed_by_mac() || kind.spec().module == model::Module::Protect {
            return Ok(self.site.all(kind).await?.iter().filter(|object| !object.is_generated()).cloned().collect());
        }
        let keys: BTreeSet<_> = threads.iter().map(|thread| &self.story.threads[*thread].identity().key).collect();
        if keys.len() > FEW_MACS {
            self.site.all(kind).await?;
        }
        let reads = keys.iter().filter_map(|key| key.parse::<Mac>().ok()).map(|mac| self.site.by_mac(kind, mac));
        Ok(try_join_all(reads.collect::<Vec<_>>()).await?.into_iter().flatten().collect())
    }

    /// The target has no such kind, as with the other firewall generation.
    fn refuse_kind(&mut self, threads: &[usize], error: &Error) {
        for &at in threads {
            let thread = &self.story.threads[at];
            let is_passing = thread.is_created() && thread.is_doomed();
            let raw = thread.steps.iter().find(|step| !is_rule_of_composite(step));
            // Only the composites' own rules have an order here, and those are planned anew.
            match raw.filter(|_| !is_passing && thread.kind != Kind::FirewallPolicyOrder) {
                Some(step) => {
                    self.standings[at] = Standing::Lost;
                    let call = &self.calls[step.call];
                    let is_unserved = matches!(error, Error::Controller(_)) && call.record.tool == snapshot::TOOL;
                    if is_unserved || self.request.skip_missing {
                        self.warnings.push(format!("{}: {} is not covered: {error}", call.place, thread.subject()));
                    } else {
                        let message = format!("{} cannot be replayed: {error}", thread.subject());
                        let mut problem = call.refusal(message);
                        problem.remedy.push_str(" --skip-missing passes over all of its kind.");
                        self.problems.push(problem);
                    }
                }
                None if raw.is_none() => self.remaining[at].clone_from(&thread.steps),
                None => {}
            }
        }
    }

    fn match_kind(&mut self, threads: &[usize], objects: &[Arc<Object>]) {
        self.present.extend(objects.iter().map(|object| object.id.clone()));
        let mut by_handle: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, object) in objects.iter().enumerate() {
            let label = if object.kind.is_keyed_by_mac() { None } else { object.builtin() };
            let handles: BTreeSet<_> = [&*object.id, &*object.key].into_iter().chain(label).collect();
            handles.into_iter().for_each(|handle| by_handle.entry(handle).or_default().push(index));
        }
        let under = |handle: &str| by_handle.get(handle).cloned().unwrap_or_default();
        let claims: Vec<_> = threads.iter().map(|thread| self.claim(*thread, objects, &under)).collect();
        let mut given = assign(&claims, objects.len());
        self.give_edited(threads, &mut given, objects, &under);
        for ring in rings(&claims, &given) {
            self.problems.extend(self.swap(ring.into_iter().map(|claim| threads[claim])));
        }
        for (&at, found) in threads.iter().zip(given) {
            match found.map(|index| &objects[index]) {
                _ if matches!(self.standings[at], Standing::Lost) => {}
                Some(object) => self.resume(at, object),
                None => self.start(at),
            }
        }
    }

    /// A DNS record's value is part of its identity, so an edited one is known by being a rival that nothing explains.
    fn give_edited(
        &self,
        threads: &[usize],
        given: &mut [Option<usize>],
        objects: &[Arc<Object>],
        under: &dyn Fn(&str) -> Vec<usize>,
    ) {
        let mut taken: HashSet<_> = given.iter().flatten().copied().collect();
        for (at, found) in threads.iter().zip(given).filter(|(_, found)| found.is_none()) {
            let thread = &self.story.threads[*at];
            let created = thread.steps.first().filter(|step| step.change.op == Op::Create && !thread.is_doomed());
            let Some(record) = created.map(|step| &self.calls[step.call].record) else { continue };
            // Only a snapshot says that a name has no other records.
            let is_stated_whole = record.tool == snapshot::TOOL || is_address(thread.identity());
            *found = under(&thread.identity().key).into_iter().find(|index| {
                let object = &objects[*index];
                let is_rival = is_stated_whole && are_rivals(thread.identity(), &object.identity());
                is_rival && !is_among(object, &record.refs) && taken.insert(*index)
            });
        }
    }

    /// The objects that a thread could be.
    fn claim(&mut self, at: usize, objects: &[Arc<Object>], under: &dyn Fn(&str) -> Vec<usize>) -> Claim {
        let thread = &self.story.threads[at];
        let mut claim = Claim {
            must_exist: !thread.is_created() && !thread.is_doomed(),
            survives: !thread.is_doomed(),
            ..Claim::default()
        };
        let is_site = thread.kind.spec().storage == Storage::None;
        let by_id =
            thread.ids.iter().rev().find_map(|id| under(id).into_iter().find(|index| objects[*index].id == *id));
        claim.certain = by_id.or(is_site.then_some(0));
        if claim.certain.is_some()
            || thread.is_dangling
            || (thread.steps.is_empty() && thread.kind == Kind::FirewallPolicyOrder)
        {
            return claim;
        }
        for identity in thread.identities.iter().rev() {
            let mut identity = Identity { kind: thread.kind, ..identity.clone() };
            identity.replace_ids(&self.ids);
            let handles = [&identity.key].into_iter().chain(&identity.builtin);
            let found: BTreeSet<_> =
                handles.flat_map(|handle| under(handle)).filter(|index| objects[*index].is(&identity)).collect();
            if found.len() > 1 && !thread.is_created() && !thread.is_bystander {
                let ids: Vec<_> = found.iter().map(|index| printable(&objects[*index].id)).collect();
                let message =
                    format!("{} matches more than one object on the target: {}.", thread.subject(), ids.join(", "));
                let call = &self.calls[thread.first_call];
                self.problems.push(call.problem(Cause::Ambiguous, message, "Rename all but one of them there."));
                self.standings[at] = Standing::Lost;
                return Claim::default();
            }
            let mut found: Vec<_> = found.into_iter().filter(|index| !claim.named.contains(index)).collect();
            if found.len() > 1 {
                found.sort_by_cached_key(|index| self.differences(thread, &objects[*index]));
            }
            claim.named.extend(found);
        }
        let exact = claim.named.iter().filter_map(|index| Some((self.exact_state(thread, &objects[*index])?, *index)));
        let mut exact: Vec<_> = exact.collect();
        exact.sort_by_key(|(state, _)| std::cmp::Reverse(*state));
        // A namesake that holds all that a snapshot says of this object, and more, is another object.
        if exact.len() > 1 && thread.is_created() {
            let fewest = exact.iter().map(|(_, index)| self.differences(thread, &objects[*index])).min();
            let is_namesake = |index: usize| objects[index].key == objects[claim.named[0]].key;
            if exact.iter().all(|(_, index)| is_namesake(*index)) {
                exact.retain(|(_, index)| Some(self.differences(thread, &objects[*index])) == fewest);
            }
        }
        claim.twins = exact.iter().take_while(|(state, _)| *state == exact[0].0).count();
        claim.exact = exact.into_iter().map(|(_, index)| index).collect();
        claim
    }

    /// Keeps the steps after the latest state that the object is in.
    fn resume(&mut self, at: usize, object: &Arc<Object>) {
        let thread = &self.story.threads[at];
        self.ids.insert(token(at), object.id.clone());
        self.standings[at] = Standing::Found(object.clone());
        let mut steps = thread.steps.clone();
        for step in steps.iter_mut().filter(|step| self.calls[step.call].record.tool == snapshot::TOOL) {
            snapshot::fit_to(&mut step.change.after, object, &self.calls[step.call].record);
        }
        // Another controller fills in other values.
        for Step { change, call, .. } in steps.iter_mut().filter(|step| self.calls[step.call].is_at_home) {
            let first = changed_context(change, object, self.calls[*call].record.coverage());
            match change.op {
                Op::Create => change.after.extend(first),
                Op::Delete => change.before.extend(first),
                _ if self.request.job == Job::Undo => change.after.extend(first),
                _ => {}
            }
        }
        self.warn_of_stuck_fields(&steps, object);
        let done = self.steps_done(&steps, object);
        let conflicts = self.conflicts(thread, &steps, done, object).or_else(|| self.split(&steps[done..], object));
        self.problems.extend(conflicts);
        self.drop_fields_ahead(&mut steps[done..], object);
        // The order is judged afresh in the rehearsal, once the policies are there.
        let done = if thread.kind == Kind::FirewallPolicyOrder { 0 } else { done };
        let count = steps.len();
        for (index, mut step) in steps.into_iter().enumerate() {
            if index < done && step.change.op != Op::Action {
                // Carried members are judged in the rehearsal, once the ids in them are known.
                let ends_snapshot = index + 1 == count && self.calls[step.call].record.tool == snapshot::TOOL;
                let carries = step.change.only_carries() || (ends_snapshot && !step.change.carried.is_empty());
                if step.moves.is_empty() && !carries {
                    continue;
                }
                step.change.op = Op::Update;
                step.change.after.clear();
            }
            self.remaining[at].push(step);
        }
    }

    /// The target does not have the object.
    fn start(&mut self, at: usize) {
        let thread = &self.story.threads[at];
        if thread.is_doomed() {
            return;
        }
        let mut steps = thread.steps.clone();
        if thread.kind.spec().lifecycle == Lifecycle::Implicit && !thread.is_created() {
            let blank = Object::planned(thread.kind, "", &Default::default());
            let done = self.steps_done(&steps, &blank);
            steps = steps
                .into_iter()
                .enumerate()
                .filter(|(index, step)| *index >= done || step.change.op == Op::Action)
                .map(|(_, step)| step)
                .collect();
        }
        self.problems.extend(self.removal(thread));
        self.remaining[at] = steps;
    }

    /// An object that is later deleted is made only if a remaining step refers to it.
    fn make_what_is_needed(&mut self) {
        let needs = |steps: &[Step]| -> Vec<usize> {
            let with_fields = steps.iter().filter(|step| !step.change.only_carries());
            let carried = with_fields.flat_map(|step| step.change.carried.after.iter().flat_map(carried_by));
            steps.iter().flat_map(|step| mentioned(step.change.kind, &step.change.after)).chain(carried).collect()
        };
        let mut needed: Vec<_> = self.remaining.iter().flat_map(|steps| needs(steps)).collect();
        while let Some(at) = needed.pop() {
            let Some(thread) = self.story.threads.get(at) else { continue };
            let is_unmade = matches!(self.standings[at], Standing::Absent) && self.remaining[at].is_empty();
            if is_unmade && thread.is_doomed() && thread.is_created() {
                self.remaining[at].clone_from(&thread.steps);
                needed.extend(needs(&thread.steps));
            }
        }
    }

    /// Whether a token stands for an object that the log deletes and the target does not have.
    fn is_gone(&self, id: &str) -> bool {
        !self.ids.contains_key(id)
            && thread_of(id).and_then(|at| self.story.threads.get(at)).is_some_and(Thread::is_doomed)
    }
}

pub(crate) fn is_rule_of_composite(step: &Step) -> bool {
    step.change.creates_step(RULE_STEP)
}

/// Removes the references that fail the test: from a list, or by unsetting the field.
fn retain_references(ty: &Ty, value: &mut Value, keep: &dyn Fn(&str) -> bool) {
    let is_kept = |ty: &Ty, value: &Value| ty.references(value).iter().all(|(_, id)| keep(id));
    match (ty, value) {
        (Ty::List(item), Value::Array(items)) => items.retain(|value| is_kept(item, value)),
        (Ty::Order(_), _) => {}
        (_, value) if !is_kept(ty, value) => *value = Value::Null,
        _ => {}
    }
}
