//! What became of the selected previews: applied, declined, or still waiting.

use std::collections::{BTreeSet, HashMap, HashSet};

use audit::{Approval, Filter, Reader, Record, Source, short_id};
use model::{Kind, Op, Outcome, Secret, is_placeholder, printable};

use crate::{Error, Job, Request, Selection, Skip, selection::Call};

/// What a preview shares with its apply. Another tool's lines have no digest, but repeat the arguments.
fn likeness(record: &Record) -> Option<String> {
    let repeated = || format!("{:?} {} {}", record.controller, record.tool, record.args);
    record.plan.clone().or_else(|| (record.v == 0).then(repeated))
}

/// Drops the previews that are settled. Where a replay applied one, its record joins in, since it holds the real ids.
pub(crate) fn settle(
    selection: &mut Selection,
    reader: &Reader,
    request: &Request,
    key: Option<&Secret>,
) -> Result<(), Error> {
    let previews = selection.calls.iter().enumerate().filter(|(_, call)| call.is_preview());
    let by_id: HashMap<_, _> = previews.map(|(index, call)| (call.record.id.clone(), index)).collect();
    let Some(first) = by_id.values().map(|index| selection.calls[*index].record.ts).min() else { return Ok(()) };
    let selected: HashSet<_> = selection.calls.iter().map(|call| call.record.id.clone()).collect();
    let mut waiting: HashMap<String, Vec<usize>> = HashMap::new();
    let mut settled = HashMap::new();
    for entry in reader.query(&Filter { writes: true, since: Some(first), ..Filter::default() })?.lenient() {
        let entry = entry?;
        let record = &entry.record;
        let is_applied = !record.dry_run && matches!(record.outcome, Some(Outcome::Applied | Outcome::Unchanged));
        let sources = if let Some(Source::Replay(sources)) = &record.source { &sources[..] } else { &[] };
        let replayed: Vec<usize> = sources.iter().filter_map(|id| by_id.get(id).copied()).collect();
        if let (Some(index), Some(likeness)) = (by_id.get(&record.id), likeness(record)) {
            waiting.entry(likeness).or_default().push(*index);
        } else if let Some(index) = replayed.first() {
            let previewed = &selection.calls[*index].record;
            if is_applied && (&previewed.host, &previewed.site) == (&record.host, &record.site) {
                replayed.iter().for_each(|index| selection.calls[*index].is_taken_up = true);
                if !selected.contains(&record.id) {
                    selection.skipped.entry(Skip::OwnRecord).and_modify(|count| *count = count.saturating_sub(1));
                    selection.consider(entry, request, key);
                }
            }
        } else if is_applied || record.approval == Some(Approval::Declined) {
            let reason = if is_applied { Skip::AppliedLater } else { Skip::Declined };
            let alike = likeness(record).and_then(|likeness| waiting.remove(&likeness));
            settled.extend(alike.into_iter().flatten().map(|index| (index, reason)));
        }
    }
    let count = selected.len().min(selection.calls.len());
    let has_joined = selection.calls.len() > count;
    for (index, call) in std::mem::take(&mut selection.calls).into_iter().enumerate() {
        // A replay may have applied only a part, so with --apply a preview stays, and what is left of it is planned.
        let is_spent = call.is_taken_up && (!request.apply || call.is_action());
        let is_moot = call.is_preview() && request.job == Job::Drift;
        let reason = settled.get(&index).copied().or(is_spent.then_some(Skip::AppliedLater));
        match reason.or(is_moot.then_some(Skip::Previewed)) {
            Some(reason) => selection.skip(reason),
            None => selection.calls.push(call),
        }
    }
    if has_joined {
        selection.calls.sort_by_key(|call| call.record.ts);
    }
    follow_creates(&mut selection.calls);
    selection.skipped.retain(|_, count| *count > 0);
    check_sessions(&selection.calls, request)
}

/// Moves each preview that changes a previewed object to just after the call that then really created it.
fn follow_creates(calls: &mut Vec<Call>) {
    let mut creates: HashMap<(Kind, &str), Vec<usize>> = HashMap::new();
    for (index, call) in calls.iter().enumerate() {
        let created = call.record.changes.iter().filter(|change| change.op == Op::Create);
        created.for_each(|change| creates.entry((change.kind, &change.key)).or_default().push(index));
    }
    let (mut turns, mut awaited) = (Vec::new(), HashMap::new());
    for (index, call) in calls.iter().enumerate() {
        let mut turn = index;
        for change in call.record.changes.iter().filter(|change| call.is_preview() && is_placeholder(&change.id)) {
            let namesakes = creates.get(&(change.kind, &change.key)).map_or(&[][..], Vec::as_slice);
            let applied = namesakes.iter().find(|later| **later > index).filter(|later| !calls[**later].is_preview());
            // The object's first mention decides, since a preview may rename it.
            let first = applied.copied().filter(|_| change.op != Op::Create);
            turn = turn.max(awaited.entry((&call.record.session, &change.id)).or_insert(first).unwrap_or_default());
        }
        turns.push((turn, turn != index));
    }
    let mut ordered: Vec<_> = turns.into_iter().zip(std::mem::take(calls)).collect();
    ordered.sort_by_key(|(turn, _)| *turn);
    calls.extend(ordered.into_iter().map(|(_, call)| call));
}

/// An old session's previews may have been abandoned, so they are never applied along with another's unasked.
fn check_sessions(calls: &[Call], request: &Request) -> Result<(), Error> {
    let is_waiting =
        |call: &&Call| call.is_preview() && !call.is_taken_up && call.record.outcome != Some(Outcome::Unchanged);
    let sessions: BTreeSet<_> = calls.iter().filter(is_waiting).map(|call| short_id(&call.record.session)).collect();
    if !request.apply || sessions.len() < 2 || request.filter.session.is_some() || !request.filter.only.is_empty() {
        return Ok(());
    }
    let named: Vec<_> = sessions.iter().take(8).map(|session| printable(session)).collect();
    Err(Error::Usage(format!(
        "{} sessions hold previews that were never applied, among them {}; choose with --session ID, last or all",
        sessions.len(),
        named.join(", ")
    )))
}
