"""Where, and why, a value that an author wrote fails its schema."""

from ...schema.describe import expected
from ...schema.node import Node
from ...syntax.values import Json, Where
from ..base import show


def misfit(node: Node, value: Json, where: Where) -> tuple[Where, bool, str]:
    """The innermost place at error, whether it is a key, and a clause that says what is wrong. `node` fails `value`."""
    if isinstance(value, dict) and "object" in node.types:
        for key in node.unknown_keys(value) if node.closed else ():
            return (*where, key), True, f"{show(key)} is not a declared property"
        for key, item in value.items():
            if not node.child(key).accepts(item):
                return misfit(node.child(key), item, (*where, key))
        for name in node.required:
            if name not in value:
                return where, False, f"{show(name)} is required"
    if isinstance(value, list) and "array" in node.types:
        for index, item in enumerate(value):
            if not node.item(index).accepts(item):
                return misfit(node.item(index), item, (*where, index))
    return where, False, f"expected {expected(node, 1)}, but found {show(value)}"
