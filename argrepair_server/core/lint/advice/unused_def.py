from collections.abc import Iterator
from itertools import chain
from urllib.parse import unquote

from ...schema.parts import DEFINITIONS
from ...schema.references import unescape
from ...syntax.values import Json, Where
from ..base import Lint, listed, removing, safe
from ..finding import Finding
from ..subject import Subject


class UnusedDef(Lint, name="unused-def", severity="hint"):
    """Nothing refers to a definition, yet it is sent to the model with every request.

    One that only unused definitions refer to is unused too. Each `$defs` gets one hint, whose fix removes all of the
    tool's.

    Before: {"name": "ping", "inputSchema": {"type": "object", "$defs": {"host": {"type": "string"}}}}
    After: {"name": "ping", "inputSchema": {"type": "object"}}
    """

    summed_up = "carry definitions that they never use. Remove those to save tokens in every request."


def check(subject: Subject) -> Iterator[Finding]:
    # A broken reference may be meant for any definition, and a dynamic one may reach any.
    if subject.rejection or any("$dynamicRef" in part.keywords for part in subject.parts):
        return
    tables = {
        (*part.where, keyword): table
        for part in subject.parts
        for keyword in DEFINITIONS
        if isinstance(table := part.keywords.get(keyword), dict)
    }
    if not tables:
        return
    used = {part.where[:length] for part in subject.parts for length in range(len(part.where) + 1)}
    unused = {where: [name for name in table if (*where, name) not in used] for where, table in tables.items()}
    unused = {where: names for where, names in unused.items() if names}
    removals: list[Where] = []
    for where, names in unused.items():
        removals += [(*where, name) for name in names] if where in used else [where]
    count = sum(map(len, unused.values()))
    fix = removing("Remove the unused definition" if count == 1 else f"Remove the {count} unused definitions", removals)
    fix = safe(fix, not _mentions(subject.definition, (), set(removals), {*chain(*unused.values())}))
    for where, names in unused.items():
        them = "it" if len(names) == 1 else "them"
        message = f"The tool never uses {listed(names)}. Remove {them} to save tokens in every request."
        yield UnusedDef.at_key((*where, *names) if len(names) == 1 else where, message, fix)


def _mentions(value: Json, where: Where, removed: set[Where], names: set[str]) -> bool:
    """Whether what stays points at one of `names` from where no reference is followed, as under a misspelt keyword."""
    if isinstance(value, str):
        return value.startswith("#") and not names.isdisjoint(map(unescape, unquote(value[1:]).split("/")))
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return where not in removed and any(_mentions(item, (*where, key), removed, names) for key, item in members)
