import re
from collections.abc import Iterator

from ...schema.node import Node
from ...schema.parts import IN_PLACE, Part, reached_from
from ...syntax.values import Json
from ..base import Lint, listed
from ..finding import Finding
from ..subject import Subject

# These tell a model what to send, as a description would.
_TELLING = ("enum", "const", "format", "properties", "examples")


class MissingDescription(Lint, name="missing-description", severity="hint"):
    """A tool, or one of its parameters, has no description, so the model must guess from the name.

    Only top-level parameters count, and a tool gets one hint for them all. One is left alone if the tool's
    description mentions it, if it has an `enum`, a `const`, a `format`, `examples` or properties of its own, or if
    it is a required string or list of strings, such as `path`.

    Before: {"name": "wait", "description": "Pause.", "inputSchema": {"properties": {"time": {"type": "number"}}}}
    After: {"name": "wait", "description": "Pause.",
        "inputSchema": {"properties": {"time": {"type": "number", "description": "In seconds."}}}}
    """


def check(subject: Subject) -> Iterator[Finding]:
    if not subject.policy:
        return
    description: Json = subject.body.get("description", "")
    if not _is_text(description):
        description = ""
        message = "The tool has no description. Say what it does and when to use it, since models choose by that."
        yield MissingDescription.at_value(subject.where_name, message)
    top = set(reached_from(subject.parts[:1], IN_PLACE))
    parameters = [held for part in subject.parts if part in top for key, held in part.links if key == "properties"]
    known = {held.where[-1] for held in parameters if _is_described(held)}
    known |= set(re.findall(r"[\w-]+", description.casefold()))
    required = subject.policy.root.required
    named = {str(held.where[-1]): held for held in parameters}
    bare = {
        name: held
        for name, held in named.items()
        if known.isdisjoint((name, name.casefold())) and not (name in required and _is_plain_text(subject.node(held)))
    }
    if bare:
        has = "has" if len(bare) == 1 else "have"
        message = f"{listed(list(bare))} {has} no description. Say what to send, with the unit or format."
        yield MissingDescription.at_key(next(iter(bare.values())).where, message)


def _is_text(value: Json) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_plain_text(node: Node | None) -> bool:
    return node is not None and (node.items if node.types == {"array"} else node).types == {"string"}


def _is_described(parameter: Part) -> bool:
    return parameter.written is False or any(
        _is_text(part.keywords.get("description")) or any(part.keywords.get(keyword) for keyword in _TELLING)
        for part in reached_from([parameter], (*IN_PLACE, "items"))
    )
