from ...providers.streams.chat import ChatStream
from ..asked import Asked
from .api import Api, Object, fit_for_history


class ChatCompletions(Api):
    def stream(self, asked: Asked) -> ChatStream:
        return ChatStream(has_several_choices=asked.value("n") not in (None, 1))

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

    def is_at_limit(self, asked: Asked, reply: Object) -> bool:
        # vLLM may say tool_calls of a call that it cut off, even with {} as its arguments.
        limit = asked.value("max_completion_tokens") or asked.value("max_tokens")
        used = usage.get("completion_tokens") if isinstance(usage := reply.get("usage"), dict) else None
        has_one_choice = len(reply.get("choices") or ()) == 1  # the usage is that of all together
        return has_one_choice and type(limit) is int and type(used) is int and 0 < limit <= used
