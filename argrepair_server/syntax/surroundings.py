"""Whether the text round an object may be ignored. It may not if any of it could be an argument."""

from collections.abc import Callable

from . import markup
from .errors import ReadError
from .patterns import regex
from .reader import Options

_QUOTED_KEY = regex(r"""\S["'”’]\s*+[:=]""")
_SIGN = regex(r"[:=：]")
_WORDS = regex(r"[\w$]++")
_FLAG_OR_TAG = regex(r"(?:--|<|\[|\A[\s}\]]*+,\s*+)([\w\-]++)")
_MORE_ITEMS = regex(r"""[\s}\])]*+,\s*+(?:[\d"'“\[{\-]|(?:true|false|null)\b|[\w$]++\s*+[:=]|\.\.\.|…)""")
_QUOTED_TEXT = regex(r'"[^"]')
_ELISION = regex(r"\A[\s}\]),]*+(?:\.\.\.|…)[\s}\])]*+\Z|\A\s*+/[/*].*?(?:\.\.\.|…)")
_LAST_COLON = regex(r":\s*+(?:```\w*+\s*+)?\Z")
_EARLIER_ITEM = regex(r"""["'\]]\s*+,\s*+\Z""")
_FIRST_WORD = regex(r"[\w\[]")
_BRACKET = regex(r"[\[\]}]")


def _plain(text: str) -> str:
    return markup.SPECIAL_TOKEN.sub(" ", markup.without_wrappers(text))


def _names_argument(text: str, is_property: Callable[[str], bool]) -> bool:
    if _QUOTED_KEY.search(text) or markup.OPENING_TAG.search(text) or "</arg_key>" in text:
        return True
    names = set(_FLAG_OR_TAG.findall(text))
    for tail in {piece.rstrip()[-80:] for piece in _SIGN.split(text)[:-1]}:
        words = _WORDS.findall(tail)[-4:]
        names.update("_".join(words[i:]) for i in range(len(words)))
    return any(map(is_property, names))


def check_before(text: str, options: Options) -> None:
    is_thought = text.count("<think>") > text.count("</think>")
    text = _plain(text)
    # "Here is the file:" only introduces the object, unless file is a property's own name.
    introduction = _LAST_COLON.sub("", text[-80:])
    if (
        is_thought
        or _EARLIER_ITEM.search(text[-80:])
        or _names_argument(text, options.is_property)
        or _names_argument(text[:-80] + introduction, options.is_alias)
    ):
        raise ReadError("ambiguous-parse", "the text before the object may hold an argument", 0)
    if text.count("[") > text.count("]"):
        raise ReadError("not-an-object", "it is an array")


def check_after(text: str, offset: int, last_quote: str, options: Options) -> None:
    """`text` starts at `offset`, after an object whose last string ended in `last_quote`."""
    text = _plain(text)
    if last_quote in text if last_quote else _QUOTED_TEXT.search(text):
        raise ReadError("ambiguous-parse", "a quote follows the object, so a string in it may have ended early", offset)
    if _ELISION.search(text):
        raise ReadError("unparseable", "an ellipsis stands in for something that was left out", offset)
    names = _names_argument(text, lambda name: options.is_property(name) or options.is_alias(name))
    if names or _MORE_ITEMS.match(text) or _closes_words(text):
        raise ReadError("ambiguous-parse", "the text after the object may hold an argument", offset)


def _closes_words(text: str) -> bool:
    """A surplus closer after words suggests that the object was closed too early."""
    word = _FIRST_WORD.search(text)
    depth = 0
    for bracket in _BRACKET.finditer(text, word.start() if word else len(text)):
        depth += 1 if bracket[0] == "[" else -1
        if depth < 0:
            return True
    return False
