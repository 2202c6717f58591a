//! Arguments that did not parse. Any value that we cannot place may be a secret under a misspelt name.

use audit::Scrubber;
use model::{Kind, SCRUBBED};
use serde_json::Value;

use crate::{Tool, arguments::Members};

/// What may be logged of such arguments. The scrubber learns the values that have no place, so that they are also
/// hidden wherever the call repeats them: in its reason, in another argument, or in the error that quotes one.
pub fn loggable(tool: Option<&Tool>, arguments: &Members, scrubber: &mut Scrubber) -> Value {
    learn_call(tool, arguments, scrubber);

    let names =
        |members: &Members| members.keys().map(|name| (name.clone(), Value::from(SCRUBBED))).collect::<Members>();
    let shown = |name: &str, value: &Value| {
        let wanted = tool.and_then(|tool| tool.schema()["properties"][name]["type"].as_str());
        match (wanted, value) {
            (Some("object"), Value::Object(members)) => names(members).into(),
            (None | Some("object" | "array"), _) | (_, Value::Array(_) | Value::Object(_)) => SCRUBBED.into(),
            _ => value.clone(),
        }
    };
    Value::Object(arguments.iter().map(|(name, value)| (name.clone(), shown(name, value))).collect())
}

fn learn_call(tool: Option<&Tool>, arguments: &Members, scrubber: &mut Scrubber) {
    match tool {
        Some(tool) => learn_members(tool.kind, &tool.schema()["properties"], arguments, scrubber),
        None => arguments.values().for_each(|value| learn_all(value, scrubber)),
    }
}

/// `properties` holds the schema of each member that has a place.
fn learn_members(kind: Kind, properties: &Value, members: &Members, scrubber: &mut Scrubber) {
    for (name, value) in members {
        let schema = &properties[name];
        let decoded = decoded(value);
        match (name.as_str(), decoded.as_ref().unwrap_or(value)) {
            _ if schema.is_null() => learn_all(value, scrubber),
            // A call inside a batch, `unifi_read` or `unifi_write`.
            ("arguments", Value::Object(arguments)) => {
                let tool = members.get("tool").and_then(Value::as_str).and_then(|name| Tool::named(name).ok());
                learn_call(tool, arguments, scrubber);
            }
            ("updates", Value::Object(updates)) => learn_updates(kind, "", updates, scrubber),
            (_, value) => learn_value(kind, schema, value, scrubber),
        }
    }
}

fn learn_value(kind: Kind, schema: &Value, value: &Value, scrubber: &mut Scrubber) {
    match (schema["type"].as_str(), value) {
        (Some("array"), Value::Array(items)) => {
            items.iter().for_each(|item| learn_value(kind, &schema["items"], item, scrubber));
        }
        (Some("object"), Value::Object(members)) => learn_members(kind, &schema["properties"], members, scrubber),
        (Some("array" | "object"), _) | (_, Value::Array(_) | Value::Object(_)) => learn_all(value, scrubber),
        _ => {}
    }
}

/// The members of `updates` are in no schema. They are the kind's fields, by flat path or nested.
fn learn_updates(kind: Kind, prefix: &str, updates: &Members, scrubber: &mut Scrubber) {
    for (name, value) in updates {
        let path = format!("{prefix}{name}");
        let decoded = decoded(value);
        let is_plain = |value: &Value| !value.is_object() && !value.is_array();
        match (kind.field(&path), decoded.as_ref().unwrap_or(value)) {
            (None, Value::Object(members)) if value.is_object() => {
                learn_updates(kind, &format!("{path}."), members, scrubber);
            }
            (Some(_), Value::Array(items)) if items.iter().all(is_plain) => {}
            (Some(_), value) if is_plain(value) => {}
            _ => learn_all(value, scrubber),
        }
    }
}

fn learn_all(value: &Value, scrubber: &mut Scrubber) {
    match value {
        Value::String(text) => {
            scrubber.learn_text(text);
            if let Some(inner) = decoded(value) {
                learn_all(&inner, scrubber);
            }
        }
        Value::Number(number) => scrubber.learn_text(&number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| learn_all(item, scrubber)),
        Value::Object(members) => members.values().for_each(|member| learn_all(member, scrubber)),
        Value::Bool(_) | Value::Null => {}
    }
}

/// The list or object that a client sent as a string.
fn decoded(value: &Value) -> Option<Value> {
    serde_json::from_str(value.as_str()?).ok().filter(|inner: &Value| inner.is_object() || inner.is_array())
}
