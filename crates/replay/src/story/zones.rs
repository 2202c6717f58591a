//! Zone membership. Creates and deletes change it without saying so, and whole lists name networks that a target need
//! not have. So it is reduced to what the log leaves in the end.

use std::collections::{BTreeMap, HashMap};

use model::{Kind, Op};

use super::{Step, Story, listed};
use crate::{selection::Call, snapshot};

pub(crate) const MEMBERS: &str = "network_ids";
const HOTSPOT: &str = "hotspot";

/// Replaces each zone's lists with the last move of each network into or out of it.
pub(super) fn settle(story: &mut Story, calls: &[Call]) {
    let mut last_moves: BTreeMap<(usize, usize), (usize, bool)> = BTreeMap::new();
    let mut networks = Vec::new();
    // Where a zone or network is made again, the target may hold either one, so earlier moves pass to the new thread.
    let mut deleted: HashMap<(Kind, String), usize> = HashMap::new();
    let mut heirs = HashMap::new();
    let hotspot = story
        .threads
        .iter()
        .position(|thread| thread.kind == Kind::FirewallZone && thread.identity().builtin.as_deref() == Some(HOTSPOT));
    for (at, index) in story.steps_of(&[Kind::Network, Kind::FirewallZone]) {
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
        // A network is in one zone, whatever the selected calls say of the others.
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
