"""What can be told of a pattern's cost from its text."""

import functools
import re
from typing import NamedTuple

from ...syntax.patterns import regex

# A closing bracket is optional, or each of many unclosed ones would be searched for to the end.
TOKEN = regex(
    r"""(?P<set>\[(?:\\.|[^\]\\])*+\]?)
    |(?P<escape>\\(?:[pPux]\{[^}]*\}?|u\w{4}|x\w\w|[pPc].|k<[^>]*>?|[1-9][0-9]{0,8}|.))
    |(?P<flags>\(\?[imsuxU-]+\))
    |(?P<open>\((?:\?(?:<?[=!]|[imsuxU-]*:|P?<\w+>|.)|\*)?)
    |(?P<repeat>(?:[*+?]|\{(?=\ *,?\ *[0-9])\ *(?P<least>[0-9]*)\ *(?:,\ *(?P<most>[0-9]*)\ *)?\})[?+]?)
    |.""",
    re.DOTALL | re.VERBOSE,
)
_REGULAR_OPENING = regex(r"\((?:\?[imsuxU-]*:|\?P?<\w+>)?")
_IGNORES_CASE = regex(r"\(\?[msuxU]*i")
_HUGE = 10**9

# In the parts of `cost`: how long each takes to compile.
_BASE, _PROPERTY, _SET_IN_ANY_CASE = 100, 125, 2000


class Shape(NamedTuple):
    backtracks: bool
    """Whether it needs more than automata: for a reference, a word boundary, or any other lookaround."""
    lookaheads: int
    """Those straight after a leading `^`, as most are. Each is one more automaton, run once."""
    states: int
    """Its characters and sets, with each counted repeat written out in full."""
    required_states: int
    """The same, with each written out only as often as it must match."""
    parts: int
    """What it takes jsonschema-rs to compile."""


@functools.lru_cache(4096)
def shape_of(pattern: str) -> Shape:
    """Takes any text."""
    backtracks, parts = False, _BASE + len(pattern)
    ignores_case = _IGNORES_CASE.search(pattern) is not None
    lookaheads, is_leading, has_alternatives = 0, pattern.startswith("^"), False
    groups, last = [[0, 0]], [0, 0]  # states and required states
    for token in TOKEN.finditer(pattern):
        text, kind, added = token[0], token.lastgroup, [0, 0]
        if len(groups) == 1 and token.start():
            backtracks |= is_leading and kind == "repeat"
            has_alternatives |= text == "|"
            is_leading &= text in ("(?=", "(?!")
            lookaheads += is_leading
        if kind == "open":
            backtracks |= not (_REGULAR_OPENING.fullmatch(text) or (is_leading and len(groups) == 1))
            groups.append([0, 0])
        elif text == ")" and len(groups) > 1:
            last = added = groups.pop()
        elif kind == "repeat":
            backtracks |= len(text) > 1 and text[-1] == "+"
            least, most = (max(int((token[name] or "1").lstrip("0")[:10] or "1"), 1) for name in ("least", "most"))
            repeated = [min(last[0] * max(least, most), _HUGE), min(last[1] * least, _HUGE)]
            last, added = repeated, [repeated[0] - last[0], repeated[1] - last[1]]
        elif kind != "flags" and text not in "|^$":
            backtracks |= kind == "escape" and text[1] in "123456789bBgGkKNORX"
            properties = text.count("\\p") + text.count("\\P")
            parts += _SET_IN_ANY_CASE * (ignores_case and (kind == "set" or properties > 0 or text in r"\D\S\W."))
            last = added = [1 + _PROPERTY * properties, 1]
        groups[-1] = [groups[-1][0] + added[0], groups[-1][1] + added[1]]
    states, required_states = map(sum, zip(*groups, strict=True))
    backtracks |= lookaheads > 0 and has_alternatives
    return Shape(backtracks, lookaheads, states, required_states, parts + _BASE * lookaheads + states)
