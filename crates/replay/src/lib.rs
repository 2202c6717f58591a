//! Replay, undo and review of a unifi-mcp audit log.

pub mod review;
