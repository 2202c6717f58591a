//! End-to-end tests: the real binaries against the simulator.

pub mod support;
