//! Secrets among carried members. Nobody has told us what those hold, so whatever could be a secret counts as one.

use std::net::IpAddr;

use model::{Identities, Mac, address_range, is_id_shaped, is_placeholder};
use serde_json::Value;

use super::names::is_secret_name;

/// Parts of a name that known members also use for harmless things, but that an unknown one is not trusted with.
const SUSPECT_PARTS: &[&str] =
    &["key", "token", "pass", "pwd", "psk", "auth", "cred", "cert", "priv", "seed", "salt", "hash", "sign", "cookie"];
const SUSPECT_WORDS: &[&str] = &["pin", "puk", "code", "otp", "url", "uri", "login"];
/// Text of this length that is neither words nor an address may have been generated.
const SHORTEST_TOKEN: usize = 12;

/// Calls `visit` on each text or number in a carried member that could be a secret. Ids that `refs` explains are not.
pub(super) fn visit_suspects(name: &str, value: &mut Value, refs: &Identities, visit: &mut dyn FnMut(&mut Value)) {
    walk(name, is_suspect_name(name), value, refs, visit);
}

fn walk(name: &str, is_suspect: bool, value: &mut Value, refs: &Identities, visit: &mut dyn FnMut(&mut Value)) {
    match value {
        Value::Object(members) => {
            for (name, member) in members {
                walk(name, is_suspect || is_suspect_name(name), member, refs, visit);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| walk(name, is_suspect, item, refs, visit)),
        Value::String(text) if text.is_empty() || refs.contains_key(text) || is_placeholder(text) => {}
        Value::String(text) if is_id_shaped(text) && name.trim_suffix('s').to_lowercase().ends_with("id") => {
            if is_secret_name(name) {
                visit(value);
            }
        }
        Value::String(text) if name.starts_with("dhcpd_user_option_") && is_host_list(text) => {}
        Value::String(text) if looks_generated(text) => visit(value),
        Value::String(_) | Value::Number(_) if is_suspect => visit(value),
        _ => {}
    }
}

fn is_suspect_name(name: &str) -> bool {
    let lower = name.rsplit(']').next().unwrap_or(name).to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphanumeric());
    is_secret_name(name)
        || SUSPECT_PARTS.iter().any(|part| lower.contains(part))
        || words.any(|word| SUSPECT_WORDS.contains(&word))
}

/// Whether text is domains or addresses, as a DHCP search list or a list of servers is.
fn is_host_list(text: &str) -> bool {
    let is_word = |word: &str| word.len() < 16 && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
    let is_host = |host: &str| host.contains('.') && host.split(['.', '-']).all(is_word);
    text.split([',', ' ']).filter(|host| !host.is_empty()).all(is_host)
}

/// Whether text is long, and not an address or a controller's own sort of word, such as `round_robin` or `ALL_CLIENTS`.
fn looks_generated(text: &str) -> bool {
    let is_address = text.parse::<Mac>().is_ok() || text.parse::<IpAddr>().is_ok() || address_range(text).is_some();
    let is_word = |word: &str| {
        let letters = word.strip_prefix(char::is_uppercase).unwrap_or(word);
        word.len() < 16 && (letters.chars().all(char::is_lowercase) || word.chars().all(char::is_uppercase))
    };
    let is_constant = text.to_lowercase() == text || text.to_uppercase() == text;
    let separators: &[char] = if is_constant { &['_', '-', ' ', '.'] } else { &[' '] };
    text.len() >= SHORTEST_TOKEN && !is_address && !text.split(separators).all(is_word)
}
