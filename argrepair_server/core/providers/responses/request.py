"""Requests of Responses. Its server may keep the conversation, and then wants an output for every stored call."""

import re
from collections import Counter

from ..api import Api, fit_for_history
from ..request import RawRequest
from ..stream import Object
from .stream import ResponsesReader, ResponsesWriter
from .turn import RUN_BY_THE_AGENT, ResponsesTurn

_UNANSWERED = re.compile(rb"No tool output found for (function |custom tool )?call ([\w-]+)")
_UNKNOWN = re.compile(rb"No tool call found for function call output with call_id ([\w-]+)")
_NOT_RUN = "This call was not run."


class ResponsesApi(Api):
    endings = ("/responses",)
    turn = ResponsesTurn
    writer = ResponsesWriter
    output_key = "output"
    history_key = "input"
    prompt_key = "instructions"
    limit_keys = ("max_output_tokens",)
    format_keys = ("text",)

    def reader(self, request: RawRequest) -> ResponsesReader:
        return ResponsesReader()

    def why_unrepaired(self, request: RawRequest) -> str | None:
        if request.raw("background") == b"true" and self.lists_tools(request) and not self.is_streamed(request):
            return "the request has tools and runs in the background, so its reply is fetched later"
        return super().why_unrepaired(request)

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

    def may_have_more_tools(self, request: RawRequest) -> bool:
        return (
            request.value("prompt") is not None
            or b'"tool_search"' in request.raw("tools")
            or b'"additional_tools"' in request.raw("input")
        )

    def join(self, request: RawRequest, earlier: list[Object], reply: Object) -> None:
        super().join(request, earlier, reply)
        if self.is_streamed(request):
            reply["output"] = [item for item in earlier[0]["output"] if item.get("type") == "message"] + reply["output"]
        if self.is_streamed(request) and request.value("store") is not False and not request.value("conversation"):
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
    """The calls whose tool is called only once, by name."""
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
