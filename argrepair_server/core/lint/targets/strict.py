"""What OpenAI's and Anthropic's strict modes both ask, each with lists of its own."""

import re
from collections.abc import Iterator

from ...schema.parts import Part
from ..base import listed, renaming, safe, show
from ..closing import closing_fixes
from ..subject import Subject
from .breach import Breach, written

FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")

_TYPING = ("type", "$ref", "anyOf", "oneOf", "allOf", "enum", "const")
_IN_WORDS = "Remove it, and say in the description what it asks."
_ADVICE = {
    "allOf": "Merge its schemas into one.",
    "prefixItems": 'Give all the items one schema under "items", or use an object with a property for each.',
    "patternProperties": "Declare each key as a property, or take a list of objects with a key and a value.",
}
# Classes and other escapes are matched so that what they hold is passed over.
_PATTERN_PIECE = re.compile(r"(\(\?<?[=!]|\\[1-9kbB])|\\.|\[(?:\\.|[^\]\\])*+\]", re.DOTALL)


def special_pieces(part: Part) -> list[str]:
    """How each lookaround, backreference and word boundary in the part's pattern starts."""
    return list(filter(None, _PATTERN_PIECE.findall(part.core.get("pattern", ""))))


def breaches(subject: Subject, rejected: tuple[str, ...], formats: tuple[str, ...]) -> Iterator[Breach]:
    fixes = closing_fixes(subject)
    for part in subject.objects:
        for keyword in written(part, rejected):
            yield Breach((*part.where, keyword), f"rejects {show(keyword)}. {_ADVICE.get(keyword, _IN_WORDS)}")
        if written(part, ["oneOf"]):
            yield _one_of(subject, part)
        if "string" in part.core.get("type", ()) and part.core.get("format", formats[0]) not in formats:
            clause = f"takes no format but {listed(formats, 'or', len(formats))}. {_IN_WORDS}"
            yield Breach((*part.where, "format"), clause, False)
        is_object = "object" in part.core.get("type", ()) or "properties" in part.core
        if is_object and part.core.get("additionalProperties") is not False:
            clause = f'wants "additionalProperties": false on every object. {_how_to_close(subject, part)}'
            if "additionalProperties" in part.keywords:
                yield Breach((*part.where, "additionalProperties"), clause, False)
            else:
                yield Breach(part.where, clause, True, fixes.get(part))
        yield from _untyped(subject, part)


def _how_to_close(subject: Subject, part: Part) -> str:
    extra = part.core.get("additionalProperties")
    if isinstance(extra, dict) or not (part.properties or subject.is_root(part)):
        return "Declare its keys and close it, or take a list of objects with a key and a value, or JSON as a string."
    return "Add it." if extra is None else "Change it."


def _one_of(subject: Subject, part: Part) -> Breach:
    where = (*part.where, "oneOf")
    fix = None
    if "anyOf" not in part.keywords and not subject.has_reference_into(where):
        nodes = [subject.node(held) for keyword, held in part.links if keyword == "oneOf"]
        types = [name for node in nodes if node for name in node.types]
        # Where no two branches share a type, the keywords mean the same.
        fix = safe(renaming(where, "anyOf"), all(nodes) and len(types) == len(set(types)))
    return Breach(where, 'rejects "oneOf". Use "anyOf".', True, fix)


def _untyped(subject: Subject, part: Part) -> Iterator[Breach]:
    # A branch of a typed schema only narrows it, and the root's are reported with the root.
    has_own_branches = "type" not in part.keywords and not subject.is_root(part)
    holders = ("properties", "items", "$ref", *(("anyOf", "oneOf") if has_own_branches else ()))
    for keyword, held in part.links:
        is_typed = any(key in held.keywords for key in _TYPING) or subject.is_root(held)
        if keyword in holders and held.written is not False and not is_typed:
            advice = 'Add "type", or "anyOf" with each type that it may be.'
            yield Breach(held.where, f"wants a type for every value. {advice}")
