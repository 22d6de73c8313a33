"""Asks argrepair about a LangChain reply."""

from dataclasses import dataclass
from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import AIMessage, BaseMessage, InvalidToolCall, ToolCall, ToolMessage

from .._adapters import history_message, history_reply, history_result, output_format, token_limit, tool_choice
from .._client import NO_REASON_GIVEN, Checker, Ending
from .._providers import status_of
from .._results import ReplyCall, ReplyResult
from ._messages import own_fields
from ._recorder import Recording
from ._tools import final_tools, still_offered

_REASON_KEYS = ("finish_reason", "done_reason", "stop_reason", "stopReason", "status")
_ROLES = {"ai": "assistant", "AIMessageChunk": "assistant", "system": "system"}

Call = ToolCall | InvalidToolCall


@dataclass
class ReplyCheck:
    """Puts one reply to the server, with what was recorded of its request."""

    checker: Checker
    model: str | None
    tools: list[dict[str, Any]]
    request: ModelRequest[Any]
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
        # Beside a call that ends the run, a question would go unanswered.
        is_last_reply = len(calls) > 1 and not final_tools(self.request).isdisjoint(call["name"] for call in calls)
        for place, group in enumerate(filter(None, groups)):
            result = self.checker.check_calls(
                [*map(self._neutral, group)],
                self._ending(),
                self.tools,
                messages=None if place else self._history(),  # its last results are counted each time
                confirmed=is_last_reply,
                model=self.model,
            )
            results |= zip(map(id, group), result.calls, strict=True)
        return [(call, results.get(id(call))) for call in calls]

    def find_text_calls(self) -> ReplyResult | None:
        # A provider that holds the conversation would reject the result of a call that it never made.
        is_held = getattr(self.request.model, "use_previous_response_id", False)
        choice = "none" if is_held else self.recording.params.get("tool_choice") or self.request.tool_choice
        blocks = self.reply.content_blocks
        return self.checker.find_text_calls(
            str(self.reply.text),
            "".join(block.get("reasoning", "") for block in blocks if block["type"] == "reasoning"),
            self._ending(),
            tools=still_offered(self.tools, self.recording),
            messages=self._history(),
            response_format=output_format(*self._settings()),
            tool_choice=tool_choice(choice),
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

    def _history(self) -> list[dict[str, Any]]:
        """Give the request's messages, after the text of any that later middleware added, such as a prompt."""
        given = [*filter(None, [self.request.system_message]), *self.request.messages]
        known = set(map(id, given))
        added = (message for message in self.recording.messages if id(message) not in known)
        return [*map(_as_text, added), *map(_with_calls, given)]

    def _settings(self) -> list[dict[str, Any]]:
        """List the request's settings, with those that override the others first."""
        model = self.request.model
        # ChatOllama reports neither field to callbacks. They do not count if later middleware chose another model.
        is_that_model = (self.recording.model or "").endswith(f"/{getattr(model, 'model', None)}")
        unreported = {key: getattr(model, key, None) for key in ("num_predict", "format") if is_that_model}
        return [self.recording.params, self.request.model_settings, unreported]

    def _ending(self) -> Ending:
        usage = self.reply.usage_metadata
        return Ending(self._stop_reason(), usage["output_tokens"] if usage else None, token_limit(*self._settings()))

    def _stop_reason(self) -> object:
        metadata = self.reply.response_metadata
        reasons = [(metadata.get("incomplete_details") or {}).get("reason"), *map(metadata.get, _REASON_KEYS)]
        return next(filter(None, reasons), None if self.recording.is_streamed else NO_REASON_GIVEN)


def _as_text(message: BaseMessage) -> dict[str, Any]:
    return history_message(_ROLES.get(message.type, "user"), message.content)


def _with_calls(message: BaseMessage) -> dict[str, Any]:
    if isinstance(message, AIMessage):
        return history_reply(message.content, ((call["id"], call["name"], call["args"]) for call in message.tool_calls))
    if isinstance(message, ToolMessage):
        return history_result(message.tool_call_id, message.content, is_error=message.status == "error")
    return _as_text(message)
