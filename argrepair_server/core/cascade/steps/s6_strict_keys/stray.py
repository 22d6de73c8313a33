"""Unknown keys that an open object would pass, though ignoring them changes what the call does."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from ....policy.posture import Posture
from ....syntax.names import fold, stems
from ....syntax.patterns import regex
from ...base.effects import Effects, Problem
from ...base.place import Place, spell
from ...base.rule import UNKNOWN_KEY, Code, Handling
from ...base.site import Site
from ..s2_markup.parameters import INTENT
from .flags import A_WORD, held, holds_back, is_a_restraint, is_dangerous, is_marker, limits_the_effect
from .namesakes import absent_namesake, means_the_same
from .unknown import is_closed, is_idle, left_over

_NAME = regex(r"[@$#_\-]{0,3}+[^\W\d_][\w\-.:/\[\]\u0300-\u036f\u0900-\u0dff]{0,63}+(?: [\w\-]{1,24}+)?")
_BLOCK: Handling = "block"
_FILTERS = stems("filter where criteria match selector condition query")
_MAX_PROBLEMS = 20


class StrayKey(Code, name="stray-key"):
    """An unknown key on an open object may mean something, and the tool would run without it.

    A call that needed any repair may leave no key over, unless it is idle: its value is null or empty, or it is a
    `description`, `reason`, `note` or `i`. Under `unknownKeys: "ask"` the same holds for every call.

    Otherwise the key must show its meaning. It shares its words with an absent property (`timeout_ms` and `timeout`)
    or holds one; asks for no effect (`dry_run: true`, `execute: false`) or limits it (`exclude`, `append`); is prose
    or an index; marks a parser's failure; or is in a call, or a filter, that has no known key at all. It is reported
    only for a call that would otherwise run. `minimal` does not check this, and `disable` can turn it off.

    Before: {"file": "a.md", "text": "hi", "offset": 40}
    """

    summary = "The unknown key {place} means something that the tool would ignore."
    posture = Posture.STANDARD
    may_be_disabled = True
    when = UNKNOWN_KEY
    is_doubt = True
    handling = "ask"
    refuses_if_alone = True

    @classmethod
    def check(cls, site: Site) -> Effects:
        return () if is_closed(site) else islice(_problems(site), _MAX_PROBLEMS)


def _problems(site: Site) -> Iterator[Problem]:
    has_no_known_key = _has_no_known_key(site)
    for key in left_over(site, every=True):
        value, namesake = site.value[key], absent_namesake(site, key) if _NAME.fullmatch(key) else None
        # An idle key still counts as a piece of a value, as another name for a property, or as all of a filter.
        is_harmless = not key or (
            _NAME.fullmatch(key) and not (namesake and value) and not (has_no_known_key and site.parent)
        )
        if is_idle(key, value) and (key == INTENT or is_harmless):
            continue
        meant = namesake if namesake and means_the_same(key, str(namesake.key), site.run.tool.name) else None
        advice = _advice(site, key, namesake, meant)
        if advice is None and has_no_known_key:
            advice = "Nothing beside it is one either, so the tool would get no arguments."
        if advice:
            place, handling = site.at(key), _BLOCK if is_dangerous(key, value) else None
            message = f"{place.label} is not a parameter. {advice}"
            problem = site.problem(StrayKey, place, message, meant=str(meant.key) if meant else "", handling=handling)
            yield replace(problem, is_a_restraint=not meant and is_a_restraint(key, value))


def _has_no_known_key(site: Site) -> bool:
    # An empty filter matches everything.
    counts = site.parent is None or bool(stems(str(site.place.key)) & _FILTERS)
    return counts and bool(site.node.properties) and len(site.unknown_keys()) == len(site.value)


def _advice(site: Site, key: str, namesake: Place | None, meant: Place | None) -> str | None:
    value = site.value[key]
    if is_marker(key, value):
        return "It shows that the arguments could not be parsed. Send them again, as one strict JSON object."
    if not _NAME.fullmatch(key):
        return "It looks like a piece of a value. Send each value whole, with its quotes escaped."
    if meant and not key.startswith("__"):
        return f"If you mean {meant.label}, send it under that exact name, in the type and unit that it takes."
    if limits_the_effect(key, value):
        return "The tool would ignore it, and take full effect. Leave it out only if that is what you want."
    if namesake and not key.startswith("__"):
        return "The call would run without it."
    for name, item in held(value):
        # A word such as "force" can name a flag, but not a parameter that takes a value.
        place = absent_namesake(site, name) if item is not A_WORD else _flag_named(site, name)
        if place:
            return f"It holds {spell(name)}: send that as {place.label}."
        if holds_back(key, name, item):
            return f"The tool would ignore its {spell(name)}, and take full effect. Leave it out only if you want that."
    return None


def _flag_named(site: Site, word: str) -> Place | None:
    names = site.node.spellings.get(fold(word), ())
    flags = (name for name in names if site.lacks(name) and "boolean" in site.node.child(name).types)
    return next(map(site.at, flags), None)
