"""crossgate inside other programs: an MCP server, and a model for lmms-eval."""
