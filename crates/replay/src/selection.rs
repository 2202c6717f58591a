//! Picks the calls that a run is about, and counts those that it leaves out.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use audit::{
    Entry, Fates, Filter, Integrity, KindFilter, LogSettings, PassedOver, Place, Reader, Record, Source, short_id,
};
use commands::{Effect, Tool};
use model::{Change, Lifecycle, Op, Outcome, Secret};
use serde::Serialize;

use crate::{CLIENT_ID, Cause, Error, Job, Problem, Request, previews, snapshot};

/// A run is planned whole, in memory.
const MOST_CALLS: usize = 100_000;

/// Why a call, or a part of one, is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Skip {
    AlreadySo,
    Denied,
    Failed,
    Partial,
    Unknown,
    Action,
    OwnRecord,
    AppliedLater,
    Declined,
    Discarded,
    Undone,
    Replaced,
    Missing,
    Previewed,
    NothingToUndo,
    OpensDoor,
}

impl Skip {
    /// The words that follow a count.
    pub fn words(self) -> &'static str {
        match self {
            Self::AlreadySo => "already so",
            Self::Denied => "refused at the time",
            Self::Failed => "failed at the time (--include-failed tries them)",
            Self::Partial => "applied only in part",
            Self::Unknown => "with an unknown outcome",
            Self::Action => "with a one-off action (--actions repeats them)",
            Self::OwnRecord => "written by an earlier replay",
            Self::AppliedLater => "previewed and later applied",
            Self::Declined => "previewed and declined",
            Self::Discarded => "previewed and discarded",
            Self::Undone => "applied and since undone",
            Self::Replaced => "replaced by a later call",
            Self::Missing => "about something that the target lacks",
            Self::Previewed => "only previewed",
            Self::NothingToUndo => "with nothing to undo",
            Self::OpensDoor => "whose undo would open a door (--actions allows that)",
        }
    }
}

/// A logged call that takes part. For undo, its changes are the inverses.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub record: Record,
    pub place: Place,
    /// For a preview, the sealed secrets in its arguments, in their order. One that the person gives wins over each.
    pub sealed_secrets: Vec<String>,
    /// For a preview, the objects that later ones have made on the target.
    pub made_later: Arc<HashSet<String>>,
    /// For a previewed batch, the commands that an applied call has since revised.
    pub spent: Vec<usize>,
    /// Whether `--kind` has left some of a preview out.
    pub is_in_part: bool,
    /// Whether the target is the very site that was logged.
    pub is_at_home: bool,
}

impl Call {
    pub fn new(record: Record, place: Place) -> Self {
        Self {
            record,
            place,
            sealed_secrets: Vec::new(),
            made_later: Arc::default(),
            spent: Vec::new(),
            is_in_part: false,
            is_at_home: false,
        }
    }

    pub fn is_preview(&self) -> bool {
        self.record.dry_run
    }

    /// Whether the target is known to have received this call.
    pub fn was_made_here(&self, job: Job) -> bool {
        job != Job::Undo && self.is_at_home && self.record.outcome == Some(Outcome::Applied)
    }

    pub fn is_action(&self) -> bool {
        let is_action = |change: &Change| change.op == Op::Action || change.opens_door();
        match self.record.changes.is_empty() {
            true => Tool::named(&self.record.tool).is_ok_and(|tool| tool.effect == Effect::Action),
            false => self.record.changes.iter().any(is_action),
        }
    }

    /// Whether the person wants this call even if it is an action. To name a batch is not to name what it holds.
    pub fn is_asked_for(&self, request: &Request) -> bool {
        let is_specific = || Tool::named(&self.record.tool).is_ok_and(|tool| tool.module.is_some());
        request.actions || (request.filter.names_tool(&self.record.tool) && is_specific())
    }

    pub fn problem(&self, cause: Cause, message: impl Into<String>, remedy: impl Into<String>) -> Problem {
        Problem { cause, place: Some(self.place.clone()), message: message.into(), remedy: remedy.into() }
    }

    /// A problem that only leaving the call out resolves.
    pub fn refusal(&self, message: impl ToString) -> Problem {
        let id = model::printable(short_id(&self.record.id));
        self.problem(Cause::Refused, message.to_string(), format!("--skip {id} leaves this call out."))
    }
}

#[derive(Default)]
pub struct Selection {
    /// Oldest first, for undo too.
    pub(crate) calls: Vec<Call>,
    pub skipped: BTreeMap<Skip, usize>,
    pub problems: Vec<Problem>,
    pub passed_over: PassedOver,
    /// The ids of replay's own records that the filters match, but whose sources speak for them.
    pub(crate) set_aside: HashSet<String>,
    pub(crate) fates: Fates,
    /// For each object that was put back after the first preview, the id that it has now.
    pub(crate) successors: HashMap<String, String>,
}

