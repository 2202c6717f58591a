//! The order of legacy rules. Previews do not see each other, so each takes the same next free index.

use std::collections::{HashMap, HashSet};

use model::{Kind, Op};

use super::Story;
use crate::selection::Call;

const INDEX: &str = "rule_index";

/// Numbers the previewed rules that were given no index as if each call had been applied in its turn.
pub(super) fn settle(story: &mut Story, calls: &[Call]) {
    let numbered = |(at, index): (usize, usize)| {
        let (thread, step) = (&story.threads[at], &story.threads[at].steps[index]);
        let number = step.change.after.get(INDEX)?.as_i64().filter(|_| !thread.is_doomed())?;
        let gives_index = |call: &usize| calls[*call].record.args.to_string().contains(INDEX);
        let is_open = step.change.op == Op::Create
            && calls[step.call].is_preview()
            && !step.merged.iter().chain([&step.call]).any(gives_index);
        Some((at, index, (thread.identity().within.get("ruleset")?.to_string(), number), is_open))
    };
    let steps: Vec<_> = story.steps_of(&[Kind::FirewallRule]).into_iter().filter_map(numbered).collect();
    let taken: HashSet<_> = steps.iter().filter(|(.., is_open)| !is_open).map(|(.., place, _)| place.clone()).collect();
    let mut highest: HashMap<String, i64> = HashMap::new();
    for (at, index, mut place, is_open) in steps {
        let step = &mut story.threads[at].steps[index];
        let highest = highest.entry(place.0.clone()).or_default();
        while is_open && (place.1 <= *highest || taken.contains(&place)) && place.1 < i64::MAX {
            place.1 = place.1.max(*highest).saturating_add(1);
        }
        step.change.after.insert(INDEX.into(), place.1.into());
        // A preview has seen the applied calls before it.
        if calls[step.call].is_preview() {
            *highest = place.1.max(*highest);
        }
    }
}
