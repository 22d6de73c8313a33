"""The subschemas of a schema as written, each with its place and its twin in the normal form."""

from collections.abc import Iterator

from msgspec import Struct, field

from ..syntax.values import Json, Where
from .cached import cached
from .dialects import BESIDE_OLD_REF, is_old_draft, portable_pattern
from .errors import ToolError
from .keywords import DEFS, LISTS_OF_SCHEMAS, MAPS_OF_SCHEMAS, ONE_SCHEMA
from .node import Graph
from .references import ROOT_URI, References, unescape

DEFINITIONS = ("$defs", "definitions", "defs")
IN_PLACE = ("$ref", "allOf", "anyOf", "oneOf")
"""The keywords whose schemas are about the same value as their holder."""

_RESPELT = {"any_of": "anyOf", "additional_properties": "additionalProperties", "dependencies": "dependentSchemas"}
_HOLDERS = frozenset((*ONE_SCHEMA, *LISTS_OF_SCHEMAS, *MAPS_OF_SCHEMAS, *_RESPELT, "additionalItems"))
_BESIDE_OLD_REF = (*BESIDE_OLD_REF, "ref", "$recursiveRef", "defs")


class Part(Struct, eq=False):
    where: Where
    written: Json
    normal: Json
    """None if the schema has no normal form."""
    base: str
    keywords: dict[str, Json] = field(default_factory=dict)
    """The members of `written` that count."""
    links: list[tuple[str, "Part"]] = field(default_factory=list)
    """What it holds or refers to, each under its keyword in the normal form."""
    broken: list[tuple[str, ToolError]] = field(default_factory=list)
    """The references that lead nowhere, each under its keyword as written."""

    @property
    def core(self) -> Json:
        """The normal form, less the union that `nullable` may have put round it."""
        is_wrapped = self.keywords.get("nullable") is True and isinstance(self.normal, dict) and "anyOf" in self.normal
        return self.normal["anyOf"][0] if is_wrapped else self.normal

    @property
    def properties(self) -> dict[str, Json]:
        properties = self.keywords.get("properties")
        return properties if isinstance(properties, dict) else {}


def held_by(schema: dict[str, Json]) -> Iterator[tuple[Where, str, Json]]:
    """The direct subschemas, each with its steps as written and its keyword in the normal form."""
    for written, value in schema.items():
        if written not in _HOLDERS or value is None:
            continue
        keyword = _RESPELT.get(written, written)
        if written == "items" and isinstance(value, list):
            keyword = "prefixItems"
        elif written == "additionalItems" and isinstance(schema.get("items"), list):
            keyword = "items"
        if keyword in ONE_SCHEMA:
            yield (written,), keyword, value
        elif keyword in LISTS_OF_SCHEMAS and isinstance(value, list):
            yield from (((written, index), keyword, item) for index, item in enumerate(value))
        elif keyword in MAPS_OF_SCHEMAS and isinstance(value, dict):
            for name, item in value.items():
                if written != "dependencies" or not isinstance(item, list):
                    yield (written, name), keyword, item


def _without_overridden(schema: dict[str, Json]) -> dict[str, Json]:
    """Where a keyword is written in two spellings, the normal form keeps only one."""
    if isinstance(schema.get("items"), list):
        schema = {keyword: value for keyword, value in schema.items() if keyword != "prefixItems"}
    if schema.keys().isdisjoint(_RESPELT):
        return schema
    last = {_RESPELT.get(keyword, keyword): keyword for keyword, value in schema.items() if value is not None}
    kept = {keyword: schema[keyword] for keyword in last.values()}
    older, newer = schema.get("dependencies"), schema.get("dependentSchemas")
    if isinstance(older, dict) and isinstance(newer, dict):
        rest = {name: item for name, item in newer.items() if isinstance(older.get(name, []), list)}
        kept |= {"dependencies": older, "dependentSchemas": rest}
    return kept


def _twin(normal: Json, keyword: str, steps: Where) -> Json:
    twin = normal.get(keyword) if isinstance(normal, dict) else None
    if twin is None or len(steps) == 1:
        return twin
    if isinstance(key := steps[1], int):
        return twin[key] if key < len(twin) else None
    return twin[key] if key in twin else twin.get(portable_pattern(key))


def _references(schema: dict[str, Json]) -> Iterator[str]:
    if schema.get("$ref") is not None:
        yield "$ref"
    elif isinstance(schema.get("ref"), str) and schema["ref"].startswith("#/"):
        yield "ref"
    elif schema.get("$recursiveRef") == "#":
        yield "$recursiveRef"
    if "$dynamicRef" in schema:
        yield "$dynamicRef"


class Parts:
    """Like registration, it follows references and so never enters a definition that nothing uses."""

    def __init__(self, root: Json, top: Where, graph: Graph | None) -> None:
        """May raise ToolError, as `references` does."""
        self._root, self._top = root, top
        self._defs = graph.defs if graph else {}
        self._old_draft = is_old_draft(root)
        self.all: list[Part] = []
        self._known: dict[tuple[Where, int], Part] = {}
        self._part(top, root, next(iter(graph.root.schemas), {}) if graph else None, ROOT_URI)
        for part in self.all:  # grows as it is read
            if isinstance(part.written, dict):
                self._enter(part)

    @cached
    def references(self) -> References:
        """Indexing is slow, and most schemas need none. Raises ToolError if an `$id` is no URI."""
        return References(self._root, ref_hides_siblings=self._old_draft)

    def _part(self, where: Where, written: Json, normal: Json, base: str) -> Part:
        # One that is both held and referred to has two twins, and is listed for each.
        key = (where, id(normal))
        if key not in self._known:
            if isinstance(written, dict) and "$id" in written:
                base = self.references.base_of(written, base)
            self._known[key] = Part(where, written, normal, base)
            self.all.append(self._known[key])
        return self._known[key]

    def _enter(self, part: Part) -> None:
        schema = part.written
        references = list(_references(schema))
        if self._old_draft and references and references != ["$dynamicRef"]:
            schema = {keyword: value for keyword, value in schema.items() if keyword in _BESIDE_OLD_REF}
        part.keywords = schema
        core = part.core
        for steps, keyword, item in held_by(_without_overridden(schema)):
            part.links.append((keyword, self._part(part.where + steps, item, _twin(core, keyword, steps), part.base)))
        for keyword in references:
            if isinstance(schema.get(keyword), str):
                self._follow(part, keyword)

    def _follow(self, part: Part, keyword: str) -> None:
        references = self.references
        try:
            target = references.resolve(part.written[keyword], part.base, "#")
        except ToolError as error:
            part.broken.append((keyword, error))
            return
        number = part.core.get("$ref") if isinstance(part.core, dict) and keyword != "$dynamicRef" else None
        twin = self._defs[number.removeprefix(DEFS)] if number else None
        part.links.append(("$ref", self._part(self._where(target.pointer), target.schema, twin, target.base)))

    def _where(self, pointer: str) -> Where:
        where, value = self._top, self._root
        for segment in pointer.split("/")[1:]:
            step = int(segment) if isinstance(value, list) else unescape(segment)
            where, value = (*where, step), value[step]
        return where


def reached_from(starts: list[Part], through: tuple[str, ...] | None = None) -> list[Part]:
    """`starts`, and all that they lead to by any keyword, or by those of `through`, nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for part in found:  # grows as it is read
        for keyword, held in part.links:
            if held not in seen and (through is None or keyword in through):
                seen.add(held)
                found.append(held)
    return found
