//! Each controller's address, credentials and trust.

use std::{collections::BTreeMap, time::Duration};

use controller::{Credential, Endpoint, Origin, Trust};
use model::{Secret, printable};

use super::{
    Settings, SettingsError, Writes, read_text_file,
    section::{Section, Variables, one_of},
};

const ACCESS_PORT: u16 = 12445;
const TIMEOUT_SECONDS: std::ops::RangeInclusive<f64> = 0.1..=600.0;

#[derive(Clone, Debug)]
pub struct ControllerSettings {
    pub network: Endpoint,
    /// Absent when Protect shares Network's address and credentials.
    pub protect: Option<Endpoint>,
    pub access: Option<Endpoint>,
    pub site: String,
    /// Already narrowed by the global setting.
    pub writes: Writes,
    pub password_writes: bool,
    /// Whether this is a simulator that the process itself started.
    pub stub: bool,
}

impl ControllerSettings {
    pub fn new(network: Endpoint, writes: Writes) -> Self {
        Self {
            network,
            protect: None,
            access: None,
            site: "default".into(),
            writes,
            password_writes: false,
            stub: false,
        }
    }

    /// A name must fit in a scope, in `--from NAME/SITE` and in a file's name.
    pub fn check_name(name: &str) -> Result<(), &'static str> {
        let plain =
            name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c));
        plain
            .then_some(())
            .ok_or("a controller's name starts with a letter or digit, and may also hold spaces and - _ .")
    }

    fn read(section: &mut Section<'_>, writes: Writes) -> Result<Self, SettingsError> {
        let mut given = Given::read(section)?;
        let credential = credential(section)?;
        let site = section.string("site")?;
        let narrower = section.parse("writes", one_of)?;
        let password_writes = section.flag("password_writes")?;
        let (mut protect, mut access) = (section.table("protect")?, section.table("access")?);
        finish_table(section)?;

        let url = given.url.take().ok_or_else(|| section.error("url", "is needed, such as https://unifi.example"))?;
        let mut network = Endpoint::new(url, credential.ok_or_else(|| no_credential(section))?, Trust::System);
        network.trust = given.trust.unwrap_or(network.trust);
        network.timeout = given.timeout.unwrap_or(network.timeout);

        let defaults = Self::new(network, narrower.map_or(writes, |narrower| writes.min(narrower)));
        Ok(Self {
            protect: protect_endpoint(&mut protect, &defaults.network)?,
            access: access_endpoint(&mut access, &defaults.network)?,
            site: site.unwrap_or(defaults.site),
            password_writes,
            ..defaults
        })
    }
}

pub fn read_all(
    mut tables: Section<'_>,
    variables: &Variables,
    writes: Writes,
) -> Result<BTreeMap<String, ControllerSettings>, SettingsError> {
    let mut controllers = BTreeMap::new();
    for name in tables.keys() {
        ControllerSettings::check_name(&name).map_err(|problem| tables.error(&name, problem))?;
        controllers.insert(name.clone(), ControllerSettings::read(&mut tables.table(&name)?, writes)?);
    }
    let mut environment = Section::empty(variables);
    environment.overlay("UNIFI_");
    if environment.keys().iter().any(|key| key == "url") {
        controllers.insert(Settings::DEFAULT_CONTROLLER.into(), ControllerSettings::read(&mut environment, writes)?);
    }
    Ok(controllers)
}

/// With no controllers at all there is nothing to check against, as under `--stub`.
pub fn require_known(name: &str, names: &[&str]) -> Result<(), String> {
    if names.is_empty() || names.contains(&name) {
        return Ok(());
    }
    Err(format!("there is no controller '{}'; the controllers are {}", printable(name), names.join(", ")))
}

/// Other programs use `UNIFI_*` variables too, so only the file's keys must all be known.
fn finish_table(section: &Section<'_>) -> Result<(), SettingsError> {
    if section.is_from_variables() { Ok(()) } else { section.finish() }
}

/// The settings that every endpoint takes.
struct Given {
    url: Option<Origin>,
    trust: Option<Trust>,
    timeout: Option<Duration>,
}

