"""One request to the model, and the check of its reply."""

import json
from dataclasses import dataclass
from typing import Any

from agents import AgentOutputSchemaBase, FunctionTool, Handoff, ModelSettings, Tool
from agents.items import TResponseOutputItem
from openai.types.responses import (
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseOutputText,
    ResponseReasoningItem,
)

from .._adapters import output_format, token_limit, tool_choice
from .._client import Checker, Ending
from .._providers import is_from_program
from .._results import ReplyCall
from ._history import History, messages
from ._refusals import real_tools, renamed, stand_ins
from ._stop_reason import StopReasonReader
from ._tools import definitions

Output = list[TResponseOutputItem]
_Results = dict[int, ReplyCall]
"""By the call's place in the output."""


@dataclass
class Exchange:
    """Holds a request to the model, and checks its reply."""

    reader: StopReasonReader
    instructions: str | None
    history: History
    settings: ModelSettings
    tools: list[Tool]
    output_schema: AgentOutputSchemaBase | None
    handoffs: list[Handoff[Any, Any]]
    keywords: dict[str, Any]

    def check(
        self, checker: Checker, model: str | None, sent: Output, tokens: int
    ) -> tuple[Output, list[tuple[ResponseFunctionToolCall, tuple[str, ...]]]]:
        """Give the items that the runner should act on, and the hints for each call that will run."""
        limit = token_limit(self.settings.extra_body, self.settings.extra_args) or self.settings.max_tokens
        output, results = self._ask(checker, model, sent, Ending(self.reader.reason(), tokens, limit))
        refused, hints = [], []
        for place, result in results.items():
            call = output[place]
            if result.untouched or not isinstance(call, ResponseFunctionToolCall):
                continue
            if result.arguments is None:
                output[place] = call = renamed(call)
                refused.append((call, result.error or ""))
                continue
            output[place] = call = self._repaired(call, result)
            tool = self._function(result.name)
            is_parsed = is_from_program(call) or (tool and tool.output_json_schema is not None)
            hints.append((call, () if is_parsed else result.hints))
        if refused:
            # Changed in place, as the runner finds tools in this same list. It builds a new one for each turn.
            self.tools[:] = [*real_tools(self.tools), *stand_ins(refused)]
        return output, hints

    def _response_format(self) -> object:
        has_output_type = self.output_schema is not None and not self.output_schema.is_plain_text()
        return has_output_type or output_format(self.settings.extra_body, self.settings.extra_args)

    def _ask(self, checker: Checker, model: str | None, sent: Output, ending: Ending) -> tuple[Output, _Results]:
        tools = definitions(real_tools(self.tools), self.handoffs, self.output_schema is not None)
        calls = {place: item for place, item in enumerate(sent) if isinstance(item, ResponseFunctionToolCall)}
        if calls:
            neutral = [
                {"name": _qualified(call), "arguments": call.arguments, "status": call.status}
                for call in calls.values()
            ]
            return list(sent), dict(
                zip(calls, checker.check_calls(neutral, ending, tools, model=model).calls, strict=True)
            )
        # A provider that holds the conversation would reject the result of a call that it never made.
        if self.keywords.get("previous_response_id") or self.keywords.get("conversation_id"):
            return sent, {}
        if not all(isinstance(item, (ResponseOutputMessage, ResponseReasoningItem)) for item in sent):
            return sent, {}  # it has a call of another kind
        choice = self.settings.tool_choice
        found = checker.find_text_calls(
            "".join(part.text for item in sent for part in _texts(item)),
            "".join(_reasoning(item) for item in sent if isinstance(item, ResponseReasoningItem)),
            ending,
            tools=[tool for tool in tools if self._takes_direct_calls(tool["name"])],
            messages=messages(self.instructions, self.history),
            response_format=self._response_format(),
            tool_choice=tool_choice(choice) if choice is None or isinstance(choice, str) else "none",
            model=model,
        )
        if not found:
            return sent, {}
        output, results = _with_prose(sent, found.content or ""), {}
        for result in found.calls:
            if not result.untouched:
                results[len(output)] = result
                arguments = json.dumps(result.arguments or {}, ensure_ascii=False)
                fields = {"call_id": result.id, "arguments": arguments, **self._address(result.name)}
                present = {key: value for key, value in fields.items() if value is not None}
                output.append(ResponseFunctionToolCall.model_validate({"type": "function_call", **present}))
        return output, results

    def _repaired(self, call: ResponseFunctionToolCall, result: ReplyCall) -> ResponseFunctionToolCall:
        update: dict[str, Any] = {}
        if result.status == "repaired":
            update["arguments"] = json.dumps(result.arguments, ensure_ascii=False)
        if result.name != _qualified(call):
            address = self._address(result.name)
            # A field that is set is sent in later requests, even as null.
            update |= address if address["namespace"] or call.namespace else {"name": address["name"]}
        return call.model_copy(update=update) if update else call

    def _function(self, name: str) -> FunctionTool | None:
        functions = (tool for tool in self.tools if isinstance(tool, FunctionTool))
        return next((tool for tool in functions if tool.qualified_name == name), None)

    def _takes_direct_calls(self, name: str) -> bool:
        """Whether the model itself may call a tool. The runner ends the run if it calls one that is for programs."""
        tool = self._function(name)
        return not tool or "direct" in (tool.allowed_callers or ["direct"])

    def _address(self, name: str) -> dict[str, str | None]:
        """Give the `name` and `namespace` under which the runner finds a tool."""
        if not (tool := self._function(name)):
            return {"name": name, "namespace": None}
        namespace = name.removesuffix(tool.name).removesuffix(".")
        return {"name": tool.name, "namespace": namespace or (name if tool.defer_loading else None)}


def _qualified(call: ResponseFunctionToolCall) -> str:
    return call.name if call.namespace in (None, "", call.name) else f"{call.namespace}.{call.name}"


def _texts(item: TResponseOutputItem) -> list[ResponseOutputText]:
    parts = item.content if isinstance(item, ResponseOutputMessage) else ()
    return [part for part in parts if isinstance(part, ResponseOutputText)]


def _reasoning(item: ResponseReasoningItem) -> str:
    """Get an item's reasoning, which for Chat Completions the SDK keeps as a summary."""
    return "".join(part.text for part in item.content or item.summary)


def _with_prose(sent: Output, prose: str) -> Output:
    """Put `prose` in the place of the first text, and drop the other texts."""
    output: Output = []
    for item in sent:
        if not (texts := _texts(item)):
            output.append(item)
        elif prose:
            output.append(item.model_copy(update={"content": [texts[0].model_copy(update={"text": prose})]}))
            prose = ""
    return output
