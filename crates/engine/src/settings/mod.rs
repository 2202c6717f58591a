//! Settings, from variables and a TOML file. Loading contacts nothing.

mod controllers;
mod files;
mod http;
mod policy;
mod section;

#[cfg(test)]
mod tests;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use audit::LogSettings;
use etcetera::BaseStrategy;
use model::Module;

pub use self::{
    controllers::ControllerSettings,
    files::{read_secret_file, read_text_file},
    http::{HttpSettings, TlsFiles, Token},
    policy::{DenyPattern, Listing, Writes},
};
use section::{Section, Variables, one_of};

const FOLDER: &str = "unifi-mcp";
const MIN_AUDIT_KEY_CHARS: usize = 16;
const MIN_ROTATE_BYTES: u64 = 1024;

/// A setting that stops start-up. It never quotes a secret.
#[derive(Debug, thiserror::Error)]
#[error("{setting}: {problem}")]
pub struct SettingsError {
    setting: String,
    problem: String,
}

impl SettingsError {
    fn new(setting: impl ToString, problem: impl ToString) -> Self {
        Self { setting: setting.to_string(), problem: problem.to_string() }
    }
}

#[derive(Clone)]
pub struct Settings {
    /// The config file that was read, if any.
    pub file: Option<PathBuf>,
    pub controllers: BTreeMap<String, ControllerSettings>,
    /// The controller of a call that names none: the one so configured, the only one, or the one called `default`.
    pub default_controller: Option<String>,
    pub writes: Writes,
    pub deny: Vec<DenyPattern>,
    pub modules: Vec<Module>,
    pub tools: Listing,
    pub tokens: Vec<Token>,
    pub audit: LogSettings,
    pub http: HttpSettings,
}

impl Settings {
    /// The controller that `UNIFI_URL` defines.
    pub const DEFAULT_CONTROLLER: &str = "default";

    pub fn load() -> Result<Self, SettingsError> {
        let (variables, file) = Self::sources();
        Self::from_sources(&variables, file.as_deref())
    }

    /// Only the log's settings, so that a log can be reviewed when a controller's are broken.
    pub fn load_audit() -> Result<LogSettings, SettingsError> {
        let (variables, file) = Self::sources();
        let mut top = file.map_or(Ok(Section::empty(&variables)), |path| Section::from_file(&path, &variables))?;
        top.overlay("MCP_UNIFI_");
        log_settings(&mut top)
    }

    fn sources() -> (Variables, Option<PathBuf>) {
        let mut variables = Variables::process();
        let named = variables.take_config_path();
        (variables, named.or_else(|| Self::default_config_path().ok().filter(|path| path.exists())))
    }

    /// Where [`Self::load`] looks for the config file, whether or not it exists.
    pub fn config_path() -> Result<PathBuf, SettingsError> {
        Variables::process().take_config_path().map_or_else(Self::default_config_path, Ok)
    }

    /// No controllers, and every default. Reads neither the environment nor a file.
    pub fn new(audit: LogSettings) -> Self {
        Self {
            file: None,
            controllers: BTreeMap::new(),
            default_controller: None,
            writes: Writes::Confirm,
            deny: Vec::new(),
            modules: vec![Module::Network],
            tools: Listing::Core,
            tokens: Vec::new(),
            audit,
            http: HttpSettings::default(),
        }
    }

    fn default_config_path() -> Result<PathBuf, SettingsError> {
        Ok(user_folders("MCP_UNIFI_CONFIG")?.config_dir().join(FOLDER).join("config.toml"))
    }

    fn from_sources(variables: &Variables, file: Option<&Path>) -> Result<Self, SettingsError> {
        let mut top = file.map_or(Ok(Section::empty(variables)), |path| Section::from_file(path, variables))?;
        let tables = top.table("controllers")?;
        top.overlay("MCP_UNIFI_");

        let mut settings = Self::new(log_settings(&mut top)?);
        settings.file = file.map(Path::to_owned);
        settings.writes = top.parse("writes", one_of)?.unwrap_or(settings.writes);
        if top.flag("readonly")? {
            settings.writes = Writes::Off;
        }
        settings.deny = top.list("deny", str::parse)?.unwrap_or_default();
        settings.modules = top.list("modules_enabled", one_of)?.unwrap_or(settings.modules);
        settings.tools = top.parse("tools", one_of)?.unwrap_or(settings.tools);
        settings.http = HttpSettings::read(&mut top)?;

        settings.controllers = controllers::read_all(tables, variables, settings.writes)?;
        let names: Vec<_> = settings.controllers.keys().map(String::as_str).collect();
        settings.tokens = Token::read_all(&mut top, &names)?;
        let chosen =
            top.parse("default_controller", |name| controllers::require_known(name, &names).map(|()| name.into()))?;
        let obvious = names.iter().find(|name| names.len() == 1 || **name == Self::DEFAULT_CONTROLLER);
        settings.default_controller = chosen.or(obvious.map(|name| name.to_string()));
        top.finish()?;
        Ok(settings)
    }
}

fn user_folders(setting: &str) -> Result<impl BaseStrategy + use<>, SettingsError> {
    etcetera::choose_base_strategy().map_err(|_| SettingsError::new(setting, "must be set, as there is no home folder"))
}

fn log_settings(top: &mut Section<'_>) -> Result<LogSettings, SettingsError> {
    let path = match top.path("audit_path")? {
        Some(path) => path,
        None => {
            let folders = user_folders("MCP_UNIFI_AUDIT_PATH")?;
            folders.state_dir().unwrap_or(folders.data_dir()).join(FOLDER).join("audit.jsonl")
        }
    };
    let mut log = LogSettings::file(path);
    log.sinks = top.list("audit_sink", one_of)?.unwrap_or(log.sinks);
    log.syslog = top.parse("audit_syslog_address", str::parse)?.unwrap_or(log.syslog);
    let bytes = |text: &str| text.parse().ok().filter(|bytes| *bytes >= MIN_ROTATE_BYTES);
    let rotate =
        top.parse("audit_rotate_bytes", |text| bytes(text).ok_or(format!("expected {MIN_ROTATE_BYTES} or more")))?;
    log.rotate_bytes = rotate.unwrap_or(log.rotate_bytes);
    log.key = top.secret("audit_key")?;
    if log.key.as_ref().is_some_and(|key| key.expose().len() < MIN_AUDIT_KEY_CHARS) {
        let problem =
            format!("the key needs {MIN_AUDIT_KEY_CHARS} characters or more; `openssl rand -hex 32` makes one");
        return Err(top.error("audit_key_file", problem));
    }
    log.seal_secrets = top.flag("audit_seal_secrets")?;
    if log.seal_secrets && log.key.is_none() {
        return Err(top.error("audit_seal_secrets", format!("needs {}", top.name("audit_key_file"))));
    }
    Ok(log)
}
