//! Settling trust, the credential and the site, each proved against the console.

use std::{
    io::{Read, stdin},
    path::{Path, PathBuf},
};

use anyhow::{Context, Error, Result, bail, ensure};
use commands::storage::{self, SiteRow};
use common::terminal;
use controller::{Controller, Credential, Endpoint, Origin, Reader, Trust, handshake};
use engine::{read_secret_file, read_text_file};
use model::Secret;

use super::InitArgs;
use crate::doctor::{find_site, name_sites};

/// Few enough not to lock an account.
const ATTEMPTS: usize = 3;
const MAX_SECRET_BYTES: u64 = 4096;

pub struct Connection {
    pub endpoint: Endpoint,
    pub ca_file: Option<PathBuf>,
    pub site: String,
    pub password_writes: bool,
}

pub async fn connect(url: Origin, args: &InitArgs, attended: bool) -> Result<Connection> {
    let trust = trust(&url, args, attended).await?;
    let typed = args.api_key_file.is_none() && args.password_file.is_none();
    ensure!(
        attended || !typed,
        "there is no terminal to ask on, so give --api-key-file, or --username and --password-file"
    );
    let mut attempts = 1;
    let (endpoint, reader, sites) = loop {
        let endpoint = Endpoint::new(url.clone(), credential(args)?, trust.clone());
        let reader = Controller::new(endpoint.clone(), None, None).reader();
        match storage::sites(&reader).await {
            Ok(sites) => break (endpoint, reader, sites),
            Err(error) if typed && attempts < ATTEMPTS => eprintln!("  That did not work: {error}."),
            Err(error) => bail!("nothing was written, because {error}"),
        }
        attempts += 1;
    };
    eprintln!("The console accepts it.");
    let ask_about_writes = attended && matches!(endpoint.credential, Credential::Password { .. });
    let password_writes = args.password_writes
        || (ask_about_writes && terminal::confirm("May this login apply changes, and not only preview them?", false)?);
    let ca_file = args.ca_file.as_ref().map(std::path::absolute).transpose()?;
    let site = site(&reader, &sites, args.site.as_deref(), attended).await?;
    Ok(Connection { site, endpoint, ca_file, password_writes })
}

async fn trust(url: &Origin, args: &InitArgs, attended: bool) -> Result<Trust> {
    let trust = match (&args.ca_file, args.cert_sha256) {
        (Some(path), _) => {
            Trust::from_ca_pem(&read_text_file(path).map_err(Error::msg)?).map_err(Error::msg).context("--ca-file")?
        }
        (None, Some(pin)) => Trust::Pin(pin),
        (None, None) => Trust::System,
    };
    let Err(error) = handshake(url, &trust).await else { return Ok(trust) };
    let (Some(fingerprint), Trust::System) = (error.fingerprint(), trust) else { bail!(error) };
    eprintln!(
        "This system does not trust the certificate of {}, which is usual for a console. Its SHA-256 fingerprint is\n\n  \
         {fingerprint}\n\nYour browser shows the same among the certificate's details, on the console's page.",
        url.host()
    );
    ensure!(attended, "nothing was written. If that is your console's, run again with --cert-sha256 {fingerprint}");
    ensure!(terminal::confirm("Trust this certificate, and no other?", false)?, "nothing was written");
    Ok(Trust::Pin(fingerprint))
}

fn credential(args: &InitArgs) -> Result<Credential> {
    let username = match &args.username {
        Some(username) => username.clone(),
        None => {
            let key = match &args.api_key_file {
                Some(path) => read_secret(path)?,
                None => terminal::ask_secret(
                    "API key, from the console's Integrations page (hidden; Enter to use a password):",
                )?,
            };
            if !key.expose().trim().is_empty() {
                return Ok(Credential::ApiKey(Secret::new(key.expose().trim())));
            }
            terminal::ask("Local user name:", |name| {
                Some(name.to_owned()).filter(|name| !name.is_empty()).ok_or("expected a name")
            })?
        }
    };
    let password =
        args.password_file.as_deref().map_or_else(|| terminal::ask_secret("Password (hidden):"), read_secret)?;
    Ok(Credential::Password { username, password })
}

fn read_secret(path: &Path) -> Result<Secret> {
    if path != "-" {
        return read_secret_file(path).map_err(Error::msg);
    }
    let mut text = String::new();
    stdin().take(MAX_SECRET_BYTES).read_to_string(&mut text).context("cannot read standard input")?;
    ensure!(!text.trim().is_empty(), "standard input is empty");
    Ok(Secret::new(text.trim_matches(['\u{feff}', '\r', '\n'])))
}

async fn site(reader: &Reader, sites: &[SiteRow], wanted: Option<&str>, attended: bool) -> Result<String> {
    match (wanted, sites) {
        (_, []) => bail!("this account can see no site. Give it a role in Network, then run init again"),
        (Some(wanted), _) => find_site(reader, wanted, sites).await,
        (None, [only]) => Ok(only.name.clone()),
        (None, _) if attended => {
            eprintln!("The sites are {}.", name_sites(sites));
            loop {
                let reply = terminal::ask("Which should calls use [default]?", |reply| Ok(reply.to_owned()))?;
                match find_site(reader, if reply.is_empty() { "default" } else { &reply }, sites).await {
                    Ok(slug) => break Ok(slug),
                    Err(problem) => eprintln!("  {problem}"),
                }
            }
        }
        (None, _) => find_site(reader, "default", sites).await.context("choose a site with --site"),
    }
}
