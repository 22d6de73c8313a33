from collections.abc import Iterator

from ...schema.dialects import BOUNDS, COUNTS, COUNTS_OF_MATCHES
from ...schema.errors import ToolError
from ...schema.keywords import LISTS_OF_SCHEMAS, MAPS_OF_SCHEMAS, ONE_SCHEMA
from ...schema.normalise import normalise
from ...syntax.names import fold
from ...syntax.values import Json, Where
from ..base import Lint, renaming, show
from ..finding import Finding
from ..near import meant
from ..subject import Subject

_KEYWORDS = frozenset((
    *ONE_SCHEMA, *LISTS_OF_SCHEMAS, *MAPS_OF_SCHEMAS, *COUNTS, *COUNTS_OF_MATCHES, *BOUNDS,
    "type", "enum", "const", "default", "required", "pattern", "format", "uniqueItems", "dependentRequired",
    "description", "title", "examples", "deprecated", "nullable", "$ref", "$defs", "$schema", "definitions",
))  # fmt: skip
# Near a keyword, and yet meant: a plain word, OpenAPI's, and the snake case in which Gemini's SDK dumps a schema.
_ALSO_READ = frozenset((
    "note", "example", "any_of", "additional_properties",
    "min_length", "max_length", "min_items", "max_items", "min_properties", "max_properties",
))  # fmt: skip
_MISNAMED = {
    "min": "minimum",
    "max": "maximum",
    "minlen": "minLength",
    "maxlen": "maxLength",
    "exclusivemin": "exclusiveMinimum",
    "exclusivemax": "exclusiveMaximum",
    "desc": "description",
    "regex": "pattern",
    "property": "properties",
    "additionalproperty": "additionalProperties",
}
_BESIDE_THE_NAME = ("description", "strict", "x-repair")


class MisspeltKeyword(Lint, name="misspelt-keyword", severity="warning"):
    """A key is nearly a keyword. Validators pass over keys that they do not know, so what it asks is not checked.

    It also finds a misspelt `description`, `strict` or `x-repair` beside the tool's name. Keys that are like no
    keyword are taken to be extensions.

    Before: {"name": "read", "inputSchema": {"properties": {"path": {}}, "requried": ["path"]}}
    After: {"name": "read", "inputSchema": {"properties": {"path": {}}, "required": ["path"]}}
    """


def check(subject: Subject) -> Iterator[Finding]:
    for key in subject.body:
        if (near := meant(key, _BESIDE_THE_NAME)) and subject.body[key] is not None:
            yield _finding(subject.where_body, key, near, can_rename=near not in subject.body)
    for part in subject.parts:
        for key, value in part.keywords.items():
            if key in _KEYWORDS or key in _ALSO_READ or value is None:
                continue
            if near := _MISNAMED.get(fold(key)) or meant(key, _KEYWORDS):
                yield _finding(part.where, key, near, can_rename=near not in part.written and _takes(near, value))


def _takes(keyword: str, value: Json) -> bool:
    try:
        normalise({keyword: value})
    except ToolError:
        return False
    return True


def _finding(holder: Where, key: str, near: str, *, can_rename: bool) -> Finding:
    where = (*holder, key)
    message = f"{show(key)} is no keyword, so it has no effect. Did you mean {show(near)}?"
    return MisspeltKeyword.at_key(where, message, renaming(where, near) if can_rename else None)
