"""Repairing the calls to an MCP server: as a proxy in front of it, or from inside it."""
