//! The unifi-mcp audit log: scrubbing, hash chain, sinks, reading and querying.
