"""A real MCP server, on the official SDK."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("files")


@server.tool()
def delete_file(path: str, dry_run: bool = False, file_id: int = 0) -> str:
    """Delete a file."""
    return f"{'would delete' if dry_run else 'deleted'} {path} {file_id}"


server.run()
