//! `unifi_get_draft` and `unifi_discard_preview`. They work on the caller's own draft, and for whoever can read the log
//! anyway, on another process's too.

use audit::{Fates, Filter, FindError, Integrity, Log, Record, SiteKey, names_id};
use commands::{DiscardPreview, Draft, GetDraft, Options, Placeholders, Plan, Preview, Site, prepare_logged};
use model::{Outcome, printable};
use serde_json::{Value, json};

use crate::{
    Caller, Origin,
    account::{Account, Reply, Stop, clipped},
    drafts::{Held, Place},
    engine::Core,
    writes::MOST_OBJECTS_IN_WORDS,
};

/// A draft, with a fresh view of its site.
struct Found {
    session: String,
    site: Site,
    draft: Draft,
    /// The session's other sites that have pending previews.
    elsewhere: Vec<Place>,
}

impl Core {
    pub(crate) async fn get_draft(
        &self,
        get: &GetDraft,
        caller: &Caller,
        options: &Options,
        account: &mut Account,
    ) -> Result<Reply, Stop> {
        let held = self.hold_drafts(&account.drafts).await?;
        let Found { session, site, draft, elsewhere } = self.find_draft(&held, None, caller, options, account).await?;
        drop(held);

        let (mut rows, mut whole) = (Vec::new(), Plan::default());
        for turn in draft.plan(&site, false).await? {
            let preview = &draft.previews()[turn.preview];
            let mut row = json!({"audit_id": preview.id, "tool": preview.tool});
            match turn.plan {
                Ok(plan) if plan.steps.is_empty() => continue,
                Ok(plan) => {
                    row["summary"] = format!("Would {}", plan.summary()).into();
                    whole.absorb(plan);
                }
                Err(error) => row["problem"] = format!("It can no longer be planned: {error}").into(),
            }
            rows.push(row);
        }

        whole.changes().for_each(|change| account.scrubber.learn_change(change, &whole.refs));
        let mut answer = json!({"draft": rows.len(), "session": session, "plan_text": whole.text(MOST_OBJECTS_IN_WORDS).trim_start()});
        if let Value::Object(page) = get.paging.page(rows, |row| row) {
            for (name, value) in page {
                let name = if value.is_array() { "previews" } else { &name };
                answer[name] = value;
            }
        }
        if session != account.record.session && caller.origin != Origin::Shell {
            answer["note"] =
                "This is the last session's draft. Your previews will start another, and not see it.".into();
        }
        if !elsewhere.is_empty() {
            let places = elsewhere.iter().map(|(controller, site)| json!({"controller": controller, "site": site}));
            answer["other_drafts"] = places.collect();
        }
        Ok(Reply::new(Outcome::Ok, answer))
    }

    pub(crate) async fn discard_preview(
        &self,
        discard: &DiscardPreview,
        caller: &Caller,
        options: &Options,
        account: &mut Account,
    ) -> Result<Reply, Stop> {
        // Nothing is sent to a controller.
        account.record.dry_run = true;
        let typed = discard.audit_id.as_deref();
        if typed.is_some() == discard.all {
            return Err(Stop::failed("give either `audit_id` or `all: true`. unifi_get_draft lists the previews."));
        }

        let held = self.hold_drafts(&account.drafts).await?;
        let Found { session, site, draft, .. } = self.find_draft(&held, typed, caller, options, account).await?;
        if discard.all && session != account.record.session && caller.origin != Origin::Shell {
            return Ok(Reply::new(Outcome::Ok, json!({"discarded": [], "session": account.record.session})));
        }
        let ids = draft.previews().iter().map(|preview| preview.id.clone());
        let ids: Vec<_> = ids.filter(|id| typed.is_none_or(|typed| names_id(typed, id))).collect();
        let discarded = match typed {
            None => ids,
            Some(_) if ids.len() == 1 => draft.with_dependents(&site, &ids).await?,
            Some(typed) => return Err(not_pending(typed)),
        };

        if options.dry_run == Some(true) {
            return Ok(Reply::new(Outcome::Ok, json!({"would_discard": discarded, "session": session})));
        }
        account.record.discards.clone_from(&discarded);
        account.held = Some(held);
        Ok(Reply::new(Outcome::Ok, json!({"discarded": discarded, "session": session})))
    }

