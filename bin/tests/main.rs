//! End-to-end tests: the real binaries against the simulator.

mod applications;
mod approval;
mod arguments;
mod audit_log;
mod every_tool;
mod fingerprints;
mod gates;
mod http;
mod late_writes;
mod locks;
mod malformed;
mod outcomes;
mod previews;
mod quirks;
mod reads;
mod released;
mod replay;
mod robustness;
mod rollback;
mod scopes;
mod setup;
mod site_copies;
mod stdio;
pub mod support;
mod undo;
mod whole;
