"""Responses. Its server may keep the conversation, and then wants an output for every call that it has stored."""

import re
from collections import Counter

from ...core.providers.responses import RUN_BY_THE_AGENT
from ...core.providers.streams.responses import ResponsesStream
from ..asked import Asked
from .api import Api, Object, fit_for_history

_UNANSWERED = re.compile(rb"No tool output found for (function |custom tool )?call ([\w-]+)")
_UNKNOWN = re.compile(rb"No tool call found for function call output with call_id ([\w-]+)")
_NOT_RUN = "This call was not run."


class Responses(Api):
    history_key = "input"
    prompt_key = "instructions"
    limit_keys = ("max_output_tokens",)
    format_keys = ("text",)

    def stream(self, asked: Asked) -> ResponsesStream:
        return ResponsesStream()

    def ask_again(self, request: Object, reply: Object, results: dict[str, str]) -> Object:
        said = [
            fit_for_history(item) if item.get("type") == "function_call" else item
            for item in reply["output"]
            if item.get("type") not in RUN_BY_THE_AGENT or item.get("call_id") in results
        ]
        answers = [_output(id, text) for id, text in results.items()]
        if request.get("conversation"):
            # It has the input and the reply already, but not the calls that were text, which have no `id`.
            return {**request, "input": [*(item for item in said if "id" not in item), *answers]}
        if request.get("store") is False:
            # An item's id would be looked up, and not found.
            said = [
                {key: value for key, value in item.items() if key != "id" or item.get("type") == "reasoning"}
                for item in said
                if item.get("type") != "reasoning" or item.get("encrypted_content") or item.get("content")
            ]
        # This branches from the same previous response, so the failed attempt is never built on.
        return {**request, "input": [*_input(request), *said, *answers]}

    def may_have_more_tools(self, asked: Asked) -> bool:
        return (
            asked.value("prompt") is not None
            or asked.mentions("tools", b'"tool_search"')
            or asked.mentions("input", b'"additional_tools"')
        )

    def join(self, asked: Asked, earlier: list[Object], reply: Object, *, is_streamed: bool) -> None:
        super().join(asked, earlier, reply, is_streamed=is_streamed)
        if is_streamed and asked.value("store") is not False and not asked.value("conversation"):
            # A stream keeps the first attempt's id, so the agent's next turn must answer that attempt's calls.
            # Where it is not plain which of them a call stands for, `mend` sets that turn right instead.
            stored = _sole_calls(earlier[0])
            for name, call in _sole_calls(reply).items():
                if "id" in stored.get(name, ()):
                    call["call_id"] = stored[name]["call_id"]

    def mend(self, request: Object, error: bytes) -> Object | None:
        if not (request.get("previous_response_id") or request.get("conversation")):
            return None
        items = _input(request)
        answered = {item.get("call_id"): item for item in items if str(item.get("type")).endswith("call_output")}
        if (found := _UNANSWERED.search(error)) and (id := found[2].decode()) not in answered:
            kind = "custom_tool_call_output" if found[1] == b"custom tool " else "function_call_output"
            return {**request, "input": [{**_output(id, _NOT_RUN), "type": kind}, *items]}
        if (found := _UNKNOWN.search(error)) and (answer := answered.get(found[1].decode())):
            # The server stored this call as text. Its name is lost, but the model can see it there.
            call = {"type": "function_call", "call_id": answer["call_id"], "name": "call_above", "arguments": "{}"}
            if call not in items:
                return {**request, "input": [call, *items]}
        return None


def _sole_calls(reply: Object) -> dict[str, Object]:
    """By name, those whose tool is called once."""
    calls = [item for item in reply["output"] if item.get("type") == "function_call" and "call_id" in item]
    counts = Counter(call.get("name") for call in calls)
    return {call["name"]: call for call in calls if counts[call.get("name")] == 1}


def _output(id: str, text: str) -> Object:
    return {"type": "function_call_output", "call_id": id, "output": text}


def _input(request: Object) -> list[Object]:
    given = request.get("input") or []
    return (
        [{"role": "user", "content": given}]
        if isinstance(given, str)
        else [item for item in given if isinstance(item, dict)]
    )
