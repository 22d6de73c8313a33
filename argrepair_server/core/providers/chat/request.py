"""Requests of Chat Completions."""

from ..api import Api, Object, fit_for_history
from ..request import RawRequest
from .stream import ChatStream
from .turn import ChatTurn


class ChatApi(Api):
    endings = ("/chat/completions",)
    turn = ChatTurn
    output_key = "choices"
    limit_keys = ("max_completion_tokens", "max_tokens")
    format_keys = ("response_format",)

    def stream(self, request: RawRequest) -> ChatStream:
        return ChatStream(has_several_choices=request.value("n") not in (None, 1))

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
