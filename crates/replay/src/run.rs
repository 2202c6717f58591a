//! Hands a plan's commands to the engine. Those on unrelated objects overlap, and the others keep their order.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap, HashSet},
};

use audit::Record;
use commands::{Restate, Write, references, storage};
use engine::{Engine, Reissue};
use futures::{StreamExt, stream::FuturesUnordered};
use model::{Change, Op, Outcome};

use crate::{CLIENT_ID, Command, Plan};

/// A write to hardware mostly waits for its read-back, so many can be under way. Each holds two lock files open.
const MOST_UNDER_WAY: usize = 96;
/// The first command runs alone, and each success lets this many more start, so that a run that cannot work ends at once.
const WIDENING: usize = 7;
/// Fields of hardware that neither clash with nor depend on any other object.
const PRIVATE_FIELDS: &[&str] = &["mac", "name", "note", "blocked", "locating", "led_override"];

/// How one command ended.
pub struct Ran<'a> {
    pub command: &'a Command,
    pub outcome: Outcome,
    /// Not yet scrubbed.
    pub record: Record,
}

/// The commands that write, by how they ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub done: usize,
    pub failed: usize,
    pub not_started: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Lane<'a> {
    /// Everything shares it, and a one-off action takes it alone.
    Site,
    Configuration,
    Hardware(&'a str),
}

/// The lanes that a change uses, each with whether it needs it alone.
fn lanes(change: &Change) -> impl Iterator<Item = (Lane<'_>, bool)> {
    let is_hardware = change.kind.is_keyed_by_mac();
    let is_private = change.op != Op::Delete && change.after.keys().all(|path| PRIVATE_FIELDS.contains(&path.as_str()));
    let configuration = match is_hardware {
        true if is_private => None,
        // A port may refer to a network, but never clashes with another device's.
        true if storage::lags(change.kind) => {
            (!references(change.kind, [&change.before, &change.after]).is_empty()).then_some(false)
        }
        _ => Some(true),
    };
    let own = is_hardware.then_some((Lane::Hardware(&change.key), true));
    [(Lane::Site, change.op == Op::Action)]
        .into_iter()
        .chain(own)
        .chain(configuration.map(|alone| (Lane::Configuration, alone)))
}

/// For each command, the later ones that wait for it.
fn followers(commands: &[Command]) -> Vec<Vec<usize>> {
    let mut followers = vec![Vec::new(); commands.len()];
    let mut users: HashMap<Lane, (Option<usize>, Vec<usize>)> = HashMap::new();
    for (index, command) in commands.iter().enumerate() {
        let mut earlier = HashSet::new();
        let after_writes = (!command.applies).then_some((Lane::Site, true));
        for (lane, alone) in command.changes.iter().flat_map(lanes).chain(after_writes) {
            let (owner, sharers) = users.entry(lane).or_default();
            earlier.extend(*owner);
            match alone {
                true => {
                    earlier.extend(sharers.drain(..));
                    *owner = Some(index);
                }
                false => sharers.push(index),
            }
        }
        earlier.into_iter().filter(|one| *one != index).for_each(|one| followers[one].push(index));
    }
    followers
}

/// The id that the controller gave to each object that a command created. Namesakes cannot be found by name later.
fn ids_given(planned: &[Change], sent: &[Change]) -> Vec<(String, String)> {
    let mut created = sent.iter().filter(|change| change.op == Op::Create && change.stands());
    let given = |planned: &Change| {
        let sent = created.clone().position(|sent| (sent.kind, &sent.key) == (planned.kind, &planned.key))?;
        Some((planned.id.clone(), created.nth(sent)?.id.clone()))
    };
    planned.iter().filter(|change| change.op == Op::Create).filter_map(given).collect()
}

impl Plan {
    /// Starts no more commands once one has failed or `is_stopped` says so. A plan with problems runs none.
    pub async fn run(&self, engine: &Engine, is_stopped: impl Fn() -> bool, mut report: impl FnMut(Ran)) -> Tally {
        let followers = followers(&self.commands);
        let mut awaited = vec![0_usize; self.commands.len()];
        followers.iter().flatten().for_each(|follower| awaited[*follower] += 1);
        let mut ready: BinaryHeap<_> = (0..awaited.len()).filter(|index| awaited[*index] == 0).map(Reverse).collect();
        let writes = self.commands.iter().filter(|command| command.applies).count();
        let mut tally = Tally { not_started: writes, ..Tally::default() };
        let (mut under_way, mut touched) = (FuturesUnordered::new(), HashSet::new());
        let mut made = HashMap::new();

        // These come first: were one left pending, the next run would plan it after the previews that followed it.
        for command in self.already_so.iter().filter(|_| self.problems.is_empty() && !is_stopped()) {
            if let Some(reissue) = self.reissue(command, &mut touched, &made) {
                let answer = engine.reissue(reissue).await;
                tally.failed += usize::from(!answer.is_success());
                report(Ran { command, outcome: answer.outcome, record: *answer.record });
            }
        }
        loop {
            let room = (1 + tally.done * WIDENING).min(MOST_UNDER_WAY);
            while self.problems.is_empty() && tally.failed == 0 && !is_stopped() && under_way.len() < room {
                let Some(Reverse(index)) = ready.pop() else { break };
                let reissue = self.reissue(&self.commands[index], &mut touched, &made);
                under_way.push(async move {
                    (
                        index,
                        match reissue {
                            Some(reissue) => Some(engine.reissue(reissue).await),
                            None => None,
                        },
                    )
                });
            }
            let Some((index, answer)) = under_way.next().await else { return tally };
            let command = &self.commands[index];
            for follower in &followers[index] {
                awaited[*follower] -= 1;
                ready.extend((awaited[*follower] == 0).then_some(Reverse(*follower)));
            }
            let Some(answer) = answer else { continue };
            if command.applies {
                made.extend(ids_given(&command.changes, &answer.record.changes));
                tally.not_started -= 1;
                *(if answer.is_success() { &mut tally.done } else { &mut tally.failed }) += 1;
            }
            report(Ran { command, outcome: answer.outcome, record: *answer.record });
        }
    }

    /// None for a preview that lacks a secret, since its record would pass the stand-in off as the real one.
    fn reissue<'a>(
        &self,
        command: &'a Command,
        touched: &mut HashSet<&'a str>,
        made: &HashMap<String, String>,
    ) -> Option<Reissue> {
        if !command.applies && command.lacks_secret {
            return None;
        }
        let mut changes = command.changes.clone();
        // The engine refuses an object that has changed since the plan. Once the run has written to it, the plan can
        // only guess what it holds, as the controller fills in values of its own.
        for (change, planned) in changes.iter_mut().zip(&command.changes) {
            let is_derived = change.kind.spec().storage == model::Storage::PolicyOrder;
            if command.applies && (!touched.insert(&planned.id) || is_derived) {
                change.before.clear();
            }
        }
        let mut restate = Restate { changes, refs: command.refs.clone(), ..Restate::default() };
        restate.replace_ids(made);
        Some(Reissue {
            tool: command.tool.clone(),
            args: command.args.clone(),
            write: Write::Restate(restate),
            controller: self.destination.controller.clone(),
            site: self.destination.site.clone(),
            applies: command.applies,
            is_rollback: false,
            is_in_part: command.is_in_part,
            client_id: CLIENT_ID.into(),
            reason: command.reason.clone(),
            source: command.source.clone(),
        })
    }
}
