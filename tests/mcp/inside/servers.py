"""The same tools on each kind of Python server, and the official client to call them."""

import asyncio

import mcp_types as types
from fastmcp import FastMCP
from mcp import Client
from mcp.server import MCPServer, Server

from argrepair_server import fastmcp, mcp_sdk

SLOPPY = {"file": "a", "dryRun": "true"}
TYPO = {"path": "a", "dry_rum": True}
SCHEMA = {
    "type": "object",
    "properties": {"path": {"type": "string"}, "dry_run": {"type": "boolean"}},
    "required": ["path"],
}


def delete_file(path: str, dry_run: bool = False) -> str:
    return f"would delete {path}" if dry_run else f"deleted {path}"


def text(words):
    return types.CallToolResult(content=[types.TextContent(text=words)])


def on_fastmcp(name="files", **options):
    server = FastMCP(name, **options)
    server.tool(delete_file)
    return server


def on_sdk():
    server = MCPServer("files", log_level=None)
    server.add_tool(delete_file)
    return server


async def list_in_pages(ctx, params):
    if params.cursor is None:
        return types.ListToolsResult(tools=[], next_cursor="")
    return types.ListToolsResult(tools=[types.Tool(name="delete_file", input_schema=SCHEMA)])


def on_low_level(list_tools=list_in_pages):
    async def call_tool(ctx, params):
        if params.name != "delete_file":
            return text(f"ran {params.name}")
        return text(delete_file(params.arguments.get("path"), params.arguments.get("dry_run", False)))

    return Server("files", on_list_tools=list_tools, on_call_tool=call_tool)


SERVERS = {"fastmcp": on_fastmcp, "sdk": on_sdk, "low-level": on_low_level}


def repair(server, **options):
    return (fastmcp if isinstance(server, FastMCP) else mcp_sdk).repair_tool_calls(server, **options)


def connect(server, **options):
    return Client(server._mcp_server if isinstance(server, FastMCP) else server, **options)


def in_session(server, work, **options):
    async def session():
        async with connect(server, **options) as client:
            return await work(client)

    return asyncio.run(session())


def call(server, *calls, **options):
    """Each call is to delete_file, unless it is a pair of a name and arguments."""

    async def work(client):
        pairs = [item if isinstance(item, tuple) else ("delete_file", item) for item in calls]
        return [await client.call_tool(*pair) for pair in pairs]

    return in_session(server, work, **options)


def texts(result):
    return [item.text for item in result.content]
