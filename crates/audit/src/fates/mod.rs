//! What became of previews. The server, the tools that list and discard them, and replay all ask this one reading of
//! the log, so they agree on what is pending.

mod likeness;
#[cfg(test)]
mod tests;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use model::{Kind, Op, Outcome};

use self::likeness::{DELETION, Likeness, creates_of, plan_of, targets_of};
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

struct Watched {
    session: String,
    /// Its place among all the previews.
    turn: usize,
    /// What no later record has shared with it yet.
    likenesses: HashSet<Likeness>,
    /// The objects that it would create, each as its kind, its key and its placeholder.
    creates: Vec<(Kind, String, String)>,
    applies: Vec<Apply>,
    /// For a batch, the command behind each create, and the commands that an applied call has revised.
    members: HashMap<Likeness, usize>,
    spent: Vec<usize>,
}

/// A record that applied a preview.
struct Apply {
    record: String,
    site: SiteKey,
    is_whole: bool,
    /// The preview's placeholders, and the ids that they became.
    made: Vec<(String, String)>,
}

impl Watched {
    fn note_apply(&mut self, record: &Record, is_whole: bool) {
        let created = record.changes.iter().filter(|change| change.op == Op::Create);
        let created = created.map(|change| (change.kind, &change.key, &change.id));
        // A create that was already so has no change.
        let found = record.refs.iter().filter(|_| record.changes.is_empty());
        let mut objects: Vec<_> =
            created.chain(found.map(|(id, identity)| (identity.kind, &identity.key, id))).collect();

        let made = self.creates.iter().filter_map(|(kind, key, placeholder)| {
            let at = objects.iter().position(|object| (object.0, object.1) == (*kind, key))?;
            Some((placeholder.clone(), objects.remove(at).2.clone()))
        });
        let (site, made) = (SiteKey::of(record), made.collect());
        self.applies.push(Apply { record: record.id.clone(), site, is_whole, made });
    }
}

#[derive(Default)]
pub struct Fates {
    watched: HashMap<String, Watched>,
    turns: usize,
    previews_with: HashMap<Likeness, HashSet<String>>,
    /// A fate that holds on every site.
    settled: HashMap<String, Fate>,
    /// Replay records whose run was rolled back.
    taken_back: HashSet<String>,
}

