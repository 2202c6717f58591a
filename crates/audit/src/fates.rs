//! What became of previews. The server, the tools that list and discard them, and replay all ask this one reading of
//! the log, so they agree on what is pending.

use std::collections::{HashMap, HashSet};

use model::{Change, Kind, Op, Outcome};

use crate::{Approval, Record, Source};

/// Why a preview is no longer pending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Applied,
    /// Calls that were applied later in its session have set all that it would.
    Overtaken,
    Declined,
    Discarded,
}

/// A site, as records know it.
#[derive(Clone, Debug, Default)]
pub struct SiteKey {
    pub host: Option<String>,
    pub slug: Option<String>,
    pub id: Option<String>,
}

impl SiteKey {
    pub fn of(record: &Record) -> Self {
        Self { host: record.host.clone(), slug: record.site.clone(), id: record.site_id.clone() }
    }

    /// A site's id outlasts a change of address, so it decides where both are known.
    pub fn is(&self, other: &Self) -> bool {
        match (&self.id, &other.id) {
            (Some(one), Some(other)) => one == other,
            _ => (&self.host, &self.slug) == (&other.host, &other.slug),
        }
    }
}

/// Something that a later record can share with a preview.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Likeness {
    /// The same plan, whoever applies it.
    Plan(String),
    /// The same create by the same tool, within one session and site. Whatever else differs, the later one is meant.
    Create(String),
    /// One field of one object, or its creation or deletion, within one session and site.
    Target { object: String, path: String },
}

const DELETION: &str = "<delete>";

struct Watched {
    session: String,
    /// Its place among all the previews.
    turn: usize,
    /// What no later record has shared with it yet.
    likenesses: HashSet<Likeness>,
}

#[derive(Default)]
pub struct Fates {
    watched: HashMap<String, Watched>,
    turns: usize,
    previews_with: HashMap<Likeness, HashSet<String>>,
    /// A fate that holds on every site.
    settled: HashMap<String, Fate>,
    /// For each preview, the replay records that applied it, with their sites.
    replays: HashMap<String, Vec<(String, SiteKey)>>,
    /// Replay records whose run was rolled back.
    taken_back: HashSet<String>,
}

