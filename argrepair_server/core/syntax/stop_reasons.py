"""What a provider's stop reason says about the calls of its reply. Only a listed one says that they are whole."""

import functools
from typing import Literal

from .names import fold
from .patterns import regex

Stop = Literal["complete", "unfinished", "limit", "void"]
NO_REASON = "(none)"
"""For a whole reply that gives none, which is unfinished. A lone call without one says nothing."""

_COMPLETE = frozenset(
    fold(reason)
    for reason in (
        *("stop", "tool_calls", "tool_call", "tool_use", "function_call", "end_turn", "completed", "complete"),
        *("eos", "eos_token", "end_of_turn", "end_of_message"),
    )
)
_VOID = regex(
    "filter|safety|guardrail|block|prohibited|recitation|spii|sensitive|moderat|toxic|language|refus|reject|denied"
    "|error|fail|cancel|abort|interrupt|malformed|invalid|unexpected|toomany"
)
_LIMIT = regex("length|token|limit|max|window|budget|incomplete|truncat")
# An SDK's enum prints as FinishReason.STOP, and a protobuf's as FINISH_REASON_STOP.
_ENUM_PREFIX = regex(r"\A[a-z]*reason(?!ing)")


def classify(reason: str) -> Stop:
    return _classify(reason) if len(reason) <= 256 else "void"


@functools.lru_cache(maxsize=64)
def _classify(reason: str) -> Stop:
    key = fold(reason)
    # LangChain joins the reasons of a stream's chunks, as in `stopstop`.
    once = key[: (key + key).find(key, 1)]
    if _ENUM_PREFIX.sub("", once) in _COMPLETE:
        return "complete"
    return "void" if _VOID.search(key) else "limit" if _LIMIT.search(key) else "unfinished"
