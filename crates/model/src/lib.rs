//! The words that the unifi-mcp crates share: kinds, changes, secrets and times.
