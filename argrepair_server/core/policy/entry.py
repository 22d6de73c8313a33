"""A tool's own entry: what its author says about repairing it, under `x-repair`."""

from collections.abc import Collection, Mapping

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from ..schema.errors import ToolError
from ..schema.formats import entry_of
from ..syntax.patterns import regex
from ..syntax.values import Json, dumps
from .posture import POSTURES, Posture

OPERATIONS = ("unescape", "parseJson", "stringify")
ITEM = "[]"
# The choices of the settings that a tool and a model both have, from the mildest to the strictest.
UNKNOWN_KEYS = ("pass", "ask", "refuse")
INVALID = ("pass", "refuse")
RENAMES = ("run", "ask")

_KEYS = (
    *("origin", "names", "aliases", "fields", "disable", "unknownKeys", "invalid", "renames", "textLimits"),
    *("posture", "location", "server"),
)
_URI = regex(r"[A-Za-z][A-Za-z0-9+.\-]+:")
_FIELD_PATH = regex(r"[^.\[\]]+(?:\[\])*(?:\.[^.\[\]]+(?:\[\])*)*")
_FIELD_STEP = regex(r"[^.\[\]]+|\[\]")

FieldPath = tuple[str, ...]
"""Property names, and ITEM for any item of an array."""


class Location(Struct, frozen=True):
    uri: str
    range: tuple[int, int, int, int] = (0, 0, 0, 0)
    """Start line, start character, end line and end character, as LSP counts them."""


class Entry(Struct, frozen=True):
    """None and empty stand for "not said"."""

    origin: str | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    fields: Mapping[FieldPath, str] = field(default_factory=dict)
    disable: frozenset[str] | None = None
    unknown_keys: str | None = None
    location: Location | None = None
    text_limits: str | None = None
    posture: Posture | None = None
    server: str | None = None
    """The MCP server that the tool belongs to."""
    names: frozenset[str] | None = None
    """Other names that models call the tool by."""
    invalid: str | None = None
    renames: str | None = None

    def over(self, base: "Entry") -> "Entry":
        """This entry, with `base` supplying whatever it does not say."""
        said = {name: value for name, value in asdict(self).items() if value is not None}
        said |= {"aliases": {**base.aliases, **self.aliases}, "fields": {**base.fields, **self.fields}}
        return replace(base, **said)


BUILT_IN = {
    "task": Entry(fields={("task",): "unescape", ("context",): "unescape", ("tasks", ITEM, "task"): "unescape"}),
    "yield": Entry(fields={("result",): "parseJson"}),
}


def label(name: str, server: str | None) -> str:
    """Tells a tool from another server's of the same name."""
    return f"{server}/{name}" if server else name


def entry_for(entries: Mapping[str, Entry], name: str, server: str | None) -> Entry | None:
    """The settings' entry for the tool's label, over the one for its bare name."""
    bare, own = entries.get(name), entries.get(label(name, server)) if server else None
    return own.over(bare) if own and bare else own or bare


def of_server(definition: Json, server: str) -> Json:
    """Nearly every MCP server has its schemas from zod or pydantic, and validates each call itself."""
    return with_defaults(definition, server=server, origin="generated", textLimits="pass")


def with_defaults(definition: Json, **defaults: str) -> Json:
    """A copy of a tool's definition whose entry has these keys, unless it says otherwise."""
    if not isinstance(definition, dict):
        return definition
    entry = entry_of(definition)
    marked = {**definition, "x-repair": {**defaults, **(entry if isinstance(entry, dict) else {})}}
    if isinstance(inner := definition.get("function"), dict):
        marked["function"] = {key: item for key, item in inner.items() if key != "x-repair"}
    return marked


def read_entry(written: Json, rules: Collection[str]) -> Entry:
    """Raises ToolError: a misspelt entry would otherwise be ignored. `rules` are the names that may be disabled."""
    if written is None:
        return Entry()
    if not isinstance(written, dict):
        raise ToolError("x-repair must be an object")
    for key in written:
        if key not in _KEYS:
            raise ToolError(f'x-repair has no key "{key[:64]}"; it takes {", ".join(_KEYS)}')
    for key in ("origin", "server"):
        if not isinstance(written.get(key), str | None):
            raise ToolError(f"x-repair.{key} must be a string")
    disable = _names(written, "disable", "rule")
    for name in sorted(disable or ()):
        if name not in rules:
            raise ToolError(f'x-repair.disable: no rule is named "{name[:64]}"; `argrepair explain` lists them')
    return Entry(
        origin=written.get("origin"),
        aliases=_strings(written, "aliases"),
        fields=dict(_field(path, operation) for path, operation in _strings(written, "fields").items()),
        disable=disable,
        unknown_keys=_choice(written, "unknownKeys", UNKNOWN_KEYS),
        location=read_location(written.get("location")),
        text_limits=_choice(written, "textLimits", ("pass", "refuse")),
        posture=POSTURES.get(_choice(written, "posture", tuple(POSTURES)) or ""),
        server=written.get("server") or None,
        names=_names(written, "names", "tool"),
        invalid=_choice(written, "invalid", INVALID),
        renames=_choice(written, "renames", RENAMES),
    )


def _names(written: dict[str, Json], key: str, kind: str) -> frozenset[str] | None:
    names = written.get(key)
    if names is not None and not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ToolError(f"x-repair.{key} must be a list of {kind} names")
    return None if names is None else frozenset(names)


def _choice(written: dict[str, Json], key: str, choices: tuple[str, ...]) -> str | None:
    chosen: str | None = written.get(key)
    if chosen is not None and chosen not in choices:
        raise ToolError(f"x-repair.{key} must be {', '.join(map(dumps, choices[:-1]))} or {dumps(choices[-1])}")
    return chosen


def _strings(written: dict[str, Json], key: str) -> dict[str, str]:
    table = written.get(key)
    if table is None:
        return {}
    if not isinstance(table, dict) or not all(isinstance(value, str) for value in table.values()):
        raise ToolError(f"x-repair.{key} must be an object of strings")
    return table


def _field(path: str, operation: str) -> tuple[FieldPath, str]:
    if not _FIELD_PATH.fullmatch(path):
        raise ToolError(f'x-repair.fields: "{path[:64]}" is not a path such as steps[].note')
    if operation not in OPERATIONS:
        raise ToolError(f'x-repair.fields: "{operation[:64]}" is not one of {", ".join(OPERATIONS)}')
    return tuple(_FIELD_STEP.findall(path)), operation


def read_location(written: Json) -> Location | None:
    if written is None:
        return None
    wrong = ToolError("x-repair.location must be {uri, range}, with range as in LSP: {start, end} of {line, character}")
    if not isinstance(written, dict) or not isinstance(written.get("uri"), str):
        raise wrong
    if not _URI.match(written["uri"]):
        raise ToolError("x-repair.location.uri must be a URI, such as file:///src/tools.py, and not a path")
    if written.get("range") is None:
        return Location(written["uri"])
    try:
        a, b, c, d = (written["range"][end][axis] for end in ("start", "end") for axis in ("line", "character"))
    except (KeyError, TypeError):
        raise wrong from None
    if not all(type(number) is int and 0 <= number < 2**31 for number in (a, b, c, d)):
        raise wrong
    return Location(written["uri"], (a, b, c, d))
