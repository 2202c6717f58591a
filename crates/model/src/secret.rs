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
