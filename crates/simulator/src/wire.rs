//! Requests and replies, apart from the connection that carries them.

use bytes::Bytes;
use http::HeaderMap;
use serde_json::{Value, json};

use crate::json::{Loose, among, iso_time, now, uuid};

const PAGE: &str = "<!doctype html>\n<html lang=\"en\"><head><title>UniFi OS</title></head>\
                    <body><div id=\"root\"></div><script src=\"/main.js\"></script></body></html>";

pub struct Request {
    pub method: String,
    /// The path with its query.
    pub target: String,
    pub headers: HeaderMap,
    /// Null when absent or not JSON.
    pub body: Value,
}

impl Request {
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    pub fn segments(&self) -> Vec<&str> {
        self.path().trim_matches('/').split('/').collect()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn cookie(&self, name: &str) -> Option<&str> {
        self.header("cookie")?.split(';').find_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('='))
    }

    pub fn query_all(&self, name: &str) -> Vec<String> {
        let query = self.target.split_once('?').unwrap_or_default().1;
        let pairs = form_urlencoded::parse(query.as_bytes());
        pairs.filter(|(key, _)| key == name).map(|(_, value)| value.into_owned()).collect()
    }

    pub fn query(&self, name: &str) -> Option<String> {
        self.query_all(name).pop()
    }

    /// A number from the body or, failing that, the query.
    pub fn number(&self, name: &str) -> Option<i64> {
        self.body.number(name).or_else(|| self.query(name)?.parse().ok())
    }

    /// The same, for a count or position.
    pub fn count(&self, name: &str) -> Option<usize> {
        self.number(name)?.try_into().ok()
    }

    /// Whether this changes state or acts. Logins, and POSTs that only read, do not.
    pub fn is_write(&self) -> bool {
        let reads = || {
            self.segments().iter().any(|part| among("stat list get system-log logs login logout", part))
                || among("list-backups speedtest-status", self.body.text("cmd"))
        };
        !(among("GET HEAD", &self.method) || (self.method == "POST" && reads()))
    }
}

pub struct Reply {
    pub status: u16,
    pub content_type: &'static str,
    pub headers: Vec<(&'static str, String)>,
    pub body: Bytes,
}

impl Reply {
    pub fn raw(content_type: &'static str, body: impl Into<Bytes>) -> Self {
        Self { status: 200, content_type, headers: Vec::new(), body: body.into() }
    }

    pub fn json_text(body: impl Into<Bytes>) -> Self {
        Self::raw("application/json", body)
    }

    pub fn json(body: impl Into<Value>) -> Self {
        Self::json_text(body.into().to_string())
    }

    /// Rows in the legacy envelope.
    pub fn rows(rows: impl IntoIterator<Item = Value>) -> Self {
        Self::json(json!({"meta": {"rc": "ok"}}).with(Value::from_iter([("data", Value::from_iter(rows))])))
    }

    pub fn empty(status: u16) -> Self {
        Self::raw("text/plain", "").status(status)
    }

    pub fn html(status: u16) -> Self {
        Self::raw("text/html", PAGE).status(status)
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

pub type Answer<T = Reply> = Result<T, Refusal>;

/// An error, before it is put in the shape of the API that was asked.
#[derive(Debug, PartialEq)]
pub struct Refusal {
    status: u16,
    code: String,
    /// Further keys for the legacy `meta`, or a `validationError`, or a `message`.
    detail: Value,
}

impl Refusal {
    pub fn new(status: u16, code: &str) -> Self {
        Self { status, code: code.to_owned(), detail: json!({}) }
    }

    pub fn bad(code: &str) -> Self {
        Self::new(400, code)
    }

    pub fn no_route() -> Self {
        Self::new(404, "NotFound")
    }

    pub fn invalid(field: &str, pattern: &str) -> Self {
        Self::bad("InvalidPayload").detail(json!({
            "validationError": {"field": field, "pattern": pattern},
            "message": format!("Validation failed for field '{field}': must match \"{pattern}\""),
        }))
    }

    pub fn detail(self, detail: Value) -> Self {
        Self { detail, ..self }
    }

    pub fn saying(self, message: impl Into<String>) -> Self {
        self.detail(json!({"message": message.into()}))
    }

    pub fn reply(mut self, request: &Request) -> Reply {
        let code = if self.code.contains('.') { self.code.clone() } else { format!("api.err.{}", self.code) };
        let message = self.detail["message"].as_str().unwrap_or(&self.code).to_owned();
        self.detail.unset("message");
        let body = match request.segments().as_slice() {
            ["proxy", "protect", ..] => json!({"error": message}),
            ["api", "v1", "developer", ..] => {
                let code = if self.code.starts_with("CODE_") { &self.code } else { "CODE_PARAMS_INVALID" };
                json!({"code": code, "msg": message, "data": null})
            }
            ["proxy", _, "integration", ..] => {
                let reason = http::StatusCode::from_u16(self.status).ok().and_then(|status| status.canonical_reason());
                json!({
                    "statusCode": self.status, "statusName": reason.map(|text| text.to_uppercase().replace(' ', "_")),
                    "code": code, "message": message, "timestamp": iso_time(now()),
                    "requestPath": request.path(), "requestId": uuid(),
                })
            }
            ["proxy", _, "v2", ..] | ["v2", ..] => json!({"code": code, "message": message, "errorCode": self.status}),
            _ if self.detail.has("validationError") => json!({
                "meta": {"rc": "error", "msg": code},
                "data": [json!({"rc": "error", "msg": "api.err.InvalidValue"}).with(self.detail)],
            }),
            _ => json!({"meta": json!({"rc": "error", "msg": code}).with(self.detail), "data": []}),
        };
        Reply::json(body).status(self.status)
    }
}

/// Refuses with a 400 and `code` when `wrong` holds.
pub fn refuse_if(wrong: bool, code: &str) -> Answer<()> {
    if wrong { Err(Refusal::bad(code)) } else { Ok(()) }
}
