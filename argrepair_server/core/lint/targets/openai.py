import re
from collections.abc import Iterator

from ...schema.parts import Part
from ...syntax.values import Json
from ..base import listed, safe, setting_to, show
from ..finding import Edit, Fix
from ..subject import Subject
from . import strict
from .breach import Breach, json_schema, not_at_root, written

NOT_IN_STRICT_MODE = (
    *("allOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas", "dependencies"),
    *("patternProperties", "propertyNames", "minProperties", "maxProperties", "unevaluatedProperties"),
    *("uniqueItems", "prefixItems", "contains", "minContains", "maxContains", "unevaluatedItems"),
)
_ANNOTATIONS = {"description", "title", "default", "examples", "deprecated", "$comment"}
_FOLLOWED = re.compile(r"#(?:/(?:\$defs|definitions)/[^/]+)?")
_MAX_PROPERTIES, _MAX_MEMBERS, _MAX_CHARACTERS, _MAX_DEPTH = 5000, 1000, 120_000, 10
_LONG_ENUM, _MAX_LONG_ENUM_CHARACTERS = 250, 15_000


def always(subject: Subject) -> Iterator[Breach]:
    root = subject.parts[0]
    yield from json_schema(subject)
    yield from not_at_root(root, ("oneOf", "anyOf", "allOf", "enum", "not"))
    if root.keywords.get("type") == "object" and not written(root, ("properties", "oneOf", "anyOf", "allOf", "$ref")):
        fix = setting_to('Add empty "properties"', (*root.where, "properties"), {})
        yield Breach(root.where, 'wants "properties" at the root. Add it, even if it is empty.', True, fix)
    is_idle = not any("unevaluatedItems" in part.keywords for part in subject.parts)
    for part in subject.objects:
        if "array" in part.core.get("type", ()) and not written(part, ["items"]):
            # `{}` takes any item, as before, but strict mode would want a type in it.
            fix = safe(setting_to("Allow any item", (*part.where, "items"), {}), is_idle)
            clause = 'rejects an array without "items". Add it, with the schema of an item.'
            yield Breach(part.where, clause, True, fix)


def in_strict_mode(subject: Subject) -> Iterator[Breach]:
    yield from strict.breaches(subject, NOT_IN_STRICT_MODE, strict.FORMATS)
    for part in subject.objects:
        required = set(part.core.get("required", ()))
        for name in (name for name in part.properties if name not in required):
            advice = f'Add {show(name)} to "required", and let it be null where it was left out.'
            yield Breach((*part.where, "properties", name), f"wants every property required. {advice}")
        if any(piece.startswith("(") for piece in strict.special_pieces(part)):
            yield Breach((*part.where, "pattern"), "rejects lookaround. Simplify the pattern.", False)
        if isinstance(part.keywords.get("items"), list):
            yield Breach((*part.where, "items"), 'rejects a list under "items". Give all the items one schema.')
        if written(part, ["$ref"]):
            yield from _reference(subject, part)
    yield from _sizes(subject)


def _reference(subject: Subject, part: Part) -> Iterator[Breach]:
    where, reference = (*part.where, "$ref"), part.written["$ref"]
    if not _FOLLOWED.fullmatch(reference):
        clause = 'follows a reference only to the root or to one of its "$defs". Move the target there.'
        yield Breach(where, clause, False)
    if subject.is_root(part):
        yield Breach(where, 'rejects "$ref" at the root. Write its target out here.')
    elif others := [key for key in part.written if key != "$ref"]:
        edits = (Edit("set", where, [{"$ref": reference}]), Edit("rename", where, "anyOf"))
        fix = Fix('Move the reference into "anyOf"', edits, True) if _ANNOTATIONS.issuperset(others) else None
        clause = f'rejects {listed(others)} beside "$ref". Put the reference alone in an "anyOf".'
        yield Breach(where, clause, True, fix)


def _characters(values: list[Json]) -> int:
    return sum(len(value) for value in values if isinstance(value, str))


def _sizes(subject: Subject) -> Iterator[Breach]:
    parts = {part.where: part for part in subject.objects}.values()
    names = [name for part in parts for name in part.properties]
    members = [member for part in parts for member in part.core.get("enum", ())]
    others = [*(part.core.get("const") for part in parts), *(where[-1] for where in subject.referred_to)]
    for count, limit, what in (
        (len(names), _MAX_PROPERTIES, "properties"),
        (len(members), _MAX_MEMBERS, "enum members"),
        (_characters([*names, *members, *others]), _MAX_CHARACTERS, "characters of names and enum members"),
    ):
        if count > limit:
            yield Breach(
                subject.parts[0].where, f"takes {limit:,} {what} in all, and here are {count:,}. Split the tool."
            )
    for part in parts:
        if len(enum := part.core.get("enum", [])) > _LONG_ENUM and _characters(enum) > _MAX_LONG_ENUM_CHARACTERS:
            limit_in_words = f"{_MAX_LONG_ENUM_CHARACTERS:,} characters in an enum of over {_LONG_ENUM} members"
            yield Breach((*part.where, "enum"), f"takes {limit_in_words}. Shorten it, or take any string.")
    # The root and each definition are measured apart.
    for top in (part for part in parts if subject.is_root(part) or part.where in subject.referred_to):
        if deep := _too_deep(top, 0):
            yield Breach(deep.where, f"takes objects nested {_MAX_DEPTH} deep. Flatten this one.")


def _too_deep(part: Part, depth: int) -> Part | None:
    if part.properties and depth == _MAX_DEPTH:
        return part
    inner = (_too_deep(held, depth + (keyword == "properties")) for keyword, held in part.links if keyword != "$ref")
    return next(filter(None, inner), None)
