"""Whether a call only repeats a message that the model did not write. It then looks exactly like a call."""

import heapq
import re
from collections.abc import Iterable
from typing import NamedTuple

from ..syntax import long_text
from ..syntax.patterns import regex
from ..syntax.values import Json

_MAX_PHRASES = 16
"""Of a call's values only the longest lines are looked for, which can but add a question."""

# A tool's output is often JSON, in which the same markup is escaped, or a file with its lines numbered.
_ESCAPE = regex(r"(?<!\\)\\++u([0-9a-fA-F]{4})")
_LAYOUT = regex(r"(?:\A|\n|\\++n) *+\d++(?:[\t→:|]|\\++t)|\\++[nrt]?")
# It names the tool, so a call without values would otherwise be asked about for ever.
_OUR_QUESTION = regex(r"The call to \S{1,128}+ was not run\.(?=(?:\n|\\++n)- It was written as text)")
_NO_WORD = regex(r"&#?\w{1,8}+;|\\++[nrt]?")
# Many scripts put no space between words.
_WORD = regex(r"[a-z0-9_]++|\w")
_GAP = regex(r"[^a-z0-9_]")


class Heard(NamedTuple):
    """One message, or one result, that the model did not write."""

    text: str
    is_prompt: bool = False


def heard(said: Json, results: Json = None) -> Heard:
    """Gather all the text of one message. In what its tools gave, an object's keys are text too."""
    texts: list[str] = []
    waiting = [(results, True), (said, False)]
    while waiting:
        value, is_in_result = waiting.pop()
        if isinstance(value, dict):
            texts += map(str, value if is_in_result else ())
            waiting += [(item, is_in_result) for item in reversed(value.values())]
        elif isinstance(value, list):
            waiting += [(item, is_in_result) for item in reversed(value)]
        elif value is not None:
            texts.append(value if isinstance(value, str) else str(value))
    text = long_text.sub(_ESCAPE, _unescaped, "\n".join(texts))
    return Heard(long_text.sub(_OUR_QUESTION, lambda _: "", text))


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16))


def is_verbatim(texts: list[str], others: list[Heard]) -> bool:
    """Whether a user or a tool wrote one of these calls, layout aside.

    A system prompt's example may be the very call that is needed, so that one is only asked about.
    """
    wanted = {bare for text in texts if (bare := _bare(long_text.sub(_ESCAPE, _unescaped, text)))} if others else ()
    shortest = min(map(len, wanted), default=0)
    for other in others if wanted else ():
        if not other.is_prompt and len(other.text) >= shortest:
            bare = _bare(other.text)
            if any(text in bare for text in wanted):
                return True
    return False


def _bare(text: str) -> str:
    text = long_text.sub(_LAYOUT, lambda _: "", text)
    return "".join(["".join(piece.split()) for piece in long_text.pieces(text)])


def is_described(calls: Iterable[tuple[str, Json]], others: list[Heard]) -> bool:
    """Whether one message has a call's name and all its values, in any order, case and punctuation."""
    wanted = {(name.lower(), _phrases(name, arguments)) for name, arguments in calls if name}
    for other in others:
        text = other.text.lower()
        if named := [phrases for name, phrases in wanted if name in text]:
            words = _words(text)
            if any(all(phrase in words for phrase in phrases) for phrases in named):
                return True
    return False


def _phrases(name: str, arguments: Json) -> tuple[str, ...]:
    """Each line stands alone, since a diff or a search puts its own text before each."""
    lines, waiting = {}, [arguments]
    while waiting:
        value = waiting.pop()
        if isinstance(value, (dict, list)):
            waiting += value.values() if isinstance(value, dict) else value
        elif value is not None:
            lines.update(dict.fromkeys((value if isinstance(value, str) else str(value)).split("\n")))
    longest = (long_text.sub(_ESCAPE, _unescaped, line) for line in heapq.nlargest(_MAX_PHRASES, lines, key=len))
    return tuple(words for line in (name, *longest) if (words := _words(line.lower())).strip())


def _words(text: str) -> str:
    """The text's words, with one space round each."""
    text, words, at = long_text.sub(_NO_WORD, lambda _: " ", text), [], 0
    while at < len(text):
        # A piece at a time, as in `long_text`, but ending between words.
        gap = _GAP.search(text, at + long_text.PIECE)
        end = gap.start() if gap else len(text)
        words += _WORD.findall(text, at, end)
        at = end
    return f" {' '.join(words)} "
