//! The engine: built once from the settings, and shared by every call.

use std::{collections::BTreeMap, panic::AssertUnwindSafe, sync::Arc};

use audit::{Fingerprinter, Log};
use commands::{Site, TOOLS, Tool};
use futures::{FutureExt, future::BoxFuture};
use model::{Change, DeniedBy};
use tokio_util::task::TaskTracker;

use crate::{
    Answer, Call, Caller, Listing, Reissue, Scopes, Settings,
    account::{Account, Reply, Stop},
    locks::Locks,
    sessions::Sessions,
    target::Console,
};

pub(crate) struct Core {
    pub settings: Settings,
    pub consoles: BTreeMap<String, Console>,
    pub log: Arc<Log>,
    pub locks: Locks,
    pub sessions: Sessions,
    tasks: TaskTracker,
}

#[derive(Clone)]
pub struct Engine(Arc<Core>);

impl Engine {
    /// Contacts nothing and opens nothing.
    pub fn new(settings: Settings) -> Self {
        let log = Arc::new(Log::open(settings.audit.clone()));
        let consoles = settings.controllers.iter().map(|(name, one)| (name.clone(), Console::new(name, one))).collect();
        let locks = Locks::beside(log.path());
        Self(Arc::new(Core {
            settings,
            consoles,
            log,
            locks,
            sessions: Sessions::default(),
            tasks: TaskTracker::new(),
        }))
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// Compares live secrets with those that this log's records scrubbed.
    pub fn fingerprinter(&self) -> &Fingerprinter {
        self.0.log.fingerprinter()
    }

    /// What `tools/list` shows this caller.
    pub fn tools(&self, caller: &Caller) -> Vec<&'static Tool> {
        let is_listed = |tool: &Tool| tool.is_core || self.0.settings.tools == Listing::All;
        TOOLS.iter().filter(|tool| is_listed(tool) && self.0.admit_tool(&caller.scopes, tool).is_ok()).collect()
    }

    /// Runs a tool call to its record, even if this future is dropped.
    pub async fn call(&self, call: Call) -> Answer {
        let account = Account::open(&self.0, &call.caller.client_id, &call.tool);
        self.run(account, |core, account| core.serve(call, account).boxed()).await
    }

    pub async fn reissue(&self, reissue: Reissue) -> Answer {
        let account = Account::open(&self.0, &reissue.client_id, &reissue.tool);
        self.run(account, |core, account| core.reissue(reissue, account).boxed()).await
    }

    async fn run<Work>(&self, mut account: Account, work: Work) -> Answer
    where
        Work: for<'a> FnOnce(&'a Core, &'a mut Account) -> BoxFuture<'a, Result<Reply, Stop>> + Send + 'static,
    {
        let (core, id) = (self.0.clone(), account.record.id.clone());
        let task = self.0.tasks.spawn(async move {
            let ended = AssertUnwindSafe(work(&core, &mut account)).catch_unwind().await;
            let ended = ended.unwrap_or_else(|_| Err(account.after_panic()));
            account.close(&core.log, ended).await
        });
        task.await.unwrap_or_else(|_| Answer::lost(id))
    }

    /// Logs a request that failed to authenticate. The caller limits how often.
    pub fn refuse_auth(&self, detail: &str) {
        Account::open(&self.0, "", "").close_now(&self.0.log, Err(Stop::denied(DeniedBy::Auth, detail)));
    }

    /// Logs a message that was too long to read, since it may have been a call.
    pub fn refuse_oversized(&self, client_id: &str, limit_bytes: usize) {
        let stop = Stop::failed(format!("the message is over {} MiB. Split the job.", limit_bytes >> 20));
        Account::open(&self.0, client_id, "").close_now(&self.0.log, Err(stop));
    }

    /// Why the log would refuse every call now, if it would.
    pub fn log_fault(&self) -> Option<String> {
        self.0.log.check().err().map(|error| Stop::from(error).message)
    }

    /// Waits for the calls that have started, then for the log's slower sinks.
    pub async fn drain(&self) {
        self.0.tasks.close();
        self.0.tasks.wait().await;
        self.0.log.flush();
    }

    /// A view of a site for reads that are no tool call, as a check-up or a dry pass makes. They are not logged.
    pub async fn site(&self, controller: Option<&str>, site: Option<&str>) -> Result<Site, commands::Error> {
        let view = async {
            let console = self.0.console(&Scopes::all(), controller)?;
            console.site(&Scopes::all(), site).await
        };
        view.await.map_err(|stop| commands::Error::Invalid(stop.message))
    }

    /// The host that a controller's records name.
    pub fn host(&self, controller: &str) -> Option<String> {
        self.0.consoles.get(controller).map(Console::host)
    }

    /// Why the gates would refuse these changes from the person's own hand, if they would.
    pub fn refusal<'a>(
        &self,
        controller: &str,
        changes: impl Iterator<Item = &'a Change>,
        applies: bool,
    ) -> Option<String> {
        let admitted = self.0.console(&Scopes::all(), Some(controller)).and_then(|console| {
            console.admit_writes()?;
            self.0.admit_changes(&Scopes::all(), console, changes, applies)
        });
        admitted.err().map(|stop| stop.message)
    }
}
