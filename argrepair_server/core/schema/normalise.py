"""A schema as written becomes one normal form, with the same meaning.

The normal form is 2020-12. It holds only the keywords that decide validity, and `default`,
`description` and `format`; `type` is a list; and every `$ref` is `#/$defs/<number>`, with no `$id` to shift it.
"""

from collections.abc import Callable
from typing import NamedTuple

from ..syntax.values import Json, type_name
from .bounded.patterns import MAX_REPEATED, is_pattern, repeats_too_much
from .bounded.size import size_of
from .dialects import (
    BESIDE_OLD_REF,
    BOUNDS,
    COUNTS,
    COUNTS_OF_MATCHES,
    is_number,
    is_old_draft,
    modernise,
    portable_pattern,
)
from .errors import ToolError
from .keywords import DEFS, LISTS_OF_SCHEMAS, MAPS_OF_SCHEMAS, ONE_SCHEMA
from .references import ROOT_URI, References, Target, escape

MAX_REFERENCED = 5000

Scope = tuple[tuple[str, str], ...]
"""The dynamic anchors in force: the outermost of each name wins."""


def _is_names(value: Json) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


def _is_count(value: Json) -> bool:
    return bool(is_number(value) and value >= 0 and value == int(value))


_PLAIN: dict[str, tuple[Callable[[Json], bool], str]] = {
    **dict.fromkeys((*COUNTS, *COUNTS_OF_MATCHES), (_is_count, "a whole number, 0 or more")),
    **dict.fromkeys(BOUNDS, (is_number, "a number")),
    **dict.fromkeys(("type", "const", "default"), (lambda _: True, "")),
    "multipleOf": (lambda value: is_number(value) and value > 0, "a number above 0"),
    "enum": (lambda value: isinstance(value, list), "a list"),
    "required": (_is_names, "a list of names"),
    "uniqueItems": (lambda value: isinstance(value, bool), "true or false"),
    "dependentRequired": (
        lambda value: isinstance(value, dict) and all(map(_is_names, value.values())),
        "an object of lists of names",
    ),
}


class Normal(NamedTuple):
    root: Json
    defs: dict[str, Json]
    size: int
    """The number of subschemas."""
    largest_constant: int
    """The size of the largest default or member, which a repair may put into a call."""


def normalise(schema: Json, *, gemini: bool = False) -> Normal:
    """Raises ToolError, with the place in the schema as written."""
    return _Normaliser(schema, gemini).run()


