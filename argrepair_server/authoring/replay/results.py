"""Joining each call's verdict with what the log says came of it, to show what argrepair would have changed."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import Literal, NamedTuple

from cachetools import LRUCache

from ...core.cascade.base.result import Outcome
from ...core.reply.events import MAX_CALLS
from ...core.syntax.values import Json
from ...core.syntax.words import counted
from .answers import Answer

MAX_WAITING = 10_000
"""A result comes soon after its call. One that is further away than this is not joined."""
_MAX_ROWS = 10_000
_MAX_SHOWN = 6

_FATES = {
    "mended": "failed, and would have been mended",
    "held": "worked, and would have been held",
    "unhelped": "failed, and argrepair cannot mend that",
    "undecided": "failed, and only a schema would tell if that can be mended",
    "asText": "stayed in the model's text",
    "passed": "worked against the schema, and would have been passed on",
    "needless": "worked, and would have been repaired all the same",
    "worked": "worked, and would have been left alone",
    "workedUnjudged": "worked, and could not be judged",
    "noResult": "had no result in the log",
}
_ALWAYS_SHOWN = ("mended", "held", "unhelped")
_IN_WORDS = {"truncated": "cut off", "unparseable": "malformed JSON", "unconfirmed": "may be a quotation"}
_HANDLINGS = {"ask": "asked about once", "block": "blocked", "pass": "passed on"}


class Prediction(NamedTuple):
    """What a host would have done with a call."""

    tool: str
    action: Literal["none", "repair", "pass", "ask", "block"] = "none"
    cause: str = ""
    has_schema: bool = False
    if_it_works: Callable[[], None] | None = None
    """Notes that the tool takes the keys that were asked about, so that they are not asked about again."""


def prediction(tool: str, outcome: Outcome, *, has_schema: bool) -> Prediction:
    result = outcome.result
    if result.handling:
        code = next(problem.code for problem in result.problems if problem.handling == result.handling)
        return Prediction(tool, result.handling, _IN_WORDS.get(code, code), has_schema)
    rules = ", ".join(list(dict.fromkeys(item.rule for item in result.repairs))[:3])
    cause = rules if has_schema or outcome.dialect or not rules else f"malformed JSON that can be read ({rules})"
    return Prediction(tool, "repair" if rules else "none", cause, has_schema)


def _fate(call: Prediction, answer: Answer | None) -> tuple[str, str]:
    """Returns the call's group, and its reason for being there."""
    handled = f"{call.cause}, {_HANDLINGS[call.action]}" if call.action in _HANDLINGS else call.cause
    if answer is None:
        # With a schema, the report's table has it.
        return "noResult", "" if call.has_schema else handled
    if answer.ending == "worked":
        fates = {"none": "worked" if call.has_schema else "workedUnjudged", "repair": "needless", "pass": "passed"}
        return fates.get(call.action, "held"), call.cause if call.action == "pass" else handled
    if call.action == "block" or (answer.ending != "failed" and call.action in _HANDLINGS):
        return "unhelped", handled
    if call.action == "repair" and answer.ending != "failed":
        return "mended" if call.has_schema else "undecided", call.cause
    if answer.ending == "rejected":
        fault = answer.fault or "rejected by the host"
        return ("unhelped", f"{fault}, though the schema allows the call") if call.has_schema else ("undecided", fault)
    return "unhelped", "the tool's own error"


class Results:
    def __init__(self) -> None:
        self._counts: dict[str, Counter[tuple[str, str]]] = {fate: Counter() for fate in _FATES}
        self._waiting: dict[Hashable, list[Prediction]] = {}
        self._latest: LRUCache[str, list[Hashable]] = LRUCache(MAX_WAITING)
        """For each id, the calls that had it in the latest turn that used it. Some servers use one id again."""
        self._has_both = False
        """Whether any call has had a schema and a result. Until then, a count of 0 would say nothing."""

    def mention(self, calls: list[tuple[str, Hashable]]) -> None:
        """Notes a turn's calls, new or repeated, each with its id and its identity. Their results may follow."""
        by_id: dict[str, list[Hashable]] = {}
        for id, identity in calls:
            by_id.setdefault(id, []).append(identity)
        self._latest.update(by_id)

    def expect(self, identity: Hashable, call: Prediction) -> None:
        alike = self._waiting.setdefault(identity, [])
        alike.append(call)
        if len(alike) > MAX_CALLS:
            self.settle(alike.pop(0), None)
        if len(self._waiting) > MAX_WAITING:
            for oldest in self._waiting.pop(next(iter(self._waiting))):
                self.settle(oldest, None)

    def hear(self, answer: Answer) -> None:
        identities = self._latest.get(answer.call)
        if identities and (alike := self._waiting.get(identity := identities.pop(0))):
            self.settle(alike.pop(), answer)
            if not alike:
                del self._waiting[identity]

    def settle(self, call: Prediction, answer: Answer | None) -> None:
        fate, cause = _fate(call, answer)
        if call.if_it_works and answer and answer.ending == "worked":
            call.if_it_works()
        self._has_both |= call.has_schema and answer is not None
        self._count(fate, call.tool, cause)

    def left_as_text(self, call: Prediction) -> None:
        """Counts a call that has no id to join by. An agent may have run it, but most end their turn there."""
        if call.action in _HANDLINGS:
            cause = f"{call.cause}, {_HANDLINGS[call.action]}"
        else:
            cause = "would have been made a call" + ("" if call.has_schema else ", if it fits its schema")
        self._count("asText", call.tool, cause)

    def finish(self) -> None:
        for call in (call for alike in self._waiting.values() for call in alike):
            self.settle(call, None)
        self._waiting.clear()

    def _count(self, fate: str, tool: str, cause: str) -> None:
        table = self._counts[fate]
        table[(tool, cause) if (tool, cause) in table or len(table) < _MAX_ROWS else ("(other)", "")] += 1

    def lines(self) -> Iterator[str]:
        """Yields the section for people, unless the logs have neither a result nor a fault that only this shows."""
        counts = self._counts
        has_results = any(counts[fate] for fate in _FATES if fate not in ("noResult", "asText"))
        if not (has_results or counts["asText"] or any(cause for _, cause in counts["noResult"])):
            return
        yield f"What came of {counted(sum(table.total() for table in counts.values()), 'call')}:"
        for fate, table in counts.items():
            if table or (self._has_both and fate in _ALWAYS_SHOWN):
                yield f"  {table.total():,} {_FATES[fate]}"
            rows = [f"      {tool}: {cause} ({count:,})" for (tool, cause), count in table.most_common() if cause]
            yield from rows[:_MAX_SHOWN]
            if len(rows) > _MAX_SHOWN:
                yield f"      and {len(rows) - _MAX_SHOWN:,} more; --json has all"

    def to_dict(self) -> dict[str, Json]:
        return {
            fate: {
                "calls": table.total(),
                "rows": [{"tool": tool, "cause": cause, "count": n} for (tool, cause), n in table.most_common()],
            }
            for fate, table in self._counts.items()
        }
