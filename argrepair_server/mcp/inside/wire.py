"""Middleware for the official SDK's server, which FastMCP is built on too. It sees each request as it came."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from cachetools import FIFOCache
from mcp import MCPError
from mcp.server import MCPServer, Server
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp_types import SERVER_INFO_META_KEY, Implementation
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel

from .calls import CheckedCall
from .judges import RepairSetup
from .tools import ToolLookup
from .versions import require

AnyServer = MCPServer[Any] | Server[Any]
RequestContext = ServerRequestContext[Any, Any]

_MAX_TASK_NOTES = 10_000


def as_json(result: HandlerResult) -> Mapping[str, Any]:
    if isinstance(result, BaseModel):
        return result.model_dump(by_alias=True, mode="json", exclude_none=True)
    return result or {}


class RequestMiddleware:
    def __init__(
        self, server: AnyServer, setup: RepairSetup, tools_of: Callable[[RequestContext, CallNext], ToolLookup]
    ) -> None:
        self._server, self._setup, self._tools_of = server, setup, tools_of
        self._task_notes: FIFOCache[str, str] = FIFOCache(_MAX_TASK_NOTES)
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
        if ctx.method == "tasks/get" and (note := self._task_notes.get(str(params.get("taskId")))):
            task = as_json(result)
            if isinstance(task.get("result"), Mapping):
                return {**task, "result": _with_note(task["result"], note)}
        return result

    async def _call(self, ctx: RequestContext, params: Mapping[str, Any], call_next: CallNext) -> HandlerResult:
        # MCP lets a client leave out the arguments, which is no fault of the model's.
        call = CheckedCall(self._setup, params["name"], params.get("arguments", {}))
        await call.decide(self._tools_of(ctx, call_next))
        if call.refusal is not None:
            return self._refusal(ctx, call.refusal)
        tool = call_next(replace(ctx, params={**params, **call.repaired}) if call.repaired else ctx)
        return await call.run(tool, _error_of, self._noted, _raise_with_note)

    def _noted(self, result: HandlerResult, note: str) -> HandlerResult:
        answer = as_json(result)
        if answer.get("resultType") == "task":
            with self._noting:
                self._task_notes[str(answer.get("taskId"))] = note
        return _with_note(answer, note)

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


def _error_of(answer: HandlerResult) -> str | None:
    result = as_json(answer)
    return "\n".join(item.get("text", "") for item in result.get("content", ())) if result.get("isError") else None


def _with_note(result: Mapping[str, Any], note: str) -> dict[str, Any]:
    """Adds the note to a result, unless that is a task's handle or a request for input, which have no place for it."""
    content = result.get("content") if result.get("resultType", "complete") == "complete" else None
    return (
        {**result, "content": [*content, {"type": "text", "text": note}]} if isinstance(content, list) else {**result}
    )
