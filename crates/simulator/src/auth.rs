//! Credentials, logins and CSRF, as each platform has them.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use crate::json::{Loose, now, token, uuid};
use crate::wire::{Refusal, Reply, Request};

const SESSION_SECONDS: i64 = 2 * 60 * 60;

#[derive(Clone)]
pub struct Credentials {
    pub api_key: String,
    pub username: String,
    pub password: String,
    pub access_token: String,
}

impl Credentials {
    pub fn generate() -> Self {
        Self { api_key: token(), username: "admin".into(), password: token(), access_token: token() }
    }
}

/// Admits so many events in any window of time.
pub struct RateLimit {
    allowed: usize,
    window: Duration,
    recent: VecDeque<Instant>,
}

impl RateLimit {
    pub fn new(allowed: usize, window: Duration) -> Self {
        Self { allowed, window, recent: VecDeque::new() }
    }

    pub fn admit(&mut self) -> bool {
        self.recent.retain(|time| time.elapsed() < self.window);
        let admitted = self.recent.len() < self.allowed;
        self.recent.extend(admitted.then(Instant::now));
        admitted
    }
}

pub struct Auth {
    pub credentials: Credentials,
    pub mfa_required: bool,
    pub user_id: String,
    /// From cookie to CSRF token.
    sessions: HashMap<String, String>,
    /// Successful logins count too.
    logins: RateLimit,
}

impl Auth {
    pub fn new(credentials: Credentials) -> Self {
        let logins = RateLimit::new(10, Duration::from_secs(45));
        Self { credentials, mfa_required: false, user_id: uuid(), sessions: HashMap::new(), logins }
    }

    pub fn expire_logins(&mut self) {
        self.sessions.clear();
    }

    pub fn logout(&mut self, request: &Request) -> Reply {
        self.sessions.remove(request.cookie("TOKEN").or(request.cookie("unifises")).unwrap_or_default());
        Reply::rows([])
    }

    fn knows(&self, login: &Value) -> bool {
        login.text("username") == self.credentials.username && login.text("password") == self.credentials.password
    }

    pub fn console_login(&mut self, request: &Request) -> Reply {
        let refuse =
            |status, code: &str, message: &str| Reply::json(json!({"code": code, "message": message})).status(status);
        if !self.logins.admit() {
            return refuse(429, "AUTHENTICATION_FAILED_LIMIT_REACHED", "Too many login attempts");
        }
        let stale_cookie = request.cookie("TOKEN").is_some_and(|cookie| !self.sessions.contains_key(cookie));
        if stale_cookie || !self.knows(&request.body) {
            return refuse(403, "AUTHENTICATION_FAILED_INVALID_CREDENTIALS", "Invalid username or password");
        }
        if self.mfa_required {
            let data = json!({"mfaCookie": format!("UBIC_2FA={}", token())});
            return Reply::json(json!({"code": "MFA_AUTH_REQUIRED", "message": "MFA required", "data": data}))
                .status(499);
        }
        let (csrf, expiry) = (uuid(), now() + SESSION_SECONDS);
        let claims = json!({"userId": self.user_id, "csrfToken": csrf, "iat": now(), "exp": expiry});
        let parts = [json!({"alg": "HS256", "typ": "JWT"}).to_string(), claims.to_string(), token()];
        let cookie = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part)).join(".");
        self.sessions.insert(cookie.clone(), csrf.clone());
        Reply::json(self.user())
            .header("set-cookie", format!("TOKEN={cookie}; path=/; samesite=none; secure; httponly; partitioned"))
            .header("x-csrf-token", &csrf)
            .header("x-updated-csrf-token", csrf)
            .header("x-token-expire-time", (expiry * 1000).to_string())
    }

    pub fn user(&self) -> Value {
        json!({
            "unique_id": self.user_id, "id": self.user_id, "username": self.credentials.username, "status": "ACTIVE",
            "local_account_exist": true, "deviceToken": token(),
            "permissions": {"network.management": ["admin"], "protect.management": ["admin"]},
        })
    }

    pub fn standalone_login(&mut self, request: &Request) -> Reply {
        if !self.knows(&request.body) {
            return Refusal::bad("Invalid").reply(request);
        }
        if self.mfa_required {
            return Refusal::bad("Ubic2faTokenRequired").reply(request);
        }
        let (cookie, csrf) = (token(), token());
        self.sessions.insert(cookie.clone(), csrf.clone());
        Reply::rows([])
            .header("set-cookie", format!("unifises={cookie}; Path=/; Secure; HttpOnly"))
            .header("set-cookie", format!("csrf_token={csrf}; Path=/; Secure"))
    }

    pub fn has_standalone_session(&self, request: &Request) -> bool {
        request.cookie("unifises").is_some_and(|cookie| self.sessions.contains_key(cookie))
    }

    /// The proxy's refusal of a route that takes only an API key, if it refuses.
    pub fn bar_without_key(&self, request: &Request) -> Option<Reply> {
        (request.header("x-api-key") != Some(&self.credentials.api_key)).then(unauthorized)
    }

    /// The same for a route that takes only a login.
    pub fn bar_without_session(&self, request: &Request) -> Option<Reply> {
        let Some(csrf) = request.cookie("TOKEN").and_then(|cookie| self.sessions.get(cookie)) else {
            return Some(unauthorized());
        };
        (request.method != "GET" && request.header("x-csrf-token") != Some(csrf)).then(|| Reply::empty(403))
    }

    /// The same for a route that takes either.
    pub fn bar_without_either(&self, request: &Request) -> Option<Reply> {
        match request.header("x-api-key") {
            Some(_) => self.bar_without_key(request),
            None => self.bar_without_session(request),
        }
    }
}

fn unauthorized() -> Reply {
    Reply::json(json!({"error": {"code": 401, "message": "Unauthorized"}})).status(401)
}
