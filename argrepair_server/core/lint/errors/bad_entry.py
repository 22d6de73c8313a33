import difflib
from collections.abc import Collection, Iterator

from ...cascade.order import MAY_BE_DISABLED
from ...policy.entry import ITEM, FieldPath, read_entry
from ...schema.errors import ToolError
from ...schema.node import Node
from ...syntax.names import fold
from ...syntax.values import Json, Where
from ..base import Lint, setting_to, show
from ..finding import Finding
from ..subject import Subject, items_of


class BadEntry(Lint, name="bad-entry", severity="error"):
    """A tool's entry is malformed, or names a property that the tool does not have.

    A malformed `x-repair` gets the tool rejected. An alias or a field path that names nothing has no effect,
    whether it is under `x-repair` or in the settings.

    Before: {"name": "run", "inputSchema": {"properties": {"command": {}}}, "x-repair": {"aliases": {"sh": "comand"}}}
    After: {"name": "run", "inputSchema": {"properties": {"command": {}}}, "x-repair": {"aliases": {"sh": "command"}}}
    """


def check(subject: Subject) -> Iterator[Finding]:
    yield from _malformed(subject.written_entry, subject.where_entry)
    yield from naming_nothing(subject, subject.written_entry, subject.where_entry)


def _fault(entry: Json) -> str | None:
    try:
        read_entry(entry, MAY_BE_DISABLED)
    except ToolError as error:
        return f"{error}."
    return None


def _malformed(entry: Json, top: Where) -> Iterator[Finding]:
    """Each member goes to the reader alone, since it stops at the first error."""
    if not (message := _fault(entry)):
        return
    if not isinstance(entry, dict):
        yield BadEntry.at_value(top, message)
        return
    for key, value in entry.items():
        where = (*top, key)
        if message := _fault({key: None}):
            yield BadEntry.at_key(where, message)
        elif key == "disable" and isinstance(value, list):
            for index, name in enumerate(value):
                if message := _fault({key: [name]}):
                    yield BadEntry.at_value((*where, index), message)
        elif key in ("aliases", "fields") and isinstance(value, dict):
            for name, item in value.items():
                if message := _fault({key: {name: "unescape"}}):
                    yield BadEntry.at_key((*where, name), message)
                elif message := _fault({key: {name: item}}):
                    yield BadEntry.at_value((*where, name), message)
        elif message := _fault({key: value}):
            yield BadEntry.at_value(where, message)


def naming_nothing(subject: Subject, entry: Json, top: Where) -> Iterator[Finding]:
    if not isinstance(entry, dict) or not subject.policy:
        return
    aliases, fields = (table if isinstance(table := entry.get(key), dict) else {} for key in ("aliases", "fields"))
    cores = [part.core for part in subject.parts if isinstance(part.core, dict)] if aliases else []
    declared = {name for core in cores for name in (*core.get("properties", ()), *core.get("required", ()))}
    for alias, name in aliases.items():
        if isinstance(name, str) and name not in declared:
            where, near = (*top, "aliases", alias), _nearest(name, declared)
            message = f"The tool has no property {show(name)} to rename {show(alias)} to."
            if near:
                fix = setting_to(f"Change to {show(near)}", where, near)
                yield BadEntry.at_value(where, f"{message} Did you mean {show(near)}?", fix)
            elif alias in declared:
                yield BadEntry.at_value(where, f"{message} Swap the two: the key that models send comes first.")
            else:
                yield BadEntry.at_value(where, f"{message} Name a declared one, or remove the alias.")
    for path in fields:
        if not _fault({"fields": {path: "unescape"}}):
            (steps,) = read_entry({"fields": {path: "unescape"}}, ()).fields
            if why := _dead_end(subject.policy.root, steps):
                yield BadEntry.at_key((*top, "fields", path), f"The tool has no field {show(path)}: {why}")


def _nearest(name: str, names: Collection[str]) -> str | None:
    spelt = [other for other in names if fold(other) == fold(name)]
    near = spelt or difflib.get_close_matches(name[:64], sorted(names), 2, 0.8)
    return near[0] if len(near) == 1 else None


def _dead_end(root: Node, steps: FieldPath) -> str | None:
    nodes, last = [root], "the root"
    for step in steps:
        options = dict.fromkeys(option for node in nodes for option in node.alternatives)
        arrays = [node for node in options if "array" in node.types]
        objects = [node for node in options if "object" in node.types]
        if step == ITEM:
            nodes = [item for node in arrays for item in items_of(node)]
        else:
            nodes = [node.child(step) for node in objects if not node.unknown_keys({step: None})]
        if nodes:
            last = f"an item of {last}" if step == ITEM else show(step)
        elif step == ITEM:
            return f"{last} is not an array. Remove the []."
        elif arrays and not objects:
            return f"{last} is an array. Write [] after it."
        else:
            near = _nearest(step, {name for node in objects for name in node.properties})
            advice = f"Did you mean {show(near)}?" if near else "Correct the path, or remove it."
            return f"{last} has no property {show(step)}. {advice}"
    return None
