//! The config file and the key files beside it. The rest of an existing file, comments too, stays as it was.

use std::{
    fs::{self, DirBuilder},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Error, Result, anyhow};
use controller::{Credential, Trust};
use engine::read_text_file;
use tempfile::NamedTempFile;
use toml_edit::{DocumentMut, Item, Table, value};

use super::connect::Connection;

const AUDIT_KEY_FILE: &str = "audit.key";

pub struct Config {
    path: PathBuf,
    document: DocumentMut,
}

impl Config {
    pub fn open(path: PathBuf) -> Result<Self> {
        let text = if path.exists() { read_text_file(&path).map_err(Error::msg)? } else { String::new() };
        // The parser's own text quotes the line, which may hold a secret.
        let document = text.parse::<DocumentMut>().ok();
        let document = document.filter(|document| document.get("controllers").is_none_or(Item::is_table_like));
        let damaged = || anyhow!("{} is not a valid config file; `unifi-mcp doctor` says why", path.display());
        Ok(Self { document: document.ok_or_else(damaged)?, path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn controllers(&self) -> Vec<String> {
        let tables = self.document.get("controllers").and_then(Item::as_table_like);
        tables.iter().flat_map(|tables| tables.iter()).map(|(name, _)| name.into()).collect()
    }

    /// What a controller of this name would replace.
    pub fn would_overwrite(&self, name: &str) -> Option<String> {
        if self.controllers().iter().any(|existing| existing == name) {
            return Some(format!("{} already has a controller '{name}'", self.path.display()));
        }
        let path = self.path.with_file_name(secret_file(name));
        path.exists().then(|| format!("{} already exists", path.display()))
    }

    pub fn has_audit_key(&self) -> bool {
        self.document.contains_key("audit_key_file") || self.document.contains_key("audit_key_env")
    }

    /// A key that is already there is kept, since records may be sealed under it.
    pub fn add_audit_key(&mut self) -> Result<()> {
        let path = self.path.with_file_name(AUDIT_KEY_FILE);
        if !path.exists() {
            let mut key = [0; 32];
            getrandom::fill(&mut key).map_err(|error| anyhow!("cannot make a random key: {error}"))?;
            write_private(&path, &format!("{}\n", hex::encode(key)))?;
        }
        self.document["audit_key_file"] = value(AUDIT_KEY_FILE);
        self.document["audit_seal_secrets"] = value(true);
        Ok(())
    }

    pub fn set_controller(&mut self, name: &str, connection: &Connection) -> Result<()> {
        let Connection { endpoint, ca_file, site, password_writes } = connection;
        write_private(
            &self.path.with_file_name(secret_file(name)),
            &format!("{}\n", endpoint.credential.secret().expose()),
        )?;
        // Calls that name no controller have gone to the only one, and should go on doing so.
        if let [only] = self.controllers().as_slice()
            && only != name
        {
            self.document.entry("default_controller").or_insert(value(only));
        }
        let mut tables = Table::new();
        tables.set_implicit(true);
        let table = self.document.entry("controllers").or_insert(tables.into())[name].or_insert(toml_edit::table());
        let table = table.as_table_like_mut().with_context(|| format!("controllers.{name} is not a table"))?;
        // Its other keys stay: replacing a key must not lift `writes = "preview"`.
        let stale = ["api_key", "username", "password", "ca_file", "cert_sha256"];
        let keys: Vec<_> = table.iter().map(|(key, _)| key.to_owned()).collect();
        for key in keys.iter().filter(|key| stale.iter().any(|start| key.starts_with(start))) {
            table.remove(key);
        }
        table.insert("url", value(endpoint.url.to_string()));
        table.insert("site", value(site));
        if let Credential::Password { username, .. } = &endpoint.credential {
            table.insert("username", value(username));
            table.insert("password_file", value(secret_file(name)));
            table.insert("password_writes", value(*password_writes));
        } else {
            table.insert("api_key_file", value(secret_file(name)));
        }
        if let Trust::Pin(fingerprint) = endpoint.trust {
            table.insert("cert_sha256", value(fingerprint.to_string()));
        } else if let Some(path) = ca_file {
            table.insert("ca_file", value(path.display().to_string()));
        }
        Ok(())
    }

    pub fn save(&self) -> Result<()> {
        // A config file is often a link into a dotfiles repository.
        write_private(&fs::canonicalize(&self.path).unwrap_or(self.path.clone()), &self.document.to_string())
    }
}

fn secret_file(controller: &str) -> String {
    format!("{controller}.secret")
}

/// All or nothing, and readable only by its owner from the first byte.
fn write_private(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let folder = path.parent().context("it has no folder")?;
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        anyhow::Ok(file.persist(path)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    eprintln!("Wrote {}", path.display());
    Ok(())
}
