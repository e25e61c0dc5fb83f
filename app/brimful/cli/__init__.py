"""Commands, the status line, hooks and the MCP server."""
