//! The tools that the engine answers itself: the searches, and the lists of controllers and sites.

use audit::Record;
use commands::{EngineCommand, TOOLS, Tool, storage};
use model::{Module, Outcome};
use serde_json::json;
use strum::VariantArray;

use crate::{
    Scopes,
    account::{Account, Reply, Stop},
    engine::Core,
    pipeline::in_time,
    target::Console,
};

/// Whether everything that a record is about lies within the scopes. A caller always sees its own calls' failures.
pub(crate) fn covers(scopes: &Scopes, client_id: &str, record: &Record) -> bool {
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
                list.paging.page( visible, |console| {
                    let is_default = self.settings.default_controller.as_ref() == Some(&console.name);
                    let (site, writes) = (&console.settings.site, console.settings.writes.to_string());
                    json!({"name": console.name, "host": console.host(), "site": site, "writes": writes, "default": is_default})
                })
            }
            EngineCommand::FindTools(find) => {
                find.among(TOOLS.iter().filter(|tool| self.admit_tool(scopes, tool).is_ok()))?
            }
            EngineCommand::Describe(describe) => describe.answer()?,
            EngineCommand::SearchAudit(search) => {
                let (scopes, client_id) = (scopes.clone(), account.record.client_id.clone());
                self.read_log(move |log| log.search(&search, &|record| covers(&scopes, &client_id, record))).await?
            }
            EngineCommand::Undo(_)
            | EngineCommand::Forward(_)
            | EngineCommand::GetDraft(_)
            | EngineCommand::DiscardPreview(_) => {
                return Err(Stop::failed("unifi_read and unifi_write do not nest. Name the tool to run."));
            }
        };
        Ok(Reply::new(Outcome::Ok, value))
    }

    pub(crate) async fn read_log<T: Send + 'static, E: ToString>(
        &self,
        read: impl FnOnce(&audit::Log) -> Result<T, E> + Send + 'static,
    ) -> Result<T, Stop> {
        let log = self.log.clone();
        let read = tokio::task::spawn_blocking(move || read(&log).map_err(Stop::failed)).await;
        read.unwrap_or_else(|_| Err(Stop::failed("reading the log met an internal fault. Please report it.")))
    }
}
