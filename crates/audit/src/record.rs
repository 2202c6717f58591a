//! One line of the log.

use std::collections::HashMap;

use model::{Change, Coverage, DeniedBy, Identities, Kept, Outcome, Pin, Timestamp, replace_ids, with_ids};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The format version that this release writes.
pub const VERSION: u32 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Written before a write's first byte is sent.
    Intent,
    #[default]
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResultKind {
    Ok,
    Error,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResultShape {
    pub kind: ResultKind,
    #[serde(default)]
    pub ids: Vec<String>,
}

/// The records that a replay or an undo came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Replay(Vec<String>),
    Undo(Vec<String>),
}

/// The person's answer under `MCP_UNIFI_WRITES=approve`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    Granted,
    Declined,
}

/// A change's old values or its new ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Before,
    After,
}

/// What stands for one scrubbed value of a change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// The index in `changes`.
    pub change: usize,
    pub side: Side,
    pub path: String,
    pub hash: String,
}

/// What [`crate::Fingerprinter`] compares a live secret with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fingerprints {
    /// Tells a key that was lost from a secret that has changed.
    pub key_id: String,
    pub values: Vec<Fingerprint>,
}

/// The log fills in `v`, `chain`, `seq`, `ts`, `fingerprints`, `keyed`, `sealed`, `prev` and `hash`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// 0 for a line that was converted from another tool's format.
    pub v: u32,
    pub chain: String,
    pub seq: u64,
    pub ts: Timestamp,
    pub id: String,
    pub stage: Stage,
    pub session: String,
    pub client_id: String,
    pub tool: String,
    pub controller: Option<String>,
    /// The controller's host, with its port unless that is 443.
    pub host: Option<String>,
    pub site: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site_id: Option<String>,
    /// The tool's own arguments, without those that every tool or write takes.
    pub args: Value,
    pub dry_run: bool,
    pub stub_mode: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    pub denied_by: Option<DeniedBy>,
    pub latency_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result_shape: Option<ResultShape>,
    /// `Some(())`, written as null, on a refused call.
    #[serde(skip_serializing_if = "Option::is_none", skip_deserializing)]
    pub result: Option<()>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verified: Option<bool>,
    /// The plan's digest, which a preview shares with its apply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// Whether the tool is one that writes, even if this call changed nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub write: bool,
    pub changes: Vec<Change>,
    /// The portable identity of every id in `changes`, as it was before the call.
    #[serde(skip_serializing_if = "Identities::is_empty")]
    pub refs: Identities,
    /// For a preview, the objects that its names found.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pins: Vec<Pin>,
    /// The ids of the previews that this call withdrew.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub discards: Vec<String>,
    /// Whether this takes back a step of a run that failed, which then counts as never applied.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rollback: bool,
    /// Whether a replay made only a part of its source, as `--kind` asks. A preview then stays pending.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_part: bool,
    /// What the call asked for and found already so.
    #[serde(skip_serializing_if = "Kept::is_empty")]
    pub kept: Kept,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprints: Option<Fingerprints>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keyed: bool,
    /// The scrubbed secrets, encrypted under the audit key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sealed: Option<String>,
    pub prev: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub hash: String,
}

impl Record {
    /// Format 1 knew fewer fields, and so do the tools whose lines we convert.
    pub fn coverage(&self) -> Coverage {
        if self.v < 2 { Coverage::Partial } else { Coverage::Whole }
    }

    /// Whether this is a preview that was accepted, and so joined its session's draft.
    pub fn is_preview(&self) -> bool {
        self.dry_run && matches!(self.outcome, Some(Outcome::Previewed | Outcome::Unchanged))
    }

    /// Swaps ids wherever the record holds them.
    pub fn replace_ids(&mut self, ids: &HashMap<String, String>) {
        replace_ids(&mut self.args, ids);
        self.changes.iter_mut().for_each(|change| change.replace_ids(ids));
        self.refs = with_ids(std::mem::take(&mut self.refs), ids);
        for text in self.pins.iter_mut().flat_map(|pin| [&mut pin.id, &mut pin.name]) {
            if let Some(id) = ids.get(text) {
                text.clone_from(id);
            }
        }
    }

    /// The changes that stand or may stand, oldest first.
    pub fn undoable(&self) -> impl DoubleEndedIterator<Item = &Change> {
        let is_in_doubt = self.outcome.is_none_or(|outcome| outcome == Outcome::Unknown);
        self.changes.iter().filter(move |change| match change.result {
            None => is_in_doubt,
            Some(result) => change.stands() || result == model::StepResult::Unknown,
        })
    }
}

/// The rest of a line that starts as ours do, with a format that this release reads.
pub(crate) fn after_version(line: &[u8]) -> Option<&[u8]> {
    let (digit, rest) = line.strip_prefix(br#"{"v":"#)?.split_first()?;
    (1..=VERSION).contains(&char::from(*digit).to_digit(10)?).then_some(rest)
}
