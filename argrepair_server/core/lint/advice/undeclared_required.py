from collections.abc import Iterator

from ...schema.node import Node
from ...schema.parts import Part
from ..base import Lint, setting_to, show
from ..finding import Finding
from ..near import meant
from ..subject import Subject


class UndeclaredRequired(Lint, name="undeclared-required", severity="warning"):
    """A name under `required` is no property, so a call is refused for lacking what the model was never shown.

    It is usually misspelt, or left over from a rename. In a closed object it is the error `unsatisfiable`.

    Before: {"name": "read", "inputSchema": {"properties": {"path": {}}, "required": ["paht"]}}
    After: {"name": "read", "inputSchema": {"properties": {"path": {}}, "required": ["path"]}}
    """


def check(subject: Subject) -> Iterator[Finding]:
    # A definition may be shared, and one use that declares the name shows that it is meant.
    uses: dict[Part, list[Node]] = {}
    for node in subject.places:
        for part in subject.parts_of(node) if node.required else ():
            uses.setdefault(part, []).append(node)
    for part, nodes in uses.items():
        required = part.keywords.get("required")
        if not isinstance(required, list) or any(map(_is_judged_otherwise, nodes)):
            continue
        declared = {name for node in nodes for schema in node.parts for name in schema.get("properties", ())}
        declared.update(*(node.conditional_names for node in nodes))
        optional = declared - set(required)
        for index, name in enumerate(required):
            if name not in declared:
                where, near = (*part.where, "required", index), meant(name, optional)
                advice = f"Did you mean {show(near)}?" if near else 'Add it to "properties", or do not require it.'
                fix = setting_to(f"Change to {show(near)}", where, near) if near else None
                yield UndeclaredRequired.at_value(where, f"{show(name)} is required, but is no property. {advice}", fix)


def _is_judged_otherwise(node: Node) -> bool:
    """A map's keys need no declaration, and a closed object's are `unsatisfiable`."""
    return node.closed or any(
        "patternProperties" in part or isinstance(part.get("additionalProperties"), dict) for part in node.parts
    )
