//! Values that must not be printed.

use std::{borrow::Cow, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Value;

/// What stands in a secret's place in answers and records.
pub const SCRUBBED: &str = "<scrubbed>";

/// Whether a value holds a redaction marker, ours or another tool's. A controller would store it as the real value.
pub fn holds_marker(value: &Value) -> bool {
    match value {
        Value::String(text) => {
            text.contains(SCRUBBED)
                || ["[redacted]", "<redacted>", "***redacted***"].iter().any(|marker| text.eq_ignore_ascii_case(marker))
                || (text.len() >= 3 && text.bytes().all(|byte| byte == b'*'))
        }
        Value::Array(items) => items.iter().any(holds_marker),
        Value::Object(members) => members.values().any(holds_marker),
        _ => false,
    }
}

/// The web address with its query hidden, if it has one.
pub fn without_query(url: &str) -> Option<String> {
    url.split_once('?').filter(|(_, query)| !query.is_empty()).map(|(start, _)| format!("{start}?{SCRUBBED}"))
}

/// Whether scrubbing could have made `logged` of `live`: they agree in all but what the markers stand for.
pub fn fits_scrubbed(logged: &Value, live: &Value) -> bool {
    match (logged, live) {
        (Value::String(logged), Value::String(live)) if let Some((start, rest)) = logged.split_once(SCRUBBED) => {
            let (middle, end) = rest.rsplit_once(SCRUBBED).unwrap_or(("", rest));
            let Some(between) = live.strip_circumfix(start, end).filter(|between| !between.is_empty()) else {
                return false;
            };
            middle.split(SCRUBBED).try_fold(between, |rest, part| Some(rest.split_once(part)?.1)).is_some()
        }
        (Value::Array(logged), Value::Array(live)) => {
            logged.len() == live.len() && logged.iter().zip(live).all(|(logged, live)| fits_scrubbed(logged, live))
        }
        (Value::Object(members), Value::Object(_)) => members.iter().all(|(name, one)| fits_scrubbed(one, &live[name])),
        _ => logged == live || (logged == SCRUBBED && live.is_number()),
    }
}

/// Text that cannot be serialised or debug-printed, and is zeroed when dropped.
#[derive(Clone)]
pub struct Secret(SecretString);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into().into())
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(SCRUBBED)
    }
}

// Written by hand because serde's own type errors quote the value.
impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self::new(text)),
            Value::Number(number) => Ok(Self::new(number.to_string())),
            _ => Err(D::Error::custom("expected text")),
        }
    }
}

impl JsonSchema for Secret {
    fn schema_name() -> Cow<'static, str> {
        "Secret".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string"})
    }
}
