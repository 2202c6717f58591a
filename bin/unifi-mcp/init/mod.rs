//! `init`: from a console's address to a working config file.

mod connect;
mod files;
mod snippets;

use std::{io::Write, path::PathBuf, process::ExitCode};

use anyhow::{Result, bail};
use controller::{Fingerprint, Origin};
use engine::{ControllerSettings, Settings};

use self::{files::Config, snippets::Client};
use common::terminal;

const DEFAULT_NAME: &str = "home";

/// Connect to a console, check the key, write the config file, and show how to add the server to your MCP client
///
/// On a terminal it asks for whatever the flags leave out. Run it again with another name to add a controller.
#[derive(clap::Args)]
pub struct InitArgs {
    /// The console's address, such as 192.168.1.1 or https://unifi.example:8443
    #[arg(long, value_parser = parse_origin)]
    url: Option<Origin>,

    /// What to call this controller [default: home]
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,

    /// The site that calls use unless they name another
    #[arg(long)]
    site: Option<String>,

    /// Trust only the certificate with this fingerprint
    #[arg(long, value_name = "HEX")]
    cert_sha256: Option<Fingerprint>,

    /// Trust the authority in this PEM file
    #[arg(long, value_name = "FILE", conflicts_with = "cert_sha256")]
    ca_file: Option<PathBuf>,

    /// A file that holds the API key, or - for standard input. The key is copied beside the config file
    #[arg(long, value_name = "FILE")]
    api_key_file: Option<PathBuf>,

    /// Log in as this local user, for a standalone controller, which has no API keys
    #[arg(long, conflicts_with = "api_key_file")]
    username: Option<String>,

    /// A file that holds that user's password, or - for standard input
    #[arg(long, value_name = "FILE", requires = "username")]
    password_file: Option<PathBuf>,

    /// Let the password login apply changes, and not only preview them
    #[arg(long, requires = "username")]
    password_writes: bool,

    /// Make an audit key and seal secrets under it, so that undo can restore a Wi-Fi password
    #[arg(long)]
    audit_key: bool,

    /// Do not offer an audit key
    #[arg(long, conflicts_with = "audit_key")]
    no_audit_key: bool,

    /// Replace a controller of the same name, and its key file, without asking
    #[arg(long)]
    force: bool,

    /// Print the snippet for this client only
    #[arg(long)]
    client: Option<Client>,
}

/// People type a bare address, or paste the page that they are on.
fn parse_origin(text: &str) -> Result<Origin, &'static str> {
    let (scheme, rest) = text.split_once("://").unwrap_or(("https", text));
    format!("{scheme}://{}", rest.split('/').next().unwrap_or_default()).parse()
}

fn parse_name(text: &str) -> Result<String, &'static str> {
    let name = if text.is_empty() { DEFAULT_NAME } else { text };
    ControllerSettings::check_name(name).map(|()| name.into())
}

pub async fn run(args: InitArgs) -> Result<ExitCode> {
    let attended = terminal::is_attended();
    let mut config = Config::open(std::path::absolute(Settings::config_path()?)?)?;
    let url = match &args.url {
        Some(url) => url.clone(),
        None if attended => terminal::ask("Console address (such as 192.168.1.1):", parse_origin)?,
        None => bail!("there is no terminal to ask on, so give --url and --api-key-file; see `unifi-mcp init --help`"),
    };
    let name = match &args.name {
        Some(name) => name.clone(),
        None if attended => terminal::ask(&format!("A name for it [{DEFAULT_NAME}]:"), parse_name)?,
        None => DEFAULT_NAME.into(),
    };
    if let Some(existing) = config.would_overwrite(&name).filter(|_| !args.force)
        && !(attended && terminal::confirm(&format!("{existing}. Replace it?"), false)?)
    {
        bail!("{existing}, so nothing was written. Choose another --name, or replace it with --force");
    }

    let connection = connect::connect(url, &args, attended).await?;
    let offer = "Keep secrets in the audit log, encrypted under a new key, so that undo can restore a Wi-Fi password?";
    if !config.has_audit_key()
        && (args.audit_key || (attended && !args.no_audit_key && terminal::confirm(offer, true)?))
    {
        config.add_audit_key()?;
    }
    config.set_controller(&name, &connection)?;
    config.save()?;
    writeln!(anstream::stdout(), "{}", snippets::render(args.client, config.path())?)?;
    eprintln!("`unifi-mcp doctor` checks it all, and `unifi-mcp call unifi_list_devices` gives a first answer.");
    Ok(ExitCode::SUCCESS)
}