impl Fates {
    /// What these records, in the order of the log, say of the previews among them that have these ids.
    pub fn of<'a>(previews: impl Iterator<Item = &'a str>, records: impl IntoIterator<Item = Record>) -> Self {
        let (previews, mut fates) = (previews.collect::<HashSet<_>>(), Self::default());
        for record in records {
            match previews.contains(&*record.id) {
                true => fates.watch(&record),
                false => fates.follow(&record),
            }
        }
        fates
    }

    /// Starts to follow a preview. Give it before the records that come after it.
    pub fn watch(&mut self, preview: &Record) {
        let likenesses: HashSet<_> = plan_of(preview).into_iter().chain(targets_of(preview)).collect();
        for one in &likenesses {
            self.previews_with.entry(one.clone()).or_default().insert(preview.id.clone());
        }
        self.turns += 1;
        self.watched
            .insert(preview.id.clone(), Watched { session: preview.session.clone(), turn: self.turns, likenesses });
    }

    pub fn forget(&mut self, preview: &str) {
        for one in self.watched.remove(preview).into_iter().flat_map(|watched| watched.likenesses) {
            let Some(previews) = self.previews_with.get_mut(&one) else { continue };
            previews.remove(preview);
            if previews.is_empty() {
                self.previews_with.remove(&one);
            }
        }
        self.settled.remove(preview);
        self.replays.remove(preview);
    }

    /// Takes in any record, in the order of the log.
    pub fn follow(&mut self, record: &Record) {
        if self.watched.is_empty() {
            return;
        }
        record.discards.iter().for_each(|preview| self.settle(preview, Fate::Discarded));

        if record.approval == Some(Approval::Declined) {
            self.settle_same_plan(record.plan.clone().map(Likeness::Plan), record, Fate::Declined);
        }
        if record.dry_run || !matches!(record.outcome, Some(Outcome::Applied | Outcome::Unchanged)) {
            return;
        }

        match &record.source {
            Some(Source::Replay(sources)) => {
                for preview in sources.iter().filter(|id| self.watched.contains_key(*id)) {
                    self.replays.entry(preview.clone()).or_default().push((record.id.clone(), SiteKey::of(record)));
                }
            }
            Some(Source::Undo(sources)) if record.rollback => self.taken_back.extend(sources.iter().cloned()),
            _ => {
                self.settle_same_plan(plan_of(record), record, Fate::Applied);
                targets_of(record).into_iter().for_each(|target| self.overtake(&target));
            }
        }
    }

    /// The preview's fate on every site, if it has one.
    pub fn everywhere(&self, preview: &str) -> Option<Fate> {
        self.settled.get(preview).copied()
    }

    /// None while the preview is pending on this site.
    pub fn on(&self, preview: &str, site: &SiteKey) -> Option<Fate> {
        let mut replays = self.replays.get(preview).into_iter().flatten();
        let is_applied = replays.any(|(record, there)| there.is(site) && !self.taken_back.contains(record));
        self.everywhere(preview).or(is_applied.then_some(Fate::Applied))
    }

    fn settle(&mut self, preview: &str, fate: Fate) {
        if self.watched.contains_key(preview) {
            self.settled.entry(preview.into()).or_insert(fate);
        }
    }

    /// A session that applies a plan may have previewed it many times. Of another session's it takes only the first,
    /// since a draft may come back to the same change, as in "off, on, off".
    fn settle_same_plan(&mut self, plan: Option<Likeness>, record: &Record, fate: Fate) {
        let previews = plan.and_then(|plan| self.previews_with.get(&plan)).into_iter().flatten();
        let previews = previews.filter(|id| !self.settled.contains_key(*id));
        let mut previews: Vec<_> = previews.filter_map(|id| Some((self.watched.get(id)?, id.clone()))).collect();
        previews.sort_by_key(|(watched, _)| watched.turn);

        let mut sessions = HashSet::new();
        previews.retain(|(watched, _)| watched.session == record.session || sessions.insert(&watched.session));
        self.settled.extend(previews.into_iter().map(|(_, id)| (id, fate)));
    }

    fn overtake(&mut self, applied: &Likeness) {
        // A delete leaves nothing of the object for a preview to set.
        let targets: Vec<_> = match applied {
            Likeness::Target { object, path } if path == DELETION => {
                let is_of_it =
                    |one: &&Likeness| matches!(one, Likeness::Target { object: other, .. } if other == object);
                self.previews_with.keys().filter(is_of_it).cloned().collect()
            }
            _ => vec![applied.clone()],
        };

        for target in targets {
            for preview in self.previews_with.remove(&target).into_iter().flatten() {
                let Some(Watched { likenesses, .. }) = self.watched.get_mut(&preview) else { continue };
                likenesses.remove(&target);
                let is_revised = matches!(target, Likeness::Create(_));
                if is_revised || !likenesses.iter().any(|left| matches!(left, Likeness::Target { .. })) {
                    self.settle(&preview, Fate::Overtaken);
                }
            }
        }
    }
}

/// Another tool's lines have no digest, but an apply repeats its preview's arguments. Empty plans are all alike.
fn plan_of(record: &Record) -> Option<Likeness> {
    match record.v == 0 && record.plan.is_none() && record.changes.is_empty() {
        true => Some(Likeness::Plan(format!("{:?} {} {}", record.controller, record.tool, record.args))),
        false => record.plan.clone().filter(|_| !record.changes.is_empty()).map(Likeness::Plan),
    }
}

