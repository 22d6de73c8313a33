"""Where a tool is defined, so that its refusals show there."""

import functools
import inspect
import re
from pathlib import Path
from typing import Any

_DEFINITION = re.compile(r"\s*(?:async\s+def|def|class)\s+(\w+)")


def location_of(source: Any) -> dict[str, Any] | None:
    """Find the `location` of a function's or a class's name, or None if it has no file."""
    while isinstance(source, functools.partial):
        source = source.func
    has_source = inspect.isroutine(source) or inspect.isclass(source)
    try:
        return _location(inspect.unwrap(source if has_source else type(source)))
    except (OSError, TypeError, ValueError):
        return None


@functools.lru_cache(maxsize=1024)
def _location(source: Any) -> dict[str, Any] | None:
    path = Path(inspect.getsourcefile(source) or "")
    if not path.is_file():
        return None
    lines, first = inspect.getsourcelines(source)
    # The lines start at the decorators. A lambda has no name, and gets its whole line.
    offset, name = next(((n, match) for n, line in enumerate(lines) if (match := _DEFINITION.match(line))), (0, None))
    span = name.span(1) if name else (len(lines[0]) - len(lines[0].lstrip()), len(lines[0].rstrip()))
    start, end = ({"line": first - 1 + offset, "character": column} for column in span)
    return {"uri": path.resolve().as_uri(), "range": {"start": start, "end": end}}
