from collections.abc import Iterator

from ...schema.errors import ToolError
from ...schema.parts import Parts, held_by
from ...syntax.values import Json, Where
from ..base import Lint, show
from ..finding import Finding
from ..subject import Subject
from .dangling_ref import is_dangling


class RemoteRef(Lint, name="remote-ref", severity="error"):
    """A `$ref` points outside its schema. References are never fetched, so the tool is rejected.

    That holds even in a definition that nothing uses.

    Before: {"name": "tag", "inputSchema": {"properties": {"id": {"$ref": "common.json#/id"}}}}
    After: {"name": "tag", "inputSchema": {"properties": {"id": {"$ref": "#/$defs/id"}}, "$defs": {"id": {}}}}
    """


def check(subject: Subject) -> Iterator[Finding]:
    if not subject.walk:
        return
    for part in subject.parts:
        for keyword, error in part.broken:
            if not is_dangling(error):
                yield _finding((*part.where, keyword), part.written[keyword])
        for keyword in ("$defs", "definitions"):
            table = part.keywords.get(keyword)
            for name, schema in table.items() if isinstance(table, dict) else ():
                yield from _in_definition(schema, (*part.where, keyword, name), part.base, subject.walk)


def _in_definition(schema: Json, where: Where, base: str, walk: Parts) -> Iterator[Finding]:
    if not isinstance(schema, dict):
        return
    reference = schema.get("$ref")
    try:
        base = walk.references.base_of(schema, base)
        if isinstance(reference, str):
            walk.references.resolve(reference, base, "#")
    except ToolError as error:
        if isinstance(reference, str) and not reference.startswith("#") and not is_dangling(error):
            yield _finding((*where, "$ref"), reference)
    for steps, _, item in held_by(schema):
        yield from _in_definition(item, where + steps, base, walk)


def _finding(where: Where, reference: str) -> Finding:
    advice = 'Copy its target under "$defs", and refer to it as "#/$defs/name".'
    return RemoteRef.at_value(where, f"{show(reference)} is outside this schema, and is never fetched. {advice}")
