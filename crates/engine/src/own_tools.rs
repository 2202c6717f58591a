//! The tools that the engine answers itself: undo, the searches, and the lists of controllers and sites.

use audit::{Integrity, Record, Source};
use commands::{EngineCommand, Options, Restate, TOOLS, Tool, Undo, Write, storage};
use model::{DeniedBy, Module, Op, Outcome, Paging};
use serde_json::json;
use strum::VariantArray;

use crate::{
    Consent, Scopes,
    account::{Account, Reply, Stop},
    engine::Core,
    pipeline::in_time,
    target::Console,
};

/// Whether everything that a record is about lies within the scopes. A caller always sees its own calls' failures.
fn covers(scopes: &Scopes, client_id: &str, record: &Record) -> bool {
    let changed = record.changes.iter().map(|change| change.kind.spec().module);
    let mut modules: Vec<_> = changed.chain(Tool::named(&record.tool).ok().and_then(|tool| tool.module)).collect();
    if modules.is_empty() {
        if record.client_id == client_id {
            return true;
        }
        // Nothing says what its arguments were about.
        modules.extend(Module::VARIANTS);
    }
    let controller = record.controller.as_deref().unwrap_or_default();
    modules.into_iter().all(|module| {
        scopes.allows_module(module)
            && match (module, &record.site) {
                (Module::Network, Some(site)) => scopes.allows_site(controller, site),
                _ => scopes.allows_every_site(controller),
            }
    })
}

impl Core {
    pub(crate) async fn answer(
        &self,
        command: EngineCommand,
        console: Result<&Console, Stop>,
        scopes: &Scopes,
        account: &Account,
    ) -> Result<Reply, Stop> {
        let value = match command {
            EngineCommand::ListSites(list) => {
                let console = console?;
                console.admit_scopes(scopes, None)?;
                let _permit = console.enter()?;
                let mut sites = in_time(async { Ok(storage::sites(&console.controller.reader()).await?) }).await?;
                sites.retain(|site| scopes.allows_site(&console.name, &site.name));
                list.paging.page(sites, |site| json!(site))
            }
            EngineCommand::ListControllers(list) => {
                let visible = self.consoles.values().filter(|console| scopes.allows_controller(&console.name));
                Paging::page(list.paging, visible, |console| {
                    let is_default = self.settings.default_controller.as_ref() == Some(&console.name);
                    let (site, writes) = (&console.settings.site, console.settings.writes.to_string());
                    json!({"name": console.name, "host": console.host(), "site": site, "writes": writes, "default": is_default})
                })
            }
            EngineCommand::FindTools(find) => {
                find.among(TOOLS.iter().filter(|tool| self.admit_tool(scopes, tool).is_ok()))?
            }
            EngineCommand::SearchAudit(search) => {
                let (scopes, client_id) = (scopes.clone(), account.record.client_id.clone());
                self.read_log(move |log| log.search(&search, &|record| covers(&scopes, &client_id, record))).await?
            }
            EngineCommand::Undo(_) | EngineCommand::Forward(_) => {
                return Err(Stop::failed("unifi_read and unifi_write do not nest. Name the tool to run."));
            }
        };
        Ok(Reply::new(Outcome::Ok, value))
    }

    async fn read_log<T: Send + 'static, E: ToString>(
        &self,
        read: impl FnOnce(&audit::Log) -> Result<T, E> + Send + 'static,
    ) -> Result<T, Stop> {
        let log = self.log.clone();
        let read = tokio::task::spawn_blocking(move || read(&log).map_err(Stop::failed)).await;
        read.unwrap_or_else(|_| Err(Stop::failed("reading the log met an internal fault. Please report it.")))
    }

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
        let restate = self.inverse(&mut record)?;
        let console = self.console(scopes, record.controller.as_deref())?;
        account.name_target(console, record.site.as_deref());
        account.record.source = Some(Source::Undo(vec![record.id]));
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
        let options = Options { site: record.site, ..options };
        self.write_for_assistant(console, scopes, &options, consent, &Write::Restate(restate), account).await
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
