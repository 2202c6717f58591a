//! The unifi-mcp commands: their arguments, their answers and their plans.
