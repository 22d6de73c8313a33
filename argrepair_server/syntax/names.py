"""Comparing names the way that models misspell them."""

import functools
import unicodedata

from .patterns import regex

_NOISE = regex(r"""[\s_\-.‐-―"'`“”‘’]+""")
_BETWEEN_DIGITS = regex(r"(?<=\d)[ _\-]++(?=\d)")
_BETWEEN_LETTERS = regex(r"(?<=[^\W_])[ _\-]++(?=[^\W_])")


def enum_key(member: str) -> str:
    """Stricter than `fold`: "-created" and "1-2" keep their signs."""
    return _BETWEEN_LETTERS.sub("", _BETWEEN_DIGITS.sub("\0", member.casefold()))


def fold(name: str) -> str:
    """What is left of a name without its case, separators and quotes."""
    # Normalising takes quadratic time over a long run of combining marks.
    return _fold_short(name) if len(name) <= 256 else _NOISE.sub("", name.casefold())


@functools.lru_cache(maxsize=2048)
def _fold_short(name: str) -> str:
    return _NOISE.sub("", unicodedata.normalize("NFC", name).casefold())


def halves(name: str, length: int) -> tuple[str, str]:
    """A start and an end, of which one survives any single edit to a name of `length` letters."""
    size = max(length - 1, 0) // 2
    return name[:size], name[len(name) - size :]


def one_edit_apart(a: str, b: str) -> bool:
    """At most one letter added, dropped or changed, or two neighbours swapped."""
    from rapidfuzz.distance import OSA  # slow to import, so a server does it in the background

    return OSA.distance(a, b, score_cutoff=1) <= 1
