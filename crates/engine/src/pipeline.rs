//! A tool call, from its name and arguments to the command that runs.

use std::{sync::Arc, time::Duration};

use commands::{Command, EngineCommand, Options, Plan, Query, Site, Tool, Write, loggable};
use model::{Module, Outcome};
use serde_json::{Map, Value};

use crate::{
    Call, Reissue, Scopes, Writes,
    account::{Account, Reply, Stop},
    engine::Core,
    target::Console,
    writes::Mode,
};

pub const MAX_ARGUMENT_BYTES: usize = 1 << 20;
/// Clients give up on a call after a minute.
const READING_TIME: Duration = Duration::from_secs(50);

/// Gives up on reading and planning in time for the caller to hear why. Never used around a write.
pub(crate) async fn in_time<T>(work: impl Future<Output = Result<T, Stop>>) -> Result<T, Stop> {
    let late = "the controller, or an earlier write to the same object, took too long. Nothing was sent; try again.";
    tokio::time::timeout(READING_TIME, work).await.unwrap_or_else(|_| Err(Stop::failed(late)))
}

fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 2,
        Value::Array(items) => items.iter().map(size).sum::<usize>() + 2,
        Value::Object(members) => members.iter().map(|(name, member)| name.len() + size(member)).sum::<usize>() + 2,
        _ => 2,
    }
}

/// The members of a call's arguments, which some clients send as a string.
fn members(arguments: Value) -> Result<Map<String, Value>, Stop> {
    if size(&arguments) > MAX_ARGUMENT_BYTES {
        return Err(Stop::failed(format!("the arguments are over {} MiB. Split the job.", MAX_ARGUMENT_BYTES >> 20)));
    }
    let not_an_object = || Stop::failed("the arguments must be a JSON object. Send them as one.");
    match arguments {
        Value::Null => Ok(Map::new()),
        Value::Object(members) => Ok(members),
        Value::String(text) => serde_json::from_str(&text).map_err(|error| match text.starts_with('{') {
            // Only a syntax error is left, and those quote nothing.
            true => Stop::failed(format!("the arguments cannot be read as JSON: {error}. Correct them.")),
            false => not_an_object(),
        }),
        _ => Err(not_an_object()),
    }
}

/// A call as far as it could be read. A gate's refusal comes before a fault in the arguments, so both are kept.
struct Parsed {
    tool: &'static Tool,
    options: Options,
    command: Result<Command, Stop>,
}

fn parse(tool: &'static Tool, mut arguments: Map<String, Value>, account: &mut Account) -> Parsed {
    account.name_tool(tool);
    let (options, conformed) = tool.options(&mut arguments);
    let command = conformed.and_then(|()| tool.command(arguments.clone()));
    let arguments = Value::Object(arguments);
    account.scrubber.learn(&arguments);
    account.record.args = match (&command, arguments) {
        (Err(_), Value::Object(arguments)) => loggable(Some(tool), &arguments, &mut account.scrubber),
        (_, arguments) => arguments,
    };
    Parsed { tool, options, command: command.map_err(Stop::from) }
}

/// Reads the call, and the call inside it if it came through `read` or `write`.
fn parse_call(name: &str, arguments: Value, account: &mut Account) -> Result<Parsed, Stop> {
    let (tool, arguments) = (Tool::named(name), members(arguments));
    if let (Err(_), Ok(arguments)) = (&tool, &arguments) {
        account.record.args = loggable(None, arguments, &mut account.scrubber);
    }
    let tool = tool?;
    account.name_tool(tool);
    let outer = parse(tool, arguments?, account);
    let Ok(Command::Engine(EngineCommand::Forward(forward))) = outer.command else { return Ok(outer) };
    let mut inner = parse(forward.tool, forward.arguments, account);
    if inner.tool.writes() && !tool.writes() {
        inner.command =
            Err(Stop::failed(format!("{} writes, so unifi_read refuses it. Use unifi_write.", inner.tool.name)));
    }
    match inner.options.clone().within(outer.options) {
        Ok(options) => inner.options = options,
        Err(error) => inner.command = Err(error.into()),
    }
    Ok(inner)
}

