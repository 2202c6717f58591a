//! Calls that rmcp would turn away unlogged, or drop unanswered: those with no name, with arguments that are not an
//! object, or with arguments that cannot be read (nested too deeply, or cut inside a surrogate pair). Arguments that
//! are too long go the same way, since parsing them would take a hundred times their size.

use std::collections::HashMap;

use engine::MAX_ARGUMENT_BYTES;
use serde_json::{Map, Value, json, value::RawValue};

use crate::server::Context;

/// The `_meta` key under which such a call's arguments pass through rmcp, as text.
const CARRIED: &str = "unifi-mcp/arguments";

type Members<'a> = HashMap<String, &'a RawValue>;

/// Rewrites a malformed call so that it reaches the engine. Gives nothing for any other message.
pub fn repair(message: &[u8]) -> Option<String> {
    let members: Members = serde_json::from_slice(message).ok()?;
    member::<String>(&members, "method").filter(|method| method == "tools/call")?;
    let params: Members = member(&members, "params").unwrap_or_default();
    let arguments = params.get("arguments").map(|raw| raw.get());
    let is_sound = |message: Value| {
        message["params"]["name"].is_string() && message["params"].get("arguments").is_none_or(Value::is_object)
    };
    let fits = arguments.is_none_or(|text| text.len() <= MAX_ARGUMENT_BYTES);
    if fits && serde_json::from_slice(message).is_ok_and(is_sound) {
        return None;
    }
    let mut meta: Map<String, Value> = member(&params, "_meta").unwrap_or_default();
    if let Some(raw) = arguments.filter(|raw| *raw != "null") {
        let text: String = member(&params, "arguments").unwrap_or_else(|| raw.to_owned());
        // Just enough to be refused, so that the message stays within the transport's limit.
        meta.insert(CARRIED.into(), text[..text.ceil_char_boundary(MAX_ARGUMENT_BYTES)].into());
    }
    let params = json!({"name": member::<String>(&params, "name").unwrap_or_default(), "_meta": meta});
    Some(format!(
        "{}\n",
        json!({"jsonrpc": "2.0", "id": member::<Value>(&members, "id")?, "method": "tools/call", "params": params})
    ))
}

fn member<'a, T: serde::Deserialize<'a>>(members: &Members<'a>, name: &str) -> Option<T> {
    serde_json::from_str(members.get(name)?.get()).ok()
}

/// The arguments that [`repair`] set aside.
pub fn carried_arguments(context: &Context) -> Option<Value> {
    context.meta.get(CARRIED).cloned()
}
