//! The order of legacy rules. Previews do not see each other, so each takes the same next free index.

use std::collections::{HashMap, HashSet};

use model::{Change, Kind, Op};

use super::Story;
use crate::selection::Call;

const INDEX: &str = "rule_index";

fn place(change: &Change) -> Option<(String, i64)> {
    Some((change.after.get("ruleset")?.to_string(), change.after.get(INDEX)?.as_i64()?))
}

/// Numbers the previewed rules that were given no index as if each had been applied in its turn.
pub(super) fn settle(story: &mut Story, calls: &[Call]) {
    let mut creates = story.steps_of(&[Kind::FirewallRule]);
    creates.retain(|(at, index)| {
        let thread = &story.threads[*at];
        thread.steps[*index].change.op == Op::Create && !thread.is_doomed()
    });
    let (open, fixed): (Vec<_>, Vec<_>) = creates.into_iter().partition(|(at, index)| {
        let step = &story.threads[*at].steps[*index];
        let gives_index = |call: &usize| calls[*call].record.args.to_string().contains(INDEX);
        calls[step.call].is_preview() && !step.merged.iter().chain([&step.call]).any(gives_index)
    });
    let taken: HashSet<_> =
        fixed.into_iter().filter_map(|(at, index)| place(&story.threads[at].steps[index].change)).collect();
    let mut next: HashMap<String, i64> = HashMap::new();
    for (at, index) in open {
        let change = &mut story.threads[at].steps[index].change;
        let Some((ruleset, previewed)) = place(change) else { continue };
        let mut free = next.get(&ruleset).map_or(previewed, |next| previewed.max(*next));
        while taken.contains(&(ruleset.clone(), free)) && free < i64::MAX {
            free += 1;
        }
        change.after.insert(INDEX.into(), free.into());
        next.insert(ruleset, free.saturating_add(1));
    }
}