impl Core {
    pub(crate) async fn serve(&self, call: Call, account: &mut Account) -> Result<Reply, Stop> {
        let Parsed { tool, options, command } = parse_call(&call.tool, call.arguments, account)?;
        let (scopes, site) = (&call.caller.scopes, options.site.as_deref());
        let console = self.console(scopes, options.controller.as_deref());
        account.record.reason.clone_from(&options.reason);
        let writes = console.as_ref().map_or(self.settings.writes, |console| console.settings.writes);
        account.record.dry_run = tool.writes() && !Mode::is_asked_to_apply(writes, &options);
        if let Ok(console) = console.as_ref()
            && (tool.module.is_some() || tool.writes())
        {
            // A malformed call's site is never looked up, so it is only text, which may repeat a secret.
            let site = match site {
                Some(name) if command.is_err() && name != console.settings.site => {
                    Some(account.scrubber.scrub_text(name))
                }
                other => other.map(Into::into),
            };
            account.name_target(console, site.as_deref());
        }
        self.admit_tool(scopes, tool)?;
        let command = command?;
        self.log.check()?;
        match command {
            Command::Read(query) => in_time(self.read(console?, scopes, tool.module, &options, &query, account)).await,
            Command::Write(write) => {
                write.members().into_iter().try_for_each(|member| self.admit_tool(scopes, member))?;
                self.write_for_assistant(console?, scopes, &options, &call.consent, Arc::new(write), account).await
            }
            Command::Engine(EngineCommand::Undo(undo)) => {
                self.undo(&undo, scopes, options, &call.consent, account).await
            }
            Command::Engine(EngineCommand::GetDraft(get)) => {
                in_time(self.get_draft(&get, &call.caller, &options, account)).await
            }
            Command::Engine(EngineCommand::DiscardPreview(discard)) => {
                in_time(self.discard_preview(&discard, &call.caller, &options, account)).await
            }
            Command::Engine(command) => self.answer(command, console, scopes, account).await,
        }
    }

    pub(crate) async fn reissue(&self, reissue: Reissue, account: &mut Account) -> Result<Reply, Stop> {
        if let Ok(tool) = Tool::named(&reissue.tool) {
            account.name_tool(tool);
        }
        account.scrubber.learn(&reissue.args);
        let record = &mut account.record;
        (record.write, record.dry_run, record.args) = (true, !reissue.applies, reissue.args);
        (record.rollback, record.in_part) = (reissue.is_rollback, reissue.is_in_part);
        (record.reason, record.source) = (reissue.reason, Some(reissue.source));
        let console = self.console(&Scopes::all(), Some(&reissue.controller))?;
        account.name_target(console, Some(&reissue.site));
        console.admit_writes()?;
        self.log.check()?;

        // Replay has just planned it, among the other previews, so there is only the record left to write.
        if let (false, Write::Restate(restate)) = (reissue.applies, &reissue.write) {
            let plan = Plan::of(restate.changes.clone(), restate.refs.clone());
            account.name_plan(&plan);
            account.record.plan = Some(plan.digest(&console.place(&reissue.site), self.log.fingerprinter())?);
            return Ok(Reply::new(Outcome::Previewed, Value::Null));
        }
        let options = Options { site: Some(reissue.site), ..Options::default() };
        self.write(console, &Scopes::all(), &options, Mode::Apply, Arc::new(reissue.write), account).await
    }

    async fn read(
        &self,
        console: &Console,
        scopes: &Scopes,
        module: Option<Module>,
        options: &Options,
        query: &Query,
        account: &mut Account,
    ) -> Result<Reply, Stop> {
        let _permit = console.enter()?;
        let site = open_site(console, scopes, module, options.site.as_deref(), account).await?;
        let pending = match console.settings.writes {
            Writes::Preview if !options.live => self.show_draft(console, &site, &account.drafts).await?,
            _ => 0,
        };

        let mut data = query.read(&site).await.map_err(|error| match error {
            commands::Error::Missing { .. } if pending > 0 => {
                Stop::failed(format!("{error} That is with the draft; `live: true` reads the controller alone."))
            }
            error => error.into(),
        })?;
        if let Some(members) = data.value.as_object_mut().filter(|_| pending > 0) {
            members.insert("draft".into(), pending.into());
        }
        account.ids = data.ids;
        Ok(Reply { image: data.image, ..Reply::new(Outcome::Ok, data.value) })
    }
}

/// The view that a call works on, with its slug put in the record.
pub(crate) async fn open_site(
    console: &Console,
    scopes: &Scopes,
    module: Option<Module>,
    name: Option<&str>,
    account: &mut Account,
) -> Result<Site, Stop> {
    console.admit_scopes(scopes, module)?;
    // Sites are Network's, and the other applications may run where there is none.
    if module.is_some_and(|module| module != Module::Network) {
        return Ok(Site::new(console.controller.reader(), name.unwrap_or(&console.settings.site)));
    }
    let site = console.site(scopes, name).await?;
    account.record.site = Some(site.slug.clone());
    Ok(site)
}
