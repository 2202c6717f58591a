//! Keeps what scrubbing took out of a record, encrypted under the audit key.

use base64::{Engine, prelude::BASE64_STANDARD};
use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305, XNonce,
    aead::{Aead, Payload},
};
use model::Secret;
use serde_json::{Map, Value, json};

use crate::{LogError, Record, chain::hmac, short_id};

const NONCE_BYTES: usize = 24;

#[derive(Debug, thiserror::Error)]
#[error("the secrets of record {0} were sealed under another key, or it was edited; check MCP_UNIFI_AUDIT_KEY_FILE")]
pub struct UnsealError(String);

/// The chain uses the key as it is, so the cipher gets one derived from it.
fn cipher(key: &Secret) -> XChaCha20Poly1305 {
    XChaCha20Poly1305::new(&hmac(key, b"unifi-mcp sealed secrets 1").into())
}

/// The members of a record that sealing can restore.
pub(crate) fn sealable(record: &Record) -> Value {
    json!({"args": record.args, "changes": record.changes, "refs": record.refs})
}

/// Seals whatever differs between a scrubbed record and `clear`, which `sealable` gave before scrubbing.
pub(crate) fn seal(record: &mut Record, clear: &Value, key: &Secret) -> Result<(), LogError> {
    let mut taken = Map::new();
    collect_differences(clear, &sealable(record), "", &mut taken);
    if taken.is_empty() {
        return Ok(());
    }
    let mut nonce = [0; NONCE_BYTES];
    getrandom::fill(&mut nonce).map_err(|_| LogError::Seal)?;
    let payload = Payload { msg: &serde_json::to_vec(&taken)?, aad: record.id.as_bytes() };
    let encrypted = cipher(key).encrypt(&nonce.into(), payload).map_err(|_| LogError::Seal)?;
    record.sealed = Some(BASE64_STANDARD.encode([&nonce[..], &encrypted].concat()));
    Ok(())
}

/// Collects the clear values by JSON Pointer.
fn collect_differences(clear: &Value, scrubbed: &Value, pointer: &str, taken: &mut Map<String, Value>) {
    match (clear, scrubbed) {
        _ if clear == scrubbed => {}
        (Value::Object(clear), Value::Object(scrubbed)) if clear.keys().eq(scrubbed.keys()) => {
            for ((name, clear), scrubbed) in clear.iter().zip(scrubbed.values()) {
                let step = name.replace('~', "~0").replace('/', "~1");
                collect_differences(clear, scrubbed, &format!("{pointer}/{step}"), taken);
            }
        }
        (Value::Array(clear), Value::Array(scrubbed)) => {
            for (index, (clear, scrubbed)) in clear.iter().zip(scrubbed).enumerate() {
                collect_differences(clear, scrubbed, &format!("{pointer}/{index}"), taken);
            }
        }
        _ => drop(taken.insert(pointer.into(), clear.clone())),
    }
}

/// Puts the real values back in `args`, `changes` and `refs`, which must be as they were read.
/// A record with nothing sealed is left as it is.
pub fn unseal(record: &mut Record, key: &Secret) -> Result<(), UnsealError> {
    let Some(sealed) = &record.sealed else { return Ok(()) };
    let restore = || {
        let bytes = BASE64_STANDARD.decode(sealed).ok()?;
        let (nonce, msg) = bytes.split_first_chunk::<NONCE_BYTES>()?;
        let clear = cipher(key).decrypt(&XNonce::from(*nonce), Payload { msg, aad: record.id.as_bytes() }).ok()?;
        let mut members = sealable(record);
        for (pointer, value) in serde_json::from_slice::<Map<String, Value>>(&clear).ok()? {
            *members.pointer_mut(&pointer)? = value;
        }
        serde_json::from_value::<Record>(members).ok()
    };
    let clear = restore().ok_or_else(|| UnsealError(short_id(&record.id).into()))?;
    (record.args, record.changes, record.refs, record.sealed) = (clear.args, clear.changes, clear.refs, None);
    Ok(())
}
