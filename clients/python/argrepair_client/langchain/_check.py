"""Asks argrepair about a LangChain reply."""

from dataclasses import dataclass
from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import AIMessage, InvalidToolCall, ToolCall

from .._adapters import history_message, tool_choice
from .._client import NO_REASON_GIVEN, Checker
from .._providers import status_of
from .._results import ReplyCall, ReplyResult
from ._messages import own_fields
from ._recorder import Recording
from ._tools import still_offered

_REASON_KEYS = ("finish_reason", "done_reason", "stop_reason", "stopReason", "status")
_ROLES = {"human": "user", "ai": "assistant", "tool": "tool"}

Call = ToolCall | InvalidToolCall


@dataclass
class ReplyCheck:
    """Puts one reply to the server, with what was recorded of its request."""

    checker: Checker
    model: str | None
    tools: list[dict[str, Any]]
    reply: AIMessage
    recording: Recording

    def check_calls(self) -> list[tuple[Call, ReplyCall | None]]:
        """Pair each call of the reply with its result, or with None if it is left alone."""
        calls: list[Call] = [*self.reply.tool_calls, *self.reply.invalid_tool_calls]
        is_in_order = all(call["id"] in self.recording.ids for call in calls)
        if is_in_order:
            calls.sort(key=lambda call: self.recording.ids.index(call["id"]))
        groups = [[call for call in calls if not self._is_foreign(call)]]
        # Valid and invalid calls come in separate lists, which hides their order. A valid {} may be the reply's last
        # call, cut off before its arguments, so it must not seem to have a later one.
        if not is_in_order and self.reply.invalid_tool_calls and self.reply.tool_calls:
            last = self.reply.tool_calls[-1]
            if not last["args"] and not self._is_foreign(last):
                groups = [[call for call in groups[0] if call is not last], [last]]
        results: dict[int, ReplyCall] = {}
        for group in filter(None, groups):
            result = self.checker.check_calls([*map(self._neutral, group)], self._stop_reason(), self.tools, self.model)
            results |= zip(map(id, group), result.calls, strict=True)
        return [(call, results.get(id(call))) for call in calls]

    def find_text_calls(self, request: ModelRequest[Any]) -> ReplyResult | None:
        # A provider that holds the conversation would reject the result of a call that it never made.
        if getattr(request.model, "use_previous_response_id", False):
            return None
        blocks = self.reply.content_blocks
        return self.checker.find_text_calls(
            str(self.reply.text),
            "".join(block.get("reasoning", "") for block in blocks if block["type"] == "reasoning"),
            self._stop_reason(),
            tools=still_offered(self.tools, self.recording),
            messages=[
                history_message(_ROLES[item.type], item.content) for item in request.messages if item.type in _ROLES
            ],
            tool_choice=tool_choice(self.recording.tool_choice or request.tool_choice),
            model=self.model,
        )

    def _is_foreign(self, call: Call) -> bool:
        """Whether a call is to another namespace's tool. An exact name is ours, as LangChain goes by name alone."""
        is_ours = any(tool["name"] == call["name"] for tool in self.tools)
        return bool(own_fields(self.reply, call["id"]).get("namespace")) and not is_ours

    def _neutral(self, call: Call) -> dict[str, Any]:
        # A scripted model has no name, and often gives no reason. It has no provider that could have closed its text.
        is_scripted = self.recording.model is None and self._stop_reason() is None
        return {
            "name": call["name"] or "",
            "arguments": self.recording.arguments(call["id"], call["args"] or {}, trusts_text=is_scripted),
            "status": status_of(own_fields(self.reply, call["id"])),
        }

    def _stop_reason(self) -> object:
        metadata = self.reply.response_metadata
        reasons = [(metadata.get("incomplete_details") or {}).get("reason"), *map(metadata.get, _REASON_KEYS)]
        return next(filter(None, reasons), None if self.recording.is_streamed else NO_REASON_GIVEN)