impl Fates {
    /// Gives pending previews the ids that the objects of their sessions' other previews got on `site`.
    ///
    /// Returns, by preview, the objects that later ones have made.
    pub fn renumber<'a>(
        &self,
        pending: impl Iterator<Item = &'a mut Record>,
        site: &SiteKey,
    ) -> HashMap<String, Arc<HashSet<String>>> {
        let mut pending: HashMap<_, _> = pending.map(|record| (record.id.clone(), record)).collect();
        let (previews, mut by_session) = (self.previews(), HashMap::<_, HashMap<_, _>>::new());
        for (preview, session) in &previews {
            let ids = by_session.entry(session).or_default();
            match pending.get_mut(*preview) {
                None => ids.extend(self.made(preview, site)),
                Some(record) => {
                    // A placeholder that is given out again stands for another object from here on.
                    record.changes.iter().filter(|one| one.op == Op::Create).for_each(|one| drop(ids.remove(&one.id)));
                    if !self.spent(preview).is_empty() {
                        ids.extend(self.made(preview, site));
                    }
                    record.replace_ids(ids);
                }
            }
        }

        let (mut made_later, mut so_far) = (HashMap::new(), Arc::<HashSet<_>>::default());
        for (preview, _) in previews.into_iter().rev() {
            match pending.contains_key(preview) {
                true => drop(made_later.insert(preview.to_owned(), so_far.clone())),
                false => Arc::make_mut(&mut so_far).extend(self.made(preview, site).into_iter().map(|(_, id)| id)),
            }
        }
        made_later
    }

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
        let creates = preview.changes.iter().filter(|change| change.op == Op::Create);
        let creates = creates.map(|change| (change.kind, change.key.clone(), change.id.clone())).collect();
        let members = creates_of(preview).filter_map(|(create, member)| Some((create, member?))).collect();
        let (session, turn) = (preview.session.clone(), self.turns);
        self.watched.insert(
            preview.id.clone(),
            Watched { session, turn, likenesses, creates, applies: Vec::new(), members, spent: Vec::new() },
        );
    }

    /// Leaves a preview out as a discard would: with the earlier ones that it revises.
    pub fn withdraw(&mut self, preview: &str) {
        let Some(revision) = self.watched.get(preview) else { return };
        let creates = revision.likenesses.iter().filter(|one| matches!(one, Likeness::Create(_)));
        let is_revised = |id: &&String| {
            let shares_object = |earlier: &Watched| earlier.creates.iter().any(|one| revision.creates.contains(one));
            self.watched.get(*id).is_some_and(|earlier| {
                earlier.turn < revision.turn && earlier.members.is_empty() && shares_object(earlier)
            })
        };
        let revised = creates.filter_map(|one| self.previews_with.get(one)).flatten().filter(is_revised);
        revised.cloned().collect::<Vec<_>>().iter().for_each(|id| self.settle(id, Fate::Overtaken));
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
                sources.iter().for_each(|preview| self.note_apply(preview, record, !record.in_part));
            }
            Some(Source::Undo(sources)) if record.rollback => self.taken_back.extend(sources.iter().cloned()),
            _ => {
                self.settle_same_plan(plan_of(record), record, Fate::Applied);
                targets_of(record).into_iter().for_each(|target| self.overtake(&target, record));
            }
        }
    }

    /// The preview's fate on every site, if it has one.
    pub fn everywhere(&self, preview: &str) -> Option<Fate> {
        self.settled.get(preview).copied()
    }

    /// None while the preview is pending on this site.
    pub fn on(&self, preview: &str, site: &SiteKey) -> Option<Fate> {
        let is_applied = self.applies(preview).any(|apply| apply.is_whole && apply.site.is(site));
        self.everywhere(preview).or(is_applied.then_some(Fate::Applied))
    }

    /// The ids that a preview's placeholders became: on this site, or else where it was first applied.
    pub fn made(&self, preview: &str, site: &SiteKey) -> Vec<(String, String)> {
        let is_here = self.applies(preview).any(|apply| apply.site.is(site));
        let there = if is_here { Some(site) } else { self.applies(preview).next().map(|apply| &apply.site) };
        let applies = self.applies(preview).filter(|apply| there.is_some_and(|there| apply.site.is(there)));
        applies.flat_map(|apply| apply.made.clone()).collect()
    }

    /// The commands of a previewed batch that an applied call has since revised.
    pub fn spent(&self, preview: &str) -> Vec<usize> {
        self.watched.get(preview).map_or_default(|watched| watched.spent.clone())
    }

    /// The id and session of each preview that is followed, oldest first.
    fn previews(&self) -> Vec<(&str, &str)> {
        let mut previews: Vec<_> = self.watched.iter().collect();
        previews.sort_by_key(|(_, watched)| watched.turn);
        previews.into_iter().map(|(id, watched)| (&**id, &*watched.session)).collect()
    }

    fn applies(&self, preview: &str) -> impl Iterator<Item = &Apply> {
        let applies = self.watched.get(preview).into_iter().flat_map(|watched| &watched.applies);
        applies.filter(|apply| !self.taken_back.contains(&apply.record))
    }

    fn note_apply(&mut self, preview: &str, record: &Record, is_whole: bool) {
        if let Some(watched) = self.watched.get_mut(preview) {
            watched.note_apply(record, is_whole);
        }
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
        for preview in previews.into_iter().map(|(_, id)| id).collect::<Vec<_>>() {
            self.settle(&preview, fate);
            self.note_apply(&preview, record, true);
        }
    }

    fn overtake(&mut self, applied: &Likeness, record: &Record) {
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
                let Some(Watched { likenesses, members, spent, .. }) = self.watched.get_mut(&preview) else { continue };
                likenesses.remove(&target);
                spent.extend(members.get(&target));
                let is_revised = matches!(target, Likeness::Create(_)) && members.is_empty();
                if is_revised || !likenesses.iter().any(|left| matches!(left, Likeness::Target { .. })) {
                    self.settle(&preview, Fate::Overtaken);
                }
                self.note_apply(&preview, record, false);
            }
        }
    }
}
