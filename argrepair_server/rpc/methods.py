"""The repair/* methods of one connection."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from ..core.cascade.base.result import Outcome
from ..core.policy.posture import Posture, read_posture
from ..core.providers.request import sort_tools
from ..core.reply.events import ReplyError
from ..core.schema.formats import server_of, split_definitions
from ..core.syntax.values import Json
from ..service.service import ReplyRequest, Request, Service, Tools
from ..telemetry.feed import Refusal, describe
from ..version import __version__
from ..workspace.files.tool_files import server_tools
from ..workspace.registry import Registration, Registry
from ..workspace.workspace import Workspace
from .messages import INVALID_PARAMS, RpcError, notification
from .params import Params

if TYPE_CHECKING:
    from ..workspace.view import View

PROTOCOL = 1
_MAX_SERVERS = 256
_MAX_INLINE_TOOLS = 256
_MAX_INLINE_BYTES = 8 << 20


def _posture(name: str | None) -> Posture | None:
    try:
        return None if name is None else read_posture(name)
    except ValueError as error:
        raise RpcError(INVALID_PARAMS, f"{error}.") from None


class _Inline(NamedTuple):
    """Tools that came with a request."""

    registry: Registry
    others: frozenset[str]
    rejected: dict[str, str]


def _definitions(tools: Json, param: str) -> tuple[list[Json], frozenset[str]]:
    if param == "tool":
        if len(definitions := split_definitions(tools)) != 1:
            raise RpcError(INVALID_PARAMS, "tool must be exactly one definition.")
        return definitions, frozenset()
    if not isinstance(tools, (list, dict)):
        raise RpcError(INVALID_PARAMS, "tools must be a list of tool definitions.")
    return sort_tools(tools)


class Methods:
    def __init__(self, workspace: Workspace, push: Callable[[bytes], None], *, disabled: bool = False) -> None:
        self._workspace = workspace
        self.scope: Workspace | View = workspace
        """Whose settings and tool files count. An editor's has its unsaved texts."""
        self._push = push
        self._service = Service(lambda: self.scope.settings, self._record, disabled=disabled)
        self._registry: Registry | None = None
        self._servers: dict[str, Registry] = {}
        """The tools that were registered as an MCP server's, for `repair/mcpCall`."""
        self._inline: dict[bytes, _Inline] = {}
        self.table: dict[str, Callable[[Params], Json]] = {
            "repair/info": self._info,
            "repair/registerTools": self._register_tools,
            "repair/unregisterTools": self._unregister_tools,
            "repair/listTools": self._list_tools,
            "repair/toolCall": self._tool_call,
            "repair/reply": self._reply,
            "repair/mcpCall": self._mcp_call,
            "repair/subscribe": self._subscribe,
            "repair/stats": self._stats,
        }

    def close(self) -> None:
        self._workspace.feed.subscribers.discard(self._did_refuse)
        self._workspace.feed.left(self)

    def _tools(self) -> Tools:
        return self._registry or self.scope.files().toolbox

    def _record(self, request: Request, tools: Tools, outcome: Outcome) -> None:
        if not self.scope.has_unsaved:
            self._workspace.record(outcome, request.model, self if isinstance(tools, Registry) else self._workspace)

    def _register(self, registry: Registry, tools: Json) -> Registration:
        registry.follow(self.scope.settings.tools)
        registration = registry.register(tools)
        self._workspace.feed.defined(registration.registered, self)
        if self._workspace.sources.defined(tools):
            self._workspace.feed.changed()
        return registration

    def _info(self, _params: Params) -> Json:
        return {"name": "argrepair", "version": __version__, "protocol": PROTOCOL, "shared": self._workspace.shared}

    def _register_tools(self, params: Params) -> Json:
        tools = params.value("tools")
        if not isinstance(tools, (list, dict)):
            raise RpcError(INVALID_PARAMS, "tools must be a list of tool definitions.")
        if server := server_of(tools):
            if server not in self._servers and len(self._servers) >= _MAX_SERVERS:
                raise RpcError(INVALID_PARAMS, f"there are already {_MAX_SERVERS} servers, which is the limit.")
            registry = self._servers.setdefault(server, Registry())
        else:
            registry = self._registry = self._registry or Registry()
        registered, rejected = self._register(registry, tools)
        return {"registered": [tool.name for tool in registered], "rejected": [tool._asdict() for tool in rejected]}

    def _unregister_tools(self, params: Params) -> Json:
        names = params.value("names")
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise RpcError(INVALID_PARAMS, "names must be a list of strings.")
        server = params.text("server")
        if registry := self._servers.get(server) if server else self._registry:
            for name in names:
                registry.toolbox.remove(name)
                registry.rejected.discard(name)

    def _list_tools(self, params: Params) -> Json:
        allowed = self._service.profile(params.text("model")).tools
        tools = (self._registry.toolbox if self._registry else self.scope.files().toolbox).by_name
        return {"tools": [tool.tool.definition for name, tool in tools.items() if allowed is None or name in allowed]}

    def _tool_call(self, params: Params) -> Json:
        name, model, posture = params.text("name"), params.text("model"), params.text("posture")
        if name is None:
            raise RpcError(INVALID_PARAMS, "name is missing.")
        inline = self._inline_tool(params)
        reason, confirmed = params.text("finishReason"), params.flag("confirmed")
        request = Request(name, params.arguments(), reason, model, _posture(posture), confirmed=confirmed)
        return self._service.repair(request, inline or self._tools())

    def _mcp_call(self, params: Params) -> Json:
        from ..service.mcp_calls import McpCall  # most servers never need it

        name, server, answer = params.text("name"), params.text("server"), params.optional("answer")
        if name is None or not server:
            raise RpcError(INVALID_PARAMS, f"{'name' if name is None else 'server'} is missing.")
        if answer is not None and not (isinstance(answer, dict) and isinstance(answer.get("error"), str | None)):
            raise RpcError(INVALID_PARAMS, "answer must be {error?}, with the text of the server's error.")
        # MCP lets a client leave out the arguments, which is no fault of the model's.
        arguments = params.arguments() if params.raw("arguments") else "{}"
        model, posture = params.text("model"), _posture(params.text("posture"))
        request = Request(name, arguments, None, model, posture, server, params.flag("observe"))
        tools = self._servers.get(server) or server_tools(self.scope.files().toolbox, server, self.scope.settings)
        call = McpCall(self._service, request, tools)
        if answer is None:
            return call.decide().to_dict()
        return {"note": note} if (note := call.conclude(answer.get("error"))) else {}

    def _reply(self, params: Params) -> Json:
        request = ReplyRequest(
            params.reply(),
            params.optional("messages"),
            params.optional("toolChoice"),
            params.text("model"),
            _posture(params.text("posture")),
            params.flag("observe"),
            params.flag("confirmed"),
            params.optional("maxTokens"),
            params.optional("responseFormat"),
            params.optional("dialects"),
        )
        inline = self._inline_tools(params, "tools") if params.raw("tools") else None
        try:
            if inline is None:
                return self._service.reply(request, self._tools()).to_dict()
            repaired = self._service.reply(request, inline.registry, inline.others)
        except ReplyError as error:
            raise RpcError(INVALID_PARAMS, f"{error}.") from None
        for call in repaired.calls:
            if not call.is_untouched and (why := inline.rejected.get(call.outcome.result.name)):
                raise RpcError(INVALID_PARAMS, f"tools: {call.outcome.result.name} cannot be used: {why}.")
        return repaired.to_dict()

    def _inline_tool(self, params: Params) -> Registry | None:
        if params.raw("tool") is None:
            return None
        inline = self._inline_tools(params, "tool")
        for why in inline.rejected.values():
            raise RpcError(INVALID_PARAMS, f"tool cannot be used: {why}.")
        return inline.registry

    def _inline_tools(self, params: Params, name: str) -> _Inline:
        """Compiled once, however often the same bytes are sent."""
        key = name.encode() + bytes(params.raw(name) or b"")
        if key not in self._inline:
            definitions, others = _definitions(params.value(name), name)
            registry = Registry()
            rejected = dict(self._register(registry, definitions).rejected)
            while len(self._inline) >= _MAX_INLINE_TOOLS or sum(map(len, self._inline)) > _MAX_INLINE_BYTES:
                del self._inline[next(iter(self._inline))]
            self._inline[key] = _Inline(registry, others, rejected)
        return self._inline[key]

    def _stats(self, _params: Params) -> Json:
        return self._workspace.stats()

    def _subscribe(self, _params: Params) -> Json:
        self._workspace.feed.subscribers.add(self._did_refuse)

    def _did_refuse(self, refusal: Refusal) -> None:
        problems = [
            {"code": item.code, "path": item.path, "message": describe(item), "handling": item.handling}
            for item in refusal.problems
        ]
        self._push(
            notification("repair/didRefuse", {"tool": refusal.tool, "model": refusal.model, "problems": problems})
        )
