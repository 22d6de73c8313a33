"""The text round an object. What is known to mean nothing is dropped, and the rest is left for the cascade to judge."""

from collections.abc import Callable

from . import markup
from .errors import ReadError
from .markers import END_TOKENS, THOUGHT_ENDS, THOUGHT_STARTS, one_of
from .patterns import regex
from .reader import Options

FENCE = r"(?:```|~~~)(?i:json[5c]?|javascript|js|typescript|ts|python|py|text|txt|xml|tool_c(?:all|ode))?+"

_CHANNEL = r"(?:\s*+(?:assistant|commentary|analysis|final|json|to=[\w.\-]++))*+"
_NOTHING = regex(
    rf"{FENCE}|(?:{markup.SPECIAL_TOKEN.pattern}){_CHANNEL}|</[\w:|｜▁\-]{{1,64}}+(?:>|\s*+\Z)|{markup.END_TOKEN}"
    r"|\ufeff|\\[nrt]"
)
_AFTER = regex(r"[\s}`;.)]*+(?:,\s*+)?|\s*+\"\"\s*+")
_THOUGHT_START = regex(one_of(THOUGHT_STARTS))
_THOUGHT_END = regex(one_of(tuple(end for end in THOUGHT_ENDS if end not in END_TOKENS)))
_QUOTED_KEY = regex(r"""\S["'”’]\s*+[:=]""")
_SIGN = regex(r"[:=：]")
_WORDS = regex(r"[\w$]++")
_FLAG_OR_TAG = regex(r"(?:--|<|\[|\A[\s}\]]*+,\s*+)([\w\-]++)")
_MORE_ITEMS = regex(r"""[\s}\])]*+,\s*+(?:[\d"'“\[{\-]|(?:true|false|null)\b|[\w$]++\s*+[:=]|\.\.\.|…)""")
_QUOTED_TEXT = regex(r'"[^"]')
_ELISION = regex(r"\A[\s}\]),]*+(?:\.\.\.|…)[\s}\])]*+\Z|\A\s*+/[/*].*?(?:\.\.\.|…)")
_LAST_COLON = regex(r":\s*+\Z")
_EARLIER_ITEM = regex(r"""(?:["'\]\d]|true|false|null)\s*+,\s*+\Z""")
_LOST_START = regex(r"\A\s*+[:,=]|\}")
_SENTENCE = regex(r"\s*+[^\Wa-z\d_][^\s:]*+\s++\w")
_FIRST_WORD = regex(r"[\w\[]")
_BRACKET = regex(r"[\[\]}]")


def _plain(text: str) -> str:
    return _NOTHING.sub(" ", markup.without_wrappers(text))


def _names_argument(text: str, is_property: Callable[[str], bool]) -> bool:
    if _QUOTED_KEY.search(text) or markup.OPENING_TAG.search(text) or "</arg_key>" in text:
        return True
    names = set(_FLAG_OR_TAG.findall(text))
    for tail in {piece.rstrip()[-80:] for piece in _SIGN.split(text)[:-1]}:
        words = _WORDS.findall(tail)[-4:]
        names.update("_".join(words[i:]) for i in range(len(words)))
    return any(map(is_property, names))


def lead_in(text: str, options: Options) -> tuple[str, str]:
    """The reasoning and the words before an object. Raises a ReadError if they may be part of the arguments."""
    thought = ""
    if ends := [text.rfind(end) + len(end) for end in THOUGHT_ENDS if end in text]:
        # The prompt may hold the thought's opener. Words before one that is there are a lead-in all the same.
        opener = _THOUGHT_START.search(text, 0, max(ends))
        start = opener.start() if opener else 0
        if opener or not text.endswith(END_TOKENS, 0, max(ends)):
            thought, text = text[start : max(ends)], text[:start] + text[max(ends) :]
    if _THOUGHT_START.search(text):
        raise _draft(0)
    text = _plain(text)
    # "Here is the file:" only introduces the object, unless file is a property's own name.
    introduction = _LAST_COLON.sub("", text[-80:])
    if (
        _EARLIER_ITEM.search(text[-80:])
        or _names_argument(text, options.is_property)
        or _names_argument(text[:-80] + introduction, options.is_alias)
    ):
        raise ReadError("ambiguous-parse", "the text before the object may hold an argument", 0)
    if text.count("[") > text.count("]"):
        raise ReadError("not-an-object", "it is an array")
    if _LOST_START.search(text) or text.count('"') % 2 or text.count("]") > text.count("["):
        raise _lost_start(0)
    return thought, text.strip()


def words_after(text: str, offset: int, before: str, last_quote: str, options: Options) -> str:
    """The words in `text`, which starts at `offset`. Raises a ReadError if they may be part of the arguments.

    The object had the lead-in `before`, and its last string ended in `last_quote`.
    """
    if _THOUGHT_END.search(text) and not _THOUGHT_START.search(text):
        raise _draft(offset)
    text = _plain(text)
    if last_quote in text if last_quote else _QUOTED_TEXT.search(text):
        raise ReadError("ambiguous-parse", "a quote follows the object, so a string in it may have ended early", offset)
    if _ELISION.search(text):
        raise ReadError("unparseable", "an ellipsis stands in for something that was left out", offset)
    names = _names_argument(text, lambda name: options.is_property(name) or options.is_alias(name))
    if names or _MORE_ITEMS.match(text) or _closes_words(text):
        raise ReadError("ambiguous-parse", "the text after the object may hold an argument", offset)
    # In `ep: {"a": 1}}`, the lead-in is the end of a key.
    if text.count("]") > text.count("[") or ("}" in text and before and not _SENTENCE.match(before)):
        raise _lost_start(offset)
    return "" if _AFTER.fullmatch(text) else text.strip()


def _draft(offset: int) -> ReadError:
    return ReadError("ambiguous-parse", "the only object is a draft inside the reasoning", offset)


def _lost_start(offset: int) -> ReadError:
    return ReadError("ambiguous-parse", "its start seems to be lost, so the object may be only a part of it", offset)


def _closes_words(text: str) -> bool:
    """A surplus closer after words suggests that the object was closed too early."""
    word = _FIRST_WORD.search(text)
    depth = 0
    for bracket in _BRACKET.finditer(text, word.start() if word else len(text)):
        depth += 1 if bracket[0] == "[" else -1
        if depth < 0:
            return True
    return False
