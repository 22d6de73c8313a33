"""Special tokens at the end of a value."""

from collections.abc import Iterator

from ....policy.posture import Posture
from ....syntax import tokens
from ....syntax.values import Json, dumps
from ....syntax.vocabulary import holds_a_command
from ....syntax.words import clip
from ...base.effects import MAX_NOTED, Change, Effects, Rewrite
from ...base.place import Place
from ...base.rule import SUSPECT_MEMBER, Rule
from ...base.site import Site
from ..s1_parse.codes import AmbiguousParse

_HINT = "End each value with its own text, without special tokens."


class SpecialToken(Rule, name="special-token"):
    """A model's closing tokens are stripped from the end of a value that cannot hold them, such as a number.

    They are end tokens such as `<|im_end|>`, and the closers of call markup. In a string that is valid with them they
    may be data, so the model is asked (`ambiguous-parse`), as it is where one is garbled or more of a call follows.
    A value that is about tokens stays as sent: its first one is quoted, stands after a space or opens something.

    Before: {"path": "a.md", "mode": "append<|im_end|>"}
    After: {"path": "a.md", "mode": "append"}
    """

    posture = Posture.STANDARD
    when = SUSPECT_MEMBER
    claims_keys = False
    moves = False

    @staticmethod
    def suspects(key: str, value: Json) -> bool:
        if type(value) is str:
            return tokens.may_hold_one(value)
        return any(type(item) is str and tokens.may_hold_one(item) for item in value)

    @classmethod
    def rewrite(cls, site: Site) -> Effects:
        value, changes = dict(site.value), []
        for key, index, text, (at, is_whole) in _leaks(site):
            if not is_whole or _may_be_data(site, key, index):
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
        for key, index, text, (at, _) in () if site.run.call.confirmed else _leaks(site):
            if len(site.trace.problems) <= MAX_NOTED:
                place, piece = _place(site, key, index), dumps(clip(text[at:].strip(), 40))
                message = f"{place.label} holds {piece}, which may be part of the value or the end of your call."
                yield site.problem(AmbiguousParse, place, message, handling="ask")


def _may_be_data(site: Site, key: str, index: int | None) -> bool:
    """Whether the value could run with its tokens. Under an unknown key that is not known until it is renamed."""
    node, value = site.node.child(key), site.value[key]
    if index is None:
        return key not in site.node.properties or node.accepts(value) or node.accepts([value])
    items = (option.item(index) for option in node.alternatives if "array" in option.types)
    return node.accepts(value[index]) or any(item.accepts(value[index]) for item in items)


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
