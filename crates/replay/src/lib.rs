//! Replay and undo of a unifi-mcp audit log.
//!
//! A run goes through these stages, and only the last one writes:
//!
//! 1. [`Selection`] reads the calls to make again, or for undo their inverses.
//! 2. `transcribe` gives changes to the calls that were logged without any.
//! 3. `story` sorts the changes by object, so that no logged id is left.
//! 4. `matching` finds each object on the target, and how far along its story it already is.
//! 5. `rehearsal` plans what remains against an overlay of the target, which gives a [`Plan`].
//! 6. `draft` plans the pending previews again, on what that leaves.
//! 7. [`Plan::run`] hands each command of the plan to the engine.

mod assumed;
mod command;
mod destination;
mod draft;
mod matching;
mod plan;
mod portable;
mod previews;
mod problem;
mod rehearsal;
mod request;
mod rollback;
mod run;
mod secrets;
mod selection;
mod snapshot;
mod story;
mod swaps;
mod transcribe;

pub use assumed::Assumed;
pub use audit::REPLAY_CLIENT as CLIENT_ID;
pub use command::Command;
pub use destination::Destination;
pub use plan::Plan;
pub use problem::{Cause, Error, Problem};
pub use request::{Job, Request};
pub use rollback::roll_back;
pub use run::{Ran, Tally};
pub use secrets::Secrets;
pub use selection::{Selection, Skip};
pub use snapshot::Snapshot;
pub use swaps::Swap;
