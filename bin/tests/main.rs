//! End-to-end tests: the real binaries against the simulator.

mod every_tool;
pub mod support;
