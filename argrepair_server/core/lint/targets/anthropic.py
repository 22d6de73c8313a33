import re
from collections.abc import Iterator

from ...schema.dialects import BOUNDS
from ...schema.parts import Part
from ..base import listed, show
from ..subject import Subject
from . import strict
from .breach import Breach, json_schema, not_at_root, written

NOT_IN_STRICT_MODE = (
    *("not", "if", "then", "else", *BOUNDS, "minLength", "maxLength"),
    *("maxItems", "uniqueItems", "contains", "minProperties", "maxProperties", "propertyNames"),
)
_LIMITS = (
    (24, "optional parameters", "Require some, or send fewer tools in strict mode."),
    (16, "parameters of several types", "Give some a single type, or send fewer tools in strict mode."),
)
"""For all the strict tools of a request together."""


def always(subject: Subject) -> Iterator[Breach]:
    root = subject.parts[0]
    yield from json_schema(subject)
    yield from not_at_root(root, ("oneOf", "anyOf", "allOf"))
    for name in root.properties:
        if not re.fullmatch(r"[\w.-]{1,64}", name, re.ASCII):
            clause = "takes parameter names of up to 64 letters, digits and _.-. Rename it."
            yield Breach((*root.where, "properties", name), clause)


def in_strict_mode(subject: Subject) -> Iterator[Breach]:
    yield from strict.breaches(subject, NOT_IN_STRICT_MODE, (*strict.FORMATS, "uri"))
    for part in subject.objects:
        if "minItems" in part.keywords and part.core.get("minItems", 0) > 1:
            yield Breach((*part.where, "minItems"), 'takes only 0 or 1 for "minItems". Lower it.', False)
        for index, member in enumerate(part.core.get("enum", ())):
            if isinstance(member, (dict, list)):
                clause = "takes no object or array in an enum. Describe its shape instead."
                yield Breach((*part.where, "enum", index), clause, False)
        if strict.special_pieces(part):
            clause = "rejects lookaround, backreferences and word boundaries. Simplify the pattern."
            yield Breach((*part.where, "pattern"), clause, False)
        if written(part, ["anyOf"]) and (beside := written(part, ("type", "properties", "items", "required"))):
            yield Breach(
                (*part.where, "anyOf"), f'rejects {listed(beside)} beside "anyOf". Move that into each branch.'
            )
        branches = [held for keyword, held in part.links if keyword == "allOf"]
        for held in branches if len(branches) > 1 else ():
            for keyword in written(held, ("$ref", "anyOf", "allOf")):
                clause = f'rejects {show(keyword)} in an "allOf" of several schemas. Merge them into one.'
                yield Breach((*held.where, keyword), clause)
    for part in _closing_a_cycle(subject.parts[0]):
        where = (*part.where, "$ref") if "$ref" in part.keywords else part.where
        yield Breach(where, "rejects a recursive schema. Write it out to a fixed depth.", False)
    for count, (limit, what, advice) in zip(_sizes(subject), _LIMITS, strict=True):
        if count > limit:
            yield Breach(subject.parts[0].where, f"takes {limit} {what} in a request, and here are {count:,}. {advice}")


def together(subjects: list[Subject]) -> Iterator[str]:
    """Yields a clause for each limit that these strict tools pass together, unless one tool has all that counts."""
    sizes = [_sizes(subject) for subject in subjects]
    for index, (limit, what, advice) in enumerate(_LIMITS):
        counts = [size[index] for size in sizes if size[index]]
        if sum(counts) > limit and len(counts) > 1:
            yield f"takes {limit} {what} in a request, and {len(counts):,} tools have {sum(counts):,}. {advice}"


def _sizes(subject: Subject) -> tuple[int, int]:
    """Counts the optional parameters, and those of several types."""
    parts = {part.where: part for part in subject.objects}.values()
    optional = sum(len(part.properties.keys() - part.core.get("required", ())) for part in parts)
    parameters = [held.keywords for part in parts for keyword, held in part.links if keyword == "properties"]
    unions = sum("anyOf" in keywords or isinstance(keywords.get("type"), list) for keywords in parameters)
    return optional, unions


def _closing_a_cycle(root: Part) -> Iterator[Part]:
    route, on_route, seen = [(root, iter(root.links))], {root.where}, {root.where}
    while route:
        part, links = route[-1]
        _, held = next(links, (None, None))
        if held is None:
            on_route.remove(route.pop()[0].where)
        elif held.where in on_route:
            yield part
        elif held.where not in seen:
            seen.add(held.where)
            on_route.add(held.where)
            route.append((held, iter(held.links)))
