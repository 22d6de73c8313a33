"""Special tokens at the end of a value."""

from collections.abc import Iterator

from ....policy.posture import Posture
from ....syntax import tokens
from ....syntax.values import Json
from ....syntax.vocabulary import holds_a_command
from ...core.effects import MAX_NOTED, Change, Effects, Rewrite
from ...core.place import Place
from ...core.rule import SUSPECT_MEMBER, Rule
from ...core.site import Site
from ..s1_parse.codes import AmbiguousParse

_HINT = "End each value with its own text, without special tokens."


class SpecialToken(Rule, name="special-token"):
    """A model's closing tokens, such as `<|im_end|>` or a DSML closer, are stripped from the end of a value.

    A token that is garbled or cut, or that more of the call follows, is refused as `ambiguous-parse`. A value
    that is about tokens stays as sent: its first one is quoted, stands after a space or opens something.

    Before: {"path": "a.md<|im_end|>"}
    After: {"path": "a.md"}
    """

    posture = Posture.STANDARD
    when = SUSPECT_MEMBER
    claims_keys = False

    @staticmethod
    def suspects(key: str, value: Json) -> bool:
        if type(value) is str:
            return tokens.may_hold_one(value)
        return any(type(item) is str and tokens.may_hold_one(item) for item in value)

    @classmethod
    def rewrite(cls, site: Site) -> Effects:
        value, changes = dict(site.value), []
        for key, index, text, (at, is_whole) in _leaks(site):
            if not is_whole:
                continue
            if index is None:
                value[key] = text[:at]
            else:
                value[key] = list(value[key]) if value[key] is site.value[key] else value[key]
                value[key][index] = text[:at]
            place = _place(site, key, index)
            changes.append(Change(cls, place, f"Removed the special tokens at the end of {place.label}.", _HINT))
        if changes:
            yield Rewrite(value, changes)

    @classmethod
    def check(cls, site: Site) -> Effects:
        for key, index, _, (_, is_whole) in _leaks(site):
            if not is_whole and len(site.trace.problems) <= MAX_NOTED:
                place = _place(site, key, index)
                message = f"{place.label} holds a piece of call markup, so it is not clear where the value ends."
                yield site.problem(AmbiguousParse, place, message, _HINT)


def _leaks(site: Site) -> Iterator[tuple[str, int | None, str, tuple[int, bool]]]:
    """For each string that is a member, or an item of one: its key, its index, itself and its leak."""
    for key, value in site.value.items():
        for index, text in enumerate(value) if type(value) is list else [(None, value)]:
            if type(text) is str and tokens.may_hold_one(text):
                leak = tokens.find_leak(text, is_command=holds_a_command(key, site.run.tool.name))
                if leak:
                    yield key, index, text, leak


def _place(site: Site, key: str, index: int | None) -> Place:
    return site.at(key) if index is None else Place(site.at(key), index)
