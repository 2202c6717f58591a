//! Authenticated requests to one endpoint.

use std::sync::Arc;

use reqwest::{
    Method,
    header::{AUTHORIZATION, HeaderMap, HeaderName},
};
use tokio::time::{sleep, timeout};

use crate::{
    Api, Credential, Endpoint, Error, Reply, Request, WriteError,
    login::{Login, Platform, Session, secret_header},
    pace::{Pace, Turn, WINDOW},
    wire::Wire,
};

/// How often a read waits out a second that Protect's other clients have used up.
const PROTECT_WAITS: usize = 3;

/// What gets one request in.
enum Pass {
    Header(HeaderMap),
    Session(Arc<Session>),
}

pub struct Connection {
    pub wire: Wire,
    login: Login,
    protect_pace: Pace,
}

impl Connection {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { wire: Wire::new(endpoint), login: Login::default(), protect_pace: Pace::new() }
    }

    pub fn uses_password(&self) -> bool {
        matches!(self.wire.endpoint.credential, Credential::Password { .. })
    }

    /// Repeats the request once if it finds the login expired, and after a pause if Protect is limiting requests.
    pub async fn read(&self, request: &Request) -> Result<Reply, Error> {
        let attempts = async {
            let pass = self.pass(request).await?;
            let first = self.attempt_read(request, &pass).await;
            if !self.drop_if_expired(request, &pass, &first).await {
                return first.map_err(WriteError::into_error);
            }
            let second = self.attempt(request, &self.pass(request).await?).await;
            if looks_expired(request, &second) {
                self.login.note_futile_renewal().await;
            }
            second.map_err(WriteError::into_error)
        };
        self.in_time(attempts).await
    }

    pub async fn write(&self, request: &Request) -> Result<Reply, WriteError> {
        let ready = async { Ok((self.pass(request).await?, self.turn(request).await)) };
        let (pass, _turn) = self.in_time(ready).await.map_err(WriteError::NotSent)?;
        let result = self.attempt(request, &pass).await;
        self.drop_if_expired(request, &pass, &result).await;
        result
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let limit = self.wire.endpoint.timeout;
        timeout(limit, work).await.map_err(|_| Error::Timeout(limit))?
    }

    async fn drop_if_expired(&self, request: &Request, pass: &Pass, result: &Result<Reply, WriteError>) -> bool {
        match pass {
            Pass::Session(session) if looks_expired(request, result) => self.login.expire(session).await,
            _ => false,
        }
    }

    async fn pass(&self, request: &Request) -> Result<Pass, Error> {
        let header = match &self.wire.endpoint.credential {
            Credential::ApiKey(key) => secret_header(HeaderName::from_static("x-api-key"), key.expose()),
            Credential::Bearer(token) => secret_header(AUTHORIZATION, &format!("Bearer {}", token.expose())),
            Credential::Password { .. } if matches!(request.api, Api::Integration | Api::ProtectOfficial) => {
                return Err(Error::NeedsApiKey);
            }
            Credential::Password { username, password } => {
                return self.login.session(&self.wire, username, password).await.map(Pass::Session);
            }
        };
        Ok(Pass::Header([header.ok_or(Error::BadCredential)?].into_iter().collect()))
    }

    async fn turn(&self, request: &Request) -> Option<Turn<'_>> {
        if request.api == Api::ProtectOfficial { self.protect_pace.turn().await } else { None }
    }

    async fn attempt_read(&self, request: &Request, pass: &Pass) -> Result<Reply, WriteError> {
        let mut waits = 0;
        loop {
            let turn = self.turn(request).await;
            let result = self.attempt(request, pass).await;
            let is_limited = matches!(&result, Err(WriteError::TurnedAway(error)) if error.status() == Some(429));
            if !is_limited || turn.is_none() || waits == PROTECT_WAITS {
                return result;
            }
            waits += 1;
            sleep(WINDOW).await;
        }
    }

    async fn attempt(&self, request: &Request, pass: &Pass) -> Result<Reply, WriteError> {
        let endpoint = &self.wire.endpoint;
        // Only UniFi OS has API keys.
        let platform = if let Pass::Session(session) = pass { session.platform } else { Platform::UnifiOs };
        let url = request.url(&endpoint.url, platform).map_err(WriteError::NotSent)?;
        let headers = || match pass {
            Pass::Header(header) => header.clone(),
            Pass::Session(session) => session.headers(),
        };
        let response = self.wire.exchange(request.method.clone(), url, request.body.as_ref(), headers).await?;
        if let Pass::Session(session) = pass {
            session.absorb(&response);
        }
        Reply::judge(response, request, endpoint.credential.secret()).map_err(classify)
    }
}

/// What an error that came in answer to a request says about whether the request took effect.
fn classify(error: Error) -> WriteError {
    match (&error, error.status()) {
        _ if is_inconclusive(&error) => WriteError::Unknown(error),
        // The proxy stopped waiting, but the application may still be at work. 499 is nginx's own code.
        (_, Some(408 | 499)) => WriteError::Unknown(error),
        (_, Some(401 | 429)) | (Error::WebPage(400..500), _) => WriteError::TurnedAway(error),
        (Error::Refused(_), Some(..500)) => WriteError::Refused(error),
        _ => WriteError::Unknown(error),
    }
}

/// Refusals that a controller also gives for a write that it has made.
fn is_inconclusive(error: &Error) -> bool {
    matches!(error.code(), Some("CODE_SYSTEM_ERROR" | "CannotAdopt" | "CanNotAdoptUnknownDevice"))
}

/// An unknown site is also a 401, and a stale CSRF token is a 403 with no code.
fn looks_expired(request: &Request, result: &Result<Reply, WriteError>) -> bool {
    let Err(WriteError::Refused(error) | WriteError::TurnedAway(error)) = result else { return false };
    match (error.code(), error.status()) {
        (Some("NoSiteContext"), _) => false,
        (Some("LoginRequired"), _) | (_, Some(401)) => true,
        (None, Some(403)) => request.method != Method::GET,
        _ => false,
    }
}
