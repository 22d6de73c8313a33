"""A whole reply through the machine, and back into its own shape."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..reply.events import Fragment, OtherCall, ReplyError, Stop, Text, Verdict, describe_call
from ..reply.machine import Machine, Terms
from ..syntax.errors import ReadError
from ..syntax.stop_reasons import Stop as StopClass
from ..syntax.stop_reasons import classify
from ..syntax.strict import NotStrict, read_strict
from ..syntax.values import Json, from_python
from . import chat, gemini
from .anthropic import Anthropic
from .bedrock import Bedrock
from .neutral import Neutral
from .ollama import Ollama
from .responses import Responses
from .turn import Field, NewCall, Turn

MAX_CHOICES = 128


class Repaired(NamedTuple):
    calls: list[Verdict]
    content: str
    reply: Json

    def to_dict(self) -> dict[str, Json]:
        """The form that `repair/reply` answers with."""
        calls = [
            describe_call(call.outcome.result, call.id, call.dialect, is_untouched=call.is_untouched)
            for call in self.calls
        ]
        return {"calls": calls, "content": self.content, "reply": self.reply}


class Judged(NamedTuple):
    verdicts: list[Verdict]
    content: str
    stop: StopClass
    is_limit_hidden: bool
    """Whether only the usage shows that the reply was cut off."""


def repair_reply(reply: Json, terms: Terms, other_tools: frozenset[str] = frozenset()) -> Repaired:
    """Changes `reply`. Each of several choices is repaired, and the first is the one listed. Raises ReplyError."""
    done = []
    for turn in turns_of(reply):
        done.append(judge_turn(turn, Machine(terms, streams=False), other_tools))
        write_turn(turn, done[-1])
    return Repaired(done[0].verdicts, done[0].content, reply) if done else Repaired([], "", reply)


def turns_of(reply: Json) -> list[Turn]:
    """Raises ReplyError."""
    whole = Field(reply, "reply")
    turns = _turns(whole)
    if len(turns) > MAX_CHOICES:
        raise ReplyError(f"reply has more than the limit of {MAX_CHOICES} choices")
    id = next(
        (text for key in ("id", "responseId", "response_id", "created_at") if type(text := reply.get(key)) is str), ""
    )
    for index, turn in enumerate(turns):
        turn.label = f"{id}/{index}"
        # The usage is that of all the choices together.
        turn.output_tokens = sum(map(whole.count, turn.usage_keys)) // len(turns)
    return turns


def _turns(reply: Field) -> list[Turn]:
    fields = reply.value
    if "choices" in fields:
        return chat.turns(reply)
    if not fields.keys().isdisjoint(("candidates", "promptFeedback", "prompt_feedback")):
        return gemini.turns(reply)
    if "output" in fields:
        return [Bedrock(reply) if isinstance(fields["output"], dict) else Responses(reply)]
    if "message" in fields:
        return [Ollama(reply)]
    is_message = fields.get("type") == "message" or (
        "stop_reason" in fields and isinstance(fields.get("content"), list)
    )
    return [Anthropic(reply) if is_message else Neutral(reply)]


def judge_turn(turn: Turn, machine: Machine, other_tools: frozenset[str]) -> Judged:
    """Give each call its verdict. `machine` may have had the start of the prose, from a stream. Raises ReplyError."""
    machine.seed += turn.label
    seen, stop = machine.prose_length, classify("")
    is_at_limit = machine.max_tokens is not None and turn.output_tokens >= machine.max_tokens
    is_limit_hidden = False
    for event in turn.events():
        if isinstance(event, Text) and seen:
            event, seen = Text(event.text[seen:]), max(seen - len(event.text), 0)
        elif isinstance(event, Fragment) and event.name in other_tools:
            event = OtherCall()
        elif isinstance(event, Stop):
            stop = classify(event.reason or "")
            # Some servers, such as vLLM, give the stop reason for calls to a reply that they cut off.
            if is_limit_hidden := is_at_limit and stop in ("complete", "unfinished"):
                event, stop = Stop("length"), "limit"
        given = machine.feed(event)
    return Judged([item for item in given if isinstance(item, Verdict)], machine.content, stop, is_limit_hidden)


def write_turn(turn: Turn, judged: Judged, keeps: Callable[[Verdict], bool] = lambda _: True) -> None:
    """Put the repairs into the reply, and take out the calls that it is not to keep."""
    added, removed = [], []
    for verdict in judged.verdicts:
        result = verdict.outcome.result
        if not keeps(verdict):
            removed += [] if verdict.index is None else [verdict.index]
        elif not verdict.is_untouched and result.status != "clean":
            arguments = result.arguments if result.arguments is not None else well_formed(verdict.sent)
            if verdict.index is None:
                added.append(NewCall(verdict.id or "", _name_for_history(verdict), arguments or {}))
            else:
                is_kept = result.arguments is None and arguments is not None
                turn.set_call(verdict.index, _name_for_history(verdict), None if is_kept else arguments or {})
    if removed:
        turn.remove_calls(removed)
    if any(verdict.index is None and not verdict.is_untouched for verdict in judged.verdicts):
        turn.keep_prose(len(judged.content))
        turn.add_calls(added, is_complete=judged.stop == "complete" and bool(added))


def well_formed(sent: object) -> dict[str, Json] | None:
    """A refused call's arguments, if a server would take them back in a history."""
    try:
        value = read_strict(sent) if isinstance(sent, str) else from_python(sent)
    except (NotStrict, ReadError):
        return None
    return value if type(value) is dict else None


def _name_for_history(verdict: Verdict) -> str:
    """Providers reject a history in which a name has other characters than these."""
    name = verdict.outcome.result.name
    return name if verdict.outcome.tool else re.sub(r"[^A-Za-z0-9_-]", "_", name[:64]) or "unknown"
