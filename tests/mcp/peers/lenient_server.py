"""One tool that takes more than its schema says, on each kind of Python server. Run, it is FastMCP's on stdio."""

import json
from typing import Annotated, Literal

import mcp_types as types
from fastmcp import FastMCP
from mcp.server import MCPServer, Server
from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, ValidationError

Path = Annotated[str, Field(validation_alias=AliasChoices("path", "file_path", "where"))]
Limit = Annotated[int, Field(le=9), BeforeValidator(lambda sent: 9 if sent in ("all", None) else min(int(sent), 9))]
Mode = Annotated[Literal["fast", "slow"], BeforeValidator(lambda sent: "fast" if sent in ("quick", 1) else sent)]
Tags = Annotated[list[str], BeforeValidator(lambda sent: sent.split(",") if isinstance(sent, str) else sent)]


class Options(BaseModel):
    depth: Annotated[int, Field(validation_alias=AliasChoices("depth", "max_depth"))] = 0


class Arguments(BaseModel):
    path: Path
    limit: Limit = 1
    mode: Mode = "slow"
    tags: Tags = []
    options: Options | None = None


def find(path: Path, limit: Limit = 1, mode: Mode = "slow", tags: Tags = (), options: Options | None = None) -> str:
    return "ran " + json.dumps([path, limit, mode, tags, options and options.depth])


def on_fastmcp():
    server = FastMCP("lenient")
    server.tool(find)
    return server


def on_sdk():
    server = MCPServer("lenient", log_level=None)
    server.add_tool(find)
    return server


def on_low_level():
    """It says that it takes no other key, and ignores them. It answers to any spelling of the tool's name."""
    schema = {**Arguments.model_json_schema(), "additionalProperties": False}

    async def list_tools(ctx, params):
        return types.ListToolsResult(tools=[types.Tool(name="find", input_schema=schema)])

    async def call_tool(ctx, params):
        try:
            said, is_error = find(**dict(Arguments.model_validate(params.arguments))), False
        except (ValidationError, TypeError) as error:
            said, is_error = str(error), True
        return types.CallToolResult(content=[types.TextContent(text=said)], is_error=is_error)

    return Server("lenient", on_list_tools=list_tools, on_call_tool=call_tool)


SERVERS = {"fastmcp": on_fastmcp, "sdk": on_sdk, "low-level": on_low_level}

if __name__ == "__main__":
    on_fastmcp().run(show_banner=False, log_level="CRITICAL")
