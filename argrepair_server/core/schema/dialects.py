"""One schema object's sloppy or older spellings, rewritten as JSON Schema 2020-12."""

import re
from decimal import Decimal

from ..syntax.errors import ReadError
from ..syntax.patterns import regex
from ..syntax.strict import NotStrict, read_strict
from ..syntax.values import Json
from .errors import ToolError

COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
COUNTS_OF_MATCHES = ("minContains", "maxContains")
BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
BESIDE_OLD_REF = ("$ref", "default", "description", "nullable", "definitions", "$defs")
"""What still counts beside a `$ref` in draft 7 and older."""

_OLD_DRAFT = regex(r"draft-0[3-7]")
_TYPES = {
    **{name: name for name in ("object", "array", "string", "integer", "number", "boolean", "null")},
    "dict": "object",
    "map": "object",
    "list": "array",
    "tuple": "array",
    "str": "string",
    "bool": "boolean",
    "int": "integer",
    "long": "integer",
    "float": "number",
    "double": "number",
    "none": "null",
    "int32": "integer",
    "int64": "integer",
}
_ANY_TYPE = ("any", "type_unspecified")
# Gemini's SDK dumps its schemas with Python's names.
_SNAKE_CASE = {
    re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), keyword): keyword
    for keyword in (*COUNTS, "anyOf", "additionalProperties")
}


def is_number(value: Json) -> bool:
    return type(value) in (int, float, Decimal)


def is_old_draft(root: Json) -> bool:
    return isinstance(root, dict) and _OLD_DRAFT.search(str(root.get("$schema"))) is not None


def modernise(written: dict[str, Json], where: str, *, gemini: bool) -> dict[str, Json]:
    """A shallow copy: subschemas are still as written."""
    schema = {
        _SNAKE_CASE.get(keyword, keyword): value
        for keyword, value in written.items()
        if value is not None or keyword in ("const", "default")
    }
    if isinstance(schema.get("ref"), str) and schema["ref"].startswith("#/"):
        schema.setdefault("$ref", schema["ref"])
    if schema.get("$recursiveRef") == "#":
        schema.setdefault("$ref", "#")
    _types(schema, where, gemini)
    _required(schema)
    _numbers(schema)
    if isinstance(schema.get("items"), list):
        schema["prefixItems"] = schema.pop("items")
        if "additionalItems" in schema:
            schema["items"] = schema["additionalItems"]
    if isinstance(schema.get("dependencies"), dict):
        for name, needs in schema["dependencies"].items():
            keyword = "dependentRequired" if isinstance(needs, list) else "dependentSchemas"
            if isinstance(schema.get(keyword, {}), dict):
                schema[keyword] = {**schema.get(keyword, {}), name: needs}
    if schema.get("prefixItems") == []:
        del schema["prefixItems"]
    if schema.get("properties") == []:  # how PHP and Lua write an empty object
        schema["properties"] = {}
    return schema


def _types(schema: dict[str, Json], where: str, gemini: bool) -> None:
    if "type" not in schema:
        return
    written = schema.pop("type")
    names = [str(name).lower() for name in (written if isinstance(written, list) else [written])]
    if any(name in _ANY_TYPE for name in names):
        return
    for name in names or ["[]"]:
        if name not in _TYPES:
            raise ToolError(f'{where}/type: "{name[:64]}" is not a JSON Schema type')
    types = schema["type"] = list(dict.fromkeys(_TYPES[name] for name in names))
    # Gemini writes every enum member as a string.
    members = schema.get("enum") if gemini or str(written).isupper() else None
    if "string" not in types and isinstance(members, list) and all(isinstance(member, str) for member in members):
        schema["enum"] = [_from_text(member) for member in members]


def _from_text(value: Json) -> Json:
    try:
        read = read_strict(value) if isinstance(value, str) else value
    except (NotStrict, ReadError):
        return value
    return read if is_number(read) or isinstance(read, bool) else value


def _required(schema: dict[str, Json]) -> None:
    required = schema.pop("required", [])
    if isinstance(required, bool) or required == {}:
        required = []
    properties = schema.get("properties")
    if isinstance(required, list) and isinstance(properties, dict):
        flagged = [name for name, item in properties.items() if isinstance(item, dict) and item.get("required") is True]
        required = [*required, *flagged]
    if required != []:
        schema["required"] = required


def _numbers(schema: dict[str, Json]) -> None:
    for keyword in schema.keys() & {*COUNTS, *BOUNDS}:
        schema[keyword] = _from_text(schema[keyword])
    for exclusive, inclusive in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and inclusive in schema:
            schema[exclusive] = schema.pop(inclusive)


_PATTERN_PIECE = regex(r"\[\^\]|\[(?:\\.|[^\]\\])*+\]|\\[pPu]\{[^}]*\}|\\.|\{\d*,?\d*\}|[{}]", re.DOTALL)
_CLASS_PIECE = regex(r"\\[wds]-(?!\])|-\\[wds]|\\.", re.DOTALL | re.IGNORECASE)


def portable_pattern(pattern: str) -> str:
    """A pattern that only Python or a browser accepts, respelt for a strict engine."""

    def in_class(match: re.Match[str]) -> str:
        return match[0].replace("-", r"\-") if len(match[0]) == 3 else match[0]

    def respell(match: re.Match[str]) -> str:
        piece = match[0]
        if piece == "[^]":
            return r"[\s\S]"
        if piece[0] == "[":
            return _CLASS_PIECE.sub(in_class, piece)
        if piece in ("{", "}", "{}"):
            return re.escape(piece)
        if piece.startswith("{,"):
            return "{0" + piece[1:]
        return {r"\A": "^", r"\Z": "$", r"\<": "<", r"\>": ">"}.get(piece, piece)

    return _PATTERN_PIECE.sub(respell, pattern)
