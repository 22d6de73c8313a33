"""Requests of Chat Completions."""

from ...syntax.values import Json
from ..api import NO_WORDS, Api, fit_for_history
from ..deltas import give_ids
from ..request import RawRequest
from ..stream import Object
from .stream import ChatReader, ChatWriter
from .turn import ChatTurn

_OF_A_PREFILL = ("continue_final_message", "add_generation_prompt")
_SIGNED = ("reasoning_details", "thinking_blocks")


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

    def ask_again(self, request: Object, reply: Object, results: list[str]) -> Object:
        message = reply["choices"][0]["message"]
        calls = [
            {**call, "function": fit_for_history(call["function"])} if call.get("function") else call
            for call in message.get("tool_calls") or ()
        ]
        said = {key: item for key, item in message.items() if item not in (None, []) and key != "function_call"}
        if len(calls) == len(results):
            give_ids(calls, "id", len(request.get("messages", ())))
            answers = zip(calls, results, strict=True)
            turn = [{"content": None, **said, "tool_calls": calls}]
            turn += [{"role": "tool", "tool_call_id": call["id"], "content": text} for call, text in answers]
        else:
            said.pop("tool_calls", None)
            turn = [{**said, "content": said.get("content") or NO_WORDS}]
            turn.append({"role": "user", "content": "\n\n".join(results)})
        # vLLM's way to go on with the last message, which is no longer the agent's.
        rest = {key: item for key, item in request.items() if key not in _OF_A_PREFILL}
        return {**rest, "messages": [*request.get("messages", ()), *turn]}

    def join(self, request: RawRequest, earlier: list[Object], reply: Object, replaced: list[Object]) -> None:
        choice = reply["choices"][0]
        first, *later = [other["choices"][0]["message"] for other in (*earlier, reply)]
        calls = [call for message in (first, *later) for call in message.get("tool_calls") or ()]
        # A later try's signed reasoning is for a history that the agent lacks, unless it is bound to a call by its id.
        details, ids = list(first.get("reasoning_details") or ()), [call["id"] for call in calls if call.get("id")]
        for message in later:
            for detail in message.get("reasoning_details") or ():
                if isinstance(detail, dict) and detail.get("id") in ids:
                    details.append({**detail, "index": len(details)})
        give_ids(calls, "id", reply.get("id"))
        last = {key: item for key, item in later[-1].items() if key not in _SIGNED}
        joined = last | {key: item for key, item in first.items() if item}
        joined["content"] = _joined(first.get("content"), last.get("content")) or (None if calls else "")
        joined |= {"tool_calls": calls, "reasoning_details": details}
        choice["message"] = {key: item for key, item in joined.items() if item != []}


def _joined(first: Json, last: Json) -> Json:
    """Join two contents, each of which may be text or a list of parts."""
    if isinstance(first, list) or isinstance(last, list):
        both = ([{"type": "text", "text": each}] if isinstance(each, str) else each for each in (first, last) if each)
        return [part for parts in both for part in parts]
    return f"{first}\n\n{last.lstrip()}" if first and last and first.strip() else last or first
