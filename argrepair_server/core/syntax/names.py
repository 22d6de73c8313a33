"""Comparing names the way that models misspell them."""

import functools
import unicodedata

from .patterns import regex

MAX_NAME = 4096
"""A longer text is no misspelt name, and would be slow to compare as one."""

_MIN_LETTERS = 5
_NOISE = regex(r"""[\s_\-.‐-―"'`“”‘’]+""")
_BETWEEN_DIGITS = regex(r"(?<=\d)(?:, ++|[ _\-]++)(?=\d)")
_BETWEEN_LETTERS = regex(r"(?<=[^\W_])(?:, ++|[ _\-]++)(?=[^\W_])")
_WORD = regex(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]++|[A-Z]|\d++|[^\W\d_]++")
_ENDING = regex(r"(?<=\w{3})(?:ly|ing|ed|(?<!s)s)\Z")
_LAST_LETTER = regex(r"(?<=\w{3})(?:ie|[ey])\Z|(?<=(\w))\1\Z")


def enum_key(member: str) -> str:
    """Stricter than `fold`: "-created" and "1-2" keep their signs."""
    if len(member) > MAX_NAME:
        return member
    return _BETWEEN_LETTERS.sub("", _BETWEEN_DIGITS.sub("\0", member.casefold()))


def fold(name: str) -> str:
    """What is left of a name without its case, separators and quotes."""
    if len(name) > MAX_NAME:
        return name
    # Normalising takes quadratic time over a long run of combining marks.
    return _fold_short(name) if len(name) <= 256 else _NOISE.sub("", name.casefold())


@functools.lru_cache(maxsize=2048)
def _fold_short(name: str) -> str:
    return _NOISE.sub("", unicodedata.normalize("NFC", name).casefold())


def split_words(text: str) -> list[str]:
    """The words of a name or a sentence, in lower case: `isDryRun` has three."""
    return [word.lower() for word in _WORD.findall(text)]


@functools.lru_cache(maxsize=2048)
def stem(word: str) -> str:
    """What `force`, `forced` and `forcing` have in common. It need not be a word."""
    return _LAST_LETTER.sub("", _ENDING.sub("", word))


def stems(name: str) -> frozenset[str]:
    return _stems_of_short(name[:128])


@functools.lru_cache(maxsize=2048)
def _stems_of_short(name: str) -> frozenset[str]:
    return frozenset(map(stem, split_words(name)))


def case_may_matter(a: str, b: str, short: int = 2) -> bool:
    """Whether two spellings of a name differ in case where that may be the meaning, as in `1M` and `1m`.

    It may in `b` if that is in mixed case and has at most `short` letters.
    """
    first, second = _letters(a), _letters(b)
    if first == second or a.lower() in ("2d", "3d"):
        return False
    are_mixed = [not (letters.islower() or letters.isupper()) for letters in (first, second)]
    is_bits_or_bytes = all(are_mixed) and len(first) <= 4 and first[1:].count("B") != second[1:].count("B")
    is_short = len(first) == 1 or (len(first) == 2 and are_mixed[0]) or (len(second) <= short and are_mixed[1])
    return is_short or is_bits_or_bytes


def meant_despite_case(sent: str, names: list[str], short: int = 2) -> list[str]:
    """The spellings that `sent` may stand for. If case counts for one, it does for all: `mb` is not `Mb` or `MB`."""
    if any(case_may_matter(sent, name, short) for name in names):
        return [name for name in names if _letters(name) == _letters(sent)]
    return names


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name[:64]))


def halves(name: str, length: int) -> tuple[str, str]:
    """A start and an end, of which one survives any single edit to a name of `length` letters."""
    size = max(length - 1, 0) // 2
    return name[:size], name[len(name) - size :]


def one_edit_apart(a: str, b: str) -> bool:
    """At most one letter added, dropped or changed, or two neighbours swapped."""
    from rapidfuzz.distance import OSA  # slow to import, so a server does it in the background

    return OSA.distance(a, b, score_cutoff=1) <= 1


def is_typo(sent: str, name: str) -> bool:
    """Whether they differ by a slip inside one word. In a short word, or at a word's start, one letter can turn the
    meaning, as in `exit` and `edit`, `async` and `sync`, or `line2` and `line1`."""
    ours, theirs = split_words(sent), split_words(name)
    differing = [(a, b) for a, b in zip(ours, theirs, strict=False) if a != b]
    if len(ours) != len(theirs) or len(differing) != 1:
        return False
    a, b = differing[0]
    is_telling = max(len(a), len(b)) >= _MIN_LETTERS or sorted(a) == sorted(b)
    return a.isalpha() and a[0] == b[0] and is_telling and one_edit_apart(a, b)
