"""Where `additionalProperties: false` can be added without forbidding a key that the schema declares."""

from ..schema.parts import Part
from .base import setting_to
from .finding import Fix
from .subject import Subject

_ADMITTING = ("additionalProperties", "unevaluatedProperties", "patternProperties")


def closing_fixes(subject: Subject) -> dict[Part, Fix]:
    """The keyword sees only the `properties` beside it, so that must hold every name wherever the part is used."""
    safe: set[Part] = set()
    unsafe = subject.tests | subject.under(("then", "else", "dependentSchemas"))
    for node in subject.places:
        names = node.properties.keys() | node.conditional_names
        admitting = [schema for schema in node.parts if not schema.keys().isdisjoint(_ADMITTING)]
        for part in subject.parts_of(node):
            admits_more = any(other is not part.core for other in admitting)
            is_whole = part.properties and names <= part.properties.keys() and not admits_more
            is_unsaid = "additionalProperties" not in part.core and "unevaluatedProperties" not in part.core
            (safe if is_whole and is_unsaid else unsafe).add(part)
    # One place as written may have two twins.
    ruled_out = {part.where for part in unsafe}
    return {
        part: setting_to("Close the object", (*part.where, "additionalProperties"), False)
        for part in safe
        if part.where not in ruled_out and not subject.is_cut_short
    }
