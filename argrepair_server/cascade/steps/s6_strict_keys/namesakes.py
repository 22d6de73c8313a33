"""Which absent property shares its words with a key."""

from ....syntax.names import fold, stems
from ....syntax.vocabulary import FILLERS, UNITS
from ...core.place import Place
from ..s3_keys.aliases import group_of

_QUALIFIERS = UNITS | stems("max maximum min minimum num number count")
_MIN_LETTERS = 5


class Namesakes:
    def __init__(self, absent: dict[str, Place]) -> None:
        """`absent` has the properties by their folded names."""
        self._absent = absent
        self._by_core: dict[frozenset[str], Place] = {}
        self._by_word: dict[str, list[tuple[frozenset[str], Place]]] = {}
        for place in absent.values():
            words = stems(str(place.key))
            self._by_core.setdefault(_core(words), place)
            for word in words:
                self._by_word.setdefault(word, []).append((words, place))

    def of(self, key: str) -> Place | None:
        words, folded = stems(key), fold(key[:128])
        core = _core(words)
        spellings = [folded, *group_of(folded)]
        if len(words) == 1:  # run together, as in `isdryrun` or `timeoutms`
            joined = folded.removeprefix("is")
            spellings += [joined[:end] for end in range(_MIN_LETTERS, len(joined) + 1)]
        if place := next(filter(None, map(self._absent.get, spellings)), None) or self._by_core.get(core):
            return place
        # A word that over fifty properties have tells little, and comparing them all would take quadratic time.
        lists = sorted((self._by_word[word] for word in sorted(words) if word in self._by_word), key=len)
        for own, place in (entry for entries in lists for entry in entries[:50]):
            if _core(own) <= words or core <= own:
                return place
        return None


def _core(words: frozenset[str]) -> frozenset[str]:
    """Without units and the like, so that `timeout_ms` meets `timeout_seconds`."""
    return words - FILLERS - _QUALIFIERS or words - FILLERS or words
