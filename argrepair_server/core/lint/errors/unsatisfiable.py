from collections.abc import Iterator

from ...schema.node import ALL_TYPES, Node
from ...schema.parts import Part
from ...syntax.values import Json, Where, type_name
from ..base import Lint, show
from ..finding import Finding
from ..subject import Subject

_NUMBERS = frozenset(("integer", "number"))
_RANGES = (
    *((_NUMBERS, low, high) for low in ("minimum", "exclusiveMinimum") for high in ("maximum", "exclusiveMaximum")),
    (frozenset(("string",)), "minLength", "maxLength"),
    (frozenset(("array",)), "minItems", "maxItems"),
    (frozenset(("object",)), "minProperties", "maxProperties"),
)


class Unsatisfiable(Lint, name="unsatisfiable", severity="error"):
    """No value fits a schema, so every call that uses it is refused.

    It finds a required property that is forbidden, an `enum` or a `const` with no member that the rest of its
    schema accepts, a lower bound above an upper one, and an `allOf` or a `$ref` that leaves no type. A schema
    written as `false` is taken to be meant.

    Before: {"name": "rate", "inputSchema": {"properties": {"stars": {"type": "integer", "enum": ["1", "2"]}}}}
    After: {"name": "rate", "inputSchema": {"properties": {"stars": {"type": "integer", "enum": [1, 2]}}}}
    """


def check(subject: Subject) -> Iterator[Finding]:
    if not subject.policy:
        return
    graph = subject.policy.root.graph
    for part in subject.parts:
        if isinstance(part.core, dict) and part not in subject.tests:
            # Each part is judged alone: a branch that conflicts with what is round it leaves the other branches.
            node = graph.node([part.core])
            yield from _members(part, node)
            yield from _bounds(part)
            yield from _combined(part, node)
            yield from _forbidden(subject, node)


def _is_of(member: Json, types: list[str]) -> bool:
    name = type_name(member)
    return name in types or (name in _NUMBERS and ("number" in types or ("integer" in types and member == int(member))))


def _members(part: Part, node: Node) -> Iterator[Finding]:
    keyword = "const" if "const" in part.core else "enum"
    if keyword not in part.core:
        return
    members = [part.core["const"]] if keyword == "const" else part.core["enum"]
    types = part.core.get("type", list(ALL_TYPES))
    what = "This value is not" if keyword == "const" else "No member is"
    if not members:
        message = "The enum is empty, so nothing fits. List the values, or remove it."
    elif not any(_is_of(member, types) for member in members):
        message = f"{what} of type {' or '.join(types)}, so nothing fits. Change the {keyword} or the type."
    # Most enums stand alone with their type, and compiling a verdict for each would be the bulk of the time.
    elif part.core.keys() - {keyword, "type", "description", "default"} and not any(map(node.accepts, members)):
        message = f"{what} accepted by the rest of this schema, so nothing fits. Change one or the other."
    else:
        return
    yield Unsatisfiable.at_value((*part.where, keyword), message)


def _bounds(part: Part) -> Iterator[Finding]:
    core = part.core
    for types, low, high in _RANGES:
        if low in core and high in core and types.issuperset(set(core.get("type", ALL_TYPES)) - {"null"}):
            is_open = "exclusive" in low + high
            if core[low] > core[high] or (is_open and core[low] == core[high]):
                message = f"Nothing fits both {low} {core[low]} and {high} {core[high]}. Swap or widen the bounds."
                yield Unsatisfiable.at_value((*part.where, low) if low in part.keywords else part.where, message)


def _combined(part: Part, node: Node) -> Iterator[Finding]:
    keyword = next((keyword for keyword in ("allOf", "$ref") if keyword in part.keywords), None)
    if keyword is None or node.types or part.core.keys() & {"enum", "const", "not"}:
        return
    # One that is empty alone is reported where it is written.
    if all(node.graph.types(held.normal) for _, held in part.links if held.normal is not None):
        message = "The schemas combined here have no type in common, so nothing fits."
        advice = ' For one or the other, use "anyOf".' if keyword == "allOf" else " Remove or change the type."
        yield Unsatisfiable.at_key((*part.where, keyword), message + advice)


def _forbidden(subject: Subject, node: Node) -> Iterator[Finding]:
    if not node.required or "object" not in node.types:
        return
    for name in node.required:
        if any(part == {"not": {}} for part in node.child(name).parts) and (where := _required_at(subject, node, name)):
            is_declared = any(part.get("properties", {}).get(name, True) is not True for part in node.parts)
            is_closed = any(
                part.get("additionalProperties") is False and name not in part.get("properties", ())
                for part in node.parts
            )
            why = "its schema accepts nothing. Give it a type"
            if is_closed or not is_declared:
                why = 'a closed object does not declare it. Add it to that object\'s "properties"'
            yield Unsatisfiable.at_value(where, f"{show(name)} is required, but {why}, or do not require it.")


def _required_at(subject: Subject, node: Node, name: str) -> Where | None:
    for part in subject.parts_of(node):
        if isinstance(required := part.keywords.get("required"), list) and name in required:
            return (*part.where, "required", required.index(name))
        if name in part.core.get("required", ()) and name in part.properties:
            return (*part.where, "properties", name, "required")
    return None
