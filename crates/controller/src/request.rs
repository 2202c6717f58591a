//! Requests as plain values.

use model::Module;
use reqwest::{Method, Url};
use serde_json::Value;

use crate::{Error, Origin, envelope::Envelope, login::Platform};

/// A family of routes, which share a base path and an envelope.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Api {
    /// The root of the Network application. Paths under `api/` have the legacy envelope; others have none.
    Network,
    /// `api/s/{site}`
    Legacy(String),
    /// `v2/api/site/{site}`
    V2(String),
    /// `integration/v1`, Network's official API.
    Integration,
    ProtectPrivate,
    ProtectOfficial,
    /// The Access developer API.
    Access,
}

impl Api {
    pub fn module(&self) -> Module {
        match self {
            Self::Network | Self::Legacy(_) | Self::V2(_) | Self::Integration => Module::Network,
            Self::ProtectPrivate | Self::ProtectOfficial => Module::Protect,
            Self::Access => Module::Access,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub(crate) method: Method,
    pub(crate) api: Api,
    segments: Vec<String>,
    query: Vec<(String, String)>,
    pub(crate) body: Option<Value>,
}

impl Request {
    fn new(method: Method, api: Api, path: &str) -> Self {
        Self { method, api, segments: Vec::new(), query: Vec::new(), body: None }.path(path)
    }

    pub fn get(api: Api, path: &str) -> Self {
        Self::new(Method::GET, api, path)
    }

    pub fn post(api: Api, path: &str) -> Self {
        Self::new(Method::POST, api, path)
    }

    pub fn put(api: Api, path: &str) -> Self {
        Self::new(Method::PUT, api, path)
    }

    pub fn patch(api: Api, path: &str) -> Self {
        Self::new(Method::PATCH, api, path)
    }

    pub fn delete(api: Api, path: &str) -> Self {
        Self::new(Method::DELETE, api, path)
    }

    /// Appends an opaque id as exactly one path segment, whatever it holds.
    pub fn segment(mut self, id: &str) -> Self {
        self.segments.push(id.into());
        self
    }

    /// Appends fixed path, which may have slashes. Never give it a caller's text.
    pub fn path(mut self, path: &str) -> Self {
        self.segments.extend(path.split('/').filter(|part| !part.is_empty()).map(String::from));
        self
    }

    pub fn query(mut self, key: &str, value: impl ToString) -> Self {
        self.query.push((key.into(), value.to_string()));
        self
    }

    pub fn json(mut self, body: Value) -> Self {
        self.body = Some(body);
        self
    }

    fn starts_with(&self, path: &[&str]) -> bool {
        self.segments.iter().take(path.len()).eq(path)
    }

    /// Whether this is a GET, or one of the POSTs that are known to change nothing.
    pub(crate) fn only_reads(&self) -> bool {
        let command = self.body.as_ref().and_then(|body| body["cmd"].as_str());
        let is_query = match self.api {
            Api::Legacy(_) if self.starts_with(&["cmd"]) => {
                matches!(command, Some("list-backups" | "speedtest-status"))
            }
            Api::Legacy(_) => self.starts_with(&["stat"]),
            Api::V2(_) => self.starts_with(&["system-log"]) || self.segments == ["traffic-flows"],
            Api::Access => self.segments == ["system", "logs"],
            _ => false,
        };
        self.method == Method::GET || (self.method == Method::POST && is_query)
    }

    pub(crate) fn envelope(&self) -> Envelope {
        match self.api {
            Api::Legacy(_) => Envelope::Legacy,
            Api::Network if self.starts_with(&["api"]) => Envelope::Legacy,
            Api::Access => Envelope::Access,
            _ => Envelope::None,
        }
    }

    pub(crate) fn url(&self, origin: &Origin, platform: Platform) -> Result<Url, Error> {
        let application: &[&str] = match (self.api.module(), platform) {
            (Module::Network, Platform::UnifiOs) => &["proxy", "network"],
            (Module::Protect, Platform::UnifiOs) => &["proxy", "protect"],
            (Module::Protect, Platform::Standalone) => return Err(Error::NoProtect),
            (Module::Network, Platform::Standalone) | (Module::Access, _) => &[],
        };
        let base: &[&str] = match &self.api {
            Api::Network => &[],
            Api::Legacy(site) => &["api", "s", site],
            Api::V2(site) => &["v2", "api", "site", site],
            Api::Integration | Api::ProtectOfficial => &["integration", "v1"],
            Api::ProtectPrivate => &["api"],
            Api::Access => &["api", "v1", "developer"],
        };
        let segments = application.iter().chain(base).copied().chain(self.segments.iter().map(String::as_str));
        // URL parsers drop tabs and newlines, which could turn what is left into `..`.
        if segments.clone().any(|segment| matches!(segment, "" | "." | "..") || segment.contains(char::is_control)) {
            return Err(Error::BadId);
        }
        let mut url = origin.join(segments);
        if !self.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&self.query);
        }
        Ok(url)
    }
}
