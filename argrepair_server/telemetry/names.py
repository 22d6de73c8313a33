"""Which undeclared keys may be kept. A token or an id can be an identifier too, so a key must read as a name."""

from ..syntax.names import split_words
from ..syntax.patterns import regex

MAX_LENGTH = 40
_MAX_LENGTH_BEYOND_ASCII = 12  # in a script without spaces, a whole sentence is an identifier
_MAX_WORDS = 6
_MAX_DIGITS = 3

_CREDENTIAL = regex(
    r"(?:[spr]k_(?:live|test|proj)|gh[opsur]|github_pat|glpat|gsk|hf|npm|whsec|xox[a-z]|sk)_[^_]{8}|A[KS]IA|AIza|eyJ"
)
# Too long, unpronounceable, or hexadecimal.
_NO_WORD = regex(r".{21}|[b-df-hj-np-tv-xz]{7}|\A[a-f]{8,}\Z")
_HEXADECIMAL = regex(r"(?i)(?:\A|_)(?=[a-f]*+\d++[a-f])[a-f\d]{6,}+(?:_|\Z)")


def is_name(key: str) -> bool:
    """True of `dry_run`, `sha256` and `maxResults`, and not of `user_48213`, `U024BE7LH` or `hf_qXbRtKmWvZp`."""
    if len(key) > (MAX_LENGTH if key.isascii() else _MAX_LENGTH_BEYOND_ASCII) or not key.isidentifier():
        return False
    if _CREDENTIAL.match(key) or _HEXADECIMAL.search(key) or sum(map(str.isdigit, key)) > _MAX_DIGITS:
        return False
    words = split_words(key)
    # Random letters and digits break into many scraps, where a name has a few words.
    scraps = max(sum(len(word) <= 2 or word.isdigit() for word in split_words(part)) for part in key.split("_"))
    return len(words) <= _MAX_WORDS and scraps <= 3 and not any(map(_NO_WORD.search, words))
