//! The unifi-mcp pipeline: gates, executor and settings.
