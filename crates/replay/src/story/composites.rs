//! A previewed composite that is given again gives way whole. What it shares with other composites does not.

use std::collections::{BTreeSet, HashMap};

use audit::Record;
use commands::{GROUP_STEP, Tool, member_of};
use model::{Change, Kind, Op};

use crate::selection::Call;

/// One composite: its call, and its index if that is a batch.
pub(super) type Composite = (usize, Option<usize>);

/// What a composite is known by. Two that share one of these are the same composite.
#[derive(PartialEq, Eq, Hash)]
enum Handle<'a> {
    Name { tool: &'a str, name: &'a str },
    Made(Kind, &'a str),
}

/// Whether several composites may each make this object without one revising another.
pub(super) fn is_shared(change: &Change) -> bool {
    change.kind == Kind::Client || change.creates_step(GROUP_STEP)
}

/// The composite that a change of this call is a part of, if any.
pub(super) fn composite_of(call: usize, change: &Change) -> Option<Composite> {
    let step = change.step.as_deref()?;
    let member = member_of(step);
    // In a batch, only a composite's steps have a name after their number.
    (member.is_none() || step.contains('.')).then_some((call, member))
}

/// For each composite that is given again, the call that gives it next.
pub(super) fn revisions(calls: &[Call]) -> HashMap<Composite, usize> {
    let (mut next, mut revised) = (HashMap::new(), HashMap::new());
    for (index, call) in calls.iter().enumerate().rev().filter(|(_, call)| call.record.source.is_none()) {
        let creates = call.record.changes.iter().filter(|change| change.op == Op::Create);
        let composites: BTreeSet<_> = creates.filter_map(|change| composite_of(index, change)).collect();
        let known: Vec<_> = composites.into_iter().map(|one| (one, handles(&call.record, one))).collect();
        for (composite, handles) in known.iter().filter(|_| call.is_preview()) {
            let later = handles.iter().filter_map(|handle| next.get(handle).copied()).min();
            revised.extend(later.map(|later: usize| (*composite, later)));
        }
        next.extend(known.into_iter().flat_map(|(_, handles)| handles).map(|handle| (handle, index)));
    }
    revised
}

fn handles(record: &Record, composite: Composite) -> Vec<Handle<'_>> {
    let (tool, arguments) = match composite.1 {
        Some(index) => {
            let member = &record.args["commands"][index];
            (member["tool"].as_str().unwrap_or_default(), &member["arguments"])
        }
        None => (record.tool.as_str(), &record.args),
    };
    let named = Tool::named(tool).ok().zip(arguments["name"].as_str());
    let parts = record.changes.iter().filter(|change| composite_of(composite.0, change) == Some(composite));
    let made = parts.filter(|change| matches!(change.kind, Kind::Network | Kind::Wlan));
    let made = made.map(|change| Handle::Made(change.kind, &change.key));
    made.chain(named.map(|(tool, name)| Handle::Name { tool: &tool.name, name })).collect()
}
