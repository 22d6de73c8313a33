"""FastMCP middleware for a client's call that another tool hands on: a parent server's, or a search's `call_tool`."""

from collections.abc import Mapping

from fastmcp import FastMCP
from fastmcp.exceptions import FastMCPError, ToolError
from fastmcp.server.dependencies import fastmcp_request_ctx
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from fastmcp.tools import ToolResult
from mcp_types import CallToolRequestParams, TextContent

from ...service.mcp_calls import McpCall
from .calls import CheckedCall
from .fastmcp_tools import FastMcpToolLookup
from .judges import RepairSetup
from .wire import RequestContext, client_of


class DelegatedCallMiddleware(Middleware):
    def __init__(self, server: FastMCP, setup: RepairSetup) -> None:
        self._server, self._setup = server, setup

    async def on_call_tool(
        self, context: MiddlewareContext[CallToolRequestParams], call_next: CallNext[CallToolRequestParams, ToolResult]
    ) -> ToolResult:
        message = context.message
        request = fastmcp_request_ctx.get()
        if request is None or not _is_from_client(request._srctx, message):
            return await call_next(context)
        call = CheckedCall(self._setup, message.name, message.arguments or {}, client_of(request._srctx))
        if call.is_repeat():
            return await call_next(context)
        await call.decide(FastMcpToolLookup(self._server, {"name": message.name, "_meta": message.meta}))
        if call.refusal is not None:
            raise ToolError(call.refusal)
        tool = call_next(context.copy(message=message.model_copy(update=call.repaired)))
        return await call.run(tool, _concluded, _add_to_error)


def _concluded(call: McpCall, result: ToolResult) -> ToolResult:
    if not isinstance(result, ToolResult):  # a task's handle
        call.conclude(None, is_over=False)
        return result
    texts = (item.text for item in result.content if isinstance(item, TextContent))
    if not (note := call.conclude("\n".join(texts) if result.is_error else None)):
        return result
    return result.model_copy(update={"content": [*result.content, TextContent(type="text", text=note)]})


def _add_to_error(error: BaseException, note: str) -> None:
    if isinstance(error, FastMCPError):
        error.args = (f"{error}\n\n{note}",)


def _is_from_client(request: RequestContext, message: CallToolRequestParams) -> bool:
    """Whether the client wrote these arguments. The author's own calls are no model's, and need not even be JSON."""
    if request.method != "tools/call":
        return False
    sent, arguments = (request.params or {}).get("arguments") or {}, message.arguments or {}
    if arguments == sent:
        return True
    # A parent may have put a namespace before the name.
    is_named = isinstance(sent, Mapping) and str(sent.get("name")).endswith(message.name)
    return is_named and arguments == (sent.get("arguments") or {})
