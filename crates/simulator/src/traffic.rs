//! What the simulator has been asked.

use serde::Serialize;
use serde_json::Value;

/// One request as it arrived, whatever became of it.
#[derive(Clone, Debug, PartialEq)]
pub struct RecordedRequest {
    pub method: String,
    /// With the query, if there was one.
    pub path: String,
    /// Null when there was none.
    pub body: Value,
    /// Whether it would change state or act.
    pub is_write: bool,
}

/// Totals since the start, or since the requests were last cleared. Bytes are those of bodies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Stats {
    pub requests: usize,
    pub writes: usize,
    pub bytes_received: usize,
    pub bytes_sent: usize,
    pub max_in_flight: usize,
    /// Attempts, failed ones too.
    pub logins: usize,
}

#[derive(Default)]
pub(crate) struct Traffic {
    pub requests: Vec<RecordedRequest>,
    pub stats: Stats,
    pub in_flight: usize,
    /// The longest run of answered requests in which each arrived after the one before it was answered.
    pub round_trips: usize,
}
