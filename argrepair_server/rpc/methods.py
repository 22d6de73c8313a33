"""The repair/* methods of one connection."""

import json
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec

from ..core.cascade.base.result import Outcome
from ..core.policy.policy import Configured
from ..core.policy.posture import Posture, read_posture
from ..core.providers.request import sort_tools
from ..core.reply.events import ReplyError
from ..core.schema.formats import server_of, split_definitions
from ..core.syntax.values import Json, dumps
from ..core.syntax.words import printable
from ..service.service import ReplyRequest, Request, Service, ToolSource
from ..telemetry.feed import describe
from ..telemetry.sighting import Sighting, sighting_of
from ..version import __version__
from ..workspace.files.tool_files import server_tools
from ..workspace.registry import TOOL_CACHE, ReadTools, Registry
from ..workspace.workspace import Workspace
from .messages import INVALID_PARAMS, RpcError, notification
from .params import Params

if TYPE_CHECKING:
    from ..service.memory import Session, Sessions
    from ..workspace.view import View

PROTOCOL = 1
_MAX_SERVERS = 256
_USUAL_PARAMS = frozenset(("name", "arguments", "model", "finishReason"))


def _posture(name: str | None) -> Posture | None:
    try:
        return None if name is None else read_posture(name)
    except ValueError as error:
        raise RpcError(INVALID_PARAMS, f"{error}.") from None


def _one_tool(text: bytes) -> tuple[Json, frozenset[str]]:
    if len(definitions := split_definitions(json.loads(text))) != 1:
        raise RpcError(INVALID_PARAMS, "tool must be exactly one definition.")
    return definitions, frozenset()


