//! Where a console is and how to get in.

use std::{fmt, str::FromStr, time::Duration};

use model::Secret;
use reqwest::Url;

use crate::Trust;

/// An HTTPS origin: a host and a port, and nothing else.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin(Url);

impl Origin {
    /// The name or address, without an IPv6 address's brackets.
    pub fn hostname(&self) -> &str {
        self.0.host_str().unwrap_or_default().trim_matches(['[', ']'])
    }

    pub fn port(&self) -> u16 {
        self.0.port().unwrap_or(443)
    }

    /// The host, with its port unless that is 443.
    pub fn host(&self) -> &str {
        self.0.authority()
    }

    pub fn with_port(&self, port: u16) -> Self {
        let mut url = self.0.clone();
        url.set_port(Some(port)).expect("an HTTPS URL can have a port");
        Self(url)
    }

    pub(crate) fn join<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.0.clone();
        url.path_segments_mut().expect("an HTTPS URL has a path").clear().extend(segments);
        url
    }
}

impl FromStr for Origin {
    /// Never quotes the text, which may hold a password.
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = Url::parse(text).map_err(|_| "expected an address such as https://unifi.example")?;
        if url.scheme() != "https" {
            Err("the address must start with https://")
        } else if !url.username().is_empty() || url.password().is_some() {
            Err("the address must not hold a user name or password")
        } else if url.path() != "/" || url.query().is_some() || url.fragment().is_some() {
            Err("the address must end after the host and port, with no path or query")
        } else {
            Ok(Self(url))
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "https://{}", self.host())
    }
}

#[derive(Clone, Debug)]
pub enum Credential {
    ApiKey(Secret),
    Password {
        username: String,
        password: Secret,
    },
    /// A token of the Access developer API.
    Bearer(Secret),
}

impl Credential {
    pub fn secret(&self) -> &Secret {
        match self {
            Self::ApiKey(secret) | Self::Password { password: secret, .. } | Self::Bearer(secret) => secret,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Endpoint {
    pub url: Origin,
    pub credential: Credential,
    pub trust: Trust,
    /// How long one request may take.
    pub timeout: Duration,
}

impl Endpoint {
    /// Short enough for a write and its read-back to both time out within the minute that MCP clients wait.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);

    pub fn new(url: Origin, credential: Credential, trust: Trust) -> Self {
        Self { url, credential, trust, timeout: Self::DEFAULT_TIMEOUT }
    }
}
