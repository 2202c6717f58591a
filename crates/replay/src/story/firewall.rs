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
    /// Each order that a step starts from or leaves, oldest first.
    stated: Vec<Value>,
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
    let mut identities: HashMap<usize, Identity> = HashMap::new();
    for (at, index) in steps_of(story, [Kind::FirewallPolicy, Kind::FirewallPolicyOrder]) {
        let (thread, step) = (&story.threads[at], &story.threads[at].steps[index]);
        if thread.kind == Kind::FirewallPolicyOrder {
            let order = orders.entry(pair(&thread.identity().within, order_sides)).or_default();
            let stated = listed(&step.change.after, POLICIES);
            order.policies.retain(|policy| !stated.contains(policy));
            order.policies.splice(..0, stated);
            let sides = [&step.change.before, &step.change.after];
            order.stated.extend(sides.into_iter().filter_map(|values| values.get(POLICIES).cloned()));
            if !step.change.only_marks_place() || order.last.is_some() {
                order.last = Some(step.clone());
            }
        } else if policy_sides.iter().any(|side| step.change.after.contains_key(*side)) {
            // A policy comes last among those of its zones when it is created, and when it moves there.
            let identity = identities.entry(at).or_insert_with(|| thread.identities[0].clone());
            identity.follow(&step.change.after);
            let order = orders.entry(pair(&identity.within, policy_sides)).or_default();
            order.policies.retain(|policy| *policy != at);
            order.policies.push(at);
            order.last = Some(step.clone());
        }
    }
    for thread in story.threads.iter_mut().filter(|thread| thread.kind == Kind::FirewallPolicyOrder) {
        thread.steps.clear();
        thread.ids.clear();
    }
    for (zones, Order { mut policies, stated, last }) in orders {
        policies.retain(|policy| {
            let thread = &story.threads[*policy];
            !thread.is_doomed() && pair(&thread.identity().within, policy_sides) == zones
        });
        let Some(mut step) = last.filter(|_| policies.len() > 1) else { continue };
        let within =
            order_sides.iter().zip(&zones).map(|(side, zone)| ((*side).to_owned(), zone.as_str().into())).collect();
        let identity = Identity { kind: Kind::FirewallPolicyOrder, key: "order".into(), builtin: None, within };
        let order = |list: &Value| Fields::from_iter([(POLICIES.to_owned(), list.clone())]);
        step.change = Change {
            name: Some(zones.iter().map(|zone| story.name_of(zone)).collect::<Vec<_>>().join(" → ")),
            before: stated.first().map(order).unwrap_or_default(),
            after: order(&policies.into_iter().map(token).collect()),
            ..Change::new(Op::Update, identity.kind, "", &identity.key)
        };
        let thread = story.begin(step.call, identity);
        // Steps that write nothing tell the check for conflicts which orders the log has seen.
        let seen = |list| Step {
            change: Change { before: order(list), after: Fields::new(), ..step.change.clone() },
            ..step.clone()
        };
        story.threads[thread].steps = stated.iter().map(seen).chain([step.clone()]).collect();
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
        // A preview does not see the zone that an earlier one gave the network.
        for ((_, network), (_, joins)) in last_moves.iter_mut().filter(|((zone, _), _)| *zone != at) {
            *joins &= !joined.clone().any(|one| one == network);
        }
        let moves = left.map(|network| (network, false)).chain(joined.map(|network| (network, true)));
        last_moves.extend(moves.map(|(network, joins)| ((at, *network), (index, joins))));
        change.before.shift_remove(MEMBERS);
        change.after.shift_remove(MEMBERS);
        // Or the members would now pass for a later edit.
        change.context = None;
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
