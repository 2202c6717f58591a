//! Policy order and zone membership. Creates and deletes change both without saying so, and whole lists name objects
//! that a target need not have. So each is reduced to what the log leaves in the end.

use std::collections::{BTreeMap, HashMap};

use model::{Change, Fields, Identity, Kind, Op};
use serde_json::Value;

use super::{Step, Story, thread_of, token};
use crate::{selection::Call, snapshot};

pub(crate) const MEMBERS: &str = "network_ids";
const POLICIES: &str = "policy_ids";

pub(super) fn settle(story: &mut Story, calls: &[Call]) {
    settle_orders(story);
    settle_members(story, calls);
}

/// The steps of these kinds, each as its thread and its index there, in the order of the log.
fn steps_of(story: &Story, kinds: [Kind; 2]) -> Vec<(usize, usize)> {
    let threads = story.threads.iter().enumerate().filter(|(_, thread)| kinds.contains(&thread.kind));
    let mut steps: Vec<_> =
        threads.flat_map(|(at, thread)| (0..thread.steps.len()).map(move |step| (at, step))).collect();
    steps.sort_by_key(|(thread, step)| story.threads[*thread].steps[*step].turn);
    steps
}

fn listed(values: &Fields, path: &str) -> Vec<usize> {
    let items = values.get(path).and_then(Value::as_array).into_iter().flatten();
    items.filter_map(|item| thread_of(item.as_str()?)).collect()
}

#[derive(Default)]
struct Order {
    policies: Vec<usize>,
    /// The order before the first step that states it.
    first: Option<Value>,
    /// The last step that places a policy.
    last: Option<Step>,
}

/// Leaves one step for each pair of zones whose order the log decides.
fn settle_orders(story: &mut Story) {
    let pair = |values: &Fields, paths: &[&str]| -> Vec<String> {
        paths.iter().map(|path| values.get(*path).and_then(Value::as_str).unwrap_or_default().to_owned()).collect()
    };
    let (policy_sides, order_sides) = (Kind::FirewallPolicy.spec().within, Kind::FirewallPolicyOrder.spec().within);
    let mut orders: BTreeMap<Vec<String>, Order> = BTreeMap::new();
    for (at, index) in steps_of(story, [Kind::FirewallPolicy, Kind::FirewallPolicyOrder]) {
        let (thread, step) = (&story.threads[at], &story.threads[at].steps[index]);
        if thread.kind == Kind::FirewallPolicyOrder {
            let order = orders.entry(pair(&thread.identity().within, order_sides)).or_default();
            let stated = listed(&step.change.after, POLICIES);
            order.policies.retain(|policy| !stated.contains(policy));
            order.policies.splice(..0, stated);
            order.first = order.first.take().or(step.change.before.get(POLICIES).cloned());
            if !step.change.only_marks_place() || order.last.is_some() {
                order.last = Some(step.clone());
            }
        } else if step.change.op == Op::Create {
            let order = orders.entry(pair(&step.change.after, policy_sides)).or_default();
            order.policies.retain(|policy| *policy != at);
            order.policies.push(at);
            order.last = Some(step.clone());
        }
    }
    story
        .threads
        .iter_mut()
        .filter(|thread| thread.kind == Kind::FirewallPolicyOrder)
        .for_each(|thread| thread.steps.clear());
    for (zones, Order { mut policies, first, last }) in orders {
        policies.retain(|policy| {
            let thread = &story.threads[*policy];
            !thread.is_doomed() && pair(&thread.identity().within, policy_sides) == zones
        });
        let Some(mut step) = last.filter(|_| policies.len() > 1) else { continue };
        // A policy may come to this pair of zones by a later update.
        let moved = |step: &&Step| policy_sides.iter().any(|side| step.change.after.contains_key(*side));
        let arrivals = policies.iter().flat_map(|policy| story.threads[*policy].steps.iter().filter(moved));
        (step.turn, step.call) = arrivals.map(|step| (step.turn, step.call)).fold((step.turn, step.call), Ord::max);
        let within =
            order_sides.iter().zip(&zones).map(|(side, zone)| ((*side).to_owned(), zone.as_str().into())).collect();
        let identity = Identity { kind: Kind::FirewallPolicyOrder, key: "order".into(), builtin: None, within };
        step.change = Change {
            name: Some(zones.iter().map(|zone| story.name_of(zone)).collect::<Vec<_>>().join(" → ")),
            before: first.into_iter().map(|first| (POLICIES.to_owned(), first)).collect(),
            after: Fields::from_iter([(POLICIES.to_owned(), policies.into_iter().map(token).collect())]),
            ..Change::new(Op::Update, identity.kind, "", &identity.key)
        };
        let thread = story.begin(step.call, identity);
        story.threads[thread].steps.push(step);
    }
}

