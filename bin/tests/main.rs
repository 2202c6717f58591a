//! End-to-end tests: the real binaries against the simulator.

mod applications;
mod approval;
mod arguments;
mod audit_log;
mod every_tool;
mod http;
mod reads;
mod scopes;
mod setup;
mod stdio;
mod gates;
mod outcomes;
mod previews;
mod reads;
mod rollback;
pub mod support;
mod undo;
