//! A session's drafts, one for each site. They are kept in memory, secrets and all, and in step with the log.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use audit::{Fates, Record, SiteKey};
use commands::{Draft, Placeholders, Plan, Planner, Preview, Site};
use model::{Timestamp, lock};
use tokio::sync::OwnedMutexGuard;

use crate::{
    account::{Account, Stop},
    engine::Core,
    target::Console,
};

/// The most previews in one draft.
const MOST_PREVIEWS: usize = 10_000;
/// Where previews are mostly applied or dropped one by one, the oldest beyond this many are forgotten.
const REMEMBERED: usize = 1000;

/// A controller's name and a site's slug.
pub(crate) type Place = (String, String);
pub(crate) type Held = OwnedMutexGuard<BTreeMap<Place, (SiteKey, Draft)>>;

#[derive(Default)]
pub(crate) struct Drafts {
    /// A preview holds this until it is logged, so that the draft and the log have previews in the same order.
    by_place: Arc<tokio::sync::Mutex<BTreeMap<Place, (SiteKey, Draft)>>>,
    reading: Mutex<Reading>,
    pub placeholders: Placeholders,
}

/// What the log says of the previews, and how far it has been read.
#[derive(Default)]
struct Reading {
    fates: Fates,
    until: Timestamp,
    foreign_appends: u64,
}

/// A preview that joins its draft once its record is written.
pub(crate) struct Joining {
    held: Held,
    place: Place,
    preview: Preview,
    /// Whether it was planned on what all the others leave.
    follows: bool,
}

impl Drafts {
    pub fn follow(&self, record: &Record) {
        lock(&self.reading).fates.follow(record);
    }

    pub fn join(&self, Joining { mut held, place, preview, follows }: Joining, record: &Record) {
        lock(&self.reading).fates.watch(record);
        let (site, draft) = self.entry(&mut held, place);
        *site = SiteKey { id: record.site_id.clone().or(site.id.take()), ..SiteKey::of(record) };
        draft.push(preview, follows);
    }

    fn entry<'a>(&self, held: &'a mut Held, place: Place) -> &'a mut (SiteKey, Draft) {
        held.entry(place).or_insert_with(|| (SiteKey::default(), Draft::new(Vec::new(), self.placeholders.clone())))
    }

    /// Drops the previews that the log has settled, and the `oldest` few.
    fn drop_settled(&self, (site, draft): &mut (SiteKey, Draft), oldest: usize) {
        let (fates, mut turns) = (&mut lock(&self.reading).fates, 0..);
        draft.drop_settled(|preview| {
            preview.spent = fates.spent(&preview.id);
            let is_old = turns.next().is_some_and(|turn| turn < oldest);
            let made = (is_old || fates.on(&preview.id, site).is_some()).then(|| fates.made(&preview.id, site))?;
            fates.forget(&preview.id);
            Some(made)
        });
    }
}

impl Core {
    /// The session's drafts, without the previews that this process or another has since applied or discarded.
    pub(crate) async fn hold_drafts(&self, drafts: &Drafts) -> Result<Held, Stop> {
        let mut held = drafts.by_place.clone().lock_owned().await;
        let (now, appends) = (Timestamp::now(), self.log.foreign_appends());
        let (until, seen) = {
            let reading = lock(&drafts.reading);
            (reading.until, reading.foreign_appends)
        };

        let is_empty = held.values().all(|(_, draft)| draft.previews().is_empty());
        if is_empty || appends != seen {
            let records = if is_empty { Vec::new() } else { self.read_log(move |log| log.writes_since(until)).await? };
            records
                .iter()
                .filter(|record| !self.sessions.has(&record.session))
                .for_each(|record| drafts.follow(record));
            let mut reading = lock(&drafts.reading);
            (reading.until, reading.foreign_appends) = (now, appends);
        }

        held.values_mut().for_each(|entry| drafts.drop_settled(entry, 0));
        Ok(held)
    }

    /// Makes a view show the session's draft. Returns how many previews are pending.
    pub(crate) async fn show_draft(&self, console: &Console, site: &Site, drafts: &Drafts) -> Result<usize, Stop> {
        let mut held = self.hold_drafts(drafts).await?;
        let Some((_, draft)) = held.get_mut(&(console.name.clone(), site.slug.clone())) else { return Ok(0) };
        draft.show_on(site).await?;
        Ok(draft.count())
    }

    /// Plans a preview on what the session's earlier ones leave.
    pub(crate) async fn plan_on_draft(
        &self,
        console: &Console,
        site: &Site,
        call: Preview,
        account: &mut Account,
    ) -> Result<Plan, Stop> {
        let (mut held, place) = (self.hold_drafts(&account.drafts).await?, (console.name.clone(), site.slug.clone()));
        let (_, draft) = account.drafts.entry(&mut held, place.clone());
        if draft.previews().len() >= MOST_PREVIEWS {
            return Err(Stop::failed(format!("the draft holds {MOST_PREVIEWS} previews. Apply or discard it first.")));
        }

        let (plan, follows) = draft.plan_next(site, &call).await?;
        account.joining = Some(Joining { held, place, preview: call.showing(&plan), follows });
        Ok(plan)
    }

    /// Plans a preview as its own apply would be planned. If that fails and it `may_build`, it is planned on the draft.
    pub(crate) async fn plan_live(
        &self,
        console: &Console,
        site: &Site,
        call: Preview,
        may_build: bool,
        account: &mut Account,
    ) -> Result<Plan, Stop> {
        let mut planner = Planner::new(site, account.drafts.placeholders.clone(), true);
        let planned = call.write.plan(&mut planner).await;

        let (mut held, place) = (self.hold_drafts(&account.drafts).await?, (console.name.clone(), site.slug.clone()));
        let entry = account.drafts.entry(&mut held, place.clone());
        let excess = entry.1.previews().len().saturating_sub(REMEMBERED);
        account.drafts.drop_settled(entry, excess);
        let (_, draft) = entry;

        let plan = match planned {
            Ok(()) => planner.finish(),
            Err(error @ commands::Error::Controller(_)) => return Err(error.into()),
            Err(error) if !may_build || draft.previews().is_empty() => return Err(error.into()),
            Err(error) => match draft.plan_next(&site.fresh(), &call).await {
                Ok((mut plan, _)) => {
                    plan.warnings.extend(draft.foundations(&plan));
                    plan
                }
                // What is missing on the controller may be in the draft, where something else is wrong.
                Err(deeper) if matches!(error, commands::Error::Missing { .. }) => return Err(deeper.into()),
                Err(_) => return Err(error.into()),
            },
        };
        account.joining = Some(Joining { held, place, preview: call.showing(&plan), follows: false });
        Ok(plan)
    }
}
