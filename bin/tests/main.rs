//! End-to-end tests: the real binaries against the simulator.

mod audit_log;
mod every_tool;
pub mod support;
