from collections.abc import Iterator

from ...schema.node import Node
from ...syntax.values import Json, Where
from ..base import Lint
from ..finding import Finding
from ..subject import Subject
from .misfit import misfit


class BadExample(Lint, name="bad-example", severity="warning"):
    """One of a schema's `examples`, or of a tool's `input_examples`, fails the schema. Models imitate examples.

    Before: {"name": "read", "input_schema": {"properties": {"path": {}}, "required": ["path"]},
        "input_examples": [{"file": "a.md"}]}
    After: {"name": "read", "input_schema": {"properties": {"path": {}}, "required": ["path"]},
        "input_examples": [{"path": "a.md"}]}
    """


def check(subject: Subject) -> Iterator[Finding]:
    if subject.policy:
        where = (*subject.where_body, "input_examples")
        yield from _examples(subject.policy.root, subject.body.get("input_examples"), where)
    for part in subject.parts:
        if "examples" in part.keywords and (node := subject.node(part)):
            yield from _examples(node, part.keywords["examples"], (*part.where, "examples"))


def _examples(node: Node, examples: Json, top: Where) -> Iterator[Finding]:
    for index, example in enumerate(examples if isinstance(examples, list) else ()):
        if not node.accepts(example):
            where, on_key, why = misfit(node, example, (*top, index))
            message = f"The example fails the schema: {why}. Models imitate examples, so correct or remove it."
            yield BadExample.at_value(where, message)._replace(on_key=on_key)
