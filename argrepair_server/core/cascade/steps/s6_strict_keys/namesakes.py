"""Which absent property shares its words with a key."""

from collections.abc import Iterator

from ....policy.aliases import group_of
from ....policy.likeness import likeness
from ....policy.policy import Policy
from ....schema.node import Node
from ....syntax.names import fold, split_words, stem, stems
from ....syntax.vocabulary import FILLERS, UNITS
from ...base.place import Place
from ...base.site import Site

_QUALIFIERS = UNITS | stems("max maximum min minimum num number count")
_MIN_LETTERS = 5
_MAX_WITH_ONE_WORD = 50
"""A word that more properties have tells little, and comparing them all would take quadratic time."""

_ByWord = dict[str, list[tuple[str, frozenset[str]]]]


def absent_namesake(site: Site, key: str) -> Place | None:
    """In this object or in one that encloses it."""
    owner: Site | None = site
    while owner:
        if type(owner.value) is dict:
            for name in _namesakes(key, owner.node, site.run.policy):
                if place := owner.absent_around.get(name):
                    return place
        owner = owner.parent
    return None


def means_the_same(key: str, name: str, tool: str) -> bool:
    """Whether a namesake may be suggested: `timeout` for `timeout_ms`, but not `page` for `page_size`."""
    return bool(likeness(key, name, tool)) or _less_unit(key) == _less_unit(name)


def _less_unit(name: str) -> str:
    words = [stem(word) for word in split_words(name) if stem(word) not in FILLERS]
    return "".join(words[:-1] if len(words) > 1 and words[-1] in UNITS else words)


def _namesakes(key: str, node: Node, policy: Policy) -> Iterator[str]:
    """Folded names."""
    words, folded = stems(key), fold(key[:128])
    yield from (folded, *group_of(folded))
    if len(words) == 1:  # run together, as in `isdryrun` or `timeoutms`
        joined = folded.removeprefix("is")
        yield from (joined[:end] for end in range(_MIN_LETTERS, len(joined) + 1))
    by_word, core = policy.remember(_by_word, node), _core(words)
    for word in sorted(words):
        for name, own in by_word.get(word, [])[:_MAX_WITH_ONE_WORD]:
            if _core(own) <= words or core <= own:
                yield name


def _by_word(_policy: Policy, node: Node) -> _ByWord:
    found: _ByWord = {}
    for name in node.properties:
        for word in (words := stems(name)):
            found.setdefault(word, []).append((fold(name), words))
    return found


def _core(words: frozenset[str]) -> frozenset[str]:
    """Without units and the like, so that `timeout_ms` meets `timeout_seconds`."""
    return words - FILLERS - _QUALIFIERS or words - FILLERS or words
