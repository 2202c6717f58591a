//! What can go wrong. Each text is a cause and a next step, without the last full stop, and quotes no page or secret.

use std::{fmt, time::Duration};

use model::Module;

use crate::{Fingerprint, wire::MAX_RESPONSE_BYTES};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot reach {host} ({cause}). Check the address, the port and that the console is up")]
    Unreachable { host: String, cause: String },
    #[error(
        "the certificate of {host} {problem}. Its SHA-256 fingerprint is {fingerprint}. If that is your console's, pin it \
         with UNIFI_CERT_SHA256 (or cert_sha256 in the config file)"
    )]
    Untrusted { host: String, problem: &'static str, fingerprint: Fingerprint },
    #[error(
        "{host} has an X.509 version 1 certificate, which cannot be verified even when pinned. Install a current \
         certificate on the controller"
    )]
    ObsoleteCertificate { host: String },
    #[error("cannot set up TLS ({0}). Check that the port serves HTTPS, or pin the certificate with UNIFI_CERT_SHA256")]
    Tls(String),
    #[error("the controller did not answer within {0:?}. Check that it is up, or raise UNIFI_TIMEOUT")]
    Timeout(Duration),
    #[error("the connection ended before the controller's answer did ({0}). Check whether the console is restarting")]
    Disconnected(String),
    #[error("the controller's answer is larger than {} MiB, or than memory allows. Ask for less at a time", MAX_RESPONSE_BYTES >> 20)]
    TooLarge,
    #[error(
        "the controller answered with a web page (HTTP {0}) instead of data. The console may be starting, the application \
         may not be installed, or the URL may be wrong"
    )]
    WebPage(u16),
    #[error(
        "the controller answered with a redirect (HTTP {0}), which is never followed. Check the URL; a standalone \
         controller takes a user name and password, not an API key"
    )]
    Redirect(u16),
    #[error("the controller's answer is malformed ({0}). Try again, and report the controller's version if it lasts")]
    Malformed(String),
    #[error("{0}")]
    Refused(Box<Refusal>),
    #[error(
        "the controller refused the user name or password. Correct them and restart; until then logins are paused for \
         minutes at a time, so as not to lock the account"
    )]
    WrongPassword,
    #[error("the account needs multi-factor authentication (MFA). Use an API key, or a local account without MFA")]
    Mfa,
    #[error(
        "the controller is refusing logins because there were too many (HTTP 429). Wait a minute, or use an API key"
    )]
    LoginThrottled,
    #[error("this needs the official API, which a password login does not open. Use an API key")]
    NeedsApiKey,
    #[error(
        "this is a standalone Network controller, which has no Protect. Set UNIFI_PROTECT_URL to the console that has"
    )]
    NoProtect,
    #[error("UniFi Access has its own token. Set UNIFI_ACCESS_TOKEN (or token_file in the controller's access table)")]
    NoAccessToken,
    #[error("the API key or token holds characters that cannot be sent. Copy it again")]
    BadCredential,
    #[error("an id is empty, is `.` or `..`, or holds a control character. Give an id that a list tool returned")]
    BadId,
    #[error("a request that may write was made as a read. This is a bug in unifi-mcp; please report it")]
    NotARead,
}

impl Error {
    fn refusal(&self) -> Option<&Refusal> {
        if let Self::Refused(refusal) = self { Some(refusal) } else { None }
    }

    /// The controller's own code, without `api.err.`.
    pub fn code(&self) -> Option<&str> {
        self.refusal()?.code.as_deref()
    }

    pub fn status(&self) -> Option<u16> {
        match self {
            Self::WebPage(status) | Self::Redirect(status) => Some(*status),
            _ => self.refusal().map(|refusal| refusal.status),
        }
    }

    /// Whether the object, or the route to it, does not exist.
    pub fn is_not_found(&self) -> bool {
        self.refusal().is_some_and(|refusal| refusal.lacks_object() || refusal.lacks_route())
    }

