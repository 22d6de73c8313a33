"""What OpenAI and Anthropic ask of a tool with `strict: true`."""

import re
from collections.abc import Iterator

from ..schema.parts import Part
from .base import show
from .closing import closing_fixes
from .providers import Breach, object_root
from .subject import Subject

_MODE = "in strict mode "
_OPENAI_PROPERTIES, _OPENAI_MEMBERS, _OPENAI_DEPTH = 5000, 1000, 10
_REJECTED = {
    "openai": ("allOf", "not", "if", "dependentRequired", "dependentSchemas"),
    "anthropic": (
        *("oneOf", "not", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
        *("minLength", "maxLength", "maxItems"),
    ),
}
# Classes and other escapes are matched so that what they hold is passed over.
_PATTERN_PIECE = re.compile(r"(\(\?<?[=!]|\\[1-9kbB])|\\.|\[(?:\\.|[^\]\\])*+\]", re.DOTALL)


def breaches(subject: Subject, provider: str) -> Iterator[Breach]:
    if provider not in _REJECTED or subject.rejection or not subject.parts:
        return
    parts = [part for part in subject.parts if isinstance(part.core, dict)]
    fixes = closing_fixes(subject)
    for part in parts:
        for keyword in _REJECTED[provider]:
            if part.keywords.get(keyword) is not None:
                advice = 'Use "anyOf".' if keyword == "oneOf" else "Remove it, and say in the description what it asks."
                yield Breach((*part.where, keyword), f"{_MODE}rejects {show(keyword)}. {advice}")
        is_object = "object" in part.core.get("type", ()) or "properties" in part.core
        if is_object and part.core.get("additionalProperties") is not False:
            clause = f'{_MODE}wants "additionalProperties": false on every object.'
            if "additionalProperties" in part.keywords:
                yield Breach((*part.where, "additionalProperties"), clause, False)
            else:
                yield Breach(part.where, clause, True, fixes.get(part))
    yield from (_openai if provider == "openai" else _anthropic)(subject.parts[0], parts)


def _openai(root: Part, parts: list[Part]) -> Iterator[Breach]:
    yield from object_root(root, _MODE)
    if root.keywords.get("anyOf"):
        yield Breach((*root.where, "anyOf"), f'{_MODE}rejects "anyOf" at the root. Move it under a property.')
    for part in parts:
        required = set(part.core.get("required", ()))
        for name in (name for name in part.properties if name not in required):
            clause = f"{_MODE}wants every property required. Require {show(name)}, and let it be null to mean absent."
            yield Breach((*part.where, "properties", name), clause)
    distinct = {part.where: part for part in parts}.values()
    for count, limit, what in (
        (sum(len(part.properties) for part in distinct), _OPENAI_PROPERTIES, "properties"),
        (sum(len(part.core.get("enum", ())) for part in distinct), _OPENAI_MEMBERS, "enum members"),
    ):
        if count > limit:
            yield Breach(root.where, f"{_MODE}takes {limit:,} {what} in all, and here are {count:,}. Split the tool.")
    if deep := _too_deep(root):
        yield Breach(deep.where, f"{_MODE}takes objects nested {_OPENAI_DEPTH} deep. Flatten this one.")


def _too_deep(root: Part) -> Part | None:
    """By the shortest route to each object, since recursion is allowed."""
    level, seen = [root], {root.where}
    for _ in range(_OPENAI_DEPTH + 1):
        objects: list[Part] = []
        inner: list[Part] = []
        for part in level:  # grows as it is read
            objects += [part] if part.properties else []
            for keyword, held in part.links:
                if held.where not in seen:
                    seen.add(held.where)
                    (inner if keyword == "properties" else level).append(held)
        level = inner
    return next(iter(objects), None)


def _anthropic(root: Part, parts: list[Part]) -> Iterator[Breach]:
    for part in parts:
        if "minItems" in part.keywords and part.core.get("minItems", 0) > 1:
            yield Breach((*part.where, "minItems"), f'{_MODE}takes only 0 or 1 for "minItems". Lower it.', False)
        for index, member in enumerate(part.core.get("enum", ())):
            if isinstance(member, (dict, list)):
                clause = f"{_MODE}takes no object or array in an enum. Describe its shape instead."
                yield Breach((*part.where, "enum", index), clause, False)
        if any(_PATTERN_PIECE.findall(part.core.get("pattern", ""))):
            clause = f"{_MODE}rejects lookaround, backreferences and word boundaries. Simplify the pattern."
            yield Breach((*part.where, "pattern"), clause, False)
    for part in _closing_a_cycle(root):
        where = (*part.where, "$ref") if "$ref" in part.keywords else part.where
        yield Breach(where, f"{_MODE}rejects a recursive schema. Write it out to a fixed depth.", False)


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
