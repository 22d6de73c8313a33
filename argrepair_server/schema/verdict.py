"""Every yes or no about a value comes from here, and so from jsonschema-rs."""

from collections.abc import Callable
from typing import NamedTuple

import jsonschema_rs

from ..syntax.patterns import regex
from ..syntax.values import Json
from .errors import ToolError
from .keywords import DEFS, LISTS_OF_SCHEMAS, MAPS_OF_SCHEMAS, ONE_SCHEMA, TESTS, TEXT_LIMITS, subschemas

Verdict = Callable[[Json], bool]

_SURROGATE = regex("[\ud800-\udfff]")
_RELAXED = "relaxed"


class Leeway(NamedTuple):
    """What of a schema is set aside."""

    opened: bool = False
    """`additionalProperties: false`."""
    leaves_text_limits: bool = False
    """`pattern`, `minLength` and `maxLength`."""


NO_LEEWAY = Leeway()


def _stand_ins(value: Json) -> Json:
    """jsonschema-rs raises on a lone surrogate, so each becomes one private-use character."""
    if isinstance(value, str):
        return _SURROGATE.sub(lambda match: chr(ord(match[0]) + 0x100000 - 0xD800), value)
    if isinstance(value, dict):
        return {_stand_ins(key): _stand_ins(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_stand_ins(item) for item in value]
    return value


def _validator(schema: Json) -> Verdict:
    return jsonschema_rs.Draft202012Validator(schema, offline=True, validate_formats=False).is_valid


def is_pattern(pattern: str) -> bool:
    try:
        _validator({"pattern": _stand_ins(pattern)})
    except jsonschema_rs.ValidationError:
        return False
    return True


def compile_verdict(schema: Json, defs: dict[str, Json], leeway: Leeway = NO_LEEWAY) -> Verdict:
    """`schema` and `defs` are in normal form."""
    document = _with_defs(_relax(schema, leeway) if any(leeway) else schema, defs, leeway)
    try:
        is_valid = _validator(document)
    except jsonschema_rs.ValidationError as error:
        raise ToolError(f"the schema is not valid: {error.message[:300]}") from None
    except ValueError:
        if (copy := _stand_ins(document)) == document:
            raise
        on_copy = compile_verdict(copy, {})
        return lambda value: on_copy(_stand_ins(value))

    def verdict(value: Json) -> bool:
        try:
            return is_valid(value)
        except UnicodeEncodeError:
            return is_valid(_stand_ins(value))

    return verdict


def _with_defs(schema: Json, defs: dict[str, Json], leeway: Leeway) -> Json:
    """`schema` with just the definitions that it reaches."""
    reached: dict[str, Json] = {}
    waiting = [schema] if defs else []
    while waiting:
        part = waiting.pop()
        waiting.extend(subschemas(part))
        if isinstance(part, dict) and "$ref" in part and (name := part["$ref"].removeprefix(DEFS)) not in reached:
            reached[name] = defs[name] if name in defs else _relax(defs[name.removeprefix(_RELAXED)], leeway)
            waiting.append(reached[name])
    return {**schema, "$defs": reached} if reached else schema


def _relax(schema: Json, leeway: Leeway) -> Json:
    if not isinstance(schema, dict):
        return schema
    relaxed = {}
    for keyword, value in schema.items():
        if leeway.opened and keyword == "additionalProperties" and value is False:
            continue
        if leeway.leaves_text_limits and keyword in TEXT_LIMITS:
            continue
        if keyword == "$ref":
            value = DEFS + _RELAXED + value.removeprefix(DEFS)
        elif keyword in ONE_SCHEMA and keyword not in TESTS:  # relaxed, they would reject values that were valid
            value = _relax(value, leeway)
        elif keyword in LISTS_OF_SCHEMAS:
            value = [_relax(item, leeway) for item in value]
        elif keyword in MAPS_OF_SCHEMAS:
            value = {name: _relax(item, leeway) for name, item in value.items()}
        relaxed[keyword] = value
    if "oneOf" in relaxed:
        # What is set aside may be all that tells the branches apart.
        written, branches = schema["oneOf"], relaxed.pop("oneOf")
        rest = {"anyOf": branches, "not": {"anyOf": written}} if leeway.leaves_text_limits else {"oneOf": branches}
        relaxed["allOf"] = [*relaxed.get("allOf", []), {"anyOf": [{"oneOf": written}, rest]}]
    return relaxed
