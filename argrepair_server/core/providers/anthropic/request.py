"""Requests of Messages."""

from ..api import Api
from ..request import RawRequest
from ..stream import Object
from ..whole import well_formed
from .stream import AnthropicReader, AnthropicWriter
from .turn import THOUGHTS, AnthropicTurn

_KINDS = {403: "permission_error", 413: "request_too_large", 504: "timeout_error"}


class AnthropicApi(Api):
    endings = ("/messages",)
    turn = AnthropicTurn
    writer = AnthropicWriter
    output_key = "content"
    prompt_key = "system"
    limit_keys = ("max_tokens",)
    format_keys = ("output_config", "output_format")

    def reader(self, request: RawRequest) -> AnthropicReader:
        return AnthropicReader()

    def error(self, status: int, message: str) -> Object:
        kind = _KINDS.get(status, "invalid_request_error" if status < 500 else "api_error")
        return {"type": "error", "error": {"type": kind, "message": message}}

    def ask_again(self, request: Object, reply: Object, results: dict[str, str]) -> Object:
        said, answers = [], []
        for block in reply["content"]:
            if block.get("type") != "tool_use":
                is_blank = block.get("type") == "text" and not (block.get("text") or "").strip()
                said += [] if is_blank else [block]  # the API rejects a blank text
            elif (id := block.get("id")) in results:
                arguments = well_formed(block.get("input")) or {}
                said.append({"type": "tool_use", "id": id, "name": block["name"], "input": arguments})
                answers.append({"type": "tool_result", "tool_use_id": id, "content": results[id], "is_error": True})
        turn = [{"role": "assistant", "content": said}] if said else []
        turn.append({"role": "user", "content": answers or [{"type": "text", "text": "\n\n".join(results.values())}]})
        return {**request, "messages": [*request.get("messages", ()), *turn]}

    def may_have_more_tools(self, request: RawRequest) -> bool:
        return b"tool_search" in request.raw("tools") or b'"tool_addition"' in request.raw("messages")

    def join(self, request: RawRequest, earlier: list[Object], reply: Object) -> None:
        super().join(request, earlier, reply)
        # Only the first attempt's thinking is signed for the history that the agent has.
        kept = (*THOUGHTS, "text") if self.is_streamed(request) else THOUGHTS
        first = [block for block in earlier[0]["content"] if block.get("type") in kept]
        reply["content"] = first + [block for block in reply.get("content") or () if block.get("type") not in THOUGHTS]
