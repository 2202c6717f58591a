//! What the person asked for.

use audit::Filter;

use crate::{Secrets, Swap};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Job {
    #[default]
    Replay,
    Undo,
    /// A replay that only compares, so it needs no secret and knows no conflict.
    Drift,
}

/// Each member is the flag of the same name.
#[derive(Clone, Default)]
pub struct Request {
    pub job: Job,
    pub filter: Filter,
    pub controller: Option<String>,
    pub site: Option<String>,
    /// The target is a simulator, which takes any secret.
    pub stub: bool,
    /// Previews become writes.
    pub apply: bool,
    pub swaps: Vec<Swap>,
    pub skip_missing: bool,
    pub secrets: Secrets,
    pub carry_secrets: bool,
    pub actions: bool,
    pub include_failed: bool,
    pub force: bool,
    pub accept_loss: bool,
    pub allow_edited: bool,
}
