"""The repair/* methods of one connection."""

from collections.abc import Callable

from ..cascade.result import Call
from ..cascade.run import repair
from ..cascade.toolbox import Toolbox
from ..policy.posture import read_posture
from ..schema.errors import ToolError
from ..schema.formats import split_definitions
from ..syntax.values import Json
from ..version import __version__
from ..workspace.feed import Refusal, describe
from ..workspace.profiles import disabled_by_environment, profile_for
from ..workspace.registry import Registry, compile_tool
from ..workspace.workspace import Workspace
from .messages import INVALID_PARAMS, RpcError, notification
from .params import Params

PROTOCOL = 1
_MAX_INLINE_TOOLS = 256
_MAX_INLINE_BYTES = 8 << 20


class Methods:
    def __init__(self, workspace: Workspace, push: Callable[[bytes], None]) -> None:
        self._workspace = workspace
        self._push = push
        self._registry = Registry()
        self._inline: dict[bytes, Toolbox] = {}
        self._disabled = disabled_by_environment()
        self.table: dict[str, Callable[[Params], Json]] = {
            "repair/info": self._info,
            "repair/registerTools": self._register_tools,
            "repair/unregisterTools": self._unregister_tools,
            "repair/listTools": self._list_tools,
            "repair/toolCall": self._tool_call,
            "repair/subscribe": self._subscribe,
        }

    def close(self) -> None:
        self._workspace.feed.subscribers.discard(self._did_refuse)

    def _info(self, _params: Params) -> Json:
        return {"name": "argrepair", "version": __version__, "protocol": PROTOCOL, "shared": False}

    def _register_tools(self, params: Params) -> Json:
        tools = params.value("tools")
        if not isinstance(tools, (list, dict)):
            raise RpcError(INVALID_PARAMS, "tools must be a list of tool definitions.")
        registered, rejected = self._registry.register(tools)
        self._workspace.feed.defined(registered)
        return {"registered": [tool.name for tool in registered], "rejected": [tool._asdict() for tool in rejected]}

    def _unregister_tools(self, params: Params) -> Json:
        names = params.value("names")
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise RpcError(INVALID_PARAMS, "names must be a list of strings.")
        for name in names:
            self._registry.toolbox.remove(name)

    def _list_tools(self, params: Params) -> Json:
        params.text("model")
        return {"tools": [configured.tool.definition for configured in self._registry.toolbox.by_name.values()]}

    def _tool_call(self, params: Params) -> Json:
        name, model, posture = params.text("name"), params.text("model"), params.text("posture")
        if name is None:
            raise RpcError(INVALID_PARAMS, "name is missing.")
        try:
            profile = profile_for(None if posture is None else read_posture(posture), disabled=self._disabled)
        except ValueError as error:
            raise RpcError(INVALID_PARAMS, f"{error}.") from None
        toolbox = self._inline_toolbox(params) or self._registry.toolbox
        outcome = repair(Call(name, params.arguments(), params.text("finishReason"), profile), toolbox)
        self._workspace.record(outcome, model)
        return outcome.result.to_dict()

    def _inline_toolbox(self, params: Params) -> Toolbox | None:
        raw = params.raw("tool")
        if raw is None:
            return None
        key = bytes(raw)
        if key not in self._inline:
            definitions = split_definitions(params.value("tool"))
            try:
                if len(definitions) != 1:
                    raise ToolError("it must be exactly one definition")
                tool = compile_tool(definitions[0])
            except ToolError as error:
                raise RpcError(INVALID_PARAMS, f"tool cannot be used: {error}.") from None
            while len(self._inline) >= _MAX_INLINE_TOOLS or sum(map(len, self._inline)) > _MAX_INLINE_BYTES:
                del self._inline[next(iter(self._inline))]
            self._inline[key] = Toolbox([tool])
            self._workspace.feed.defined([tool])
        return self._inline[key]

    def _subscribe(self, _params: Params) -> Json:
        self._workspace.feed.subscribers.add(self._did_refuse)

    def _did_refuse(self, refusal: Refusal) -> None:
        problems = [{"code": item.code, "path": item.path, "message": describe(item)} for item in refusal.notices]
        self._push(
            notification("repair/didRefuse", {"tool": refusal.tool, "model": refusal.model, "problems": problems})
        )
