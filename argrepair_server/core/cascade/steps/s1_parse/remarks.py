"""Comments, lead-ins and other words among the arguments. They are dropped only if they are known to say nothing."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ....policy.policy import Policy
from ....schema.node import Node
from ....syntax.blob import Blob
from ....syntax.errors import MAX_REMARKS, ReadError, check_length_of_remarks
from ....syntax.names import fold, split_words, stem, stems
from ....syntax.patterns import regex
from ....syntax.values import Json
from ....syntax.vocabulary import FILLERS, SMALL_WORDS
from ..s3_keys.renames import properties_for
from .bare_words import children

STOCK_WORDS = frozenset(("here", "are", "the", "arguments", "sure", "on", "it", "undefined"))
_BETWEEN_WORDS = regex(r"[\s,.:!]++")
_WORD_OR_NAME = regex(r"_*+[^\W_]++(?:[_\-]++[^\W_]++)*+")
# Any thought may have these, whatever the tool's properties are called.
_COMMON_WORDS = SMALL_WORDS | stems("here are arguments args parameters params input call tool function json object")


def says_nothing(text: str, tool: str, arguments: Json) -> bool:
    """Whether `text` has only plain punctuation, stock words, and words of the tool's name or of the call's keys."""
    if ".." in text or len(text) > MAX_REMARKS:
        return False
    unusual = {piece for piece in _BETWEEN_WORDS.split(text) if piece and piece.lower() not in STOCK_WORDS}
    if not unusual:
        return True
    known = STOCK_WORDS | {
        word for name in {tool, *_keys(arguments)} for word in (fold(name), *split_words(name[:128]))
    }
    return all(
        _WORD_OR_NAME.fullmatch(piece) and (fold(piece) in known or known.issuperset(split_words(piece)))
        for piece in unusual
    )


def _keys(value: Json) -> Iterator[str]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            yield from value
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value


def check_remarks(blob: Blob, node: Node, policy: Policy) -> None:
    """Raises a ReadError."""
    if not (blob.remarks or blob.asides):
        return
    check_length_of_remarks(sum(map(len, (*blob.asides, *blob.remarks.values()))))
    if not says_nothing(" ".join(blob.remarks.values()), policy.tool.name, blob.value):
        reason = "a comment or the words before the object may change what the call means"
        raise ReadError("ambiguous-parse", reason, min(blob.remarks) if len(blob.remarks) == 1 else None)
    if blob.asides:
        _check_asides(blob, node, policy)


def _check_asides(blob: Blob, node: Node, policy: Policy) -> None:
    present: set[str] = set()
    absent = dict.fromkeys(_absent_from_items(blob.value, node.alternatives, policy, present))
    if node is policy.root:
        absent |= {name: None for name in policy.tool.property_names if fold(name) not in present}
    # The tool's own name says nothing, though it may hold a property's.
    text = re.sub(rf"\b{re.escape(policy.tool.name)}\b", " ", " ".join(blob.asides))
    if name := _named(text, absent):
        raise ReadError("ambiguous-parse", f"the words round the object speak of {name}, which it does not set")


def _absent_from_items(value: Json, nodes: Iterable[Node], policy: Policy, present: set[str]) -> Iterator[str]:
    """The properties that some object leaves out. Those that any object sets are added to `present`, folded."""
    nodes = list(dict.fromkeys(nodes))
    if type(value) is list:
        for index, item in enumerate(value):
            if type(item) in (dict, list):
                options = (option for node in nodes for option in node.item(index).alternatives)
                yield from _absent_from_items(item, options, policy, present)
    elif type(value) is dict:
        sent = {name for key in value for node in nodes for name in properties_for(key, node, policy)}
        present.update(map(fold, sent), map(fold, value))
        if sent:  # an envelope leaves out nothing
            yield from (name for node in nodes for name in node.properties if name not in sent)
        for key, item in value.items():
            if type(item) in (dict, list):
                yield from _absent_from_items(item, children(key, nodes, policy) if sent else nodes, policy, present)


def _named(text: str, names: Iterable[str]) -> str | None:
    """The first of `names` whose words are all in `text`."""
    words = split_words(text)
    said = {*map(stem, words), *map("".join, pairwise(words))}
    for name in names:
        own = stems(name) - FILLERS - SMALL_WORDS
        if (own - _COMMON_WORDS and own <= said) or (len(own) > 1 and fold(name) in said):
            return name
    return None
