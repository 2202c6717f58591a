//! `unifi_undo`: one record's inverse, made as a write like any other.

use std::collections::HashSet;

use audit::{Integrity, Record, Source};
use commands::{Options, Restate, Undo, Write};
use model::{DeniedBy, Op, Outcome};

use crate::{
    Consent, Scopes,
    account::{Account, Reply, Stop},
    changed_secrets::{check_secrets, sets_scrubbed_secret},
    engine::Core,
    late_writes::{late_writes, wait_for_late_writes},
    own_tools::covers,
};

impl Core {
    pub(crate) async fn undo(
        &self,
        undo: &Undo,
        scopes: &Scopes,
        options: Options,
        consent: &Consent,
        account: &mut Account,
    ) -> Result<Reply, Stop> {
        let id = undo.audit_id.trim().to_owned();
        let entry = self.read_log(move |log| log.find(&id)).await?;
        let (integrity, mut record) = (entry.integrity(self.log.key()), entry.record);
        if !covers(scopes, &account.record.client_id, &record) {
            return Err(Stop::denied(DeniedBy::Scope, "this token does not cover that call. Use one that does."));
        }
        if integrity != Integrity::Intact {
            return Err(Stop::failed(
                "that call's record was edited, or not written under the audit key now set. Check it with `unifi-replay verify`.",
            ));
        }
        let mut restate =
            Restate { coverage: record.coverage(), accept_loss: undo.accept_loss, ..self.inverse(&mut record)? };
        let successors = self.read_log(|log| log.successors()).await?;
        restate.replace_ids(&successors);
        let console = self.console(scopes, record.controller.as_deref())?;
        account.name_target(console, record.site.as_deref());
        account.record.source = Some(Source::Undo(vec![record.id.clone()]));
        let asked_site = match &options.site {
            Some(name) => Some(console.site(scopes, Some(name)).await?.slug),
            None => None,
        };
        if record.host != Some(console.host())
            || options.controller.as_ref().is_some_and(|name| *name != console.name)
            || asked_site.is_some_and(|slug| Some(slug) != record.site)
        {
            let (host, site) = (record.host.unwrap_or_default(), record.site.unwrap_or_default());
            return Err(Stop::failed(format!(
                "that call was made on {host}, site {site}, and this one goes elsewhere. `unifi-replay undo --controller` can do that."
            )));
        }

        if late_writes(&record).next().is_some() || sets_scrubbed_secret(&record) {
            let site = console.site(scopes, record.site.as_deref()).await?;
            check_secrets(&site, self.log.fingerprinter(), &record, &successors, &mut HashSet::new()).await?;
            account.warnings = wait_for_late_writes(&site, &record).await?;
        }

        let options = Options { site: record.site, ..options };
        self.write_for_assistant(console, scopes, &options, consent, Write::Restate(restate).into(), account).await
    }

    fn inverse(&self, record: &mut Record) -> Result<Restate, Stop> {
        self.log.unseal(record).map_err(Stop::failed)?;
        let outcome = record.outcome.unwrap_or(Outcome::Unknown);
        let restate = Restate::inverse_of(record.undoable(), record.refs.clone());
        if let Some(opening) = restate.changes.iter().find(|change| change.opens_door()) {
            return Err(Stop::failed(format!(
                "going back to the earlier {} would open it, which undo never does. Use access_set_door_lock_rule.",
                opening.subject()
            )));
        }
        match restate.changes.is_empty() {
            false => Ok(restate),
            true if outcome != Outcome::Previewed && record.changes.iter().any(|change| change.op == Op::Action) => {
                Err(Stop::failed("that call was a one-off action, which cannot be undone."))
            }
            true => Err(Stop::failed(format!(
                "that call left nothing to undo: its outcome was {outcome}. unifi_search_audit finds the one that applied."
            ))),
        }
    }
}
