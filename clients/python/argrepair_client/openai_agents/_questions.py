"""Puts a question to the model within its own turn.

As a call's result, a question would use up one of `max_turns`, and under `stop_on_first_tool` be the run's output.
"""

from dataclasses import dataclass
from typing import Any

from agents import ModelResponse, Usage
from agents.items import TResponseOutputItem
from openai.types.responses import ResponseFunctionToolCall

from .._json import as_object
from .._results import ReplyCall
from ._history import as_sent

Output = list[TResponseOutputItem]

_KEPT = "This call was not run yet. It is accepted and will run, so do not send it again."


@dataclass(frozen=True)
class Judged:
    """A reply's items, with its text calls made structured, and each call with its result by its place among them."""

    output: Output
    calls: dict[int, tuple[ResponseFunctionToolCall, ReplyCall]]

    @property
    def has_question(self) -> bool:
        return any(_is_held(result) and result.handling == "ask" for _, result in self.calls.values())

    def question(self) -> list[Any]:
        """Give the items that follow the request's own: this reply, and a result for each of its calls."""
        items: list[Any] = ModelResponse(self.output, Usage(), None).to_input_items()
        items = [as_sent(item) if item.get("type") == "function_call" else item for item in items]
        return items + [
            {"type": "function_call_output", "call_id": call.call_id, "output": _told(result)}
            for call, result in self.calls.values()
        ]

    def with_answer(self, sent: Output, answer: "Judged") -> "Judged":
        """Put the answer's calls in the places of the held ones. If they do not match, those stay refused."""
        held = {place: result for place, (_, result) in self.calls.items() if _is_held(result)}
        if not answer.calls and len(held) == len(self.calls) and all(result.dialect for result in held.values()):
            return Judged(sent, {})  # the text was no call
        kept = [_meaning(*pair) for place, pair in self.calls.items() if place not in held]
        fresh = [pair for pair in answer.calls.values() if _meaning(*pair) not in kept]
        if [result.name for _, result in fresh] != [result.name for result in held.values()]:
            return self
        calls = dict(self.calls)
        for place, (call, result) in zip(held, fresh, strict=True):
            # The first reply's ids stay, since its reasoning is only valid beside them.
            calls[place] = calls[place][0].model_copy(update={"arguments": call.arguments}), result
        return Judged(self.output, calls)


def _is_held(result: ReplyCall) -> bool:
    return result.arguments is None and not result.untouched


def _told(result: ReplyCall) -> str | None:
    return result.error if _is_held(result) else _KEPT


def _meaning(call: ResponseFunctionToolCall, result: ReplyCall) -> tuple[str, object]:
    return result.name, as_object(call.arguments) if result.arguments is None else result.arguments
