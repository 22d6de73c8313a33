"""A whole reply through the machine, and back into its own shape."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from ..cascade.steps.s1_parse.stop_reasons import classify
from ..reply.events import Fragment, OtherCall, ReplyError, Stop, Verdict, describe_call
from ..reply.machine import Machine, Terms
from ..syntax.errors import ReadError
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


def repair_reply(reply: Json, terms: Terms, other_tools: frozenset[str] = frozenset()) -> Repaired:
    """Changes `reply`. Each of several choices is repaired, and the first is the one listed. Raises ReplyError."""
    top = Field(reply, "reply")
    turns = _turns(top)
    if len(turns) > MAX_CHOICES:
        raise ReplyError(f"reply has more than the limit of {MAX_CHOICES} choices")
    seed = next(
        (text for key in ("id", "responseId", "response_id", "created_at") if type(text := reply.get(key)) is str), ""
    )
    done = [_repair_turn(turn, replace(terms, seed=f"{seed}/{index}"), other_tools) for index, turn in enumerate(turns)]
    return Repaired(*(done[0] if done else ([], "")), reply)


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


def _repair_turn(turn: Turn, terms: Terms, other_tools: frozenset[str]) -> tuple[list[Verdict], str]:
    machine = Machine(terms, streams=False)
    for event in turn.events():
        given = machine.feed(OtherCall() if isinstance(event, Fragment) and event.name in other_tools else event)
    verdicts = [item for item in given if isinstance(item, Verdict)]
    added = []
    for verdict in verdicts:
        result = verdict.outcome.result
        if verdict.is_untouched or result.status == "clean":
            continue
        arguments = result.arguments if result.arguments is not None else _well_formed(verdict.sent)
        if verdict.index is None:
            added.append(NewCall(verdict.id or "", _name_for_history(verdict), arguments or {}))
        else:
            is_kept = result.arguments is None and arguments is not None
            turn.set_call(verdict.index, _name_for_history(verdict), None if is_kept else arguments or {})
    if added:
        turn.keep_prose(len(machine.content))
        turn.add_calls(added, is_complete=isinstance(event, Stop) and classify(event.reason or "") == "complete")
    return verdicts, machine.content


def _well_formed(sent: object) -> dict[str, Json] | None:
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
