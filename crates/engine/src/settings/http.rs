//! The settings of `--http`: who may call, and under which names.

use std::{collections::HashSet, path::PathBuf};

use model::Secret;
use sha2::{Digest, Sha256};

use super::{SettingsError, controllers::require_known, section::Section};
use crate::Scopes;

#[derive(Clone, Debug, Default)]
pub struct HttpSettings {
    /// Names that the `Host` header may have, besides loopback's and the address that is served.
    pub allowed_hosts: Vec<String>,
    /// The web origins whose pages may call.
    pub allowed_origins: Vec<String>,
    pub tls: Option<TlsFiles>,
    /// The operator's word that a proxy provides TLS.
    pub behind_tls_proxy: bool,
}

#[derive(Clone, Debug)]
pub struct TlsFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

impl HttpSettings {
    pub(super) fn read(top: &mut Section<'_>) -> Result<Self, SettingsError> {
        let tls = match (top.path("http_tls_cert_file")?, top.path("http_tls_key_file")?) {
            (Some(certificate), Some(key)) => Some(TlsFiles { certificate, key }),
            (None, None) => None,
            (Some(_), None) => return Err(top.error("http_tls_key_file", "is needed with a certificate")),
            (None, Some(_)) => return Err(top.error("http_tls_cert_file", "is needed with a key")),
        };
        let host = |host: &str| match host.contains(['/', '*', ' ']) {
            false => Ok(host.to_lowercase()),
            true => Err("expected a host, such as mcp.example or mcp.example:8443"),
        };
        let origin = |origin: &str| match origin.trim_end_matches('/').split_once("://") {
            Some((scheme, rest)) if host(rest).is_ok() => Ok(format!("{scheme}://{rest}").to_lowercase()),
            _ => Err("expected an origin, such as https://app.example"),
        };
        Ok(Self {
            allowed_hosts: top.list("http_allowed_hosts", host)?.unwrap_or_default(),
            allowed_origins: top.list("http_allowed_origins", origin)?.unwrap_or_default(),
            tls,
            behind_tls_proxy: top.flag("http_behind_tls_proxy")?,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Token {
    pub client_id: String,
    pub secret: Secret,
    pub scopes: Scopes,
}

impl Token {
    /// Entries are separated by commas or lines. Errors give only an entry's number, since any part may be its token.
    pub(super) fn read_all(top: &mut Section<'_>, controllers: &[&str]) -> Result<Vec<Self>, SettingsError> {
        let Some(text) = top.secret("auth_tokens")? else { return Ok(Vec::new()) };
        let lines = text.expose().lines().filter(|line| !line.trim_start().starts_with('#'));
        let (mut tokens, mut seen) = (Vec::new(), HashSet::new());
        for entry in lines.flat_map(|line| line.split(',')).filter(|entry| !entry.trim().is_empty()) {
            let error = |problem| top.error("auth_tokens", format!("entry {}: {problem}", tokens.len() + 1));
            let token = Self::parse(entry, controllers).map_err(error)?;
            if !seen.insert(Sha256::digest(token.secret.expose())) {
                return Err(error("its token is also an earlier entry's".into()));
            }
            tokens.push(token);
        }
        Ok(tokens)
    }

    fn parse(entry: &str, controllers: &[&str]) -> Result<Self, String> {
        let mut parts = entry.splitn(3, ':').map(str::trim);
        let mut required =
            || parts.next().filter(|part| !part.is_empty()).ok_or("expected client_id:token[:scope|scope]");
        let (client_id, secret) = (required()?, required()?);
        if !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("a token is ASCII, with no spaces".into());
        }
        let scopes = parts.next().map_or(Ok(Scopes::all()), str::parse)?;
        scopes.named_controllers().try_for_each(|name| require_known(name, controllers))?;
        Ok(Self { client_id: client_id.into(), secret: Secret::new(secret), scopes })
    }
}
