"""Comments and lead-ins. They are dropped only if they say nothing that the arguments lack."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ....policy.policy import Policy
from ....schema.node import Node
from ....syntax import languages
from ....syntax.blob import Blob
from ....syntax.errors import ReadError, check_length_of_remarks
from ....syntax.names import fold, split_words, stem, stems
from ....syntax.patterns import regex
from ....syntax.values import Json
from ....syntax.vocabulary import FILLERS, SMALL_WORDS
from ..s3_keys.renames import properties_for
from .bare_words import children

_DOUBT = regex(
    r"(?i)\b(?:(?:do|did|should|must|will|would|can|could)(?: ?not|n['’]?t)|won['’]t|can['’]t|never|avoid|unless"
    r"|instead of|except|exclud\w++|only if|if you|if the user|(?:would|could|might) (?:be|look|send|call|use|run)"
    r"|(?:for|an) example|example\s*+:|e\.g|hypothetical\w*+|wrong|incorrect"
    r"|but|(?:keep|leave)(?! (?:it|this|things)\b)|skip|ignore|apart from|other than"
    r"|previously|last time|(?:once|after|when|until) (?:you|the user|approv\w++|confirm\w++)|awaiting"
    r"|dry[ _\-]?run|simulat\w++|preview\w*+|without"
    r"|placeholder|todo|fixme|tbd|etc|omitted|elided|truncated|and so on|the (?:rest|other|others|remaining)"
    r"|\d++ more|more (?:here|items|below)|fill (?:in|this)|replace (?:this |it )?with|the actual|goes here)\b"
    f"|{languages.DOUBT}"
)
# Any lead-in may have these, whatever the tool's properties are called.
_STOCK_WORDS = SMALL_WORDS | stems("here are arguments args parameters params input call tool function json object")


def check_remarks(blob: Blob, node: Node, policy: Policy) -> None:
    """Raises a ReadError."""
    remarks = blob.remarks
    if not remarks and not blob.reasoning:
        return
    check_length_of_remarks(len(blob.reasoning) + sum(map(len, remarks.values())))
    present: set[str] = set()
    absent = dict.fromkeys(_absent_from_items(blob.value, node.alternatives, policy, present))
    if node is policy.root:
        absent |= {name: None for name in policy.tool.property_names if fold(name) not in present}
    # The tool's own name says nothing, though it may hold a word such as `preview`.
    tool = re.compile(rf"\b{re.escape(policy.tool.name)}\b")
    if name := _named(tool.sub(" ", " ".join([blob.reasoning, *remarks.values()])), absent):
        reason = f"a comment or the words round the object speak of {name}, which it does not set"
        raise ReadError("ambiguous-parse", reason)
    for offset, text in remarks.items():
        # "// preview only" beside `preview: true` just explains it.
        if any(fold(doubt) not in present for doubt in _DOUBT.findall(tool.sub(" ", text))):
            reason = "a comment or the words round the object say that it is not the whole call, or not meant to run"
            raise ReadError("ambiguous-parse", reason, offset)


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
        if (own - _STOCK_WORDS and own <= said) or (len(own) > 1 and fold(name) in said):
            return name
    return None
