"""Which keywords of the normal form hold subschemas."""

from collections.abc import Iterator

from ..syntax.values import Json

DEFS = "#/$defs/"

ONE_SCHEMA = (
    *("items", "additionalProperties", "unevaluatedItems", "unevaluatedProperties"),
    *("contains", "propertyNames", "not", "if", "then", "else"),
)
TESTS = ("not", "if", "contains")
"""Those whose schema a value may fail and still be valid."""
LISTS_OF_SCHEMAS = ("allOf", "anyOf", "oneOf", "prefixItems")
MAPS_OF_SCHEMAS = ("properties", "patternProperties", "dependentSchemas")
TEXT_LIMITS = ("pattern", "minLength", "maxLength")
SET_ASIDE = "text limits are left to the tool"
"""The `$comment` of a schema whose text limits serve only to tell the branches of a `oneOf` apart."""


def subschemas(schema: Json) -> Iterator[Json]:
    """The direct ones, without following `$ref`."""
    if isinstance(schema, dict):
        for keyword, value in schema.items():
            if keyword in ONE_SCHEMA:
                yield value
            elif keyword in LISTS_OF_SCHEMAS:
                yield from value
            elif keyword in MAPS_OF_SCHEMAS:
                yield from value.values()
