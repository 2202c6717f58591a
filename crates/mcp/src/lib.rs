//! The MCP server of unifi-mcp, over stdio and HTTP.
