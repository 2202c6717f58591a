//! Keeps an answer within what clients take, and says how to get the rest.

use model::Page;
use serde::Deserialize;
use serde_json::Value;

const MAX_ANSWER_BYTES: usize = 47_000;

/// The answer as text. One that is too long loses the end of its largest list, until it fits.
pub(crate) fn fit(mut answer: Value) -> String {
    loop {
        let text = answer.to_string();
        if text.len() <= MAX_ANSWER_BYTES {
            return text;
        }
        if !answer.get_mut("data").is_some_and(shorten_page) {
            shorten(&mut answer, text.len());
            answer["note"] =
                "This answer is cut short. Ask for less; for a write, `unifi-replay show AUDIT_ID` has it all.".into();
        }
    }
}

/// A page drops rows and moves its `next_offset`, so nothing is lost.
fn shorten_page(data: &mut Value) -> bool {
    let Ok(page) = Page::deserialize(&*data) else { return false };
    let Some(items) = data["items"].as_array_mut().filter(|items| items.len() > 1) else { return false };
    items.truncate(items.len() * 3 / 4);
    let counts = page.counts(items.len());
    counts.as_object().into_iter().flatten().for_each(|(name, count)| data[name] = count.clone());
    true
}

/// Cuts a quarter off the innermost value that holds a good share of the bulk.
fn shorten(value: &mut Value, size: usize) {
    let is_long =
        value.as_array().map(Vec::len).or(value.as_object().map(|members| members.len())).is_some_and(|n| n > 20);
    let children: Vec<&mut Value> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    let largest = children.into_iter().map(|child| (child.to_string().len(), child)).max_by_key(|(size, _)| *size);
    match largest {
        Some((own, child)) if own > 64 && (!is_long || own * 4 > size) => shorten(child, own),
        _ => match value {
            Value::Array(items) => items.truncate(items.len() * 3 / 4),
            Value::Object(members) => {
                let kept = members.len() * 3 / 4;
                *members = std::mem::take(members).into_iter().take(kept).collect();
            }
            Value::String(text) => text.truncate(text.floor_char_boundary(text.len() / 2)),
            _ => {}
        },
    }
}
