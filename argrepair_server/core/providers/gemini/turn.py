"""One candidate of a whole reply, in the API's camelCase or the Python SDK's snake_case."""

import functools
from collections.abc import Iterator

from ...reply.events import Event, Reasoning, Stop, ToolOutput
from ...syntax.names import fold
from ...syntax.stop_reasons import classify
from ...syntax.values import Json
from ..turn import GatewayTurn, NewCall, ToolResult, is_among

CALL, SIGNATURE = "functionCall", "thoughtSignature"
RESULTS = ("codeExecutionResult", "toolResponse")
_UNSIGNED = "skip_thought_signature_validator"
"""Gemini 3 rejects a history whose calls have no signature, but takes this for a call that it did not sign."""


@functools.cache
def _in_snake_case(key: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in key)


def spelt(holder: dict[str, Json], key: str) -> str:
    """Give a camelCase key as `holder` spells it."""
    return _in_snake_case(key) if holder.get(key) is None and _in_snake_case(key) in holder else key


def member(holder: Json, key: str) -> Json:
    """Give the value of a camelCase key in either spelling, or None."""
    return holder.get(spelt(holder, key)) if isinstance(holder, dict) else None


def parts_of(candidate: Json) -> list[dict[str, Json]]:
    return member(member(candidate, "content"), "parts") or []


def is_blank(part: dict[str, Json]) -> bool:
    """Whether it is an empty text. One with a signature must still be sent back."""
    return part.get("text") == "" and not member(part, SIGNATURE)


def has_prose(parts: list[dict[str, Json]]) -> bool:
    return any(part.get("text") and not part.get("thought") for part in parts)


def _stop(reason: str | None) -> Stop:
    """Read a finish reason. Of those that other providers lack, one is a limit and the rest are failures."""
    if reason and classify(reason) == "unfinished":
        return Stop("MAX_TOKENS" if fold(reason).endswith("continuation") else "error")
    return Stop(reason)


class GeminiTurn(GatewayTurn):
    choices_key = "candidates"
    id_keys = ("responseId", "response_id")
    arguments_key = "args"
    sure_sign = ("candidates", 0, "content")
    own_roles = ("model",)
    own_blocks = ("text", CALL, _in_snake_case(CALL))
    blocks_key = "parts"
    usage_keys = (
        *("usageMetadata.candidatesTokenCount", "usageMetadata.thoughtsTokenCount"),
        *("usage_metadata.candidates_token_count", "usage_metadata.thoughts_token_count"),
    )
    input_keys = ("usageMetadata.promptTokenCount",)
    input_detail_keys = tuple(
        f"usageMetadata.{key}" for key in ("promptTokensDetails", "cachedContentTokenCount", "cacheTokensDetails")
    )
    total_key = "usageMetadata.totalTokenCount"

    @staticmethod
    def recognises(reply: dict[str, Json]) -> bool:
        return not reply.keys().isdisjoint(("candidates", "promptFeedback", "prompt_feedback", "usageMetadata"))

    @staticmethod
    def reply_of(message: dict[str, Json]) -> dict[str, Json] | None:
        return {"candidates": [{"content": message}]} if "parts" in message else None

    @staticmethod
    def result_in(item: dict[str, Json]) -> ToolResult | None:
        if not isinstance(result := member(item, "functionResponse"), dict):
            return None
        error = member(result.get("response"), "error")
        return ToolResult(result.get("id"), result.get("name"), error or result.get("response"), bool(error), result)

    def events(self) -> Iterator[Event]:
        candidate = self._field
        for part in candidate.object("content").objects("parts") if candidate.has("content") else ():
            if part.has(key := spelt(part.value, CALL)):
                call = part.object(key)
                is_unfinished = bool(member(call.value, "willContinue"))
                yield self._call(part, call.text("id"), key, absent={}, is_unfinished=is_unfinished)
            elif part.value.get("thought"):
                yield Reasoning(part.text("text") or "")
            elif part.has("text"):
                yield from self._prose(part, "text")
            elif any(member(part.value, key) is not None for key in RESULTS):
                yield ToolOutput(part.value)
        yield _stop(candidate.text(spelt(candidate.value, "finishReason")))

    def add_calls(self, calls: list[NewCall]) -> None:
        candidate, keys = self._field.value, (CALL, SIGNATURE)
        call_key, signature_key = map(_in_snake_case, keys) if "finish_reason" in candidate else keys
        added: list[dict[str, Json]] = [{call_key: {"id": id, "name": name, "args": args}} for id, name, args in calls]
        if added:
            added[0][signature_key] = _UNSIGNED
        self._set_parts([part for part in parts_of(candidate) if not is_blank(part)] + added)

    def calls(self) -> list[dict[str, Json]]:
        return [part for part in parts_of(self.value) if member(part, CALL) is not None]

    def parts_of(self, call: dict[str, Json]) -> tuple[Json, Json]:
        return member(call, CALL)["name"], member(call, CALL).get("args") or {}

    def keep_calls(self, calls: list[dict[str, Json]]) -> None:
        parts = parts_of(self.value)
        kept = [part for part in parts if member(part, CALL) is None or is_among(part, calls)]
        was_first, is_first = (next((part for part in each if member(part, CALL)), {}) for each in (parts, kept))
        # The first call has the signature for them all.
        if is_first and not member(is_first, SIGNATURE) and member(was_first, SIGNATURE):
            is_first[spelt(was_first, SIGNATURE)] = member(was_first, SIGNATURE)
        self._set_parts(kept)

    def end_at_limit(self) -> None:
        self._field.value[spelt(self._field.value, "finishReason")] = "MAX_TOKENS"

    def end_with_calls(self) -> None:
        self.value[spelt(self.value, "finishReason")] = "STOP"

    def add_text(self, text: str) -> None:
        rest = [part for part in parts_of(self.value) if member(part, CALL) is None]
        self._set_parts([*rest, {"text": f"\n\n{text}" if has_prose(rest) else text}, *self.calls()])

    def is_blank(self) -> bool:
        parts = (part for part in parts_of(self.value) if not part.get("thought"))
        return all(isinstance(text := part.get("text"), str) and not text.strip() for part in parts)

    def _set_parts(self, parts: list[dict[str, Json]]) -> None:
        self._field.value["content"] = {**(self._field.value.get("content") or {"role": "model"}), "parts": parts}
