from collections.abc import Iterator

from ...policy.policy import GENERATORS
from ...syntax.values import Json, Where
from ..base import Lint, setting_to, show
from ..finding import Finding
from ..near import meant
from ..subject import Subject


class UnknownName(Lint, name="unknown-name", severity="warning"):
    """A name or a glob in the settings, or an `origin`, matches nothing, so it has no effect.

    Agents may register tools, so a tool's name is reported only if it is one slip from a known one, or its server's
    snapshot lacks it. A key of `models` must be one slip from a counted model, and a glob of `toolFiles` match no file.

    Before: {"name": "run", "x-repair": {"origin": "genrated"}}
    After: {"name": "run", "x-repair": {"origin": "generated"}}
    """


def check(subject: Subject) -> Iterator[Finding]:
    return of_origin(subject.written_entry, subject.where_entry)


def of_origin(entry: Json, top: Where) -> Iterator[Finding]:
    origin = entry.get("origin") if isinstance(entry, dict) else None
    if not isinstance(origin, str) or origin.lower() in GENERATORS:
        return
    # "zod4" and "generator" are meant as much as "zdo" is.
    alike = (
        name for name in GENERATORS if origin.lower().startswith(name[:7]) or sorted(origin.lower()) == sorted(name)
    )
    if near := meant(origin, GENERATORS) or next(alike, None):
        where = (*top, "origin")
        message = f"{show(origin)} is no generator's name, so the schema counts as authored. Did you mean {show(near)}?"
        yield UnknownName.at_value(where, message, setting_to(f"Change to {show(near)}", where, near))
