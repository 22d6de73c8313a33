"""The HTTP that the gateway and the MCP proxy share. It knows nothing of calls."""
