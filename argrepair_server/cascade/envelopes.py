"""Step 3, shapes: an envelope round the real arguments."""

from ..policy.entry import ITEM
from ..schema.node import ALL_TYPES, NO_DEFAULT
from ..syntax.faults import Fault
from ..syntax.names import fold, one_edit_apart
from ..syntax.values import Json
from . import aliases
from .parse import read_inner
from .place import spell
from .rules import Rule
from .site import Change, Site
from .tool_name import names_tool

_ARGUMENT_KEYS = (
    *("arguments", "args", "input", "inputs", "parameters", "params", "kwargs", "properties"),
    *("tool_input", "tool_arguments", "tool_args", "function_arguments", "action_input"),
)
ENVELOPE_KEYS = frozenset(map(fold, _ARGUMENT_KEYS))
_NAME_KEYS = frozenset(
    map(fold, ("name", "tool", "tool_name", "function", "function_name", "recipient_name", "action"))
)
_CALL_KEYS = frozenset(map(fold, ("function", "function_call", "tool_call", "tool_use")))
_ID_KEYS = frozenset(map(fold, ("id", "call_id", "tool_use_id", "tool_call_id")))
_OPERATORS = ("not", "nor", "exclude", "except", "without", "unless", "remove", "delete")
_CALL_TYPES = ("function", "function_call", "tool_use", "tool_call")
_SCHEMA_KEYS = frozenset(("type", "description", "title", "enum", "items", "default", "properties", "required"))


class Envelope(Rule, name="envelope"):
    """An envelope round the real arguments is taken off.

    That is a lone `arguments`, `input` or the like; an echoed schema; the whole call, when it names this
    tool; or any lone key, if required properties are missing without what it holds. A lone key that may
    mean something is not one: `exclude`, `a.txt`, another tool's name, or below the top level any word but
    the property's own name, `item`, `value` or `data`.

    Before: {"name": "edit_file", "arguments": {"path": "a.md"}}
    After: {"path": "a.md"}
    """


def inner_object(site: Site, key: str) -> tuple[dict[str, Json], list[Change]] | None:
    """The object under `key`, sent as one or as text."""
    value = site.value[key]
    try:
        inner = read_inner(value, site.node, site.run, site.place) if type(value) is str else (value, [])
    except Fault:
        return None
    return inner if inner and type(inner[0]) is dict else None


def unwrap(site: Site, unknown: list[str]) -> bool:
    if site.handled or len(site.value) > 8 or not site.run.allows(Envelope):
        return False
    for key in unknown:
        others = [other for other in site.value if other != key]
        is_typo = any(one_edit_apart(fold(key), name) for name in site.node.spellings if len(name) > 3)
        if is_typo or not all(_is_trimming(site, key, other) for other in others):
            continue
        inner = inner_object(site, key)
        if inner is None or not _holds_arguments(site, key, inner[0], named=bool(others)):
            continue
        dropped = f", and dropped its {', '.join(map(spell, others))}" if others else ""
        hint = f"Send the parameters directly, not inside {spell(key)}."
        site.found.changes += inner[1]
        site.change(Envelope, site.place, f"Took the arguments out of the envelope {spell(key)}{dropped}.", hint)
        site.replace(inner[0])
        return True
    return False


def _is_trimming(site: Site, envelope: str, key: str) -> bool:
    """Whether `key`, beside `envelope`, is the envelope's own and says nothing to the tool."""
    value, declared = site.value[key], key in site.node.properties
    if envelope == "properties":
        if key == "type":
            # Where type is a parameter too, "object" is the echo's only if the real one is inside.
            held = site.value[envelope]
            return str(value).lower() in ("object", "dict") and (not declared or (type(held) is dict and key in held))
        if key == "required":
            return not declared and type(value) is list and all(name in site.node.required for name in value)
        return not declared and key in ("additionalProperties", "$schema", "title", "description")
    if site.parent is not None or fold(envelope) not in ENVELOPE_KEYS | _CALL_KEYS:
        return False
    if fold(key) in _NAME_KEYS:
        return (key == "name" or not declared) and type(value) is str and names_tool(value, site.run.tool.name)
    if key == "type":
        return not declared and value in _CALL_TYPES
    return (
        not declared and fold(key) in _ID_KEYS and (site.value.get("type") in _CALL_TYPES or _is_call(site, site.value))
    )


def _is_call(site: Site, value: dict[str, Json]) -> bool:
    names = [item for key, item in value.items() if fold(key) in _NAME_KEYS and type(item) is str]
    is_named = any(names_tool(name, site.run.tool.name) for name in names)
    return is_named and any(fold(key) in ENVELOPE_KEYS for key in value)


def _holds_arguments(site: Site, key: str, inner: dict[str, Json], *, named: bool) -> bool:
    node, run = site.node, site.run
    if site.parent is None and fold(key) in _CALL_KEYS and _is_call(site, inner):
        return True
    if key == "properties" and any(map(_is_schema, inner.values())):
        return False
    supplied = {name for inner_key in inner for name in aliases.properties_for(inner_key, node, run.policy)}
    if is_envelope_key(site, key):
        is_nested = any(fold(inner_key) in ENVELOPE_KEYS for inner_key in inner)
        return named or bool(supplied) or is_nested or not inner or not node.properties
    if named or not _may_be_a_label(site, key):
        return False
    return any(name in supplied and node.child(name).default is NO_DEFAULT for name in node.required)


def _may_be_a_label(site: Site, key: str) -> bool:
    """Whether a lone key may just name what it holds, and not be data ("a.txt") or an operator ("exclude")."""
    if site.parent is not None:
        name = next(str(step) for step in site.place.field[::-1] if step != ITEM)
        return fold(key) in (fold(name), fold(name).removesuffix("s"), "item", "value", "data")
    is_other_tool = bool(site.run.toolbox.spelt_like(key))
    is_word = key.replace("-", "_").isidentifier() and fold(key) not in _OPERATORS
    return names_tool(key, site.run.tool.name) or (is_word and not is_other_tool)


def is_envelope_key(site: Site, key: str) -> bool:
    return fold(key) in ENVELOPE_KEYS or (site.parent is None and names_tool(key, site.run.tool.name))


def _is_schema(value: Json) -> bool:
    """A property's schema, echoed with no value in it."""
    is_typed = type(value) is dict and type(value.get("type")) is str and value["type"].lower() in ALL_TYPES
    return is_typed and value.keys() <= _SCHEMA_KEYS
