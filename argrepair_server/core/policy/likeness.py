"""Whether two names mean the same, for a suggestion that a model will obey or an author will accept.

Only listed differences count as harmless, so a negation, an opposite or another unit never does.
"""

from ..syntax.names import case_may_matter, fold, is_typo, split_words, stem, stems
from ..syntax.patterns import regex
from ..syntax.vocabulary import NEGATIONS
from .aliases import group_of

_SYNONYMS = tuple(
    frozenset(map(fold, names.split()))
    for names in (
        "body description content text message comment note details",
        "title subject heading headline",
        "command cmd script shell code",
        "limit count max_results max_count num_results per_page page_size top_k",
        "dry_run preview simulate validate_only what_if check_only",
        "query search keyword keywords term terms phrase q",
        "url uri link href",
        "repo repository repo_name",
        "owner org organization",
        "path directory dir folder target",
        "destination dest target",
        "user username login",
        "state status",
        "tags labels",
    )
)
_PLURAL = regex(r"(ies)\Z|(?<=\w{2}[^s])s\Z")
_NEUTRAL = stems("is a the use enable flag value name list string str text")


def likeness_for_authors(key: str, name: str, tool: str) -> int:
    """Scores as `likeness` does, and two plurals as their singulars: an author checks an alias before it holds."""
    singulars = [_PLURAL.sub(lambda ending: "y" if ending[1] else "", word) for word in (key, name)]
    are_plural = key not in singulars and name not in singulars
    return likeness(key, name, tool) or (likeness(singulars[0], singulars[1], tool) if are_plural else 0)


def likeness(key: str, name: str, tool: str) -> int:
    """0 unless they mean the same. Higher is surer."""
    first, second = fold(key), fold(name)
    if first == second:
        return 0 if case_may_matter(key, name) else 5
    if is_typo(key, name):
        return 4
    # In create_issue, `issue_title` is the `title`. The first word is the tool's verb.
    neutral = _NEUTRAL | {stem(word) for word in split_words(tool)[1:]} - NEGATIONS
    if stems(key) - neutral == stems(name) - neutral != frozenset():
        return 3
    if second in group_of(first):
        return 2
    return int(any(first in group and second in group for group in _SYNONYMS))
