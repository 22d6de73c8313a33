"""Middleware for the official SDK's server, which FastMCP is built on too. It sees each request as it came."""

import itertools
import threading
import weakref
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from cachetools import FIFOCache
from mcp import MCPError
from mcp.server import MCPServer, Server
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp_types import CLIENT_INFO_META_KEY, SERVER_INFO_META_KEY, Implementation
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel

from ...service.mcp_calls import McpCall
from .calls import CheckedCall
from .judges import RepairSetup
from .tools import ToolLookup
from .versions import require

AnyServer = MCPServer[Any] | Server[Any]
RequestContext = ServerRequestContext[Any, Any]

_MAX_TASKS = 10_000

_handshakes: dict[int, int] = {}
"""A number for each open session, by the `id` of its `initialize` params. Unlike an `id`, none is used twice."""
_numbers = itertools.count()


def client_of(ctx: RequestContext) -> object:
    """What tells a request's session from others. Without a session, that is all that its client says of itself."""
    if ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS and (handshake := ctx.session.client_params):
        if id(handshake) not in _handshakes:
            _handshakes[id(handshake)] = next(_numbers)
            weakref.finalize(handshake, _handshakes.pop, id(handshake), None)
        return _handshakes[id(handshake)]
    headers: Mapping[str, str] = getattr(ctx.request, "headers", {})
    meta = (ctx.params or {}).get("_meta")
    return headers.get("authorization"), meta.get(CLIENT_INFO_META_KEY) if isinstance(meta, Mapping) else None


def as_json(result: HandlerResult) -> Mapping[str, Any]:
    if isinstance(result, BaseModel):
        return result.model_dump(by_alias=True, mode="json", exclude_none=True)
    return result or {}


class RequestMiddleware:
    def __init__(
        self, server: AnyServer, setup: RepairSetup, tools_of: Callable[[RequestContext, CallNext], ToolLookup]
    ) -> None:
        self._server, self._setup, self._tools_of = server, setup, tools_of
        self._tasks: FIFOCache[str, McpCall] = FIFOCache(_MAX_TASKS)
        self._noting = threading.Lock()

    def install(self) -> None:
        """Joins the chain after the SDK's tracing, and before the author's middleware, which approves what runs."""
        # The SDK calls its middleware provisional.
        require("mcp", self._server, "middleware")
        require("mcp", ServerRequestContext, "with_meta")
        chain = self._server.middleware
        if any(isinstance(item, RequestMiddleware) for item in chain):
            raise ValueError("repair_tool_calls has already been called on this server")
        packages = [type(item).__module__.partition(".")[0] for item in chain]
        authors = (index for index, package in enumerate(packages) if package not in ("mcp", "fastmcp"))
        chain.insert(next(authors, len(chain)), self)

    async def __call__(self, ctx: RequestContext, call_next: CallNext) -> HandlerResult:
        params = ctx.params or {}
        if ctx.method == "tools/call" and ctx.request_id is not None and isinstance(params.get("name"), str):
            return await self._call(ctx, params, call_next)
        result = await call_next(ctx)
        if ctx.method == "tasks/get" and (call := self._tasks.get(str(params.get("taskId")))):
            task = as_json(result)
            if isinstance(task.get("result"), Mapping) and (note := call.conclude(_error_of(task["result"]))):
                return {**task, "result": _with_note(task["result"], note)}
        return result

    async def _call(self, ctx: RequestContext, params: Mapping[str, Any], call_next: CallNext) -> HandlerResult:
        # MCP lets a client leave out the arguments, which is no fault of the model's.
        call = CheckedCall(self._setup, params["name"], params.get("arguments", {}), client_of(ctx))
        await call.decide(self._tools_of(ctx, call_next))
        if call.refusal is not None:
            return self._refusal(ctx, call.refusal)
        tool = call_next(replace(ctx, params={**params, **call.repaired}) if call.repaired else ctx)
        return await call.run(tool, self._concluded, _raise_with_note)

    def _concluded(self, call: McpCall, result: HandlerResult) -> HandlerResult:
        if not (call.awaits_answer or call.note):
            return result
        answer = as_json(result)
        kind = answer.get("resultType", "complete")
        if kind == "task":
            with self._noting:
                self._tasks[str(answer.get("taskId"))] = call
        note = call.conclude(_error_of(answer), is_over=kind == "complete")
        return _with_note(answer, note) if note else result

    def _refusal(self, ctx: RequestContext, text: str) -> dict[str, Any]:
        """Makes the result of a refused call. It ignores `task`, as it must where the SDK serves no such tasks."""
        result: dict[str, Any] = {"content": [{"type": "text", "text": text}], "isError": True}
        if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
            about = as_json(Implementation.model_validate(self._server, from_attributes=True, by_name=True))
            result |= {"resultType": "complete", "_meta": {SERVER_INFO_META_KEY: about}}
        return result


def _raise_with_note(error: BaseException, note: str) -> None:
    if isinstance(error, MCPError):
        raise MCPError(error.code, f"{error.message}\n\n{note}", error.data) from error


def _error_of(result: Mapping[str, Any]) -> str | None:
    return "\n".join(item.get("text", "") for item in result.get("content", ())) if result.get("isError") else None


def _with_note(result: Mapping[str, Any], note: str) -> dict[str, Any]:
    """Adds the note to a result, unless that is a task's handle or a request for input, which have no place for it."""
    content = result.get("content") if result.get("resultType", "complete") == "complete" else None
    return (
        {**result, "content": [*content, {"type": "text", "text": note}]} if isinstance(content, list) else {**result}
    )