class _Normaliser:
    def __init__(self, root: Json, gemini: bool) -> None:
        self._root = root
        self._gemini = gemini
        self._old_draft = is_old_draft(root)
        self._references = References(root, ref_hides_siblings=self._old_draft)
        self._numbers: dict[tuple[str, Scope], str] = {}
        self._waiting: list[tuple[str, Target, Scope]] = []
        self._size = 0
        self._constants: list[Json] = [None]

    def run(self) -> Normal:
        root = self._schema(self._root, ROOT_URI, (), "#")
        defs = {}
        while self._waiting:
            number, target, scope = self._waiting.pop()
            defs[number] = self._schema(target.schema, target.base, scope, "#" + target.pointer)
        return Normal(root, defs, self._size, max(map(size_of, self._constants)))

    def _schema(self, written: Json, base: str, scope: Scope, where: str) -> Json:
        self._size += 1
        if isinstance(written, bool):
            return written
        if not isinstance(written, dict):
            raise ToolError(f"{where}: a schema must be an object, not of type {type_name(written)}")
        base = self._references.base_of(written, base)
        if anchors := self._references.dynamic_anchors.get(base):
            scope = tuple(sorted({**anchors, **dict(scope)}.items()))
        schema = modernise(written, where, gemini=self._gemini)
        if self._old_draft and "$ref" in schema:
            schema = {keyword: schema[keyword] for keyword in BESIDE_OLD_REF if keyword in schema}
        normal: dict[str, Json] = {}
        for keyword, value in schema.items():
            self._keyword(normal, keyword, value, base, scope, f"{where}/{keyword}")
        if "$dynamicRef" in normal:
            normal["allOf"] = [*normal.get("allOf", []), {"$ref": normal.pop("$dynamicRef")}]
        return _or_null(normal) if schema.get("nullable") is True else normal

    def _keyword(self, normal: dict[str, Json], keyword: str, value: Json, base: str, scope: Scope, where: str) -> None:
        if keyword in _PLAIN:
            is_right, wanted = _PLAIN[keyword]
            if not is_right(value):
                raise ToolError(f"{where}: must be {wanted}")
            normal[keyword] = list(dict.fromkeys(value)) if keyword == "required" else value
            if keyword in ("enum", "const", "default"):
                self._constants += value if keyword == "enum" else [value]
        elif keyword in ONE_SCHEMA:
            normal[keyword] = self._schema(value, base, scope, where)
        elif keyword in LISTS_OF_SCHEMAS:
            if not isinstance(value, list) or not value:
                raise ToolError(f"{where}: must be a list of one or more schemas")
            normal[keyword] = [self._schema(item, base, scope, f"{where}/{i}") for i, item in enumerate(value)]
        elif keyword in MAPS_OF_SCHEMAS:
            if not isinstance(value, dict):
                raise ToolError(f"{where}: must be an object of schemas")
            normal[keyword] = {
                _pattern(name, where) if keyword == "patternProperties" else name: self._schema(
                    item, base, scope, f"{where}/{escape(name)}"
                )
                for name, item in value.items()
            }
        elif keyword in ("$defs", "definitions") and isinstance(value, dict):
            # Unused ones are left out of the normal form, but a remote $ref in one still rejects the tool.
            for name, item in value.items():
                self._check_local(item, base, f"{where}/{escape(name)}")
        elif keyword in ("$ref", "$dynamicRef"):
            normal[keyword] = self._reference(keyword, value, base, scope, where)
        elif keyword == "pattern":
            normal[keyword] = _pattern(value, where)
        elif keyword in ("description", "format") and isinstance(value, str):
            normal[keyword] = value

    def _check_local(self, schema: Json, base: str, where: str) -> None:
        if not isinstance(schema, dict):
            return
        base = self._references.base_of(schema, base)
        if isinstance(reference := schema.get("$ref"), str) and not reference.startswith("#"):
            self._references.resolve(reference, base, f"{where}/$ref")
        for keyword, value in schema.items():
            if keyword in ONE_SCHEMA:
                self._check_local(value, base, f"{where}/{keyword}")
            elif keyword in (*LISTS_OF_SCHEMAS, *MAPS_OF_SCHEMAS) and isinstance(value, (list, dict)):
                for name, item in value.items() if isinstance(value, dict) else enumerate(value):
                    self._check_local(item, base, f"{where}/{keyword}/{escape(name)}")

    def _reference(self, keyword: str, reference: Json, base: str, scope: Scope, where: str) -> str:
        if not isinstance(reference, str):
            raise ToolError(f"{where}: must be a string")
        target = self._references.resolve(reference, base, where)
        anchor = reference.partition("#")[2]
        if (
            keyword == "$dynamicRef"
            and isinstance(target.schema, dict)
            and target.schema.get("$dynamicAnchor") == anchor
        ):
            outermost = dict(scope).get(anchor)
            target = self._references.resolve(outermost, base, where) if outermost else target
        key = (target.pointer, scope)
        if key not in self._numbers:
            if len(self._numbers) >= MAX_REFERENCED:
                raise ToolError(f"the schema refers to more than the limit of {MAX_REFERENCED:,} definitions")
            self._numbers[key] = str(len(self._numbers))
            self._waiting.append((self._numbers[key], target, scope))
        return DEFS + self._numbers[key]


def _pattern(pattern: Json, where: str) -> str:
    if not isinstance(pattern, str):
        raise ToolError(f"{where}: must be a string")
    if repeats_too_much(pattern):
        raise ToolError(f'{where}: "{pattern[:200]}" repeats more than the limit of {MAX_REPEATED:,} characters')
    # The engine would read \< and \> as word boundaries.
    if "\\<" not in pattern and "\\>" not in pattern and is_pattern(pattern):
        return pattern
    if is_pattern(portable := portable_pattern(pattern)):
        return portable
    raise ToolError(f'{where}: "{pattern[:200]}" is not a valid regular expression')


def _or_null(schema: dict[str, Json]) -> dict[str, Json]:
    if schema.keys() & {"$ref", "const", "not", "if", "allOf", "anyOf", "oneOf"}:
        notes: dict[str, Json] = {
            keyword: schema[keyword] for keyword in ("default", "description") if keyword in schema
        }
        return {**notes, "anyOf": [schema, {"type": ["null"]}]}
    if "type" in schema and "null" not in schema["type"]:
        schema["type"] = [*schema["type"], "null"]
    if "enum" in schema and None not in schema["enum"]:
        schema["enum"] = [*schema["enum"], None]
    return schema
