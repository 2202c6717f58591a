//! Helpers for text that people read.

use std::borrow::Cow;

use serde_json::Value;

/// The text with control and direction-changing characters escaped, so that it stays one plain line in a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let hidden = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_plain_ascii = text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'));
    if is_plain_ascii || !text.contains(hidden) {
        return text.into();
    }
    text.chars().map(|c| if hidden(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// A field's value as it reads in a sentence.
pub fn show(value: &Value) -> String {
    match value {
        Value::Null => "(unset)".into(),
        Value::String(text) => format!("'{}'", printable(text)),
        other => printable(&other.to_string()).into_owned(),
    }
}

/// Says that a field is not as expected. Two secrets look alike once they are hidden.
pub fn mismatch(path: &str, held: &Value, expected: &Value) -> String {
    match held == expected {
        true => format!("`{}` holds another value", printable(path)),
        false => format!("`{}` is {}, not {}", printable(path), show(held), show(expected)),
    }
}

/// A count with its noun, as in `1 call` and `2 calls`.
pub fn plural(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The candidate that a misspelt name most likely meant.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name: String = name.chars().take(128).flat_map(char::to_lowercase).collect();
    let scored = candidates.into_iter().map(|candidate| {
        let lower = candidate.to_lowercase();
        let contained = if name.len() > 2 && lower.contains(&name) { 0.5 } else { 0.0 };
        (strsim::normalized_damerau_levenshtein(&name, &lower) + contained, candidate)
    });
    scored.filter(|(score, _)| *score > 0.4).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}