impl Given {
    fn read(section: &mut Section<'_>) -> Result<Self, SettingsError> {
        let authority =
            section.path("ca_file")?.map(|path| Ok::<_, String>(Trust::from_ca_pem(&read_text_file(&path)?)?));
        let authority = authority.transpose().map_err(|problem| section.error("ca_file", problem))?;
        let pin = section.parse("cert_sha256", str::parse)?.map(Trust::Pin);
        if authority.is_some() && pin.is_some() {
            return Err(
                section.error("cert_sha256", format!("cannot be given together with {}", section.name("ca_file")))
            );
        }
        let timeout = section.parse("timeout", |text| {
            let seconds = text.parse().ok().filter(|seconds| TIMEOUT_SECONDS.contains(seconds));
            seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, from 0.1 to 600")
        })?;
        Ok(Self { url: section.parse("url", str::parse)?, trust: pin.or(authority), timeout })
    }

    fn is_empty(&self) -> bool {
        self.url.is_none() && self.trust.is_none() && self.timeout.is_none()
    }

    /// Fills the gaps from Network's endpoint. Its pin is for one certificate, so it holds only at its own address.
    fn beside(self, network: &Endpoint, default_url: Origin, credential: Credential) -> Endpoint {
        let url = self.url.unwrap_or(default_url);
        let shares_trust = url == network.url || !matches!(network.trust, Trust::Pin(_));
        let trust = self.trust.unwrap_or(if shares_trust { network.trust.clone() } else { Trust::System });
        Endpoint { url, credential, trust, timeout: self.timeout.unwrap_or(network.timeout) }
    }
}

fn protect_endpoint(section: &mut Section<'_>, network: &Endpoint) -> Result<Option<Endpoint>, SettingsError> {
    let (given, own) = (Given::read(section)?, credential(section)?);
    finish_table(section)?;
    let credential = match own {
        Some(own) => own,
        None if given.is_empty() => return Ok(None),
        // One console's credentials are never sent to another.
        None if given.url.as_ref().is_some_and(|url| *url != network.url) => return Err(no_credential(section)),
        None => network.credential.clone(),
    };
    Ok(Some(given.beside(network, network.url.clone(), credential)))
}

fn access_endpoint(section: &mut Section<'_>, network: &Endpoint) -> Result<Option<Endpoint>, SettingsError> {
    let (given, token) = (Given::read(section)?, header_secret(section, "token")?);
    finish_table(section)?;
    match token {
        Some(token) => Ok(Some(given.beside(network, network.url.with_port(ACCESS_PORT), Credential::Bearer(token)))),
        None if given.is_empty() => Ok(None),
        None => Err(section.error(&secret_key(section, "token"), "is needed; make one in Access's own settings")),
    }
}

fn credential(section: &mut Section<'_>) -> Result<Option<Credential>, SettingsError> {
    match (header_secret(section, "api_key")?, section.string("username")?, section.secret("password")?) {
        (None, None, None) => Ok(None),
        (Some(key), None, None) => Ok(Some(Credential::ApiKey(key))),
        (None, Some(username), Some(password)) => Ok(Some(Credential::Password { username, password })),
        (Some(_), ..) => Err(section.error(
            &secret_key(section, "api_key"),
            format!("give either a key, or {} and its password, but not both", section.name("username")),
        )),
        (None, Some(_), None) => Err(section.error(&secret_key(section, "password"), "is needed with a user name")),
        (None, None, Some(_)) => Err(section.error("username", "is needed with a password")),
    }
}

fn header_secret(section: &mut Section<'_>, key: &str) -> Result<Option<Secret>, SettingsError> {
    let secret = section.secret(key)?;
    if secret.as_ref().is_some_and(|secret| !secret.expose().bytes().all(|byte| byte.is_ascii_graphic())) {
        return Err(section.error(&secret_key(section, key), "expected the key alone, with no spaces, on one line"));
    }
    Ok(secret)
}

/// The usual way to give a secret in this section.
fn secret_key(section: &Section<'_>, key: &str) -> String {
    if section.is_from_variables() { key.into() } else { format!("{key}_file") }
}

fn no_credential(section: &Section<'_>) -> SettingsError {
    let problem = "is needed, or else a user name and password; keys are made on the console's Integrations page";
    section.error(&secret_key(section, "api_key"), problem)
}
