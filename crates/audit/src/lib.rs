//! The unifi-mcp audit log: scrubbing, hash chain, sinks, reading and querying.

mod record;

pub use record::{Approval, Record, ResultKind, ResultShape, Source, Stage, VERSION};
