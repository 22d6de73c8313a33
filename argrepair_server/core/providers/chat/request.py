"""Requests of Chat Completions."""

from ..api import Api, fit_for_history
from ..request import RawRequest
from ..stream import Object
from .stream import ChatReader, ChatWriter
from .turn import ChatTurn


class ChatApi(Api):
    endings = ("/chat/completions",)
    turn = ChatTurn
    writer = ChatWriter
    output_key = "choices"
    limit_keys = ("max_completion_tokens", "max_tokens")
    format_keys = ("response_format",)

    def reader(self, request: RawRequest) -> ChatReader:
        return ChatReader(n if type(n := request.value("n")) is int else 1)

    def why_unrepaired(self, request: RawRequest) -> str | None:
        if b"{" in request.raw("functions") and not self.lists_tools(request):
            return "the request has functions, the older form of tools"
        return super().why_unrepaired(request)

    def ask_again(self, request: Object, reply: Object, results: dict[str, str]) -> Object:
        message = reply["choices"][0]["message"]
        calls = [
            {**call, "function": fit_for_history(call["function"])}
            for call in message.get("tool_calls") or ()
            if call.get("id") in results and call.get("function")
        ]
        said = {key: item for key, item in message.items() if item is not None and key != "function_call"}
        if calls:
            answers = [{"role": "tool", "tool_call_id": call["id"], "content": results[call["id"]]} for call in calls]
            turn = [{"content": None, **said, "tool_calls": calls}, *answers]
        else:  # calls without ids cannot be answered
            turn = [{"role": "user", "content": "\n\n".join(results.values())}]
        return {**request, "messages": [*request.get("messages", ()), *turn]}

    def join(self, request: RawRequest, earlier: list[Object], reply: Object) -> None:
        super().join(request, earlier, reply)
        first = earlier[0]["choices"][0]["message"].get("content")
        if self.is_streamed(request) and first and isinstance(first, str):
            for choice in reply["choices"]:
                later = choice["message"].get("content")
                choice["message"]["content"] = (
                    f"{first}\n\n{later.lstrip()}" if later and isinstance(later, str) else first
                )
