//! Password logins: made when first needed, shared by every request, and rationed, because consoles lock accounts.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use model::{Secret, lock};
use reqwest::{
    Method,
    header::{COOKIE, HeaderMap, HeaderName, HeaderValue, SET_COOKIE},
};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::{
    Api, Error, Reply, Request, WriteError,
    wire::{Response, Wire},
};

const PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(300);
const PAUSE_AFTER_THROTTLE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    UnifiOs,
    Standalone,
}

/// One header that traces and debug output must not show.
pub fn secret_header(name: HeaderName, value: &str) -> Option<(HeaderName, HeaderValue)> {
    let mut value = HeaderValue::from_str(value).ok()?;
    value.set_sensitive(true);
    Some((name, value))
}

#[derive(Default)]
struct Tokens {
    cookies: BTreeMap<String, String>,
    csrf: Option<String>,
}

pub struct Session {
    pub platform: Platform,
    tokens: Mutex<Tokens>,
}

impl Session {
    fn tokens(&self) -> MutexGuard<'_, Tokens> {
        lock(&self.tokens)
    }

    pub fn headers(&self) -> HeaderMap {
        let tokens = self.tokens();
        let cookies: Vec<_> = tokens.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let csrf = tokens.csrf.as_ref().or(tokens.cookies.get("csrf_token"));
        let csrf = csrf.and_then(|token| secret_header(HeaderName::from_static("x-csrf-token"), token));
        secret_header(COOKIE, &cookies.join("; ")).into_iter().chain(csrf).collect()
    }

    /// Any response may renew a cookie or rotate the CSRF token.
    pub fn absorb(&self, response: &Response) {
        let mut tokens = self.tokens();
        let cookies = response.headers.get_all(SET_COOKIE).into_iter();
        for (name, value) in cookies.filter_map(|cookie| cookie.to_str().ok()?.split(';').next()?.split_once('=')) {
            if !value.is_empty() {
                tokens.cookies.insert(name.trim().into(), value.into());
            }
        }
        if let Some(token) = response.header("x-updated-csrf-token").or(response.header("x-csrf-token")) {
            tokens.csrf = Some(token.into());
        }
    }
}

#[derive(Default)]
struct State {
    session: Option<Arc<Session>>,
    /// The last failure, which also answers everyone who asks before this time.
    failure: Option<(Error, Instant)>,
    /// Until this time a 401 or 403 is not taken for expiry, since a new login has just failed to cure one.
    trusted_until: Option<Instant>,
}

#[derive(Default)]
pub struct Login(tokio::sync::Mutex<State>);

impl Login {
    pub async fn session(&self, wire: &Wire, username: &str, password: &Secret) -> Result<Arc<Session>, Error> {
        let asked = Instant::now();
        let mut state = self.0.lock().await;
        if let Some(session) = &state.session {
            return Ok(session.clone());
        }
        if let Some((error, _)) = state.failure.as_ref().filter(|(_, until)| asked < *until) {
            return Err(error.clone());
        }
        let session = log_in(wire, username, password).await.inspect_err(|error| {
            let pause = match error {
                Error::WrongPassword | Error::Mfa => PAUSE_AFTER_REFUSAL,
                Error::LoginThrottled => PAUSE_AFTER_THROTTLE,
                _ => Duration::ZERO,
            };
            state.failure = Some((error.clone(), Instant::now() + pause));
        })?;
        Ok(state.session.insert(session.into()).clone())
    }

    /// Forgets a session that the controller no longer knows. Says whether the next request will have another.
    pub async fn expire(&self, session: &Arc<Session>) -> bool {
        let mut state = self.0.lock().await;
        if state.trusted_until.is_some_and(|until| Instant::now() < until) {
            return false;
        }
        state.session.take_if(|current| Arc::ptr_eq(current, session));
        true
    }

    pub async fn note_futile_renewal(&self) {
        self.0.lock().await.trusted_until = Some(Instant::now() + PAUSE_AFTER_THROTTLE);
    }
}

async fn log_in(wire: &Wire, username: &str, password: &Secret) -> Result<Session, Error> {
    let platform = detect_platform(wire, password).await?;
    let path = if platform == Platform::UnifiOs { "api/auth/login" } else { "api/login" };
    let body = json!({"username": username, "password": password.expose(), "rememberMe": true});
    let response = exchange(wire, Method::POST, path, Some(&body)).await?;
    let session = Session { platform, tokens: Mutex::default() };
    session.absorb(&response);
    let api = if platform == Platform::UnifiOs { Api::Integration } else { Api::Network };
    match Reply::judge(response, &Request::post(api, path), password) {
        // A throttled login may look like any other, but for the cookie.
        Ok(_) if session.tokens().cookies.is_empty() => Err(Error::LoginThrottled),
        Ok(_) => Ok(session),
        Err(error) => Err(match (error.code(), error.status()) {
            (Some("MFA_AUTH_REQUIRED" | "Ubic2faTokenRequired"), _) | (_, Some(499)) => Error::Mfa,
            (Some("AUTHENTICATION_FAILED_LIMIT_REACHED"), _) | (_, Some(429)) => Error::LoginThrottled,
            (Some("Invalid"), _) | (_, Some(400 | 401 | 403)) => Error::WrongPassword,
            _ => error,
        }),
    }
}

/// Only UniFi OS describes itself at `/api/system`. A busy or failing server decides nothing.
async fn detect_platform(wire: &Wire, password: &Secret) -> Result<Platform, Error> {
    let response = exchange(wire, Method::GET, "api/system", None).await?;
    if response.status.is_server_error() || response.status == 429 {
        Reply::judge(response, &Request::get(Api::Network, ""), password)?;
        return Err(Error::LoginThrottled);
    }
    let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    let described = response.status.is_success() && body.is_object() && body["meta"].is_null();
    Ok(if described || body["error"]["code"] == 401 { Platform::UnifiOs } else { Platform::Standalone })
}

async fn exchange(wire: &Wire, method: Method, path: &str, body: Option<&Value>) -> Result<Response, Error> {
    let url = wire.endpoint.url.join(path.split('/'));
    wire.exchange(method, url, body, HeaderMap::new).await.map_err(WriteError::into_error)
}
