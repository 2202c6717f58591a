//! What verifying a log found.

use std::fmt;

use model::{plural, printable};
use serde::Serialize;

use crate::{Flaw, Place};

#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Problem {
    Edited {
        seq: u64,
    },
    /// It matches its own hash, but is not the record that the next one follows.
    Replaced {
        seq: u64,
    },
    Removed {
        from: u64,
        to: u64,
    },
    MissingStart {
        to: u64,
    },
    Inserted {
        seq: u64,
        rival: Place,
    },
    /// Part of another chain, in the middle of this file's own.
    Interrupting,
    /// Text or another tool's record, among ours.
    Stray,
    Malformed(Flaw),
    Reordered {
        seq: u64,
        belongs_after: Place,
    },
    /// Two copies of the log disagree.
    Diverges {
        seq: u64,
    },
    WrongKey,
    NeedsKey,
    NotKeyed,
    HeadNotFound,
    NoChain,
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let records = |from: u64, to: u64| {
            if from == to { format!("record {to} is") } else { format!("records {from} to {to} are") }
        };
        match self {
            Self::Edited { seq } => write!(out, "edited: record {seq} does not match its hash"),
            Self::Replaced { seq } => {
                write!(out, "edited: record {seq} has a new hash, not the one that the next record names")
            }
            Self::Removed { from, to } => write!(out, "removed: {} missing before this line", records(*from, *to)),
            Self::MissingStart { to } => write!(
                out,
                "removed: {} missing before this line; give the older files too, or --allow-missing-start if they were archived",
                records(1, *to)
            ),
            Self::Inserted { seq, rival } => write!(out, "inserted: the chain already has a record {seq}, see {rival}"),
            Self::Interrupting => out.write_str("inserted: this record is of another chain than those around it"),
            Self::Stray => out.write_str("inserted: this line is not a record of the chain"),
            Self::Malformed(flaw) => write!(out, "edited: this line is {flaw}"),
            Self::Reordered { seq, belongs_after } => {
                write!(out, "reordered: record {seq} belongs after {belongs_after}")
            }
            Self::Diverges { seq } => write!(out, "edited: the copies of this chain differ at or before record {seq}"),
            Self::WrongKey => {
                out.write_str("no record of this chain matches the key: the key is another, or the log was rewritten")
            }
            Self::NeedsKey => {
                out.write_str("unchecked: these records are keyed; give --key-file or set MCP_UNIFI_AUDIT_KEY_FILE")
            }
            Self::NotKeyed => {
                out.write_str("not keyed: from here the records were written, or rewritten, without the key")
            }
            Self::HeadNotFound => {
                out.write_str("cut: no record has the given head, so the log's end was removed or rewritten")
            }
            Self::NoChain => out.write_str("unchecked: no line carries a hash of ours"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub place: Option<Place>,
    pub problem: Problem,
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.iter().try_for_each(|place| write!(out, "{place}: "))?;
        self.problem.fmt(out)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ChainSummary {
    pub chain: String,
    pub keyed: bool,
    pub first_seq: u64,
    pub last_seq: u64,
    /// The hash of the last record.
    pub head: String,
}

impl fmt::Display for ChainSummary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { chain, first_seq, last_seq, head, .. } = self;
        let keyed = if self.keyed { "keyed" } else { "not keyed" };
        write!(out, "chain {} ({keyed}), records {first_seq} to {last_seq}, head {}", printable(chain), printable(head))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub records: u64,
    /// In the order they begin.
    pub chains: Vec<ChainSummary>,
    /// The first of the problems.
    pub findings: Vec<Finding>,
    pub problems: u64,
    /// Things worth knowing that are no sign of tampering.
    pub notes: Vec<String>,
}

impl Verdict {
    const LISTED: usize = 100;

    pub fn is_intact(&self) -> bool {
        self.problems == 0
    }

    /// The result in one sentence.
    pub fn summary(&self) -> String {
        let records = plural(self.records, "record");
        match self.problems {
            0 => format!("The chain is intact: {records}."),
            count => format!("The log does not verify: {} in {records}.", plural(count, "problem")),
        }
    }

    pub(super) fn report(&mut self, place: Option<&Place>, problem: Problem) {
        self.problems += 1;
        if self.findings.len() < Self::LISTED {
            self.findings.push(Finding { place: place.cloned(), problem });
        }
    }
}
