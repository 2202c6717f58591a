//! What became of the selected previews: applied, declined, discarded, or still pending.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::Path,
};

use audit::{Entry, Fate, Fates, Filter, Reader, SiteKey, Source, names_id, short_id};
use model::{Change, Outcome, Secret, Timestamp, printable};

use crate::{Error, Job, Request, Selection, Skip, selection::Call};

impl From<Fate> for Skip {
    fn from(fate: Fate) -> Self {
        match fate {
            Fate::Applied => Self::AppliedLater,
            Fate::Overtaken => Self::Replaced,
            Fate::Declined => Self::Declined,
            Fate::Discarded => Self::Discarded,
        }
    }
}

/// Drops the previews that are settled on every site. The rest is for each target to tell.
///
/// `own_log` is where this program records its runs, which need not be among the input.
pub(crate) fn settle(
    selection: &mut Selection,
    reader: &Reader,
    own_log: &Path,
    request: &Request,
    key: Option<&Secret>,
) -> Result<(), Error> {
    let previews = || selection.calls.iter().filter(|call| call.is_preview());
    let ids: HashSet<_> = previews().map(|call| call.record.id.clone()).collect();
    let sessions: HashSet<_> = previews().map(|call| call.record.session.clone()).collect();
    if ids.is_empty() {
        return Ok(());
    }
    // The selected previews may build on others of their sessions, which a filter has left out.
    let is_whole = Filter { session: None, ..request.filter.clone() } == Filter::default();
    let first = selection.calls.iter().map(|call| call.record.ts).min().filter(|_| is_whole);

    let (mut fates, mut runs) = (Fates::default(), Runs::default());
    let mut seen = HashSet::new();
    let own_log = Reader::configured(own_log).ok();
    for reader in [reader].into_iter().chain(own_log.as_ref().filter(|own| !own.files().eq(reader.files()))) {
        for entry in writes_since(reader, first)? {
            let entry = entry?;
            if !seen.insert(entry.record.id.clone()) {
                continue;
            }
            match ids.contains(&entry.record.id)
                || (entry.record.is_preview() && sessions.contains(&entry.record.session))
            {
                true => fates.watch(&entry.record),
                false => fates.follow(&entry.record),
            }
            if request.filter.skip.iter().any(|typed| names_id(typed, &entry.record.id)) {
                fates.withdraw(&entry.record.id);
            }
            runs.follow(entry, &ids);
        }
    }

    let replaced = join_runs(selection, runs.standing, request, key);
    let selected: HashSet<_> = selection.calls.iter().map(|call| call.record.id.clone()).collect();
    for call in std::mem::take(&mut selection.calls) {
        let id = &call.record.id;
        // Whoever applies a session's draft does not mean to bring back what they have taken out of that session.
        let is_undone = runs.undone.get(id).is_some_and(|undo| !selected.contains(undo));
        if is_undone && request.apply && request.filter.only.is_empty() && request.filter.until.is_none() {
            selection.skip(Skip::Undone);
            continue;
        }

        let reason = fates.everywhere(id).map(Skip::from).or(replaced.contains(id).then_some(Skip::AppliedLater));
        match reason.or((call.is_preview() && request.job == Job::Drift).then_some(Skip::Previewed)) {
            Some(reason) => selection.skip(reason),
            None => selection.calls.push(call),
        }
    }
    selection.skipped.retain(|_, count| *count > 0);
    (selection.fates, selection.successors) = (fates, runs.successors);
    Ok(())
}

fn writes_since(reader: &Reader, time: Option<Timestamp>) -> Result<audit::Query, Error> {
    Ok(reader.query(&Filter { writes: true, since: time, ..Filter::default() })?.lenient())
}

/// What earlier runs did with the previews.
#[derive(Default)]
struct Runs {
    /// The records that applied some, and that nothing has undone.
    standing: Vec<Entry>,
    /// For each call that stands undone, its undo.
    undone: HashMap<String, String>,
    /// For each object that was deleted and put back since, the id that it has now.
    successors: HashMap<String, String>,
}

impl Runs {
    fn follow(&mut self, entry: Entry, previews: &HashSet<String>) {
        let record = &entry.record;
        for (earlier, later) in record.changes.iter().filter_map(Change::succession) {
            self.successors.values_mut().filter(|id| **id == earlier).for_each(|id| id.clone_from(&later));
            self.successors.insert(earlier, later);
        }

        match &record.source {
            _ if record.dry_run || record.in_part || record.outcome != Some(Outcome::Applied) => {}
            Some(Source::Replay(sources)) if sources.iter().any(|id| previews.contains(id)) => {
                self.standing.push(entry)
            }
            Some(Source::Undo(sources)) => {
                self.standing.retain(|run| !sources.contains(&run.record.id));
                self.undone.retain(|_, undo| !sources.contains(undo));
                self.undone.extend(sources.iter().map(|call| (call.clone(), record.id.clone())));
            }
            _ => {}
        }
    }
}

/// Puts the record of a preview's apply in its place, where that counts as a write like any other: for drift, where the
/// filters match it and previews stay previews, and where selected writes concern its objects, whose ids only it holds.
///
/// Returns the previews that gave way.
fn join_runs(selection: &mut Selection, runs: Vec<Entry>, request: &Request, key: Option<&Secret>) -> HashSet<String> {
    let applied = selection.calls.iter().filter(|call| !call.is_preview());
    let concerned: HashSet<_> = applied.flat_map(|call| call.record.refs.keys().cloned()).collect();
    let selected: HashMap<_, _> =
        selection.calls.iter().map(|call| (call.record.id.clone(), SiteKey::of(&call.record))).collect();

    let mut replaced = HashSet::new();
    for run in runs {
        let Some(Source::Replay(sources)) = run.record.source.clone() else { continue };
        let is_at_home =
            sources.iter().filter_map(|id| selected.get(id)).any(|site| site.is(&SiteKey::of(&run.record)));
        let is_needed = match request.apply {
            true => run.record.changes.iter().any(|change| concerned.contains(&change.id)),
            false => selection.set_aside.contains(&run.record.id),
        };
        if !is_at_home || !(is_needed || request.job == Job::Drift) {
            continue;
        }

        replaced.extend(sources);
        if selection.set_aside.contains(&run.record.id) {
            selection.skipped.entry(Skip::OwnRecord).and_modify(|count| *count = count.saturating_sub(1));
        }
        if !selected.contains_key(&run.record.id) {
            selection.consider(run, request, key);
        }
    }
    if !replaced.is_empty() {
        selection.calls.sort_by_key(|call| call.record.ts);
    }
    replaced
}

/// An old session's previews may have been abandoned, so they are never applied along with another's unasked.
pub(crate) fn check_sessions(calls: &[Call], request: &Request) -> Result<(), Error> {
    let is_waiting = |call: &&Call| call.is_preview() && call.record.outcome != Some(Outcome::Unchanged);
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
