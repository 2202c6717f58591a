//! The one site that a report is about.

use anyhow::{Context, Result};
use commands::Site;
use engine::{Answer, Call, Caller, Consent, ControllerSettings, Engine, Settings};
use model::printable;
use serde_json::Value;

pub struct Target {
    pub engine: Engine,
    pub controller: String,
    pub settings: ControllerSettings,
    /// As the person named it, if it is not the configured one.
    site: Option<String>,
}

impl Target {
    pub fn new(all: Settings, controller: Option<String>, site: Option<String>) -> Result<Self> {
        let controller = controller.or(all.default_controller.clone());
        let controller =
            controller.context("there is no default controller. Give --controller, or run `unifi-mcp init`")?;

        let unknown = || format!("there is no controller '{}'. `unifi-mcp doctor` lists them", printable(&controller));
        let settings = all.controllers.get(&controller).with_context(unknown)?.clone();
        Ok(Self { engine: Engine::new(all), controller, settings, site })
    }

    pub fn site_name(&self) -> &str {
        self.site.as_deref().unwrap_or(&self.settings.site)
    }

    /// A new view, with nothing read yet.
    pub async fn site(&self) -> commands::Result<Site> {
        self.engine.site(Some(&self.controller), self.site.as_deref()).await
    }

    /// The arguments, with the controller and the site.
    pub fn aimed(&self, mut arguments: Value) -> Value {
        arguments["controller"] = self.controller.as_str().into();
        if let Some(site) = &self.site {
            arguments["site"] = site.as_str().into();
        }
        arguments
    }

    pub async fn call(&self, tool: &str, arguments: Value, consent: Consent) -> Answer {
        let caller = Caller::local("doctor", engine::Origin::Shell);
        self.engine.call(Call { tool: tool.into(), arguments: self.aimed(arguments), caller, consent }).await
    }
}
