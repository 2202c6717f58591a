//! The hash chain: each record carries its own hash and that of the record before it.

use std::fmt::Write;

use hmac::{Hmac, KeyInit, Mac};
use model::{Secret, printable};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::{LogError, MAX_RECORD_BYTES, Record, VERSION, canonical::Node};

/// What `prev` holds in a chain's first record.
pub(crate) const NO_HASH: &str = "0000000000000000000000000000000000000000000000000000000000000000";

pub(crate) fn hmac(key: &Secret, message: &[u8]) -> [u8; 32] {
    let mac = Hmac::<Sha256>::new_from_slice(key.expose().as_bytes()).expect("HMAC takes a key of any length");
    mac.chain_update(message).finalize().into_bytes().into()
}

fn hash_of(record: &Node, size: usize, key: Option<&Secret>) -> [u8; 32] {
    let mut canonical = Vec::with_capacity(size);
    record.write(Some("hash"), &mut canonical);
    key.map_or_else(|| Sha256::digest(&canonical).into(), |key| hmac(key, &canonical))
}

/// What a record's own hash says about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integrity {
    Intact,
    /// It does not match its hash, or it was written under another key.
    Edited,
    /// It is keyed, and no key was given.
    NeedsKey,
    /// A key was given, but it was written without one, as anyone could have done.
    NotKeyed,
    /// It is in another tool's format, with no hash of ours.
    Unhashed,
}

/// A record's place in its chain.
#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub chain: String,
    pub seq: u64,
    pub prev: String,
    pub hash: String,
    pub keyed: bool,
    pub integrity: Integrity,
}

impl Link {
    /// None for JSON that is not in our format.
    pub fn read(json: &str, key: Option<&Secret>) -> serde_json::Result<Option<Self>> {
        let record: Node = serde_json::from_str(json)?;
        if matches!(record.get("v"), None | Some(Node::Integer(0))) {
            return Ok(None);
        }
        let text = |name| record.text(name).unwrap_or_default().to_owned();
        let seq = if let Some(Node::Integer(seq)) = record.get("seq") { seq.unsigned_abs() } else { 0 };
        let (hash, keyed) = (text("hash"), matches!(record.get("keyed"), Some(Node::Literal("true"))));
        let matches = || {
            let mut stated = [0; 32];
            hex::decode_to_slice(&hash, &mut stated).is_ok()
                && stated == hash_of(&record, json.len(), key.filter(|_| keyed))
        };
        let integrity = match (keyed, key) {
            (true, None) => Integrity::NeedsKey,
            _ if !matches() => Integrity::Edited,
            (false, Some(_)) => Integrity::NotKeyed,
            _ => Integrity::Intact,
        };
        Ok(Some(Self { chain: text("chain"), seq, prev: text("prev"), hash, keyed, integrity }))
    }
}

/// The growing end of a chain.
#[derive(Clone, Debug)]
pub struct Chain {
    id: String,
    seq: u64,
    hash: String,
    key: Option<Secret>,
}

impl Chain {
    pub fn new(key: Option<Secret>) -> Self {
        Self { id: Uuid::new_v4().to_string(), seq: 0, hash: NO_HASH.into(), key }
    }

    /// Carries on from a log's last record, unless that was written under another key or none.
    pub(crate) fn after(last: Option<Link>, key: Option<Secret>) -> Self {
        match last.filter(|last| if key.is_some() { last.integrity == Integrity::Intact } else { !last.keyed }) {
            Some(last) => Self { id: last.chain, seq: last.seq, hash: last.hash, key },
            None => Self::new(key),
        }
    }

    /// Makes the record the next of this chain, and gives its line, newline included.
    pub fn link(&mut self, record: &mut Record) -> Result<String, LogError> {
        (record.v, record.seq, record.keyed) = (VERSION, self.seq + 1, self.key.is_some());
        record.chain.clone_from(&self.id);
        record.prev.clone_from(&self.hash);
        record.hash.clear();
        let mut line = escape_invisible(serde_json::to_string(record)?);
        if line.len() + NO_HASH.len() * 2 > MAX_RECORD_BYTES {
            return Err(LogError::TooLarge);
        }
        self.hash = hex::encode(hash_of(&serde_json::from_str(&line)?, line.len(), self.key.as_ref()));
        self.seq = record.seq;
        line.pop();
        line.extend([",\"hash\":\"", &self.hash, "\"}\n"]);
        Ok(line)
    }
}

/// JSON lets some control and direction-changing characters stand, and people `tail` this file.
fn escape_invisible(json: String) -> String {
    if json.bytes().all(|byte| byte < 0x7f) {
        return json;
    }
    json.chars().fold(String::with_capacity(json.len()), |mut escaped, c| {
        let mut buffer = [0; 4];
        let text = c.encode_utf8(&mut buffer);
        if printable(text) == *text {
            escaped.push(c);
        } else {
            let _ = write!(escaped, "\\u{:04x}", u32::from(c));
        }
        escaped
    })
}
