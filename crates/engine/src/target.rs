//! Which controller and site a call goes to. Neither is ever guessed.

use std::{
    collections::{HashMap, HashSet},
    sync::Mutex,
};

use commands::{Site, storage};
use controller::Controller;
use model::{DeniedBy, Module, lock, printable};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::{
    ControllerSettings, Scopes,
    account::{Stop, clipped},
    engine::Core,
};

/// Counted per controller, so that a dead one cannot crowd out the others.
const MAX_CALLS_IN_FLIGHT: usize = 512;

/// One configured controller.
pub(crate) struct Console {
    pub name: String,
    pub settings: ControllerSettings,
    pub controller: Controller,
    /// Names that have proved to be slugs. A slug never changes, unlike a label.
    slugs: Mutex<HashSet<String>>,
    /// By slug, the id that each site had when a write last read it.
    pub site_ids: Mutex<HashMap<String, String>>,
    calls: Semaphore,
}

impl Core {
    pub(crate) fn console(&self, scopes: &Scopes, name: Option<&str>) -> Result<&Console, Stop> {
        let visible = || self.consoles.keys().map(String::as_str).filter(|name| scopes.allows_controller(name));
        let choices = || visible().collect::<Vec<_>>().join(", ");
        match name.or(self.settings.default_controller.as_deref()) {
            _ if self.consoles.is_empty() => Err(Stop::failed(
                "no controller is set up. Run `unifi-mcp init`, or set UNIFI_URL and UNIFI_API_KEY; --stub uses a simulator.",
            )),
            None => Err(Stop::failed(format!("several controllers are set up. Give `controller`: {}.", choices()))),
            Some(name) => self.consoles.get(name).ok_or_else(|| {
                Stop::failed(format!(
                    "there is no controller '{}'. Give one of {}.",
                    printable(&clipped(name)),
                    choices()
                ))
            }),
        }
    }
}

impl Console {
    pub fn new(name: &str, settings: &ControllerSettings) -> Self {
        let controller = Controller::new(settings.network.clone(), settings.protect.clone(), settings.access.clone());
        let slugs = HashSet::from(["default".into()]).into();
        Self {
            name: name.into(),
            settings: settings.clone(),
            controller,
            slugs,
            site_ids: Mutex::default(),
            calls: Semaphore::new(MAX_CALLS_IN_FLIGHT),
        }
    }

    pub fn host(&self) -> String {
        self.controller.host(Module::Network)
    }

    /// A site as a plan's digest and its locks name it.
    pub fn place(&self, slug: &str) -> String {
        format!("{}/{slug}", self.host())
    }

    pub fn enter(&self) -> Result<SemaphorePermit<'_>, Stop> {
        self.calls.try_acquire().map_err(|_| {
            Stop::failed(format!(
                "{MAX_CALLS_IN_FLIGHT} calls to this controller are already in flight. Wait for some to end."
            ))
        })
    }

    pub fn out_of_scope(&self) -> Stop {
        Stop::denied(DeniedBy::Scope, "this token does not cover that controller or site. Name one that it does.")
    }

    /// A fresh view of the site with this slug, label or UUID.
    pub async fn site(&self, scopes: &Scopes, name: Option<&str>) -> Result<Site, Stop> {
        let (name, reader) = (name.unwrap_or(&self.settings.site), self.controller.reader());
        let slugs = || lock(&self.slugs);
        let is_slug = slugs().contains(name);
        let found = match is_slug {
            true => vec![name.to_owned()],
            false => storage::site_named(&reader, name).await?.into_iter().map(|site| site.name).collect(),
        };
        let allowed: Vec<_> = found.into_iter().filter(|slug| scopes.allows_site(&self.name, slug)).collect();
        let name = printable(&clipped(name)).into_owned();
        match &allowed[..] {
            [slug] => {
                slugs().insert(slug.clone());
                Ok(Site::new(reader, slug))
            }
            // Whether the site exists is not this caller's to learn.
            [] if !scopes.allows_every_site(&self.name) => Err(self.out_of_scope()),
            [] => Err(Stop::failed(format!("there is no site '{name}'. unifi_list_sites shows them."))),
            slugs => {
                Err(Stop::failed(format!("'{name}' is the label of several sites. Give one of {}.", slugs.join(", "))))
            }
        }
    }
}