impl Selection {
    pub fn read(reader: &Reader, request: &Request, log: &LogSettings) -> Result<Self, Error> {
        let key = log.key.as_ref();
        let set_aside = if request.job == Job::Undo { HashSet::new() } else { reader.repeated_records()? };
        let mut filter = Filter { writes: true, ..request.filter.clone() };
        if request.job == Job::Undo && filter.wants_last_session() {
            filter.session = Some(last_to_undo(reader, &filter)?);
        }

        let mut query = reader.query(&filter)?;
        let mut selection = Self::default();
        for entry in &mut query {
            let entry = entry?;
            let record = &entry.record;
            if set_aside.contains(&record.id) || (record.rollback && request.job != Job::Undo) {
                selection.set_aside.insert(record.id.clone());
                selection.skip(Skip::OwnRecord);
            } else if !(record.dry_run && record.outcome == Some(Outcome::Ok)) {
                // A discard is about previews only, and their fates tell of it.
                selection.consider(entry, request, key);
            }
            if selection.calls.len() > MOST_CALLS {
                return Err(Error::Usage(format!(
                    "over {MOST_CALLS} calls are selected, which is more than one run takes; \
                     choose fewer, as with --since and --until"
                )));
            }
        }
        selection.passed_over = query.passed_over().clone();
        previews::settle(&mut selection, reader, &log.path, request, key)?;
        Ok(selection)
    }

    /// Whether the filters matched no write at all.
    pub fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.skipped.is_empty()
    }

    /// Whether the calls come from a site with the legacy firewall.
    pub fn has_legacy_rules(&self) -> bool {
        let is_legacy = |record: &Record| {
            record.tool.ends_with("_firewall_rule")
                || record.changes.iter().any(|change| change.kind == model::Kind::FirewallRule)
        };
        self.calls.iter().any(|call| is_legacy(&call.record))
    }

    pub(crate) fn skip(&mut self, reason: Skip) {
        *self.skipped.entry(reason).or_default() += 1;
    }

    pub(crate) fn consider(&mut self, entry: Entry, request: &Request, key: Option<&Secret>) {
        if let Some(reason) = reason_to_skip(&entry.record, request) {
            return self.skip(reason);
        }
        let flaw = flaw(&entry, key, request.stub).filter(|_| !request.allow_edited);
        let call = Call::new(entry.record, entry.place);
        let is_asked_for = call.is_asked_for(request);
        // An undo is judged by what its inverses would do.
        if request.job != Job::Undo && call.is_action() && !(is_asked_for && request.job == Job::Replay) {
            return self.skip(Skip::Action);
        }
        self.problems.extend(flaw.map(|flaw| call.problem(Cause::Edited, flaw, "--allow-edited takes it as it is.")));
        self.calls.push(call);
    }
}

fn reason_to_skip(record: &Record, request: &Request) -> Option<Skip> {
    if request.job == Job::Undo {
        // A converted line may have changed something, which is for the plan to point out.
        let has_effect = record.undoable().any(|change| change.op != Op::Action)
            || (record.v == 0 && record.outcome == Some(Outcome::Applied));
        return (!has_effect || record.tool == snapshot::TOOL).then_some(Skip::NothingToUndo);
    }
    match record.outcome.unwrap_or(Outcome::Unknown) {
        Outcome::Ok | Outcome::Previewed | Outcome::Applied | Outcome::Unchanged => None,
        Outcome::Failed | Outcome::RolledBack => (!request.include_failed).then_some(Skip::Failed),
        Outcome::Denied => Some(Skip::Denied),
        Outcome::Partial => Some(Skip::Partial),
        // Naming such a call to `drift` asks whether it landed.
        Outcome::Unknown => (request.job != Job::Drift || request.filter.only.is_empty()).then_some(Skip::Unknown),
    }
}

fn flaw(entry: &Entry, key: Option<&Secret>, is_stub: bool) -> Option<&'static str> {
    match entry.integrity(key) {
        Integrity::Intact => None,
        // A build server should not need the key in order to try a log on a simulator.
        Integrity::NeedsKey if is_stub => None,
        Integrity::Unhashed if key.is_none() => None,
        Integrity::Unhashed | Integrity::NotKeyed => {
            Some("an audit key is set, but this record was not written with it, so anyone could have written it.")
        }
        Integrity::NeedsKey => Some("this record can be checked only with its key; set MCP_UNIFI_AUDIT_KEY_FILE."),
        Integrity::Edited => Some("this record does not match its hash: it was edited, or written under another key."),
    }
}

/// The newest session that has something to take back. Were an undo's own ever that, running it again would redo.
fn last_to_undo(reader: &Reader, filter: &Filter) -> Result<String, Error> {
    let is_own_undo = |record: &Record| record.client_id == CLIENT_ID && matches!(record.source, Some(Source::Undo(_)));
    let counts = |record: &Record| !is_own_undo(record) && record.undoable().any(|change| change.op != Op::Action);
    let (filter, aliases) = reader.resolve(&Filter { session: None, ..filter.clone() }, &counts)?;
    Ok(reader.newest(&filter, aliases.as_ref(), &counts)?.map_or_default(|record| record.session))
}

/// Keeps the parts of the changes that `--kind` picks. To name a field is never to ask for a create or a delete.
pub(crate) fn narrow(changes: &mut Vec<Change>, kinds: &[KindFilter]) {
    if kinds.is_empty() {
        return;
    }
    changes.retain_mut(|change| {
        let covering: Vec<_> = kinds.iter().filter(|kind| kind.covers(change)).collect();
        if covering.iter().any(|kind| kind.field.is_none()) {
            return true;
        }
        // A client's first setting is logged as its creation.
        let spec = change.kind.spec();
        let is_first_setting = change.op == Op::Create && spec.lifecycle == Lifecycle::Implicit;
        for values in [&mut change.before, &mut change.after] {
            values.retain(|path, _| {
                (is_first_setting && path == spec.key) || covering.iter().any(|kind| kind.covers_path(path))
            });
        }
        change.carried.after.retain(|path, _| change.after.contains_key(path));
        !covering.is_empty() && (change.op == Op::Update || is_first_setting)
    });
}
