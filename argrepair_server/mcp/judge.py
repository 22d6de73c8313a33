"""Deciding on the calls to MCP servers in this process, and telling the workspace of them."""

import json
from typing import NamedTuple

from ..core.policy.posture import Posture
from ..core.schema.formats import snapshot_of
from ..core.syntax.values import Json
from ..rpc.calls_file import CallsFile, RecordedCall
from ..rpc.reporter import Reporter
from ..service.mcp_calls import McpCall, as_a_value
from ..service.memory import Session, Sessions
from ..service.service import Request, Service
from ..system.environment import is_disabled
from ..system.log import warn
from ..workspace.registry import TOOL_CACHE, Registry
from ..workspace.workspace import Workspace


class Options(NamedTuple):
    model: str | None = None
    posture: Posture | None = None
    observe: bool = False
    record: CallsFile | None = None


class ServerTools(NamedTuple):
    server: str
    registry: Registry


def compile_tools(server: str, definitions: list[Json]) -> ServerTools:
    # Only the text shows that a schema has changed in place.
    text = json.dumps(snapshot_of(server, definitions), default=str).encode()
    if not (registry := TOOL_CACHE.find(text)):
        registry = TOOL_CACHE.compile(text)
        for name, why in registry.rejected.items():
            warn(f"calls to {name} are forwarded unchecked: {why}")
    return ServerTools(server, registry)


class Judge:
    """Makes an McpCall of each call. Threads may share it."""

    def __init__(self, workspace: Workspace, options: Options) -> None:
        self._workspace, self._options, self._reporter = workspace, options, Reporter(workspace)
        self._service = Service(lambda: workspace.settings, self._reporter.record, disabled=is_disabled())
        self.sessions = Sessions()
        """For callers that have nowhere to keep one for each client."""

    @property
    def only_looks(self) -> bool:
        """Whether every call goes on untouched, so that none need wait for a list of tools."""
        return self._service.only_looks(self._options.model, self._options.posture, self._options.observe)

    @property
    def passes_unchecked(self) -> bool:
        """Whether a call goes on when there is no list of tools to judge it by."""
        return self.only_looks or self._service.profile(self._options.model).invalid != "refuse"

    def close(self) -> None:
        self._reporter.close()

    def decide(
        self, tools: ServerTools, name: str, arguments: object, session: Session, only_if_clean: bool
    ) -> McpCall | None:
        """Judge a call and begin it. With `only_if_clean`, one that is not leaves no trace, and gives None."""
        options, arguments = self._options, as_a_value(arguments)
        request = Request(
            name, arguments, None, options.model, options.posture, tools.server, options.observe, session=session
        )
        given = self._service, request, tools.registry
        call = RecordedCall(*given, options.record) if options.record else McpCall(*given)
        if only_if_clean and not call.is_clean:
            return None
        return call.begin()
