"""An MCP server for the editors' tests, which copy it into a workspace."""

from fastmcp import FastMCP

mcp = FastMCP("notes")


@mcp.tool
def search(
    query: str,
    limit: int = 5,
) -> str:
    """Search the notes."""
    return f"found {query}"


if __name__ == "__main__":
    mcp.run(show_banner=False, log_level="ERROR")
