"""A model's response, rewritten to hold the calls as they will run and the answers to the refused ones."""

import uuid
from dataclasses import dataclass, field
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain.agents.structured_output import OutputToolBinding
from langchain_core.messages import AIMessage, BaseMessage, InvalidToolCall, ToolCall, ToolMessage

from .._adapters import REFUSED, text_calls
from .._client import Checker
from .._providers import is_from_program
from .._results import ReplyCall
from ._check import Call, ReplyCheck
from ._messages import METADATA_KEY, as_call, own_fields, with_calls, with_prose
from ._recorder import Recorder
from ._tools import definitions, output_tools


def checked_response(
    checker: Checker, model: str | None, request: ModelRequest[Any], response: ModelResponse[Any], recorder: Recorder
) -> ModelResponse[Any]:
    reply = next((message for message in reversed(response.result) if isinstance(message, AIMessage)), None)
    if reply is None:
        return response
    sent: list[Call] = [*reply.tool_calls, *reply.invalid_tool_calls]
    recording, outputs = recorder.recording_of({call["id"] for call in sent}), output_tools(request)
    check = ReplyCheck(
        checker, model or recording.model, definitions(request, recording, outputs), request, reply, recording
    )
    draft = _Draft(reply, outputs, response.structured_response)
    if sent:
        for call, result in check.check_calls():
            draft.add(call, result)
    elif response.structured_response is None and (found := check.find_text_calls()):
        draft.reply = with_prose(reply, found.content or "")
        for result, text in text_calls(found):
            call = InvalidToolCall(type="invalid_tool_call", id=result.id, name=result.name, args=text, error=None)
            draft.add(call, result)
    if not (draft.is_changed or draft.hints or draft.failure_notes):
        return response
    messages: list[BaseMessage] = [
        draft.finished() if message is reply else message
        for message in response.result
        if not (isinstance(message, ToolMessage) and message.tool_call_id in draft.answers)
    ]
    return ModelResponse(result=[*messages, *draft.answers.values()], structured_response=draft.structured)


@dataclass
class _Draft:
    """A reply that is rebuilt call by call."""

    reply: AIMessage
    outputs: dict[str, OutputToolBinding[Any]]
    structured: Any
    calls: list[ToolCall] = field(default_factory=list)
    invalid: list[InvalidToolCall] = field(default_factory=list)
    answers: dict[str, ToolMessage] = field(default_factory=dict)
    hints: dict[str, list[str]] = field(default_factory=dict)
    failure_notes: dict[str, str] = field(default_factory=dict)
    is_changed: bool = False

    def add(self, call: Any, result: ReplyCall | None) -> None:
        if result is None or result.untouched:
            (self.calls if isinstance(call["args"], dict) else self.invalid).append(call)
            if result and result.failure_note and not is_from_program(own_fields(self.reply, call["id"])):
                self.failure_notes[call["id"]] = result.failure_note
            return
        call_id = call["id"] or f"call_{uuid.uuid4().hex}"
        if result.arguments is None:
            self._refuse(call, call_id, result.error or "")
            return
        if result.hints and not is_from_program(own_fields(self.reply, call_id)):
            self.hints[call_id] = list(result.hints)
        repaired = ToolCall(type="tool_call", id=call_id, name=result.name, args=result.arguments)
        if result.status == "clean" and isinstance(call["args"], dict) and call["id"]:
            self.calls.append(call)
        elif result.name in self.outputs:
            self._read_output(repaired, call_id)
        else:
            self._change(repaired)

    def _change(self, call: ToolCall) -> None:
        self.calls.append(call)
        self.is_changed = True

    def _refuse(self, call: Any, call_id: str, error: str) -> None:
        """Answer a call with its refusal. It stays among the calls, so that limits count it and the model retries."""
        refused = as_call(call)
        self._change(ToolCall(type="tool_call", id=call_id, name=REFUSED + refused["name"], args=refused["args"]))
        self.answers[call_id] = ToolMessage(error, tool_call_id=call_id, name=call["name"], status="error")
        if call["name"] in self.outputs:
            self.structured = None

    def _read_output(self, call: ToolCall, call_id: str) -> None:
        """Parse the structured output again, since LangChain read it before its arguments were repaired."""
        try:
            if any(
                other["name"] in self.outputs and other["id"] != call_id
                for other in (*self.calls, *self.reply.tool_calls)
            ):
                raise ValueError("Only one structured response is expected.")
            self.structured = self.outputs[call["name"]].parse(call["args"])
        except ValueError as error:
            self._refuse(call, call_id, str(error))
            return
        self._change(call)
        text = f"Returning structured response: {self.structured}"
        self.answers[call_id] = ToolMessage(text, tool_call_id=call_id, name=call["name"])

    def finished(self) -> AIMessage:
        message = with_calls(self.reply, self.calls, self.invalid) if self.is_changed else self.reply
        kept = {key: told for key, told in (("hints", self.hints), ("failure_notes", self.failure_notes)) if told}
        notes = {METADATA_KEY: kept} if kept else {}
        return message.model_copy(update={"response_metadata": {**message.response_metadata, **notes}})
