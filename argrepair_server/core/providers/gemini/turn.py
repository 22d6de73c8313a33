"""One candidate of a whole reply, in the API's camelCase or the Python SDK's snake_case."""

from collections.abc import Iterator

from ...reply.events import Event, Reasoning, Stop, ToolOutput
from ...syntax.values import Json
from ..turn import NewCall, Turn, without_empty_text

_RESULTS = ("codeExecutionResult", "code_execution_result", "toolResponse", "tool_response")


class GeminiTurn(Turn):
    choices_key = "candidates"
    id_keys = ("responseId", "response_id")
    arguments_key = "args"
    usage_keys = (
        *("usageMetadata.candidatesTokenCount", "usageMetadata.thoughtsTokenCount"),
        *("usage_metadata.candidates_token_count", "usage_metadata.thoughts_token_count"),
    )

    @staticmethod
    def recognises(reply: dict[str, Json]) -> bool:
        return not reply.keys().isdisjoint(("candidates", "promptFeedback", "prompt_feedback"))

    def events(self) -> Iterator[Event]:
        candidate = self._field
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

    def add_calls(self, calls: list[NewCall]) -> None:
        content = self._field.value["content"]
        key = "function_call" if "finish_reason" in self._field.value else "functionCall"
        # A part that carries a signature must be sent back, even with no text left.
        kept = [
            part
            for part in content["parts"]
            if without_empty_text([part]) or part.get("thoughtSignature") or part.get("thought_signature")
        ]
        content["parts"] = kept + [{key: {"id": id, "name": name, "args": arguments}} for id, name, arguments in calls]