/// Replaces each zone's lists with the last move of each network into or out of it.
fn settle_members(story: &mut Story, calls: &[Call]) {
    let mut last_moves: BTreeMap<(usize, usize), (usize, bool)> = BTreeMap::new();
    let mut networks = Vec::new();
    // Where a zone or network is made again, the target may hold either one, so earlier moves pass to the new thread.
    let mut deleted: HashMap<(Kind, String), usize> = HashMap::new();
    let mut heirs = HashMap::new();
    let hotspot = story.threads.iter().position(|thread| {
        thread.kind == Kind::FirewallZone && thread.identity().builtin.as_deref() == Some("hotspot")
    });
    for (at, index) in steps_of(story, [Kind::Network, Kind::FirewallZone]) {
        let thread = &mut story.threads[at];
        let (name, Step { change, call, .. }) =
            ((thread.kind, thread.identity().key.clone()), &mut thread.steps[index]);
        match change.op {
            Op::Delete => drop(deleted.insert(name, at)),
            Op::Create => heirs.extend(deleted.remove(&name).map(|earlier| (earlier, at))),
            _ => {}
        }
        if change.kind == Kind::Network {
            // A new purpose takes a network into or out of Hotspot, which overrules its earlier moves there.
            if change.after.contains_key("purpose") {
                last_moves.retain(|(zone, network), _| *network != at || Some(*zone) != hotspot);
            }
            networks.push(at);
            continue;
        }
        let (before, after) = (listed(&change.before, MEMBERS), listed(&change.after, MEMBERS));
        // A snapshot also says which networks a zone does not hold.
        let is_whole = calls[*call].record.tool == snapshot::TOOL && change.after.contains_key(MEMBERS);
        let left = if is_whole { &networks } else { &before }.iter().filter(|network| !after.contains(network));
        let joined = after.iter().filter(|network| !before.contains(network));
        let moves = left.map(|network| (network, false)).chain(joined.map(|network| (network, true)));
        last_moves.extend(moves.map(|(network, joins)| ((at, *network), (index, joins))));
        change.before.shift_remove(MEMBERS);
        change.after.shift_remove(MEMBERS);
        // Or the members would now pass for a later edit.
        change.filled = None;
    }
    let heir = |mut thread: usize| {
        while let Some(next) = heirs.get(&thread) {
            thread = *next;
        }
        thread
    };
    for (&(zone, network), &(index, joins)) in &last_moves {
        let (last_zone, last_network) = (heir(zone), heir(network));
        let is_direct = (last_zone, last_network) == (zone, network);
        let is_over = story.threads[last_zone].is_doomed() || story.threads[last_network].is_doomed();
        if is_over || (!is_direct && last_moves.contains_key(&(last_zone, last_network))) {
            continue;
        }
        // A new guest network goes to Hotspot by itself, so having left it in an earlier life says nothing.
        let is_guest = |step: &Step| step.change.after.get("purpose").is_some_and(|purpose| purpose == "guest");
        let is_placed_anew = last_network != network && story.threads[last_network].steps.first().is_some_and(is_guest);
        let index = if last_zone == zone { index } else { 0 };
        if let Some(step) = story.threads[last_zone].steps.get_mut(index).filter(|_| !is_placed_anew) {
            step.moves.push((last_network, joins && is_direct));
        }
    }
}
