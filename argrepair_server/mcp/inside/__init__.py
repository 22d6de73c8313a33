"""Repairing calls inside a Python MCP server, in its own process."""
