"""Requests of Messages."""

import re

from ..api import KEPT, NO_WORDS, Api
from ..deltas import give_ids
from ..request import RawRequest
from ..stream import Object
from ..turn import ToolResult
from ..whole import well_formed
from .stream import AnthropicReader, AnthropicWriter
from .turn import THOUGHTS, AnthropicTurn, is_blank_text

_FAILURE = re.compile(rb'"is_error"\s*:\s*true')
_KINDS = {403: "permission_error", 413: "request_too_large", 504: "timeout_error"}


class AnthropicApi(Api):
    endings = ("/messages",)
    turn = AnthropicTurn
    writer = AnthropicWriter
    output_key = "content"
    prompt_key = "system"
    result_key = b'"tool_result"'
    limit_keys = ("max_tokens",)
    format_keys = ("output_config", "output_format")

    def reader(self, request: RawRequest) -> AnthropicReader:
        return AnthropicReader()

    def error(self, status: int, message: str) -> Object:
        kind = _KINDS.get(status, "invalid_request_error" if status < 500 else "api_error")
        return {"type": "error", "error": {"type": kind, "message": message}}

    def ask_again(self, request: Object, reply: Object, results: list[str]) -> Object:
        said = [block for block in reply["content"] if not is_blank_text(block)]
        calls = [block for block in said if block.get("type") == "tool_use"]
        give_ids(calls, "id", len(request.get("messages", ())))
        for call in calls:
            call["input"] = well_formed(call.get("input")) or {}
            call.pop("incomplete", None)
        answers: list[Object] = [
            {"type": "tool_result", "tool_use_id": call["id"], "content": text, "is_error": text != KEPT}
            for call, text in zip(calls, results, strict=False)
        ]
        if all(block.get("type") in THOUGHTS for block in said):
            said.append({"type": "text", "text": NO_WORDS})
        turn = [{"role": "assistant", "content": said}, {"role": "user", "content": answers or results[0]}]
        again = {**request, "messages": [*request.get("messages", ()), *turn]}
        if isinstance(container := reply.get("container"), dict) and container.get("id"):
            # The provider's tools go on where they were. The request's own form may also list skills.
            given = request.get("container")
            again["container"] = {**given, "id": container["id"]} if isinstance(given, dict) else container["id"]
        return again

    def has_failures(self, history: bytes) -> bool:
        return bool(_FAILURE.search(history))

    def add_note(self, failure: ToolResult, note: str) -> None:
        said, block = failure.content, {"type": "text", "text": note}
        failure.holder["content"] = [*said, block] if isinstance(said, list) else f"{said or ''}\n\n{note}"

    def allows_one_call(self, request: RawRequest) -> bool:
        return isinstance(choice := self.tool_choice(request), dict) and choice.get("disable_parallel_tool_use") is True

    def may_have_more_tools(self, request: RawRequest) -> bool:
        return b"tool_search" in request.raw("tools") or b'"tool_addition"' in request.raw("messages")

    def join(self, request: RawRequest, earlier: list[Object], reply: Object, replaced: list[Object]) -> None:
        blocks, calls = [], []
        for at, other in enumerate((*earlier, reply)):
            for block in other.get("content") or ():
                kind = block.get("type")
                if kind == "tool_use":
                    calls.append(block)
                elif kind in THOUGHTS:
                    # A thought is signed for all that precedes it, and the agent has that only at the very start.
                    blocks += [block] if at == 0 and not calls else []
                elif kind != "text" or ((at == 0 or other is reply) and not is_blank_text(block)):
                    blocks.append(block)
        give_ids(calls, "id", reply.get("id"))
        reply["content"] = blocks + calls
        if container := next((other["container"] for other in (reply, *earlier[::-1]) if other.get("container")), None):
            reply["container"] = container
