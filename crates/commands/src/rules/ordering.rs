//! Bringing some policies into an order, among others that the order does not mention.

use model::{Fields, Kind, Object, arrange, is_placeholder};

use super::Rules;
use crate::Plan;

const POLICIES: &str = "policy_ids";

pub(super) struct PolicyOrders;

impl Rules for PolicyOrders {
    fn reads(values: &Fields) -> Vec<Kind> {
        [vec![Kind::FirewallPolicy], super::policies::Policies::reads(values)].concat()
    }
}

/// Makes an order's values name every policy of its zones, so that a preview and a record show all that moves.
pub(crate) fn complete_order(plan: &Plan, order: &Object, values: &mut Fields) {
    let Some(wanted) = values.get_mut(POLICIES).filter(|_| order.kind == Kind::FirewallPolicyOrder) else { return };
    let mut current = order.texts(POLICIES);
    let mut ids: Vec<String> = serde_json::from_value(wanted.take()).unwrap_or_default();
    ids.retain(|id| current.contains(id));
    // New policies at the end of the order only trade places, or they would overtake those that it does not mention.
    let last = &ids[ids.iter().rposition(|id| !has_just_arrived(plan, id)).map_or(0, |at| at + 1)..];
    arrange(&mut current, last);
    let staying = most_in_order(current.iter().filter(|id| last.contains(id) || !has_just_arrived(plan, id)), &ids);
    let mut whole: Vec<_> = current.iter().filter(|id| staying.contains(id) || !ids.contains(id)).collect();
    let mut place = whole.iter().position(|id| staying.contains(id)).unwrap_or(0);
    for id in &ids {
        match whole.iter().position(|placed| *placed == id) {
            Some(at) => place = at,
            None => whole.insert(place, id),
        }
        place += 1;
    }
    *wanted = whole.into_iter().map(String::as_str).collect();
}

/// An order that is restated only to put a policy back in its place leaves out the others that have moved since.
pub(crate) fn spare_later_order(plan: &Plan, order: &Object, values: &mut Fields) {
    let Some(wanted) = values.get_mut(POLICIES) else { return };
    let (current, ids): (_, Vec<String>) =
        (order.texts(POLICIES), serde_json::from_value(wanted.take()).unwrap_or_default());
    let staying = most_in_order(current.iter().filter(|id| !has_just_arrived(plan, id)), &ids);
    *wanted = ids.iter().filter(|id| staying.contains(id) || has_just_arrived(plan, id)).map(String::as_str).collect();
}

fn has_just_arrived(plan: &Plan, id: &str) -> bool {
    is_placeholder(id) || plan.changes().any(|change| change.id == id)
}

/// The most policies that are in the wanted order already. Of two choices it takes the later policies, so that one
/// which was put before them still runs first.
fn most_in_order<'a>(current: impl Iterator<Item = &'a String>, wanted: &[String]) -> Vec<&'a String> {
    let mut runs: Vec<(usize, Vec<&String>)> = Vec::new();
    for (rank, id) in current.filter_map(|id| Some((wanted.iter().position(|one| one == id)?, id))) {
        let longest = runs.iter().filter(|(last, _)| *last < rank).map(|(_, run)| run).max_by_key(|run| run.len());
        runs.push((rank, longest.into_iter().flatten().copied().chain([id]).collect()));
    }
    runs.into_iter().map(|(_, run)| run).max_by_key(Vec::len).unwrap_or_default()
}
