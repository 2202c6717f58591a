//! The unifi-mcp audit log: scrubbing, hash chain, sinks, reading and querying.

mod canonical;
mod chain;
mod fates;
mod fingerprint;
mod query;
mod read;
mod record;
mod scrub;
mod seal;
mod verify;
mod words;
mod write;

pub use chain::{Chain, Integrity};
pub use fates::{Fate, Fates, SiteKey};
pub use fingerprint::Fingerprinter;
pub use query::{Filter, FindError, KindFilter, Query, SearchArguments, names_id, short_id};
pub use read::{Entry, Flaw, Input, MAX_RECORD_BYTES, PassedOver, Place, ReadError, Reader};
pub use record::{Approval, Fingerprint, Fingerprints, Record, ResultKind, ResultShape, Side, Source, Stage, VERSION};
pub use scrub::Scrubber;
pub use seal::{UnsealError, unseal};
pub use verify::{ChainSummary, Finding, Problem, Verdict, VerifyOptions};
pub use write::{Log, LogError, LogSettings, Recorded, Sink, SyslogAddress};

/// The `client_id` of every record that a replay, an undo or a snapshot writes.
pub const REPLAY_CLIENT: &str = "unifi-replay";
