"""Raw values get their types from the schema. The cascade repairs whatever is left as text."""

from collections.abc import Iterable

from ...cascade.base.place import spell
from ...cascade.queries import children
from ...policy.policy import Policy
from ...schema.node import ALL_TYPES, Node
from ...syntax.errors import ReadError
from ...syntax.strict import NotStrict, read_strict
from ...syntax.values import Json, dumps, same, type_name
from ..cursor import Pairs, Raw
from .tagged import unclear_end

# Templates that print a value, and do not encode it, write these.
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


def typed_object(pairs: Pairs, nodes: Iterable[Node], policy: Policy) -> dict[str, Json]:
    """Give values that were written as text the types that the schema asks for. Raises a ReadError."""
    nodes = list(nodes)
    members: dict[str, Json] = {}
    for key, raw in pairs:
        value = _typed(key, raw, children(key, nodes, policy), policy)
        if not same(members.setdefault(key, value), value):
            raise ReadError("ambiguous-parse", f"the key {spell(key)} has two different values")
    return members


def _typed(key: str, raw: Raw | Pairs, nodes: list[Node], policy: Policy) -> Json:
    types = frozenset().union(*(node.types for node in nodes)) or ALL_TYPES
    if isinstance(raw, Raw):
        return _scalar(key, raw, nodes, types)
    if "array" in types and all(name == "item" for name, _ in raw):
        return [
            _typed(key, item, [option for node in nodes for option in node.item(index).alternatives], policy)
            for index, (_, item) in enumerate(raw)
        ]
    return typed_object(raw, nodes, policy)


def _scalar(key: str, raw: Raw, nodes: list[Node], types: frozenset[str]) -> Json:
    text, takes_text = raw.text, "string" in types and raw.kind != "json"
    if raw.had_two_closers and (takes_text or raw.kind == "string"):
        raise unclear_end()
    if raw.kind == "string" or (takes_text and len(types) == 1):
        return text
    if raw.kind == "element" and not text.strip() and not takes_text and types & {"array", "object"}:
        return [] if "array" in types else {}
    try:
        value = read_strict(_PYTHON_WORDS.get(text.strip(), text))
    except (NotStrict, ReadError):
        return text if "string" in types else text.strip()
    if type_name(value) in ("integer", "number") and raw.kind != "json":
        # A number would lose the spelling of a version or a hash.
        if takes_text and dumps(value) != text and (not nodes or any(node.accepts(text) for node in nodes)):
            return text
        # Whether 2.0 or 1.000 is an integer is the cascade's to say.
        if type(value) is not int and "number" not in types:
            return text if takes_text else text.strip()
    if not takes_text:
        return value
    if type(value) is str or (nodes and not any(node.accepts(value) for node in nodes)):
        return text
    if value is None and types != ALL_TYPES and any(node.accepts(text) for node in nodes):
        reason = f"{spell(key)} may be null or that very text: leave it out, or write the call as JSON"
        raise ReadError("ambiguous-parse", reason)
    return value
