"""Attempts at a call that show only once the reply has ended. A stream has let their text out, so it stays prose."""

from collections import deque
from collections.abc import Iterator

from ..syntax import long_text
from ..syntax.errors import ReadError
from ..syntax.patterns import regex
from .bodies.json_calls import ENVELOPE
from .cursor import GAP, NAME, Written
from .dialects import IN_A_SENTENCE
from .offer import Offer
from .runs import Run, read_run
from .scanner import Scanner, Start, head_at

_REACH = 1 << 14
"""How far from the end a call inside a sentence may start."""
_MAX_TRIED = 32

_BARE_START = regex(rf"(?:\[{GAP})?{ENVELOPE}|(?<![\w.\-])\[?{NAME}(?=\(| ?\{{)")
# The words that the tags and tokens of calls are named with. A tag that a sentence goes on after is only named.
_TAG_NAME = r"(?i:[\w:|｜▁\-]{0,32}?(?:tool|func|invoke|call))[\w:|｜▁\-]{0,32}+"
_CALL_TAG = regex(rf"<(?:{_TAG_NAME}(?=[\s=]|>(?! \w))|(?P<name>{NAME})(?: ++|>{GAP}<)(?P<key>{NAME})[=>])")
_LAST_TAGS = regex(rf"(?:</?{_TAG_NAME}>|/>|</(?P<name>{NAME})>(?=\Z))(?:\s*+</{NAME}>)*+\Z")
_NAME_IN_MARKUP = regex(rf"""[>"'=:]{GAP}({NAME})(?=[<>"'(\[{{:,/]|[ \t]{{0,32}}+[\n<{{])""")
_WRAPPERS = regex(rf"(?:<{NAME}>\s*+)*+\Z")


def runs_in_sentences(text: str, at: int, offer: Offer) -> Iterator[Run]:
    """Find calls without markers that start in the middle of a line, after `at` and near the end."""
    scanner, read_to = Scanner(offer), 0
    starts = (found.start() for found in _BARE_START.finditer(text, max(at, len(text) - _REACH)))
    for start in deque((start for start in starts if head_at(text, start, IN_A_SENTENCE, offer)), _MAX_TRIED):
        if start < read_to or not _is_in_plain_prose(scanner, text, start):
            continue
        # One inside other brackets is a part of that data or code.
        if all(text.count(opener, at, start) <= text.count(closer, at, start) for opener, closer in ("{}", "()")):
            run = read_run(text, Start(start, IN_A_SENTENCE), offer)
            read_to = start if run.error else run.end
            yield run


def unread_markup(text: str, at: int, end: int, offer: Offer) -> Run | None:
    """Find markup between `at` and the answer's `end` that no dialect reads, if it names an offered tool."""
    last = _LAST_TAGS.search(text, max(at, end - 400), end)
    if last is None:
        return None
    scanner = Scanner(offer)
    for _, tag in zip(range(_MAX_TRIED * 32), long_text.finditer(_CALL_TAG, text, at), strict=False):
        if tag["name"] and not _takes(tag["name"], tag["key"], offer):
            continue
        names = [tag["name"]] if tag["name"] else _NAME_IN_MARKUP.findall(text, tag.start(), tag.end() + 400)
        name = next((name for name in names if offer.has(name.removeprefix("functions."))), None)
        if name and last["name"] in (None, name) and _is_in_plain_prose(scanner, text, tag.start()):
            start = _WRAPPERS.search(text, max(at, tag.start() - 200), tag.start()).start()  # type: ignore[union-attr]
            error = ReadError("unparseable", "it is in markup of a form that is not known")
            return Run(start, end, [Written(name, None, "unknown", start, end, error=error)], is_marked=True)
    return None


def _takes(name: str, key: str, offer: Offer) -> bool:
    """Whether the first attribute or element is a parameter of the tool. HTML has tags with tools' names too."""
    return offer.has(name) and key in offer.toolbox.by_name[name].tool.as_written.properties


def _is_in_plain_prose(scanner: Scanner, text: str, at: int) -> bool:
    return not scanner.is_quoted(text, at) and not scanner.prose.is_reasoning
