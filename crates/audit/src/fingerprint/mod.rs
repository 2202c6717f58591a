//! Keyed fingerprints, which tell that a secret has changed without giving it away.
//!
//! Without the key, a reader of the log cannot test a guess. Each fingerprint also covers its record's id and its place
//! in the record, so the reader cannot even see that two secrets are the same.

mod key_file;
#[cfg(test)]
mod tests;

use std::{path::Path, sync::OnceLock};

use key_file::{KEY_BYTES, KeyFile};
use model::{Change, Kind, Secret, holds_marker};
use serde_json::{Value, json};

use crate::{Fingerprint, Fingerprints, LogError, Record, Scrubber, Side, chain::hmac};

const FINGERPRINT_BYTES: usize = 16;
const KEY_ID_BYTES: usize = 4;

pub struct Fingerprinter {
    audit_key: Option<Secret>,
    /// It is read at each use, so that all processes move to a new key together when the old one is lost.
    file: Option<KeyFile>,
    /// This process's own key. It serves while there can be no file, and goes into the file if this process makes it.
    own_key: OnceLock<Option<Secret>>,
}

impl Fingerprinter {
    /// Touches nothing until there is a secret to fingerprint. `log` is the file sink's path, if there is one.
    pub fn new(audit_key: Option<Secret>, log: Option<&Path>) -> Self {
        Self { audit_key, file: log.map(KeyFile::beside), own_key: OnceLock::new() }
    }

    /// Whether `live` is the value that was scrubbed from one field of the record's change at `change_index`.
    ///
    /// None if that cannot be told: the record has no such fingerprint, it was made under a key that is lost, or reads
    /// do not show what was written to the field.
    ///
    /// Only the secrets inside a list or object count, in any order. The record itself shows the rest, such as ids.
    pub fn matches(&self, record: &Record, change_index: usize, side: Side, path: &str, live: &Value) -> Option<bool> {
        let fingerprints = record.fingerprints.as_ref()?;
        let logged = fingerprints
            .values
            .iter()
            .find(|one| one.change == change_index && one.side == side && one.path == path)?;
        let kind = record.changes.get(change_index)?.kind;

        // Access, for one, answers with a token in place of the PIN that it was sent.
        if kind.field(path).is_some_and(|field| field.hashed || field.derived) {
            return None;
        }

        let stored_key = self.audit_key.clone().or_else(|| self.file.as_ref()?.read().ok());
        let own_key = self.own_key.get().cloned().flatten();
        let key = stored_key.into_iter().chain(own_key).find(|key| key_id(key) == fingerprints.key_id)?;

        Some(fingerprint(&key, &record.id, change_index, side, path, &secrets_in(kind, path, live)) == *logged)
    }

    /// Gives a scrubbed record a fingerprint of each value that differs from `clear`, its changes before scrubbing.
    pub fn add_to(&self, record: &mut Record, clear: &[Change]) -> Result<(), LogError> {
        let mut hidden = Vec::new();
        for (index, (clear, scrubbed)) in clear.iter().zip(&record.changes).enumerate() {
            let sides = [(Side::Before, &clear.before, &scrubbed.before), (Side::After, &clear.after, &scrubbed.after)];
            for (side, clear_fields, scrubbed_fields) in sides {
                for (path, value) in clear_fields {
                    if scrubbed_fields.get(path) != Some(value) && !holds_marker(value) {
                        hidden.push((index, side, path, secrets_in(clear.kind, path, value)));
                    }
                }
            }
        }

        record.fingerprints = None;
        if !hidden.is_empty() {
            let key = self.key()?;
            let values = hidden
                .into_iter()
                .map(|(index, side, path, secrets)| fingerprint(&key, &record.id, index, side, path, &secrets))
                .collect();
            record.fingerprints = Some(Fingerprints { key_id: key_id(&key), values });
        }
        Ok(())
    }

    /// A keyed hash of the text of a plan that holds secrets.
    pub fn hash_plan(&self, text: &str) -> Result<[u8; 32], LogError> {
        Ok(keyed_hash(&self.key()?, "plan", text))
    }

    fn key(&self) -> Result<Secret, LogError> {
        if let Some(key) = &self.audit_key {
            return Ok(key.clone());
        }

        let own_key = self.own_key.get_or_init(random_key).clone().ok_or(LogError::NoRandomness)?;
        let Some(file) = &self.file else { return Ok(own_key) };
        Ok(file.read_or_create(&own_key).unwrap_or_else(|error| {
            tracing::warn!(%error, "cannot keep fingerprint.key beside the audit log; using a key of this process");
            own_key
        }))
    }
}

fn random_key() -> Option<Secret> {
    let mut bytes = [0; KEY_BYTES];
    getrandom::fill(&mut bytes).ok()?;
    Some(Secret::new(hex::encode(bytes)))
}

/// The chain hashes JSON objects under the audit key. This prefix keeps these hashes apart from those, and each other.
fn keyed_hash(key: &Secret, purpose: &str, text: &str) -> [u8; 32] {
    hmac(key, format!("unifi-mcp fingerprint 1 {purpose}\n{text}").as_bytes())
}

fn key_id(key: &Secret) -> String {
    hex::encode(&keyed_hash(key, "key id", "")[..KEY_ID_BYTES])
}

fn fingerprint(
    key: &Secret,
    record_id: &str,
    change: usize,
    side: Side,
    path: &str,
    secrets: &[String],
) -> Fingerprint {
    let hash = keyed_hash(key, "value", &json!([record_id, change, side, path, secrets]).to_string());
    Fingerprint { change, side, path: path.into(), hash: hex::encode(&hash[..FINGERPRINT_BYTES]) }
}

/// The secrets inside a field's value, sorted. A value that was hidden only for quoting a secret counts whole.
fn secrets_in(kind: Kind, path: &str, value: &Value) -> Vec<String> {
    let mut hidden = json!({path: kind.hidden(path, value.clone())});
    Scrubber::default().scrub(&mut hidden);

    let mut secrets = Vec::new();
    collect_hidden(value, &hidden[path], &mut secrets);
    if secrets.is_empty() {
        secrets.push(as_text(value));
    }
    secrets.sort();
    secrets
}

fn collect_hidden(clear: &Value, hidden: &Value, secrets: &mut Vec<String>) {
    match clear {
        _ if clear == hidden => {}
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| collect_hidden(item, &hidden[index], secrets))
        }
        Value::Object(members) => {
            members.iter().for_each(|(name, member)| collect_hidden(member, &hidden[name], secrets))
        }
        _ => secrets.push(as_text(clear)),
    }
}

/// A controller may give back as text what it was sent as a number.
fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
