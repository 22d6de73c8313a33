"""Unknown keys that an open object would pass, though ignoring them changes what the call does."""

from collections.abc import Iterator
from itertools import islice

from ....policy.posture import Posture
from ....syntax.errors import ReadError
from ....syntax.names import fold, stems
from ....syntax.patterns import regex
from ....syntax.values import Json
from ....syntax.vocabulary import asks_for_no_effect
from ...core.effects import Effects, Problem
from ...core.place import Place, spell
from ...core.rule import UNKNOWN_KEY, Code
from ...core.site import Site
from ..s1_parse.read import read_inner
from ..s2_markup.parameters import INTENT
from .namesakes import absent_namesake
from .unknown import is_closed, left_over

_NAME = regex(r"[@$#_\-]{0,3}+[^\W\d_][\w\-.:/\[\]\u0300-\u036f\u0900-\u0dff]{0,63}+(?: [\w\-]{1,24}+)?")
_MARKER = regex(
    r"(?:pars(?:e|er|ing)|json|decod(?:e|ing)|syntax)(?:error|fail)|unpars|malformed|truncated|partial(?:json|arg|input)"
    r"|(?:invalid|incomplete)(?:json|arg|input|tool)|\Araw(?:arg|input|json|tool)"
)
_MARKERS_IF_PRIVATE = ("raw", "error", "invalid", "partial", "incomplete")
_TOKEN = regex(r"-{0,2}[\w\- ]{1,40}")
_OFF = ("", "false", "no", "off", "0", "none", "null")
_LIMITING = stems("exclude except unless without keep preserve append")
_FILTERS = stems("filter where criteria match selector condition query")
_MAX_PROBLEMS = 20
_A_WORD = object()
"""Stands for the value of a name that came as a bare word, as in `flags: ["force"]`."""


class StrayKey(Code, name="stray-key"):
    """An unknown key on an open object means something, and the tool would run without it.

    The key shares its words with an absent property (`timeout_ms` and `timeout`) or holds one; asks for no
    effect (`dry_run: true`, `execute: false`) or limits it (`exclude`, `append`); is prose or an index; marks
    a parser's failure; or is in a call, or a filter, that has no known key at all. It is reported only for a
    call that would otherwise run. `minimal` does not check this, and `disable` can turn it off.

    Before: {"path": "a.md", "is_dry_run": true}
    """

    summary = "The unknown key {place} means something that the tool would ignore."
    posture = Posture.STANDARD
    may_be_disabled = True
    when = UNKNOWN_KEY
    is_doubt = True
    handling = "ask"
    is_warning = True
    refuses_if_alone = True

    @classmethod
    def check(cls, site: Site) -> Effects:
        return () if is_closed(site) else islice(_problems(site), _MAX_PROBLEMS)


def _problems(site: Site) -> Iterator[Problem]:
    keys = [key for key in left_over(site, every=True) if key != INTENT and (key or site.value[key])]
    has_no_known_key = _has_no_known_key(site)
    for key in keys:
        advice = _advice(site, key)
        if advice is None and has_no_known_key:
            advice = "Nothing beside it is one either, so the tool would get no arguments. Use the names listed."
        if advice:
            place, namesake = site.at(key), absent_namesake(site, key) if _NAME.fullmatch(key) else None
            meant = str(namesake.key) if namesake else ""
            yield site.problem(StrayKey, place, f"{place.label} is not a parameter. {advice}", meant=meant)


def _has_no_known_key(site: Site) -> bool:
    # An empty filter matches everything.
    counts = site.parent is None or bool(stems(str(site.place.key)) & _FILTERS)
    return counts and bool(site.node.properties) and len(site.unknown_keys()) == len(site.value)


def _advice(site: Site, key: str) -> str | None:
    value = site.value[key]
    if _is_marker(key, value):
        return "It shows that the arguments could not be parsed. Send them again, as one strict JSON object."
    if not _NAME.fullmatch(key):
        return "It looks like a piece of a value. Send each value whole, with its quotes escaped."
    if not key.startswith("__") and (place := absent_namesake(site, key)):
        return f"If you mean {place.label}, send it under that exact name, in the type and unit that it takes."
    if _limits_the_effect(key, value):
        return "The tool would ignore it, and take full effect. Leave it out only if that is what you want."
    for name, item in _held(site, value):
        # A word such as "force" can name a flag, but not a parameter that takes a value.
        place = absent_namesake(site, name) if item is not _A_WORD else _flag_named(site, name)
        if place:
            return f"It holds {spell(name)}: send that as {place.label}."
        if asks_for_no_effect(name, is_on=_is_on(item)) and (item is not _A_WORD or _is_a_mode(key, name)):
            return f"The tool would ignore its {spell(name)}, and take full effect. Leave it out only if you want that."
    return None


def _is_marker(key: str, value: Json) -> bool:
    folded = fold(key[:128])
    is_private = key.startswith(("_", "$")) and folded.lstrip("$") in _MARKERS_IF_PRIVATE
    return _is_on(value) and (is_private or _MARKER.search(folded) is not None)


def _flag_named(site: Site, word: str) -> Place | None:
    names = site.node.spellings.get(fold(word), ())
    flags = (name for name in names if site.lacks(name) and "boolean" in site.node.child(name).types)
    return next(map(site.at, flags), None)


def _is_a_mode(key: str, word: str) -> bool:
    """`mode: "preview"` asks for one, where `reason: "test"` does not."""
    return word.startswith("-") or "dryrun" in fold(word) or bool(stems(key) & stems("mode flags action options run"))


def _is_on(value: Json) -> bool:
    return value[:8].lower() not in _OFF if type(value) is str else bool(value)


def _limits_the_effect(key: str, value: Json) -> bool:
    is_on = _is_on(value)
    return (is_on and bool(stems(key) & _LIMITING)) or (
        value is not None and value != "" and asks_for_no_effect(key, is_on=is_on)
    )


def _held(site: Site, value: Json) -> Iterator[tuple[str, Json]]:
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
            yield value, _A_WORD
        elif type(value) is str and value.lstrip().startswith("{"):
            waiting.append(_spelt_out(site, value))


def _spelt_out(site: Site, text: str) -> Json:
    try:
        inner = read_inner(text, site)
    except ReadError:
        return None
    return inner and inner.value
