"""Requests of Responses. Its server may keep the conversation, and then wants an output for every stored call."""

import re
from collections import Counter

from ..api import Api, fit_for_history
from ..deltas import give_ids
from ..request import RawRequest
from ..stream import Object
from .stream import ResponsesReader, ResponsesWriter
from .turn import RUN_BY_THE_AGENT, ResponsesTurn, before_the_calls, without_last_reasoning

_UNANSWERED = re.compile(rb"No tool output found for (function |custom tool )?call ([\w-]+)")
_UNKNOWN = re.compile(rb"No tool call found for (?:function|custom tool) call output with call_id ([\w-]+)")
_ALONE = re.compile(rb"Item '([\w-]+)' of type '(\w+)' was provided without its required")
_ANSWERED_IN_TEXT = ("function_call", "custom_tool_call")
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

    def ask_again(self, request: Object, reply: Object, results: list[str]) -> Object:
        calls = [item for item in reply["output"] if item.get("type") in RUN_BY_THE_AGENT]
        give_ids(calls, "call_id", reply.get("id"))
        answers = [
            _output(call["type"], call["call_id"], text)
            for call, text in zip(calls, results, strict=False)
            if call["type"] in _ANSWERED_IN_TEXT
        ] or [{"role": "user", "content": "\n\n".join(results)}]
        said = [
            fit_for_history(item) if item.get("type") == "function_call" else item
            for item in reply["output"]
            if item.get("type") in _ANSWERED_IN_TEXT or item.get("type") not in RUN_BY_THE_AGENT
        ]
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

    def repeat(self, request: Object) -> Object:
        return {**request, "input": []} if request.get("conversation") else request

    def may_have_more_tools(self, request: RawRequest) -> bool:
        return (
            request.value("prompt") is not None
            or b'"tool_search"' in request.raw("tools")
            or b'"additional_tools"' in request.raw("input")
        )

    def join(self, request: RawRequest, earlier: list[Object], reply: Object, replaced: list[Object]) -> None:
        first = earlier[0]["output"]
        between = [[item for item in other["output"] if item.get("type") != "message"] for other in earlier[1:]]
        kept = [item for items in (first, *between) for item in items if item.get("type") in RUN_BY_THE_AGENT]
        if not (kept or self.is_streamed(request)):
            # The agent gets the last try's id, and the server has that try as it is here.
            rests = map(without_last_reasoning, (first, *between))
            reply["output"] = [item for items in rests for item in items] + reply["output"]
            return
        # The agent gets the first try's id, so the server takes what it sends back for that try's items.
        reply["id"] = earlier[0].get("id")
        later = [item for items in (*between, reply["output"]) for item in _without_reasoning(items)]
        calls = [item for item in later if item.get("type") in RUN_BY_THE_AGENT]
        if request.value("conversation"):
            for call in kept:
                call["call_id"] = None  # the conversation has our answer under that id
        else:
            _take_over_ids(calls, replaced)
        give_ids([*(item for item in first if item.get("type") in RUN_BY_THE_AGENT), *calls], "call_id", reply["id"])
        others = [item for item in later if item.get("type") not in RUN_BY_THE_AGENT]
        reply["output"] = before_the_calls(first + calls, others)

    def mend(self, request: Object, error: bytes) -> Object | None:
        if found := _ALONE.search(error):
            return _without_item(request, found[1].decode(), is_reasoning=found[2] == b"reasoning")
        if not (request.get("previous_response_id") or request.get("conversation")):
            return None
        items = _input(request)
        answered = {item.get("call_id"): item for item in items if str(item.get("type")).endswith("call_output")}
        if (found := _UNANSWERED.search(error)) and (id := found[2].decode()) not in answered:
            kind = "custom_tool_call" if found[1] == b"custom tool " else "function_call"
            return {**request, "input": [_output(kind, id, _NOT_RUN), *items]}
        if (found := _UNKNOWN.search(error)) and (answer := answered.get(found[1].decode())):
            # The server stored this call as text, or under another id. Its name is lost, but the model can see it.
            kind = answer["type"].removesuffix("_output")
            call = {"type": kind, "call_id": answer["call_id"], "name": "call_above"}
            call |= {"input": ""} if kind == "custom_tool_call" else {"arguments": "{}"}
            if call not in items:
                return {**request, "input": [call, *items]}
        return None


def _without_reasoning(items: list[Object]) -> list[Object]:
    """Drop the reasoning that led to prose or to the agent's calls. Those get new ids, as the stored ones need it."""
    rest: list[Object] = []
    is_parted = False
    for item, following in zip(items, [*items[1:], {}], strict=False):
        if item.get("type") == "reasoning" and following.get("type") in (None, "message", *RUN_BY_THE_AGENT):
            is_parted = True
        elif is_parted and item.get("id") and item.get("type") in ("message", *RUN_BY_THE_AGENT):
            rest.append({**item, "id": f"{item['id'][:56]}_retry"})
        else:
            rest.append(item)
    return rest


def _take_over_ids(calls: list[Object], replaced: list[Object]) -> None:
    """Give each call the ids of the stored one that it plainly stands for. For others, `mend` sets things right."""
    stored = _sole_calls(replaced)
    for name, call in _sole_calls(calls).items():
        if "id" in stored.get(name, ()):
            call |= {"id": stored[name]["id"], "call_id": stored[name]["call_id"]}


def _sole_calls(items: list[Object]) -> dict[str, Object]:
    """The calls whose tool is called only once, by name."""
    calls = [item for item in items if item.get("type") == "function_call" and "call_id" in item]
    counts = Counter(call.get("name") for call in calls)
    return {call["name"]: call for call in calls if counts[call.get("name")] == 1}


def _without_item(request: Object, id: str, *, is_reasoning: bool) -> Object | None:
    """Take out reasoning that has lost the item after it, or the id of an item that has lost its reasoning."""
    items = _input(request)
    if not any(item.get("id") == id for item in items):
        return None
    rest = [item for item in items if not (is_reasoning and item.get("id") == id)]
    return {**request, "input": [{key: it for key, it in item.items() if (key, it) != ("id", id)} for item in rest]}


def _output(kind: str, id: str, text: str) -> Object:
    return {"type": f"{kind}_output", "call_id": id, "output": text}


def _input(request: Object) -> list[Object]:
    given = request.get("input") or []
    return (
        [{"role": "user", "content": given}]
        if isinstance(given, str)
        else [item for item in given if isinstance(item, dict)]
    )
