"""Running the calls of a calls file against the workspace. Nothing is counted or reported."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from ...core.cascade.base.place import spell
from ...core.cascade.base.result import Call, Outcome, Result
from ...core.cascade.base.toolbox import Toolbox
from ...core.syntax.outline import Span
from ...core.syntax.values import Json, dumps, same, to_python
from ...service.handling import handle
from ...service.mcp_calls import McpCall
from ...service.service import Service
from ...workspace.files.document import is_blank
from ...workspace.files.settings import Settings
from ...workspace.files.source import FileFinding
from ...workspace.files.tool_files import server_tools
from ...workspace.registry import TOOL_CACHE
from .calls import LoggedCall, read_call

BAD_CALL = "bad-call"
_LINE = re.compile(r"[^\r\n]++")


def try_call(call: LoggedCall, toolbox: Toolbox, settings: Settings, *, disabled: bool = False) -> Outcome:
    """Judges a line as the proxy, the gateway or else a gate would. Raises ValueError if its tools cannot be had."""
    counted: list[Outcome] = []
    service = Service(lambda: settings, lambda _request, _tools, outcome: counted.append(outcome), disabled=disabled)
    request, server = call.request, call.request.server
    # A recorded line's own tool gives way to a snapshot, which has the server's other tools too.
    has_snapshot = server and call.is_of_a_host and any(tool.server == server for tool in toolbox.given)
    if call.tool is not None and not has_snapshot:
        inline = TOOL_CACHE.compile(dumps(call.tool, ensure_ascii=True).encode())
        for why in inline.rejected.values():
            raise ValueError(f"its tool cannot be used: {why}")
        toolbox = service.toolbox(inline)
    if not call.is_of_a_host and (server is None or call.tool is not None):
        return service.repair(request, toolbox)
    if server is None:
        profile = service.profile(request.model, request.posture)._replace(role="host")
        sent = Call(request.name, request.arguments, request.finish_reason, profile, call.dialect)
        sent = replace(sent, confirmed=request.confirmed, is_unconfirmed=bool(call.dialect) and not request.confirmed)
        return handle(sent, lambda call: service.judge(call, toolbox), ())
    if not (tools := server_tools(toolbox, server, settings)).by_name and not call.is_of_a_host:
        raise ValueError(f"the call is to the server {spell(server)}, and no tool file is a snapshot of that")
    proxied = McpCall(service, request, tools, has_run=request.confirmed)
    if call.error is not None:
        proxied.conclude(call.error)
    return replace(counted[0] if counted else proxied.outcome, server=server, is_observed=False)


def unmet(expect: dict[str, Json], result: Result) -> str | None:
    code = result.problems[0].code if result.problems else None
    if expect["status"] != result.status:
        return f"expected {expect['status']}, but the call is {result.status}" + (f" ({code})" if code else "")
    if expect.get("code") not in (None, code):
        return f"expected the code {expect['code']}, but it is {code}"
    wanted, got = to_python(expect.get("arguments")), to_python(result.arguments)
    if "arguments" not in expect or same(wanted, got):
        return None
    keys = (
        [key for key in {**wanted, **got} if not same(wanted.get(key, ()), got.get(key, ()))]
        if got and isinstance(wanted, dict)
        else []
    )
    return "the arguments are not those expected" + (f", at {', '.join(keys[:5])}" if keys else "")


def _summary(result: Result) -> str:
    steps = [(item.rule, item.path) for item in result.repairs] + [(item.code, item.path) for item in result.problems]
    listed = ", ".join(f"{name} at {path}" if path else name for name, path in list(dict.fromkeys(steps))[:8])
    return f"{result.status}: {listed}" if listed else result.status


@functools.lru_cache(maxsize=4096)
def _verdicts(line: str, toolbox: Toolbox, settings: Settings) -> tuple[tuple[str, bool, str], ...]:
    """The code of each finding, whether it is an error, and its message."""
    try:
        call = read_call(line)
        result = try_call(call, toolbox, settings).result
    except ValueError as error:
        return ((BAD_CALL, True, str(error)),)
    missed = unmet(call.expect, result) if call.expect else None
    return ((result.status, False, _summary(result)), *([("unmet-expectation", True, missed)] if missed else []))


def of_calls(path: Path, text: str, toolbox: Toolbox, settings: Settings) -> Iterator[FileFinding]:
    for line in _LINE.finditer(text):
        if not is_blank(line[0]):
            verdicts = _verdicts if len(line[0]) < 4096 else _verdicts.__wrapped__
            for code, is_error, message in verdicts(line[0], toolbox, settings):
                yield FileFinding(path, code, message, text, Span(*line.span()), "error" if is_error else "information")
