//! A previewed composite that is given again gives way whole. What it shares with other composites does not.

use std::collections::HashMap;

use audit::Record;
use commands::GROUP_STEP;
use model::{Change, Kind, Op};

use crate::selection::Call;

/// Whether several composites may each make this object without one revising another.
pub(super) fn is_shared(change: &Change) -> bool {
    change.kind == Kind::Client || change.creates_step(GROUP_STEP)
}

/// For each composite that is given again, the call that gives it last.
pub(super) fn revisions(calls: &[Call]) -> HashMap<usize, usize> {
    let (mut latest, mut revised) = (HashMap::new(), HashMap::new());
    for (index, call) in calls.iter().enumerate().rev().filter(|(_, call)| is_composite(&call.record)) {
        let record = &call.record;
        let made = record.changes.iter().filter(|change| matches!(change.kind, Kind::Network | Kind::Wlan));
        let handles = made.map(|change| (Some(change.kind), change.key.as_str()));
        let handles = handles.chain(record.args["name"].as_str().map(|name| (None, name)));
        let handles: Vec<_> = handles.map(|handle| (&record.tool, handle)).collect();
        let later = handles.iter().filter_map(|handle| latest.get(handle).copied()).min().filter(|_| call.is_preview());
        revised.extend(later.map(|later| (index, later)));
        latest.extend(handles.into_iter().map(|handle| (handle, later.unwrap_or(index))));
    }
    revised
}

/// Whether the revision makes this object too, which then keeps the place that the earlier preview gave it.
pub(super) fn is_made_again(change: &Change, revision: &Record) -> bool {
    let is_alike = |other: &Change| (other.op, other.kind, &other.key) == (Op::Create, change.kind, &change.key);
    change.op == Op::Create && !is_shared(change) && revision.changes.iter().any(is_alike)
}

fn is_composite(record: &Record) -> bool {
    let is_part = |change: &Change| change.step.as_deref().is_some_and(|step| !step.starts_with('#'));
    record.changes.iter().any(is_part) && record.source.is_none()
}