    /// The draft that holds the `typed` preview, or else the one on the call's site.
    async fn find_draft(
        &self,
        held: &Held,
        typed: Option<&str>,
        caller: &Caller,
        options: &Options,
        account: &mut Account,
    ) -> Result<Found, Stop> {
        let holds =
            |draft: &Draft| draft.previews().iter().any(|one| typed.is_none_or(|typed| names_id(typed, &one.id)));
        let mut session = account.record.session.clone();
        let mut drafts: Vec<_> = held.iter().map(|(place, (_, draft))| (place.clone(), draft.clone())).collect();

        // A session that has previewed nothing means the one that `--session last` means.
        let is_own = if typed.is_some() { drafts.iter().any(|(_, draft)| holds(draft)) } else { !drafts.is_empty() };
        if !is_own && caller.origin != Origin::Token && self.log.path().is_some() {
            let typed = typed.map(str::to_owned);
            let pending = self.read_log(move |log| pending_in_log(log, typed.as_deref())).await?;
            session = pending.first().map_or(session, |record| record.session.clone());
            drafts = rebuild(pending);
        }
        drafts.retain(|(_, draft)| !draft.previews().is_empty());

        let (controller, site) = match (typed, drafts.iter().find(|(_, draft)| holds(draft))) {
            (None, _) => (options.controller.as_deref(), options.site.as_deref()),
            (Some(_), Some(((controller, site), _))) => (Some(&**controller), Some(&**site)),
            (Some(typed), None) => return Err(not_pending(typed)),
        };
        let console = self.console(&caller.scopes, controller)?;
        console.admit_scopes(&caller.scopes, None)?;
        let site = console.site(&caller.scopes, site).await?;
        account.name_target(console, Some(&site.slug));

        let place = (console.name.clone(), site.slug.clone());
        let (here, elsewhere): (Vec<_>, Vec<_>) = drafts.into_iter().partition(|(one, _)| *one == place);
        let draft = here.into_iter().next().map_or_default(|(_, draft)| draft);
        Ok(Found { session, site, draft, elsewhere: elsewhere.into_iter().map(|(place, _)| place).collect() })
    }
}

fn not_pending(typed: &str) -> Stop {
    let typed = clipped(typed);
    Stop::failed(format!("'{}' names no one pending preview. unifi_get_draft lists them.", printable(&typed)))
}

/// The pending previews of the session that holds this one, or else of the last session.
fn pending_in_log(log: &Log, typed: Option<&str>) -> Result<Vec<Record>, FindError> {
    let session = match typed.map(|typed| log.find(typed)) {
        Some(Err(FindError::NotFound(_))) => return Ok(Vec::new()),
        Some(found) => found?.record.session,
        None => "last".into(),
    };

    let mut previews = Vec::new();
    for entry in log.reader()?.query(&Filter { session: Some(session), writes: true, ..Filter::default() })?.lenient() {
        let entry = entry?;
        let is_intact = entry.integrity(log.key()) == Integrity::Intact;
        previews.extend((entry.record.is_preview() && is_intact).then_some(entry.record));
    }
    let Some(first) = previews.first() else { return Ok(previews) };

    let fates = Fates::of(previews.iter().map(|preview| &*preview.id), log.writes_since(first.ts)?);
    previews.retain(|preview| fates.on(&preview.id, &SiteKey::of(preview)).is_none());
    if let Some(site) = previews.first().map(SiteKey::of) {
        fates.renumber(previews.iter_mut(), &site);
    }
    Ok(previews)
}

/// Drafts that can be listed and discarded from. They are never applied, so stand-ins do for their secrets.
fn rebuild(mut records: Vec<Record>) -> Vec<(Place, Draft)> {
    prepare_logged(&mut records.iter_mut().collect::<Vec<_>>());
    let (mut drafts, mut stand_ins) = (std::collections::BTreeMap::new(), Vec::new());
    for record in &records {
        let place = (record.controller.clone().unwrap_or_default(), record.site.clone().unwrap_or_default());
        let draft = drafts.entry(place).or_insert_with(|| Draft::new(Vec::new(), Placeholders::default()));
        // Replay reports one whose arguments this release cannot read.
        if let Ok(preview) = Preview::with_stand_ins(record, false, &mut stand_ins, &|_| None) {
            draft.push(preview, false);
        }
    }
    drafts.into_iter().collect()
}
