//! The index that the controller gives each policy, which says when it runs among those between the same zones.

use std::{collections::HashMap, sync::Arc};

use model::{Change, Kind, Object, Op, arrange, put};
use serde_json::Value;

use super::History;
use crate::storage::{FIRST_GENERATED_INDEX, LATE};

const FIRST_EARLY_INDEX: i64 = 10_000;
const FIRST_LATE_INDEX: i64 = 40_000;
pub(super) const ZONES: [&str; 2] = ["source.zone_id", "destination.zone_id"];

type Pair = [String; 2];

/// Where the admin's own policies stand.
#[derive(Default)]
struct Places {
    pairs: HashMap<String, Pair>,
    /// Each pair's ids and indexes, in order.
    orders: HashMap<Pair, Vec<(String, i64)>>,
}

impl Places {
    fn remove(&mut self, id: &str) -> Option<Pair> {
        let pair = self.pairs.remove(id)?;
        self.orders.get_mut(&pair)?.retain(|(other, _)| other != id);
        Some(pair)
    }

    /// A policy that is new between two zones comes last before the generated ones.
    fn add(&mut self, id: &str, pair: Pair) {
        let order = self.orders.entry(pair.clone()).or_default();
        let early = order.partition_point(|(_, index)| *index < FIRST_GENERATED_INDEX);
        let index = order[..early].last().map_or(FIRST_EARLY_INDEX, |(_, last)| last + 1);
        order.insert(early, (id.into(), index));
        self.pairs.insert(id.into(), pair);
    }

    /// Numbers the pair of this policy afresh, once `edit` has rearranged its ids and said which are late.
    fn reorder(&mut self, id: &str, edit: impl FnOnce(&mut Vec<(String, bool)>)) {
        let Some(order) = self.pairs.get(id).and_then(|pair| self.orders.get_mut(pair)) else { return };
        let mut sides = order.drain(..).map(|(id, index)| (id, index >= FIRST_GENERATED_INDEX)).collect();
        edit(&mut sides);

        for (is_late, first) in [(false, FIRST_EARLY_INDEX), (true, FIRST_LATE_INDEX)] {
            order.extend(sides.iter().filter(|(_, side)| *side == is_late).map(|(id, _)| id.clone()).zip(first..));
        }
    }

    fn follow_order(&mut self, change: &Change) {
        let ids = change.after.get("policy_ids").and_then(Value::as_array).into_iter().flatten();
        let ids: Vec<_> = ids.filter_map(Value::as_str).collect();
        let Some(member) = ids.iter().find(|id| self.pairs.contains_key(**id)) else { return };
        self.reorder(member, |sides| {
            let wanted = ids.iter().filter_map(|id| sides.iter().find(|(other, _)| other == id).cloned());
            let wanted: Vec<_> = wanted.collect();
            arrange(sides, &wanted);
        });
    }

    fn follow_policy(&mut self, change: &Change) {
        let id = change.id.as_str();
        let given = ZONES.map(|path| change.after.get(path).and_then(Value::as_str));
        match (change.op, self.pairs.get(id)) {
            (Op::Delete, _) => _ = self.remove(id),
            (Op::Create, _) => self.add(id, given.map(|zone| zone.unwrap_or_default().to_owned())),
            (_, Some(old)) => {
                let new = [0, 1].map(|side| given[side].unwrap_or(&old[side]).to_owned());
                if new != *old {
                    self.remove(id);
                    self.add(id, new);
                }
            }
            (_, None) => {}
        }

        if let Some(is_late) = change.after.get(LATE).filter(|_| change.op == Op::Update) {
            self.reorder(id, |sides| {
                sides.retain(|(other, _)| other != id);
                sides.push((id.into(), *is_late == true));
            });
        }
    }
}

/// The policies with the indexes that these changes leave them.
pub(super) fn place(history: History, mut policies: Vec<Arc<Object>>) -> Vec<Arc<Object>> {
    let mut places = Places::default();
    for policy in history.read.iter().filter(|policy| !policy.is_generated()) {
        let (pair, index) = (ZONES.map(|path| policy.text(path)), policy.get("index").as_i64().unwrap_or_default());
        places.orders.entry(pair.clone()).or_default().push((policy.id.clone(), index));
        places.pairs.insert(policy.id.clone(), pair);
    }
    for change in history.changes {
        match change.kind {
            Kind::FirewallPolicy => places.follow_policy(change),
            Kind::FirewallPolicyOrder => places.follow_order(change),
            _ => {}
        }
    }

    let indexes: HashMap<_, _> = places.orders.into_values().flatten().collect();
    for policy in &mut policies {
        if let Some(index) = indexes.get(&policy.id).filter(|index| policy.raw()["index"] != **index) {
            let mut raw = policy.raw().clone();
            put(&mut raw, "index", Some((*index).into()));
            put(&mut raw, LATE, (*index >= FIRST_GENERATED_INDEX).then_some(true.into()));
            *policy = Arc::new(Object::new(policy.kind, raw));
        }
    }
    policies
}
