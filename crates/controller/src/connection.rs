//! Authenticated requests to one endpoint.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use reqwest::{
    Method,
    header::{AUTHORIZATION, HeaderMap, HeaderName},
};
use tokio::time::{Instant, sleep_until, timeout};

use crate::{
    Api, Credential, Endpoint, Error, Reply, Request, WriteError,
    login::{Login, Platform, Session, secret_header},
    wire::Wire,
};

/// Protect's official API allows about ten requests a second, which its other clients share.
const PROTECT_REQUESTS_PER_SECOND: usize = 8;

/// What gets one request in.
enum Pass {
    Header(HeaderMap),
    Session(Arc<Session>),
}

pub struct Connection {
    pub wire: Wire,
    login: Login,
    /// When the latest requests to Protect's official API started, or will.
    protect_turns: Mutex<VecDeque<Instant>>,
}

impl Connection {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { wire: Wire::new(endpoint), login: Login::default(), protect_turns: Mutex::default() }
    }

    /// Repeats the request once if it finds the login expired.
    pub async fn read(&self, request: &Request) -> Result<Reply, Error> {
        let attempts = async {
            let pass = self.pass(request).await?;
            let first = self.attempt(request, &pass).await;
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
        let pass = self.in_time(self.pass(request)).await.map_err(WriteError::NotSent)?;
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
        if request.api == Api::ProtectOfficial {
            sleep_until(self.next_protect_turn()).await;
        }
        Ok(Pass::Header([header.ok_or(Error::BadCredential)?].into_iter().collect()))
    }

    fn next_protect_turn(&self) -> Instant {
        let mut turns = self.protect_turns.lock().unwrap_or_else(PoisonError::into_inner);
        let oldest = if turns.len() == PROTECT_REQUESTS_PER_SECOND { turns.pop_front() } else { None };
        let turn = oldest.map_or(Instant::now(), |oldest| Instant::now().max(oldest + Duration::from_secs(1)));
        turns.push_back(turn);
        turn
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
        Reply::judge(response, request, endpoint.credential.secret()).map_err(|error| match (&error, error.status()) {
            (Error::Refused(_), Some(..500)) | (_, Some(400..500)) if error.code() != Some("CODE_SYSTEM_ERROR") => {
                WriteError::Refused(error)
            }
            _ => WriteError::Unknown(error),
        })
    }
}

/// An unknown site is also a 401, and a stale CSRF token is a 403 with no code.
fn looks_expired(request: &Request, result: &Result<Reply, WriteError>) -> bool {
    let Err(WriteError::Refused(error)) = result else { return false };
    match (error.code(), error.status()) {
        (Some("NoSiteContext"), _) => false,
        (Some("LoginRequired"), _) | (_, Some(401)) => true,
        (None, Some(403)) => request.method != Method::GET,
        _ => false,
    }
}
