"""A whole reply through the machine, and back into its own shape."""

import re
from collections.abc import Collection
from typing import NamedTuple

from ..reply.bodies.json_calls import value_of
from ..reply.events import Event, OtherCall, Stop, StructuredCall
from ..reply.machine import Machine, ReplyContext, Verdict
from ..schema.formats import namespace_of
from ..syntax.errors import ReadError
from ..syntax.stop_reasons import Stop as StopClass
from ..syntax.stop_reasons import classify
from ..syntax.strict import NotStrict, read_strict
from ..syntax.values import Json, from_python
from .recognise import turns_of
from .turn import NewCall, Turn


class Repaired(NamedTuple):
    calls: list[Verdict]
    content: str
    reply: Json

    def to_dict(self) -> dict[str, Json]:
        """The form that `repair/reply` answers with."""
        calls = [{**call.outcome.result.to_dict(), "id": call.id, **call.outcome.marks()} for call in self.calls]
        return {"calls": calls, "content": self.content, "reply": self.reply}


class Reading(NamedTuple):
    events: list[Event]
    reason: str | None
    stop: StopClass
    is_limit_hidden: bool
    """Whether only the usage shows that the reply was cut off."""

    @property
    def is_cut(self) -> bool:
        return self.stop in ("limit", "void")

    @property
    def is_for_the_agent(self) -> bool:
        """Whether the model has stopped for its calls to be run. Some servers say so in no listed way."""
        return self.stop == "complete" or (self.stop == "unfinished" and self.reason in (None, "", "requires_action"))


class Judged(NamedTuple):
    verdicts: list[Verdict]
    content: str
    reading: Reading


def repair_reply(reply: Json, context: ReplyContext, other_tools: frozenset[str] = frozenset()) -> Repaired:
    """Repair each choice of `reply` in place, and list the first one's calls. Raises ReplyError."""
    done = []
    for turn in turns_of(reply):
        done.append(judge_turn(turn, read_turn(turn, other_tools, context.max_tokens), Machine(context)))
        write_turn(turn, done[-1])
    return Repaired(done[0].verdicts, done[0].content, reply) if done else Repaired([], "", reply)


def read_turn(turn: Turn, other_tools: frozenset[str], max_tokens: int | None) -> Reading:
    """Read a turn, and how it ended. Calls to `other_tools` are to be left alone. Raises ReplyError."""
    events = [
        OtherCall() if isinstance(event, StructuredCall) and event.name in other_tools else event
        for event in turn.events()
    ]
    reason = next((event.reason for event in events if isinstance(event, Stop)), None)
    stop, is_at_limit = classify(reason or ""), max_tokens is not None and turn.output_tokens >= max_tokens
    # Some servers, such as vLLM, give the stop reason for calls to a reply that they cut off.
    if is_limit_hidden := is_at_limit and stop in ("complete", "unfinished"):
        events, stop = [Stop("length") if isinstance(event, Stop) else event for event in events], "limit"
    return Reading(events, reason, stop, is_limit_hidden)


def judge_turn(turn: Turn, reading: Reading, machine: Machine) -> Judged:
    """Give each call of a turn its verdict. Raises ReplyError."""
    machine.seed += turn.label
    return Judged(machine.judge(reading.events), machine.content, reading)


def write_turn(turn: Turn, judged: Judged, left_out: Collection[Verdict] = ()) -> None:
    """Put the repairs into the reply. A text call that is `left_out` is taken from the prose, and not added."""
    added = []
    for verdict in judged.verdicts:
        result = verdict.outcome.result
        if not (verdict.is_untouched or result.status == "clean" or any(verdict is other for other in left_out)):
            arguments = result.arguments if result.arguments is not None else well_formed(verdict.sent)
            if verdict.index is None:
                if result.handling == "ask":  # the call must be known again, even if its JSON is loose
                    arguments = well_formed(value_of(verdict.sent))
                added.append(NewCall(verdict.id or "", _name_for_history(verdict), arguments or {}))
            else:
                is_kept = result.arguments is None and arguments is not None
                turn.set_call(verdict.index, _name_for_history(verdict), None if is_kept else arguments or {})
    if any(verdict.index is None and not verdict.is_untouched for verdict in judged.verdicts):
        turn.keep_prose(len(judged.content))
        turn.add_calls(added)
        if added and judged.reading.stop == "complete":
            turn.end_with_calls()
    tools = [verdict.outcome.tool for verdict in judged.verdicts if verdict.outcome.tool and not verdict.is_untouched]
    turn.set_namespaces({tool.name: namespace_of(tool.tool.definition) for tool in tools})


def well_formed(sent: object) -> dict[str, Json] | None:
    """Read a refused call's arguments, or give None if no server would take them back in a history."""
    try:
        value = read_strict(sent) if isinstance(sent, str) else from_python(sent)
    except (NotStrict, ReadError):
        return None
    return value if type(value) is dict else None


def _name_for_history(verdict: Verdict) -> str:
    """Spell a call's name in the only characters that providers take in a history."""
    name = verdict.outcome.result.name
    return name if verdict.outcome.tool else re.sub(r"[^A-Za-z0-9_-]", "_", name[:64]) or "unknown"
