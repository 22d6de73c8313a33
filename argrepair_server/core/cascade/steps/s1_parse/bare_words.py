"""Unquoted words where a value belongs. Only the schema can say whether one is a string."""

from collections.abc import Iterable

from ....policy.policy import Policy
from ....schema.node import ALL_TYPES, Node
from ....syntax.blob import Blob
from ....syntax.errors import ReadError
from ....syntax.patterns import regex
from ....syntax.reader import Bare
from ....syntax.values import Json
from ..s3_keys.renames import properties_for
from .rules import BareValue

_GLOB = regex(r"[\w\-]{0,64}\*[\w\-.]{0,64}\.[A-Za-z]\w*+")
_ARITHMETIC = regex(r"[\d.*/\-]+")


def settle_bare(blob: Blob, node: Node, policy: Policy) -> Json:
    """The blob's value with each bare word made a string. Raises a ReadError for one that may be something else."""
    return _settle(blob.value, node.alternatives, policy) if BareValue.name in blob.notes else blob.value


def _settle(value: Json, nodes: Iterable[Node], policy: Policy) -> Json:
    nodes = list(dict.fromkeys(nodes))
    if isinstance(value, dict):
        return {key: _settle(item, children(key, nodes, policy), policy) for key, item in value.items()}
    if isinstance(value, list):
        return [
            _settle(item, (option for node in nodes for option in node.item(index).alternatives), policy)
            for index, item in enumerate(value)
        ]
    if not isinstance(value, Bare):
        return value
    word = str.__str__(value)
    is_member = any(word in (node.members or ()) for node in nodes)
    wants_string = any("string" in node.types and node.types != ALL_TYPES for node in nodes)
    may_be_sum = _ARITHMETIC.fullmatch(word) and any("integer" in node.types for node in nodes)
    if is_member or (wants_string and ("/" in word or _GLOB.fullmatch(word)) and not may_be_sum):
        return word
    raise ReadError("unparseable", f"{word[:60]} is not a JSON value, and may be a placeholder or an expression")


def children(key: str, nodes: list[Node], policy: Policy) -> list[Node]:
    return [
        option
        for node in nodes
        if "object" in node.types
        for name in properties_for(key, node, policy) or [key]
        for option in node.child(name).alternatives
    ]
