"""A FastMCP server that uses all of the protocol. With `http`, it prints its URL. It may be given a port."""

import asyncio
import collections
import socket
import sys
from typing import Annotated

import mcp_types as types
import uvicorn
from fastmcp import Context, FastMCP
from fastmcp.server.transforms.search import RegexSearchTransform
from pydantic import Field

server = FastMCP("live")
cancelled = collections.defaultdict(asyncio.Event)


@server.tool
def delete_file(path: str, dry_run: bool = False) -> str:
    return f"{'would delete' if dry_run else 'deleted'} {path}"


@server.tool
def route(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    return region


@server.tool
async def count(steps: int, context: Context) -> str:
    for step in range(steps):
        await context.report_progress(step + 1, steps)
    await asyncio.sleep(0.05)  # the clients drop progress that comes together with the answer
    return "counted"


@server.tool
async def wait(ticket: str, context: Context) -> None:
    try:
        await context.report_progress(1)
        await asyncio.Event().wait()
    finally:
        cancelled[ticket].set()


@server.tool
async def await_cancellation(ticket: str) -> str:
    await cancelled[ticket].wait()
    return "cancelled"


@server.tool
async def greet(times: int, context: Context) -> str | types.InputRequiredResult:
    if context.request_context.protocol_version < "2026":
        return (await context.elicit("Who?", str)).data * times
    if context.input_responses:
        return context.input_responses["who"].content["value"] * times
    schema = {"type": "object", "properties": {"value": {"type": "string"}}}
    request = types.ElicitRequest(params=types.ElicitRequestFormParams(message="Who?", requested_schema=schema))
    return types.InputRequiredResult(input_requests={"who": request}, request_state="asked")


@server.tool
async def grow(name: str, context: Context) -> str:
    def double(number: int) -> int:
        return 2 * number

    server.tool(double, name=name)
    await server.notify_tools_changed()
    if context.request_context.protocol_version < "2026":
        await context.send_notification(types.ToolListChangedNotification())
    return "grown"


if sys.argv[1:2] == ["search"]:
    server.add_transform(RegexSearchTransform(always_visible=["delete_file"]))
if sys.argv[1:2] == ["http"]:
    listener = socket.create_server(("127.0.0.1", int((*sys.argv, 0)[2])))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(server.http_app(), log_level="critical")).run([listener])
else:
    server.run(show_banner=False, log_level="CRITICAL")
