"""One user's memory as MCP tools. Needs the `mcp` extra."""
