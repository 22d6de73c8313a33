"""Deciding on the calls to one MCP server in this process, and telling the workspace of them."""

from typing import NamedTuple

from ..core.cascade.base.result import Outcome
from ..core.policy.entry import of_server
from ..core.policy.posture import Posture
from ..core.syntax.values import Json
from ..rpc.calls_file import CallsFile, as_params
from ..rpc.reporter import Report, Reporter, ServerTools
from ..service.mcp_calls import Decision, McpCall
from ..service.service import Request, Service
from ..system.environment import is_disabled
from ..system.log import warn
from ..workspace.registry import Registry
from ..workspace.workspace import Workspace


class Options(NamedTuple):
    model: str | None = None
    posture: Posture | None = None
    observe: bool = False
    record: CallsFile | None = None


class Listed:
    """A server's tools, compiled."""

    def __init__(self, server: str, definitions: list[Json]) -> None:
        self.server = server
        self.definitions = [of_server(definition, server) for definition in definitions]
        self.registry, self.for_the_daemon = Registry(), ServerTools(server, self.definitions)
        for tool in self.registry.register(self.definitions).rejected:
            warn(f"calls to {tool.name} are forwarded unchecked: {tool.message}")

    def knows(self, name: str) -> bool:
        return name in self.registry.toolbox.by_name or name in self.registry.rejected


class Judge:
    """Threads may share it."""

    def __init__(self, workspace: Workspace, options: Options) -> None:
        self._workspace, self._options, self._reporter = workspace, options, Reporter(workspace)
        # The daemon comes to the same outcome only if it is told that repairs are off.
        self._posture = Posture.OFF if is_disabled() else options.posture

    @property
    def only_looks(self) -> bool:
        """Whether every call goes on untouched, so that none need wait for a list of tools."""
        profile = self._workspace.settings.models.profile(self._options.model, self._posture)
        return self._options.observe or not profile.posture

    def close(self) -> None:
        self._reporter.close()

    def decide(self, listed: Listed, name: str, arguments: object) -> Decision:
        request = self._request(listed, name, arguments)
        if self._options.record:
            self._options.record.add(request)
        return self._call(listed, request, None).decide()

    def is_clean(self, listed: Listed, name: str, arguments: object) -> bool:
        """Whether the call is to a listed tool, and needs no repair and no note. Nothing is recorded."""
        call = McpCall(
            Service(lambda: self._workspace.settings), self._request(listed, name, arguments), listed.registry
        )
        outcome = call.decide().outcome
        return outcome.tool is not None and outcome.result.status == "clean" and not outcome.result.hints

    def conclude(self, listed: Listed, name: str, arguments: object, error: str | None) -> str | None:
        """Once for each decision that awaits the answer. Returns the note for the result."""
        return self._call(listed, self._request(listed, name, arguments), {"error": error}).conclude(error)

    def _request(self, listed: Listed, name: str, arguments: object) -> Request:
        options = self._options
        return Request(name, arguments, None, options.model, self._posture, listed.server, options.observe)

    def _call(self, listed: Listed, request: Request, answer: Json) -> McpCall:
        def report(_request: Request, _tools: object, outcome: Outcome) -> None:
            posture = None if request.posture is None else request.posture.name.lower()
            params = as_params(request, posture=posture, observe=request.observe, answer=answer)
            self._reporter.report(Report("repair/mcpCall", params, [outcome], request.model, listed.for_the_daemon))

        return McpCall(Service(lambda: self._workspace.settings, report), request, listed.registry)
