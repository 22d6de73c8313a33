"""A server's tools as one request finds them, compiled only when they have changed."""

import functools
import inspect
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ...core.syntax.values import Json
from ..judge import ServerTools, compile_tools

_BEFORE_NAME = re.compile(r"\s*(?:async\s+def|def|class)\s+(\w+)")


class ServedTool(NamedTuple):
    """One tool, as its server defines it."""

    name: str
    description: str | None
    schema: Json
    source: object
    """The function that stands for it in an editor, if there is one."""


class ToolLookup(Protocol):
    """Finds a server's tools for one request."""

    server: str

    async def own(self, name: str) -> ServedTool | None:
        """Finds the tool that this name would run, if that needs no listing."""

    async def listed(self, *, as_caller: bool) -> Sequence[ServedTool]:
        """Lists the tools: with `as_caller`, through the server's middleware, which may hide or change some."""

    def may_have(self, name: str) -> bool:
        """Whether the server has another way to know this name."""


def compiled(server: str, tools: Sequence[ServedTool]) -> ServerTools:
    definitions = [
        {
            "name": tool.name,
            "description": tool.description,
            "inputSchema": tool.schema,
            "x-repair": {"location": _location(tool.source)},
        }
        for tool in tools
    ]
    return compile_tools(server, definitions)


def _location(source: Any) -> Json:
    while isinstance(source, functools.partial):
        source = source.func
    if source is not None and not inspect.isroutine(source):
        source = type(source).__call__
    # By its code, so that the cache keeps no closure or instance alive.
    code = getattr(inspect.unwrap(source), "__code__", None)
    return code and _location_of_code(code.co_filename, code)


@functools.lru_cache(maxsize=4096)
def _location_of_code(filename: str, code: Any) -> Json:
    try:
        lines, first = inspect.getsourcelines(code)
        uri = Path(filename).resolve(strict=True).as_uri()
    except (OSError, SyntaxError):
        return None
    # The lines start at the decorators. A lambda has no name, and gets its first line.
    named = ((number, match.span(1)) for number, line in enumerate(lines, first) if (match := _BEFORE_NAME.match(line)))
    number, span = next(named, (first, (0, len(lines[0].rstrip()))))
    start, end = ({"line": number - 1, "character": column} for column in span)
    return {"uri": uri, "range": {"start": start, "end": end}}
