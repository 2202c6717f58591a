//! What stands in the way of a run.

use std::fmt;

use audit::{Place, ReadError};
use serde::Serialize;

/// Bad usage or unreadable input, which ends a run before it has a plan.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("{0}")]
    Usage(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Missing,
    Secret,
    /// The log does not hold all that an object had.
    Loss,
    Ambiguous,
    Conflict,
    /// The record does not match its hash.
    Edited,
    /// A gate or a planning rule says no.
    Refused,
    /// The target cannot be read.
    Unreachable,
}

/// One reason why nothing is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub cause: Cause,
    /// The log line that it comes from.
    pub place: Option<Place>,
    pub message: String,
    /// What resolves it.
    pub remedy: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.iter().try_for_each(|place| write!(out, "{place}: "))?;
        write!(out, "{} {}", self.message, self.remedy)
    }
}

/// The warning that takes the place of a missing object's problem under `--skip-missing`.
pub(crate) fn passing_over(place: &audit::Place, subject: &str) -> String {
    format!("{place}: the target has no {subject}, so whatever needs it is passed over.")
}
