//! Calls that rmcp would turn away unlogged, because their name is not text or their arguments are not an object.

use axum::http::request::Parts;
use serde_json::{Value, json};

use crate::server::Context;

pub const CALL_METHOD: &str = "tools/call";

/// A call's arguments, carried past rmcp in the request's extensions.
#[derive(Clone)]
pub struct RawArguments(Value);

impl RawArguments {
    /// Makes a call's parameters acceptable to rmcp. Gives nothing if they already were.
    pub fn extract(params: &mut Value) -> Option<Self> {
        if params["name"].is_string() && params.get("arguments").is_none_or(Value::is_object) {
            return None;
        }
        if !params.is_object() {
            *params = json!({});
        }
        if !params["name"].is_string() {
            params["name"] = "".into();
        }
        Some(Self(params.as_object_mut()?.remove("arguments").unwrap_or_default()))
    }

    pub fn of(context: &Context) -> Option<Value> {
        let over_http = || context.extensions.get::<Parts>()?.extensions.get::<Self>();
        context.extensions.get::<Self>().or_else(over_http).map(|raw| raw.0.clone())
    }
}
