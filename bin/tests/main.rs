//! End-to-end tests: the real binaries against the simulator.

mod applications;
mod audit_log;
mod every_tool;
mod reads;
pub mod support;
