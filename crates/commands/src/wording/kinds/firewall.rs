//! Words for the networks of a zone, and for the order of policies.

use serde_json::Value;

use crate::wording::fields::Describer;

pub(super) fn describe_moves(describer: &mut Describer) {
    const NETWORKS: &str = "network_ids";
    let (added, removed) = describer.added_and_removed(NETWORKS);

    for (networks, direction) in [(added, "into"), (removed, "out of")] {
        for network in networks {
            let name = describer.show(NETWORKS, network);
            describer.say(&[NETWORKS], format!("move network {name} {direction} this zone"));
        }
    }
}

/// Shows the stretch of the order that changes, with one neighbour on each side.
pub(super) fn describe_order(describer: &mut Describer) {
    const POLICIES: &str = "policy_ids";
    let (Value::Array(old), Value::Array(new)) = (describer.before(POLICIES), describer.after(POLICIES)) else {
        return;
    };

    let same_start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let ends = old[same_start..].iter().rev().zip(new[same_start..].iter().rev());
    let same_end = ends.take_while(|(old, new)| old == new).count();
    let (skipped_start, skipped_end) = (same_start.saturating_sub(1), same_end.saturating_sub(1));

    let stretch = |policies: &[Value]| {
        let names = describer.show(POLICIES, policies[skipped_start..policies.len() - skipped_end].into());
        format!("{}{names}{}", if skipped_start > 0 { "…, " } else { "" }, if skipped_end > 0 { ", …" } else { "" })
    };
    let line = format!("run in the order {} instead of {}", stretch(&new), stretch(&old));
    describer.say(&[POLICIES], line);
}