/// What a call asks for, whether or not it was already so.
fn targets_of(record: &Record) -> Vec<Likeness> {
    let within = format!("{} {:?} {:?}", record.session, record.host, record.site);
    let object = |id: &str, kind: Kind, key: &str| {
        // Rules of one name may differ in their zones or their ruleset.
        let identity = record.refs.get(id).into_iter().flat_map(|identity| identity.within.values());
        let named = identity.map(|value| match value.as_str().and_then(|id| record.refs.get(id)) {
            Some(other) => other.key.clone(),
            None => value.to_string(),
        });
        named.fold(format!("{within} {kind} {key}"), |object, part| format!("{object} {part}"))
    };
    let target =
        |id: &str, kind: Kind, key: &str, path: String| Likeness::Target { object: object(id, kind, key), path };

    let mut targets = Vec::new();
    for change in record.changes.iter().filter(|change| !change.is_derived() && !change.only_marks_place()) {
        let paths = match (change.op, change.action) {
            (Op::Update, _) => change.after.keys().filter(|path| !change.derived.contains(*path)).cloned().collect(),
            (_, Some(action)) => vec![format!("{action:?} {:?}", change.after)],
            (Op::Delete, None) => vec![DELETION.into()],
            (op, None) => vec![format!("<{op}>")],
        };
        // Two additions to one list do not overtake each other, though each states the whole list.
        let edits_list = |path: &String| change.before.get(path).is_some_and(|value| value.is_array());
        let unique = |path: String| if edits_list(&path) { format!("{path} {}", record.id) } else { path };
        targets.extend(paths.into_iter().map(|path| target(&change.id, change.kind, &change.key, unique(path))));
    }
    // A batch's other commands would be lost with it.
    let is_alone = |change: &&Change| !change.step.as_ref().is_some_and(|step| step.starts_with('#'));
    for change in record.changes.iter().filter(|change| change.is_revisable()).filter(is_alone) {
        targets.push(Likeness::Create(format!("{} {}", record.tool, object(&change.id, change.kind, &change.key))));
    }
    for (id, paths) in &record.kept {
        let Some(identity) = record.refs.get(id) else { continue };
        targets.extend(paths.iter().map(|path| target(id, identity.kind, &identity.key, path.clone())));
    }
    targets
}

#[cfg(test)]
mod tests {
    use model::Fields;

    use super::*;

    /// A call that turns the forward on or off.
    fn switch(id: &str, session: &str, enabled: bool, outcome: Outcome) -> Record {
        let after = Fields::from_iter([("enabled".into(), enabled.into())]);
        let changes = vec![Change { after, ..Change::new(Op::Update, Kind::PortForward, "f1", "Game") }];
        let (id, session, plan) = (id.into(), session.into(), Some(enabled.to_string()));
        let dry_run = outcome == Outcome::Previewed;
        Record { v: 2, id, session, plan, changes, dry_run, outcome: Some(outcome), ..Record::default() }
    }

    fn fates_of(records: Vec<Record>) -> Vec<Option<Fate>> {
        let previews: Vec<_> = records.iter().filter(|one| one.is_preview()).map(|one| one.id.clone()).collect();
        let fates = Fates::of(previews.iter().map(String::as_str), records);
        previews.iter().map(|id| fates.on(id, &SiteKey::default())).collect()
    }

    fn off_on_off() -> Vec<Record> {
        [("1", false), ("2", true), ("3", false)].map(|(id, on)| switch(id, "ann", on, Outcome::Previewed)).into()
    }

    #[test]
    fn another_sessions_apply_settles_only_the_first_preview_of_its_plan() {
        let log = [off_on_off(), vec![switch("4", "bob", false, Outcome::Applied)]].concat();
        assert_eq!(fates_of(log), [Some(Fate::Applied), None, None]);
    }

    #[test]
    fn a_sessions_own_apply_settles_all_that_it_previewed_of_the_field() {
        let log = [off_on_off(), vec![switch("4", "ann", false, Outcome::Applied)]].concat();
        assert_eq!(fates_of(log), [Some(Fate::Applied), Some(Fate::Overtaken), Some(Fate::Applied)]);
    }

    #[test]
    fn an_applied_delete_overtakes_the_previews_of_its_object() {
        let mut delete = Record { plan: None, ..switch("4", "ann", false, Outcome::Applied) };
        delete.changes[0].op = Op::Delete;
        assert_eq!(fates_of([off_on_off(), vec![delete]].concat()), [Some(Fate::Overtaken); 3]);
    }

    #[test]
    fn only_a_rollback_makes_a_replayed_preview_pending_again() {
        let from = |source, id| Record { source: Some(source), ..switch(id, "run", false, Outcome::Applied) };
        let (replay, undo) = (from(Source::Replay(vec!["1".into()]), "4"), from(Source::Undo(vec!["4".into()]), "5"));
        let rollback = Record { rollback: true, ..undo.clone() };

        assert_eq!(fates_of([off_on_off(), vec![replay.clone(), undo]].concat())[0], Some(Fate::Applied));
        assert_eq!(fates_of([off_on_off(), vec![replay, rollback]].concat())[0], None);
    }
}
