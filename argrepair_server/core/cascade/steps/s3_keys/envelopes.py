"""An envelope round the real arguments."""

from ....policy.entry import ITEM
from ....schema.node import ALL_TYPES
from ....syntax.blob import may_hold_arguments
from ....syntax.errors import ReadError
from ....syntax.names import fold
from ....syntax.values import Json
from ...base.effects import Change, Effects, Rewrite
from ...base.place import spell
from ...base.rule import UNKNOWN_KEY, Rule
from ...base.site import Site
from ..s0_tool_name import names_tool
from ..s1_parse.non_objects import home_of_string
from ..s1_parse.read import read_inner
from ..s1_parse.rules import LoneString
from .renames import properties_for

_ARGUMENT_KEYS = (
    *("arguments", "args", "input", "inputs", "parameters", "params", "kwargs", "properties"),
    *("tool_input", "tool_arguments", "tool_args", "function_arguments", "action_input"),
)
ENVELOPE_KEYS = frozenset(map(fold, _ARGUMENT_KEYS))
_PLAIN_WORDS = frozenset(
    fold(word)
    for word in (
        *("data", "request", "req", "criteria", "payload", "body", "request_body", "input_data", "options", "fields"),
        *("argument", "arg", "parameter", "param", "tool_params", "tool_parameters", "function_args", "json"),
        *("raw", "raw_arguments", "raw_args", "raw_input", "value", "values", "item", "object"),
        *("type", "schema", "input_schema", "required"),
    )
)
"""They say nothing either, but count as envelopes only round a parameter."""
_NAME_KEYS = frozenset(
    map(fold, ("name", "tool", "tool_name", "function", "function_name", "recipient_name", "action"))
)
_CALL_KEYS = frozenset(map(fold, ("function", "function_call", "tool_call", "tool_use")))
_ID_KEYS = frozenset(map(fold, ("id", "call_id", "tool_use_id", "tool_call_id")))
_CALL_TYPES = ("function", "function_call", "tool_use", "tool_call")
_MAX_KEYS = 8
_SCHEMA_KEYS = frozenset(("type", "description", "title", "enum", "items", "default", "properties", "required"))


class Envelope(Rule, name="envelope"):
    """An envelope round the real arguments is taken off.

    That is a lone key from a fixed list of words that say nothing, such as `arguments`, `input`, `params`,
    `data`, `request` and `_raw`; the tool's own name, or below the top level the property's; an echoed schema;
    or the whole call, when it names this tool. Any other key may mean something, as `append` does.

    Before: {"name": "edit_file", "arguments": {"path": "a.md"}}
    After: {"path": "a.md"}
    """

    when = UNKNOWN_KEY
    claims_keys = True

    @classmethod
    def rewrite(cls, site: Site) -> Effects:
        if site.covered or len(site.value) > _MAX_KEYS:
            return
        unknown = site.movable_keys()
        if _is_for_renaming(site, unknown):
            return
        for key in unknown:
            others = [other for other in site.value if other != key]
            if not all(_belongs_to_envelope(site, key, other) for other in others):
                continue
            inner = inner_object(site, key) or _lone_string(site, key)
            if inner is None or _is_typo(site, key) or not _holds_arguments(site, key, inner.value, named=bool(others)):
                continue
            dropped = f", and dropped its {', '.join(map(spell, others))}" if others else ""
            message = f"Took the arguments out of the envelope {spell(key)}{dropped}."
            change = Change(cls, site.place, message, f"Send the parameters directly, not inside {spell(key)}.")
            yield Rewrite(inner.value, [*inner.changes, change])
            return


def inner_object(site: Site, key: str) -> Rewrite | None:
    """The object under `key`, sent as one or as text."""
    value = site.value[key]
    try:
        inner = read_inner(value, site) if type(value) is str else Rewrite(value, ())
    except ReadError:
        return None
    return inner if inner and type(inner.value) is dict else None


def _lone_string(site: Site, key: str) -> Rewrite | None:
    value = site.value[key]
    if site.parent or fold(key) not in ENVELOPE_KEYS or not site.allows(LoneString):
        return None
    name = type(value) is str and not may_hold_arguments(value) and home_of_string(value, site.run.policy)
    return Rewrite({name: value}, [Change(LoneString, site.place, LoneString.did, LoneString.advice)]) if name else None


def _is_for_renaming(site: Site, unknown: list[str]) -> bool:
    """A key that stands for a property is no envelope, unless it is alone and holds other properties."""
    for key in unknown:
        if names := properties_for(key, site.node, site.run.policy):
            held = site.value[key]
            if len(site.value) > 1 or type(held) is not dict:
                return True
            # In {"body": {"text": "a"}}, the object may be the very text.
            has_others = any(properties_for(other, site.node, site.run.policy) not in ([], names) for other in held)
            return not has_others or any("object" in site.node.child(name).types for name in names)
    return False


def _is_typo(site: Site, key: str) -> bool:
    return any(len(fold(name)) > 3 for name in site.node.one_edit_from(fold(key)))


def _belongs_to_envelope(site: Site, envelope: str, key: str) -> bool:
    """Whether `key`, beside `envelope`, is the envelope's own and says nothing to the tool."""
    value, declared = site.value[key], key in site.node.properties
    if envelope == "properties":
        if key == "type":
            # If the tool has a parameter named type, this one is the echoed schema's only when another is inside.
            held = site.value[envelope]
            return str(value).lower() in ("object", "dict") and (not declared or (type(held) is dict and key in held))
        if key == "required":
            return not declared and type(value) is list and all(name in site.node.required for name in value)
        is_echoed = key in ("title", "description") and value in (
            site.node.keyword(key),
            site.run.tool.tool.description,
        )
        return not declared and (is_echoed or key in ("additionalProperties", "$schema"))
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
    supplied = {name for inner_key in inner for name in properties_for(inner_key, node, run.policy)}
    if is_envelope_key(site, key):
        is_nested = any(fold(inner_key) in ENVELOPE_KEYS for inner_key in inner)
        return named or bool(supplied) or is_nested or not inner or not node.properties
    return not named and bool(supplied) and (fold(key) in _PLAIN_WORDS or _is_own_name(site, key))


def _is_own_name(site: Site, key: str) -> bool:
    """Whether `key` repeats the name of the property that the object stands under."""
    name = next((fold(step) for step in site.place.field[::-1] if step != ITEM), None)
    return name is not None and fold(key) in (name, name.removesuffix("s"))


def is_envelope_key(site: Site, key: str) -> bool:
    return fold(key) in ENVELOPE_KEYS or (site.parent is None and names_tool(key, site.run.tool.name))


def _is_schema(value: Json) -> bool:
    """A property's schema, echoed with no value in it."""
    is_typed = type(value) is dict and type(value.get("type")) is str and value["type"].lower() in ALL_TYPES
    return is_typed and value.keys() <= _SCHEMA_KEYS
