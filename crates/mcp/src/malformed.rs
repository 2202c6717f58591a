//! Calls that rmcp would turn away unlogged, or drop unanswered: those with no name, with arguments that are not an
//! object, or with arguments that cannot be read (nested too deeply, or cut inside a surrogate pair).

use std::collections::HashMap;

use serde_json::{Map, Value, json, value::RawValue};

use crate::server::Context;

/// The `_meta` key under which such a call's arguments pass through rmcp, as text.
const CARRIED: &str = "unifi-mcp/arguments";

type Members<'a> = HashMap<String, &'a RawValue>;

/// Rewrites a malformed call so that it reaches the engine. Gives nothing for any other message.
pub fn repair(message: &[u8]) -> Option<String> {
    let is_sound = |params: &Value| params["name"].is_string() && params.get("arguments").is_none_or(Value::is_object);
    if serde_json::from_slice::<Value>(message)
        .is_ok_and(|message| message["method"] != "tools/call" || is_sound(&message["params"]))
    {
        return None;
    }
    let message: Members = serde_json::from_slice(message).ok()?;
    member::<String>(&message, "method").filter(|method| method == "tools/call")?;
    let params: Members = member(&message, "params").unwrap_or_default();
    let mut meta: Map<String, Value> = member(&params, "_meta").unwrap_or_default();
    if let Some(raw) = params.get("arguments").filter(|raw| raw.get() != "null") {
        meta.insert(CARRIED.into(), member(&params, "arguments").unwrap_or_else(|| raw.get().to_owned()).into());
    }
    let params = json!({"name": member::<String>(&params, "name").unwrap_or_default(), "_meta": meta});
    Some(format!(
        "{}\n",
        json!({"jsonrpc": "2.0", "id": member::<Value>(&message, "id")?, "method": "tools/call", "params": params})
    ))
}

fn member<'a, T: serde::Deserialize<'a>>(members: &Members<'a>, name: &str) -> Option<T> {
    serde_json::from_str(members.get(name)?.get()).ok()
}

/// The arguments that [`repair`] set aside.
pub fn carried_arguments(context: &Context) -> Option<Value> {
    context.meta.get(CARRIED).cloned()
}
