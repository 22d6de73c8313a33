"""jsonschema-rs, with no guard on its time."""

import functools
from collections.abc import Callable

import jsonschema_rs

from ...syntax import long_text
from ...syntax.patterns import regex
from ...syntax.values import Json
from ..errors import ToolError

Verdict = Callable[[Json], bool]

_MAX_FORMATTED = 8192
_SURROGATE = regex("[\ud800-\udfff]")


def stand_ins(value: Json) -> Json:
    """jsonschema-rs raises on a lone surrogate, so each becomes one private-use character."""
    if isinstance(value, str):
        if value.isascii():
            return value
        pieces = long_text.pieces(value)
        return "".join([_SURROGATE.sub(lambda match: chr(ord(match[0]) + 0x100000 - 0xD800), text) for text in pieces])
    if isinstance(value, dict):
        return {stand_ins(key): stand_ins(item) for key, item in value.items()}
    if isinstance(value, list):
        return [stand_ins(item) for item in value]
    return value


def compile_native(document: Json, automaton_bytes: int | None = None) -> Verdict:
    """Raises ToolError. `automaton_bytes` is how much of each pattern's automaton may be kept."""
    options = jsonschema_rs.FancyRegexOptions(dfa_size_limit=automaton_bytes) if automaton_bytes else None
    try:
        is_valid = jsonschema_rs.Draft202012Validator(
            document, offline=True, validate_formats=False, pattern_options=options
        ).is_valid
    except jsonschema_rs.ValidationError as error:
        raise ToolError(f"the schema is not valid: {error.message[:300]}") from None
    except ValueError:
        if (copy := stand_ins(document)) == document:
            raise
        on_copy = compile_native(copy, automaton_bytes)
        return lambda value: on_copy(stand_ins(value))

    def verdict(value: Json) -> bool:
        try:
            return is_valid(value)
        except UnicodeEncodeError:
            return is_valid(stand_ins(value))

    return verdict


def has_format(text: str, name: Json) -> bool:
    """True for a format that JSON Schema does not define, and for `regex`, whose dialect is the tool's."""
    if type(name) is not str or name == "regex":
        return True
    is_valid = _format(name)
    # The check holds the GIL, so a very long text has only the formats that any text has.
    return is_valid(stand_ins(text)) if len(text) <= _MAX_FORMATTED else is_valid("\0 ")


@functools.lru_cache(maxsize=64)
def _format(name: str) -> Verdict:
    return jsonschema_rs.Draft202012Validator({"format": stand_ins(name)}, validate_formats=True).is_valid