def _offered_tools(text: bytes) -> tuple[Json, frozenset[str]]:
    if not isinstance(tools := json.loads(text), (list, dict)):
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
        self._announced: weakref.WeakSet[Registry] = weakref.WeakSet()
        """The cached lists that this client has sent."""
        self._sessions: Sessions | None = None
        self._reported = Registry()
        """The tools that a gateway or a proxy last sent with a call's outcome."""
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
            "$/argrepair/record": self._record_reported,
            "$/argrepair/tryCall": self._try_call,
        }

    def close(self) -> None:
        self._workspace.feed.subscribers.discard(self._did_refuse)
        self._workspace.feed.left(self)

    def _tools(self) -> ToolSource:
        return self._registry or self.scope.files().toolbox

    def _record(self, request: Request, tools: ToolSource, outcome: Outcome) -> None:
        if not self.scope.has_unsaved:
            owner = self if isinstance(tools, Registry) else self._workspace
            self._workspace.record(sighting_of(outcome, request.model), owner)

    def _record_reported(self, params: Params) -> Json:
        from .reporter import read_report  # only a daemon needs it

        if params.raw("tools"):
            self._reported = self._inline_tools(params, "tools", None)
        tools = self._service.toolbox(self._reported).by_name
        try:
            call = read_report(params.value("call"), tools)
        except (KeyError, msgspec.ValidationError):
            raise RpcError(INVALID_PARAMS, "call must be the redacted outcome of a call to these tools.") from None
        self._workspace.record(call, self)

    def _announce(self, registered: list[Configured], tools: Json) -> None:
        """Tell the workspace of definitions, so that editors lint them and withdraw what they mend."""
        self._workspace.feed.defined(registered, self)
        if self._workspace.sources.defined(tools):
            self._workspace.feed.changed()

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
        self._service.toolbox(registry)  # so that new tools get the settings' entries
        registered, rejected = registry.register(tools)
        self._announce(registered, tools)
        return {"registered": [tool.name for tool in registered], "rejected": [tool._asdict() for tool in rejected]}

    def _unregister_tools(self, params: Params) -> Json:
        names = params.value("names")
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise RpcError(INVALID_PARAMS, "names must be a list of strings.")
        server = params.text("server")
        if registry := self._servers.get(server) if server else self._registry:
            for name in names:
                registry.toolbox.remove(name)
                registry.rejected.pop(name, None)

    def _list_tools(self, params: Params) -> Json:
        allowed = self._service.profile(params.text("model")).tools
        tools = (self._registry.toolbox if self._registry else self.scope.files().toolbox).by_name
        return {"tools": [tool.tool.definition for name, tool in tools.items() if allowed is None or name in allowed]}

    def _tool_call(self, params: Params) -> Outcome:
        name, model, reason = params.text("name"), params.text("model"), params.text("finishReason")
        if name is None:
            raise RpcError(INVALID_PARAMS, "name is missing.")
        if params.has_only(_USUAL_PARAMS):
            return self._service.repair(Request(name, params.arguments(), reason, model), self._tools())
        tools = self._inline_tool(params) if params.raw("tool") else self._tools()
        posture, confirmed = _posture(params.text("posture")), params.flag("confirmed")
        session = self._session(params.text("session")) if params.raw("session") else None
        request = Request(name, params.arguments(), reason, model, posture, confirmed=confirmed, session=session)
        return self._service.repair(request, tools)

    def _try_call(self, params: Params) -> Json:
        """Judge a call, and answer with lines for an editor to show. Its own JSON parser would round numbers."""
        result = self._tool_call(params).result
        if result.error is not None:
            lines = f"{result.status}: {result.error}".split("\n")
        else:
            lines = [
                f"{result.status}: {result.name} {dumps(result.arguments)}",
                *(f"  {repair.rule}: {repair.message}" for repair in result.repairs),
                *(f"  hint: {hint}" for hint in result.hints),
            ]
        return [printable(line) for line in lines]

    def _mcp_call(self, params: Params) -> Json:
        from ..service.mcp_calls import McpCall, as_a_value  # most servers never need it

        name, server, answer = params.text("name"), params.text("server"), params.optional("answer")
        if name is None or not server:
            raise RpcError(INVALID_PARAMS, f"{'name' if name is None else 'server'} is missing.")
        if answer is not None and not (isinstance(answer, dict) and isinstance(answer.get("error"), str | None)):
            raise RpcError(INVALID_PARAMS, "answer must be {error?, pending?}, with the text of the server's error.")
        # MCP lets a client leave out the arguments, which is no fault of the model's.
        arguments = as_a_value(params.arguments()) if params.raw("arguments") else "{}"
        model, posture = params.text("model"), _posture(params.text("posture"))
        session = self._session(server, params.text("session"))
        request = Request(name, arguments, None, model, posture, server, params.flag("observe"), session=session)
        tools = self._servers.get(server) or server_tools(self.scope.files().toolbox, server, self.scope.settings)
        call = McpCall(self._service, request, tools, has_run=answer is not None)
        if answer is None:
            return call.begin().to_dict()
        is_over = answer.get("pending") is not True
        note = call.conclude(answer.get("error"), is_over=is_over)
        notes = {"note": note, "failureNote": None if is_over else call.outcome.failure_note}
        return {name: text for name, text in notes.items() if text}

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
            "host" if params.flag("host") else "gate",
            self._session(params.text("session")) if params.raw("session") else None,
        )
        inline = self._inline_tools(params, "tools", _offered_tools) if params.raw("tools") else None
        try:
            repaired = self._service.reply(request, inline or self._tools())
        except ReplyError as error:
            raise RpcError(INVALID_PARAMS, f"{error}.") from None
        for call in repaired.calls:
            if (
                inline
                and request.role == "gate"
                and not call.is_untouched
                and (why := inline.rejected.get(call.outcome.result.name))
            ):
                raise RpcError(INVALID_PARAMS, f"tools: {call.outcome.result.name} cannot be used: {why}.")
        return repaired.to_dict()

    def _session(self, *identity: str | None) -> "Session":
        from ..service.memory import Sessions  # most clients never need it

        self._sessions = self._sessions or Sessions()
        return self._sessions.of(*identity)

    def _inline_tool(self, params: Params) -> Registry:
        inline = self._inline_tools(params, "tool", _one_tool)
        for why in inline.rejected.values():
            raise RpcError(INVALID_PARAMS, f"tool cannot be used: {why}.")
        return inline

    def _inline_tools(self, params: Params, name: str, read: ReadTools | None) -> Registry:
        registry: Registry = params.value(name, lambda text: TOOL_CACHE.compile(text, read))
        # A server's snapshot comes only when it has changed, and that may be back to an earlier one.
        if registry not in self._announced or registry.definitions.startswith(b"{"):
            self._announced.add(registry)
            self._announce([*self._service.toolbox(registry).by_name.values()], json.loads(registry.definitions))
        return registry

    def _stats(self, _params: Params) -> Json:
        return self._workspace.stats()

    def _subscribe(self, _params: Params) -> Json:
        self._workspace.feed.subscribers.add(self._did_refuse)

    def _did_refuse(self, refusal: Sighting) -> None:
        problems = [
            {"code": item.code, "path": item.path, "message": describe(item), "handling": item.handling}
            for item in refusal.problems
        ]
        about = {"tool": refusal.tool, "model": refusal.model or None, "problems": problems}
        self._push(notification("repair/didRefuse", about))
