"""What an undeclared key says by itself: that a parser failed, or that the call is not to take full effect."""

from collections.abc import Iterator

from ....syntax.blob import read_container
from ....syntax.errors import ReadError
from ....syntax.names import fold, stems
from ....syntax.patterns import regex
from ....syntax.reader import Options
from ....syntax.values import Json
from ....syntax.vocabulary import asks_for_no_effect

_MARKER = regex(
    r"(?:pars(?:e|er|ing)|json|decod(?:e|ing)|syntax)(?:error|fail)|unpars|malformed|truncated|partial(?:json|arg|input)"
    r"|(?:invalid|incomplete)(?:json|arg|input|tool)|\Araw(?:arg|input|json|tool)"
)
_MARKERS_IF_PRIVATE = ("raw", "error", "invalid", "partial", "incomplete")
_TOKEN = regex(r"-{0,2}[\w\- ]{1,40}")
_OFF = ("", "false", "no", "off", "0", "none", "null")
_FLAG_WORDS = ("true", "yes", "on", "1", "false", "no", "off", "0")
_LIMITING = stems("exclude except unless without keep preserve append")
A_WORD = object()
"""Stands for the value of a name that came as a bare word, as in `flags: ["force"]`."""


def is_dangerous(key: str, value: Json) -> bool:
    """Whether an undeclared key marks a parser's failure, or is or holds a flag that asks for no effect."""
    return is_marker(key, value) or any(
        _is_a_flag(item) and asks_for_no_effect(name, is_on=_is_on(item)) for name, item in held({key: value})
    )


def _is_a_flag(value: Json) -> bool:
    return value[:8].lower() in _FLAG_WORDS if type(value) is str else type(value) in (bool, int) and value in (0, 1)


def is_marker(key: str, value: Json) -> bool:
    folded = fold(key[:128])
    is_private = key.startswith(("_", "$")) and folded.lstrip("$") in _MARKERS_IF_PRIVATE
    return _is_on(value) and (
        is_private
        or (folded == "raw" and type(value) is str and not _is_a_flag(value))
        or _MARKER.search(folded) is not None
    )


def is_a_restraint(key: str, value: Json) -> bool:
    """Whether an undeclared key, or anything in it, holds the call back, so that it would do more without the key."""
    return limits_the_effect(key, value) or any(holds_back(key, name, item) for name, item in held(value))


def holds_back(key: str, name: str, item: Json) -> bool:
    """Whether one of the names that `key` holds asks for no effect."""
    return asks_for_no_effect(name, is_on=_is_on(item)) and (item is not A_WORD or _is_a_mode(key, name))


def _is_a_mode(key: str, word: str) -> bool:
    """`mode: "preview"` asks for one, where `reason: "test"` does not."""
    return word.startswith("-") or "dryrun" in fold(word) or bool(stems(key) & stems("mode flags action options run"))


def _is_on(value: Json) -> bool:
    return value[:8].lower() not in _OFF if type(value) is str else bool(value)


def limits_the_effect(key: str, value: Json) -> bool:
    is_on = _is_on(value)
    return (is_on and bool(stems(key) & _LIMITING)) or (
        value is not None and value != "" and asks_for_no_effect(key, is_on=is_on)
    )


def held(value: Json) -> Iterator[tuple[str, Json]]:
    """The keys inside a value, at any depth, each with its own value. A short string counts as a key."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if type(value) is dict:
            yield from value.items()
            waiting += [item for item in value.values() if type(item) in (dict, list)]
        elif type(value) is list:
            waiting += value
        elif type(value) is str and _TOKEN.fullmatch(value):
            yield value, A_WORD
        elif type(value) is str and value.lstrip().startswith("{"):
            waiting.append(_spelt_out(value))


def _spelt_out(text: str) -> Json:
    try:
        inner = read_container(text, Options(is_property=lambda _: True, trusts_json5=True))
    except ReadError:
        return None
    return inner and inner.value
