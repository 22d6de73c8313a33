import re
from collections.abc import Iterator

from ..base import Lint, listed, removing, safe, show
from ..finding import Finding
from ..subject import Subject
from .breach import Breach, written

NOT_IN_PARAMETERS = (
    *("$schema", "$id", "$comment", "$ref", "$defs", "definitions", "const", "examples", "deprecated"),
    *("oneOf", "allOf", "not", "if", "then", "else", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("additionalProperties", "patternProperties", "propertyNames", "unevaluatedProperties"),
    *("dependentRequired", "dependentSchemas", "uniqueItems", "prefixItems", "contains", "unevaluatedItems"),
)
_JSON_SCHEMA_KEYS = ("parametersJsonSchema", "parameters_json_schema")


class GeminiSubset(Lint, name="gemini-subset", severity="hint"):
    """Gemini takes this schema under `parametersJsonSchema`, but not under `parameters`.

    For a tool in another format, such as MCP's, the client chooses between the two. It needs the target `gemini`.

    Providers: gemini
    Before: {"name": "ls", "inputSchema": {"properties": {"all": {"type": ["boolean", "null"]}}}}
    After: {"name": "ls", "inputSchema": {"properties": {"all": {"type": "boolean"}}}}
    """

    summed_up = 'suit Gemini only under "parametersJsonSchema". A client that uses "parameters" must rewrite them.'


def always(subject: Subject) -> Iterator[Breach]:
    """Yields what `parameters` rejects, if the schema is there. Under `parametersJsonSchema` any is taken."""
    return _beyond_the_subset(subject) if subject.is_gemini_parameters else iter(())


def check_subset(subject: Subject) -> Iterator[Finding]:
    """Says which rules were not applied, since the definition does not show where its schema will go."""
    is_placed = subject.is_gemini_parameters or subject.where_schema[-1] in _JSON_SCHEMA_KEYS
    if "gemini" not in subject.providers or is_placed or subject.rejection or not subject.parts:
        return
    if found := list(_beyond_the_subset(subject)):
        keys = listed(list(dict.fromkeys(breach.where[-1] for breach in found)))
        message = f'Gemini takes this only under "parametersJsonSchema". Under "parameters" it rejects {keys} here.'
        yield GeminiSubset.at_key(found[0].where, message)


def _beyond_the_subset(subject: Subject) -> Iterator[Breach]:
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
