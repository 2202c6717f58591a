//! What reads answer with.

use bytes::Bytes;
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Image {
    pub bytes: Bytes,
    pub mime_type: String,
}

/// A read's answer.
#[derive(Debug)]
pub struct Data {
    pub value: Value,
    pub image: Option<Image>,
    /// The objects that were looked at, where the log should say which.
    pub ids: Vec<String>,
}

impl From<Value> for Data {
    fn from(value: Value) -> Self {
        Self { value, image: None, ids: Vec::new() }
    }
}
