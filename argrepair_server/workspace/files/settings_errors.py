"""What is wrong with a settings file, in words."""

import difflib
from collections.abc import Iterable, Iterator

from jsonschema import Draft202012Validator, ValidationError
from referencing import Registry

from ...core.schema.describe import one_of
from ...core.syntax.values import Json, Where, to_python
from ...core.syntax.words import clip

_TYPES = {"object": "an object", "array": "a list", "string": "a string", "boolean": "true or false"}


def explain(schema: Json, written: Json) -> Iterator[tuple[Where, bool, str]]:
    """For each mistake: its place, whether it is the key there that is wrong, and a message."""
    for error in Draft202012Validator(schema, registry=Registry()).iter_errors(to_python(written)):
        where: Where = tuple(error.absolute_path)
        own: Json = error.schema
        value: Json = error.instance
        if error.validator == "additionalProperties":
            for key in (key for key in value if key not in own["properties"]):
                advice = _nearest(key, own["properties"]) or f"; there are {', '.join(own['properties'])}"
                yield (*where, key), True, f"{_label((*where, key))} is not a setting{advice}"
        elif "propertyNames" in error.absolute_schema_path:
            yield (*where, value), True, f'{_label(where)}: "{clip(value, 64)}" must be {own["description"]}'
        else:
            yield where, False, f"{_label(where)} {_wanted(error)}"


def _label(where: Where) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{clip(step, 64)}" for step in where)
    return "".join(steps).removeprefix(".") or "the settings"


def _nearest(word: Json, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(str(word)[:64], list(known), 1)
    return f"; did you mean {near[0]}?" if near else ""


def _wanted(error: ValidationError) -> str:
    rule: Json = error.validator_value
    own: Json = error.schema
    if error.validator == "type":
        return f"must be {_TYPES.get(rule, 'a whole number')}"
    if error.validator == "enum":
        allowed = one_of(rule) if len(rule) < 10 else "a rule that `argrepair explain` lists"
        return f"must be {allowed}{_nearest(error.instance, rule)}"
    if error.validator == "const":
        return f"must be {rule}: this argrepair reads no other format, so a later one needs an upgrade"
    if error.validator == "pattern":
        return f"must be {own['description']}"
    return f"is wrong: {clip(error.message, 200)}"
