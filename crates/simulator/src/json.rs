//! Small helpers for loosely typed controller JSON.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::Value;

pub trait Loose {
    /// The string at `field`, or `""`.
    fn text(&self, field: &str) -> &str;
    /// Whether `field` is `true`.
    fn flag(&self, field: &str) -> bool;
    /// The number at `field`, which may be written as a string.
    fn number(&self, field: &str) -> Option<i64>;
    /// The array at `field`, or an empty one.
    fn list(&self, field: &str) -> &[Value];
    fn has(&self, field: &str) -> bool;
    /// The id, which Network calls `_id` and the other applications `id`.
    fn id(&self) -> &str;
    fn fields(&self) -> impl Iterator<Item = (&String, &Value)>;
    /// A copy with only these space-separated fields.
    fn pick(&self, fields: &str) -> Value;
    fn unset(&mut self, field: &str);
    /// Overwrites top-level fields.
    fn merge(&mut self, patch: &Value);
    /// Merges objects at every depth, and replaces everything else.
    fn merge_deep(&mut self, patch: &Value);
    fn with(self, patch: Value) -> Value;
}

impl Loose for Value {
    fn text(&self, field: &str) -> &str {
        self[field].as_str().unwrap_or_default()
    }

    fn flag(&self, field: &str) -> bool {
        self[field] == true
    }

    fn number(&self, field: &str) -> Option<i64> {
        integer(&self[field])
    }

    fn list(&self, field: &str) -> &[Value] {
        self[field].as_array().map_or(&[], Vec::as_slice)
    }

    fn has(&self, field: &str) -> bool {
        self.get(field).is_some()
    }

    fn id(&self) -> &str {
        self.text(if self.has("_id") { "_id" } else { "id" })
    }

    fn fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }

    fn pick(&self, fields: &str) -> Value {
        let kept = self.fields().filter(|(name, _)| among(fields, name));
        Value::Object(kept.map(|(name, value)| (name.clone(), value.clone())).collect())
    }

    fn unset(&mut self, field: &str) {
        if let Some(object) = self.as_object_mut() {
            object.shift_remove(field);
        }
    }

    fn merge(&mut self, patch: &Value) {
        if let Some(object) = self.as_object_mut() {
            object.extend(patch.fields().map(|(name, value)| (name.clone(), value.clone())));
        }
    }

    fn merge_deep(&mut self, patch: &Value) {
        if self.is_object() && patch.is_object() {
            patch.fields().for_each(|(name, value)| self[name].merge_deep(value));
        } else {
            *self = patch.clone();
        }
    }

    fn with(mut self, patch: Value) -> Value {
        if let (Some(object), Value::Object(patch)) = (self.as_object_mut(), patch) {
            object.extend(patch);
        }
        self
    }
}

pub fn integer(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

/// Whether `word` is one of the space-separated `words`.
pub fn among(words: &str, word: &str) -> bool {
    words.split_ascii_whitespace().any(|candidate| candidate == word)
}

/// Parses JSON that this crate wrote or ships.
pub fn parse(json: &str) -> Value {
    serde_json::from_str(json).expect("the simulator's own JSON is well formed")
}

pub fn now_ms() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64
}

pub fn now() -> i64 {
    now_ms() / 1000
}

pub fn iso_time(seconds: i64) -> String {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds.unsigned_abs())).to_string()
}

pub fn uuid() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// Thirty-two random hex digits.
pub fn token() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

pub fn object_id() -> String {
    format!("{:024x}", fastrand::u128(1 << 92..1 << 96))
}
