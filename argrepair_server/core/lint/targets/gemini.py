import re
from collections.abc import Iterator

from ..base import removing, safe, show
from ..subject import Subject
from .breach import Breach, written

NOT_IN_PARAMETERS = (
    *("$schema", "$id", "$comment", "$ref", "$defs", "definitions", "const", "examples", "deprecated"),
    *("oneOf", "allOf", "not", "if", "then", "else", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("additionalProperties", "patternProperties", "propertyNames", "unevaluatedProperties"),
    *("dependentRequired", "dependentSchemas", "uniqueItems", "prefixItems", "contains", "unevaluatedItems"),
)


def always(subject: Subject) -> Iterator[Breach]:
    """Under `parametersJsonSchema`, where the tools of every other format go, Gemini takes JSON Schema."""
    if not subject.is_gemini_parameters:
        return
    root = subject.parts[0]
    for name in root.properties:
        if not re.fullmatch(r"[A-Za-z_]\w{0,63}", name, re.ASCII):
            clause = "takes parameter names of up to 64 letters, digits and _ that start with no digit. Rename it."
            yield Breach((*root.where, "properties", name), clause)
    advice = 'under "parameters". Put the schema under "parametersJsonSchema".'
    for part in subject.parts:
        for keyword in written(part, NOT_IN_PARAMETERS):
            where = (*part.where, keyword)
            # The draft decides only what counts beside a reference.
            fix = safe(removing('Remove "$schema"', [where]), not subject.referred_to) if keyword == "$schema" else None
            yield Breach(where, f"rejects {show(keyword)} {advice}", True, fix)
        if isinstance(part.keywords.get("type"), list):
            yield Breach((*part.where, "type"), f"rejects a list of types {advice}", False)
        if not all(isinstance(member, str) for member in part.keywords.get("enum") or ()):
            yield Breach((*part.where, "enum"), f"takes only strings in an enum {advice}")
