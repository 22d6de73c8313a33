"""Which undeclared keys may be kept. A token or an id can be an identifier too, so a key must read as a name."""

from ..core.cascade.base.place import public_name
from ..core.syntax.names import split_words
from ..core.syntax.patterns import regex

MAX_LENGTH = 40
_MAX_LENGTH_BEYOND_ASCII = 12  # in a script without spaces, a whole sentence is an identifier
_MAX_WORDS = 6
_MAX_DIGITS = 3
_ANY_ABBREVIATION = 6
_MAX_TOOL_NAME = 128

_CREDENTIAL = regex(
    r"(?:[spr]k_(?:live|test|proj)|gh[opsur]|github_pat|glpat|gsk|hf|npm|whsec|xox[a-z]|sk)_[^_]{8}|A[KS]IA|AIza|eyJ"
)
# Too long, unpronounceable, or hexadecimal.
_NO_WORD = regex(r".{21}|[b-df-hj-np-tv-xz]{6}|\A[a-f]{8,}\Z")
_SEPARATOR = regex(r"[-.]|(?<=[^_])__(?=[^_])")
_VOWEL = regex(r"[aeiouy]")
_BURIED_DIGITS = regex(r"\d[a-z]|\d\D+\d|\d[A-Z]++(?![a-z])")
_HEXADECIMAL = regex(r"(?i)(?:\A|_)(?=[a-f]*+\d++[a-f])[a-f\d]{6,}+(?:_|\Z)")


def is_name(key: str) -> bool:
    """True of `dry_run`, `sha256` and `maxResults`, and not of `user_48213`, `U024BE7LH` or `hf_qXbRtKmWvZp`."""
    if len(key) > (MAX_LENGTH if key.isascii() else _MAX_LENGTH_BEYOND_ASCII) or not key.isidentifier():
        return False
    if _CREDENTIAL.match(key) or _HEXADECIMAL.search(key) or sum(map(str.isdigit, key)) > _MAX_DIGITS:
        return False
    return len(split_words(key)) <= _MAX_WORDS and all(map(_is_readable, key.split("_")))


def public_tool_name(name: str) -> str:
    """Returns an unknown tool's name if it reads as one, such as `get-weather` or `files.read`, and otherwise `*`."""
    parts = _SEPARATOR.split(name) if len(name) <= _MAX_TOOL_NAME else [""]
    is_compound = all(map(is_name, parts)) and not _CREDENTIAL.match("_".join(parts))
    return name if is_compound else public_name(name)


def _is_readable(part: str) -> bool:
    """Random letters and digits break into scraps and lack vowels, where a name has a few words."""
    if len(part) <= _ANY_ABBREVIATION or not part.isascii():
        return True
    words = split_words(part)
    if _BURIED_DIGITS.search(part) or any(map(_NO_WORD.search, words)):
        return False
    scraps = [word for word in words if len(word) <= 2 or not _VOWEL.search(word)]
    return len(scraps) <= 2 and len(_VOWEL.findall(part.lower())) * 5 >= len(part) - 3
