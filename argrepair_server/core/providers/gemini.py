"""Gemini's generateContent, in the API's camelCase or the Python SDK's snake_case."""

from collections.abc import Iterator

from ..reply.events import Event, Reasoning, Stop, ToolOutput
from .turn import Field, NewCall, Turn, without_empty_text

_RESULTS = ("codeExecutionResult", "code_execution_result", "toolResponse", "tool_response")


class Gemini(Turn):
    arguments_key = "args"
    usage_keys = (
        *("usageMetadata.candidatesTokenCount", "usageMetadata.thoughtsTokenCount"),
        *("usage_metadata.candidates_token_count", "usage_metadata.thoughts_token_count"),
    )

    def __init__(self, candidate: Field) -> None:
        super().__init__()
        self._candidate = candidate

    def events(self) -> Iterator[Event]:
        candidate = self._candidate
        for part in candidate.object("content").objects("parts") if candidate.has("content") else ():
            if key := next(filter(part.has, ("functionCall", "function_call")), None):
                call = part.object(key)
                is_unfinished = bool(call.value.get("willContinue") or call.value.get("will_continue"))
                yield self._call(call, call.text("id"), absent={}, is_unfinished=is_unfinished)
            elif part.value.get("thought"):
                yield Reasoning(part.text("text") or "")
            elif part.has("text"):
                yield from self._prose(part, "text")
            elif any(map(part.has, _RESULTS)):
                yield ToolOutput(part.value)
        yield Stop(candidate.text("finishReason") or candidate.text("finish_reason"))

    def add_calls(self, calls: list[NewCall], *, is_complete: bool) -> None:
        content = self._candidate.value["content"]
        key = "function_call" if "finish_reason" in self._candidate.value else "functionCall"
        # A part that carries a signature must be sent back, even with no text left.
        kept = [
            part
            for part in content["parts"]
            if without_empty_text([part]) or part.get("thoughtSignature") or part.get("thought_signature")
        ]
        content["parts"] = kept + [{key: {"id": id, "name": name, "args": arguments}} for id, name, arguments in calls]


def turns(reply: Field) -> list[Turn]:
    return [Gemini(candidate) for candidate in reply.objects("candidates")]
