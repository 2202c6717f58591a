//! Policy order. Creates and deletes change it without saying so, so it is reduced to what the log leaves in the end.

use std::collections::{BTreeMap, HashMap};

use model::{Change, Fields, Identity, Kind, Op, arrange};
use serde_json::Value;

use super::{Step, Story, listed, token};

const POLICIES: &str = "policy_ids";

#[derive(Default)]
struct Order {
    policies: Vec<usize>,
    /// Each order that a step starts from or leaves, oldest first.
    stated: Vec<Value>,
    /// The last step that places a policy.
    last: Option<Step>,
}

impl Order {
    /// Follows a step that states the order, of which its call creates the `new` policies.
    fn follow(&mut self, change: &Change, new: &[usize]) {
        let (before, after) = (listed(&change.before, POLICIES), listed(&change.after, POLICIES));
        // Policies that the log has not placed were there before those that it has.
        let mut unplaced = Vec::new();
        for policy in before.iter().chain(&after).filter(|policy| !self.policies.contains(policy)) {
            unplaced.extend((!unplaced.contains(policy)).then_some(*policy));
        }
        self.policies.splice(..0, unplaced);
        for pair in after.windows(2).rev().filter(|pair| new.contains(&pair[0])) {
            self.policies.retain(|policy| *policy != pair[0]);
            let next = self.policies.iter().position(|policy| *policy == pair[1]);
            self.policies.insert(next.unwrap_or_default(), pair[0]);
        }
        arrange(&mut self.policies, &after);
    }

    fn note(&mut self, step: &Step) {
        if self.last.as_ref().is_none_or(|last| last.turn < step.turn) {
            self.last = Some(step.clone());
        }
    }
}

/// Leaves one step for each pair of zones whose order the log decides.
pub(super) fn settle(story: &mut Story) {
    let pair = |values: &Fields, paths: &[&str]| -> Vec<String> {
        paths.iter().map(|path| values.get(*path).and_then(Value::as_str).unwrap_or_default().to_owned()).collect()
    };
    let (policy_sides, order_sides) = (Kind::FirewallPolicy.spec().within, Kind::FirewallPolicyOrder.spec().within);
    let mut orders: BTreeMap<Vec<String>, Order> = BTreeMap::new();
    let mut identities: HashMap<usize, Identity> = HashMap::new();
    for (at, index) in story.steps_of(&[Kind::FirewallPolicy, Kind::FirewallPolicyOrder]) {
        let (thread, step) = (&story.threads[at], &story.threads[at].steps[index]);
        if thread.kind == Kind::FirewallPolicyOrder {
            let order = orders.entry(pair(&thread.identity().within, order_sides)).or_default();
            let touched = story.touched.get(&step.call).into_iter().flatten();
            let new: Vec<_> = touched.copied().filter(|thread| story.threads[*thread].is_created()).collect();
            order.follow(&step.change, &new);
            let sides = [&step.change.before, &step.change.after];
            order.stated.extend(sides.into_iter().filter_map(|values| values.get(POLICIES).cloned()));
            if !step.change.only_marks_place() || order.last.is_some() {
                order.note(step);
            }
        } else if policy_sides.iter().any(|side| step.change.after.contains_key(*side)) {
            // A policy comes last among those of its zones when it is created, and when it moves there.
            let identity = identities.entry(at).or_insert_with(|| thread.identities[0].clone());
            identity.follow(&step.change.after);
            let order = orders.entry(pair(&identity.within, policy_sides)).or_default();
            order.policies.retain(|policy| *policy != at);
            order.policies.push(at);
            order.note(step);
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
            before: stated.first().map_or_default(order),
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