    /// Whether this controller, version or sort of credential has no such route or collection.
    pub fn is_unsupported(&self) -> bool {
        matches!(self, Self::NeedsApiKey | Self::NoProtect | Self::WebPage(404))
            || self.code() == Some("InvalidObject")
            || self.refusal().is_some_and(Refusal::lacks_route)
    }

    /// The fingerprint of a certificate that was refused.
    pub fn fingerprint(&self) -> Option<Fingerprint> {
        if let Self::Untrusted { fingerprint, .. } = self { Some(*fingerprint) } else { None }
    }
}

/// An error that the controller itself reported.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub(crate) module: Module,
    pub(crate) status: u16,
    pub(crate) code: Option<String>,
    pub(crate) detail: Option<String>,
}

impl Refusal {
    fn lacks_object(&self) -> bool {
        self.code.as_deref().is_some_and(|code| {
            matches!(code, "IdInvalid" | "UnknownStation" | "UnknownDevice" | "UnknownUser" | "CODE_RESOURCE_NOT_FOUND")
                || code.ends_with("NOT_EXISTS")
                || code.ends_with("NOT_EXIST")
                || (code.ends_with("NotFound") && code != "NotFound")
        })
    }

    fn lacks_route(&self) -> bool {
        (matches!(self.status, 404 | 405) || self.code.as_deref() == Some("NotFound")) && !self.lacks_object()
    }

    fn advice(&self) -> &'static str {
        match (self.code.as_deref(), self.status, self.module) {
            (Some("NoSiteContext"), ..) => "There is no such site, or this account cannot see it; list the sites",
            (Some("NoPermission" | "CODE_OPERATION_FORBIDDEN"), ..) | (_, 403, _) => {
                "The account or key lacks permission for this; give it a role that allows it"
            }
            (Some("CODE_ACCESS_TOKEN_INVALID" | "CODE_AUTH_FAILED"), ..) | (_, 401, Module::Access) => {
                "Check the Access token: it is made in Access's own settings, and may have expired"
            }
            (_, 401, Module::Protect) => "Check the credential; Protect's private API takes only a password login",
            (_, 401, _) => "Check the API key or login; a key works only on the console that made it",
            (Some(code), ..) if code.contains("ReferredBy") => {
                "Something still uses it; unifi_find_references shows what to change first"
            }
            _ if self.lacks_object() => "It has no such object; list them to find the right one",
            _ if self.lacks_route() => "The object is gone, or this version does not offer the feature",
            (_, 429, _) => "It is limiting requests; wait a moment",
            (_, 502..=504, _) => "The application may be starting or upgrading; check again in a minute",
            (_, 500.., _) => "The fault is on the controller; see its logs",
            _ => "Check the values given",
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.code, self.status) {
            (Some(code), 200..300) => write!(out, "the controller answered {code}")?,
            (Some(code), status) => write!(out, "the controller answered {code} (HTTP {status})")?,
            (None, 200..300) => write!(out, "the controller reported an error")?,
            (None, status) => write!(out, "the controller answered HTTP {status}")?,
        }
        if let Some(detail) = &self.detail {
            write!(out, ": {detail}")?;
        }
        write!(out, ". {}", self.advice())
    }
}

/// How a write failed, by what that says about the controller's state.
#[derive(Clone, Debug, thiserror::Error)]
pub enum WriteError {
    /// No byte of it left.
    #[error(transparent)]
    NotSent(Error),
    /// The controller said no.
    #[error(transparent)]
    Refused(Error),
    /// A 401, a 429, or a 4xx web page. Nothing more will come of it, but a proxy may have passed it on first.
    #[error(transparent)]
    TurnedAway(Error),
    /// It was sent, and the answer was missing, unreadable, a 5xx, or a proxy's timeout.
    #[error(transparent)]
    Unknown(Error),
}

impl WriteError {
    pub fn into_error(self) -> Error {
        match self {
            Self::NotSent(error) | Self::Refused(error) | Self::TurnedAway(error) | Self::Unknown(error) => error,
        }
    }
}
