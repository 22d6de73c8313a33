"""One request to the model, and the check of its reply."""

import json
from dataclasses import dataclass, replace
from typing import Any

from agents import AgentOutputSchemaBase, FunctionTool, Handoff, ModelSettings, Tool
from agents.items import TResponseOutputItem
from openai.types.responses import (
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseOutputText,
    ResponseReasoningItem,
)

from .._adapters import choice_of, output_format, text_calls, token_limit, tool_choice
from .._client import Checker, Ending
from .._providers import is_from_program, qualified
from .._results import ReplyCall
from ._history import FAILED, History, Note, items_of, messages
from ._questions import Judged, Output
from ._refusals import real_tools, renamed, stand_ins
from ._stop_reason import StopReasonReader
from ._tools import definitions, plain_tools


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
    more: tuple[Any, ...]
    keywords: dict[str, Any]

    @property
    def arguments(self) -> tuple[Any, ...]:
        """The request's positional arguments, as the wrapped model takes them."""
        tools = real_tools(self.tools)
        return self.instructions, self.history, self.settings, tools, self.output_schema, self.handoffs, *self.more

    def followed_by(self, items: list[Any], reader: StopReasonReader) -> "Exchange":
        return replace(self, reader=reader, history=[*items_of(self.history), *items])

    def judge(self, checker: Checker, model: str | None, sent: Output, tokens: int) -> Judged:
        limit = token_limit(self.settings.extra_body, self.settings.extra_args) or self.settings.max_tokens
        ending = Ending(self.reader.reason(), tokens, limit)
        request: dict[str, Any] = {
            "tools": self._definitions(),
            "messages": messages(self.instructions, self.history, plain_tools(self.tools)),
            "model": model,
        }
        calls = {place: item for place, item in enumerate(sent) if isinstance(item, ResponseFunctionToolCall)}
        if not calls:
            return self._judge_text(checker, sent, ending, request)
        neutral = [
            {"name": _qualified(call), "arguments": call.arguments, "status": call.status} for call in calls.values()
        ]
        # The provider would add a question to its stored conversation, which would then have two results for a call.
        cannot_ask = bool(self.keywords.get("conversation_id"))
        results = checker.check_calls(neutral, ending, confirmed=cannot_ask, **request).calls
        return Judged(sent, dict(zip(calls, zip(calls.values(), results, strict=True), strict=True)))

    def apply(self, judged: Judged) -> tuple[Output, list[tuple[ResponseFunctionToolCall, Note]]]:
        """Give the items that the runner should act on, and the note for each call that goes on."""
        output, refused, notes = list(judged.output), [], []
        for place, (call, result) in judged.calls.items():
            if error := self._error(call, result):
                output[place] = call = renamed(call)
                refused.append((call, error))
                continue
            output[place] = call = call if result.untouched else self._repaired(call, result)
            tool = self._function(result.name)
            is_parsed = is_from_program(call) or (tool and tool.output_json_schema is not None)
            note = Note(on_failure=result.failure_note) if result.untouched else Note(result.hints)
            notes.append((call, Note() if is_parsed else note))
        if refused:
            # Changed in place, as the runner finds tools in this same list. It builds a new one for each turn.
            self.tools[:] = [*real_tools(self.tools), *stand_ins(refused)]
        return output, notes

    def _error(self, call: ResponseFunctionToolCall, result: ReplyCall) -> str | None:
        """Give the result of a call that is answered here, and does not go on."""
        if not result.untouched:
            return result.error
        # The runner would end the run over a name that it cannot find.
        if result.failure_note and all(tool["name"] != _qualified(call) for tool in self._definitions()):
            return f"{FAILED} There is no tool named {_qualified(call)}.\n\n{result.failure_note}"
        return None

    def _definitions(self) -> list[dict[str, Any]]:
        return definitions(real_tools(self.tools), self.handoffs, self.output_schema is not None)

    def _response_format(self) -> object:
        has_output_type = self.output_schema is not None and not self.output_schema.is_plain_text()
        return has_output_type or output_format(self.settings.extra_body, self.settings.extra_args)

    def _judge_text(self, checker: Checker, sent: Output, ending: Ending, request: dict[str, Any]) -> Judged:
        found = checker.find_text_calls(
            "".join(part.text for item in sent for part in _texts(item)),
            "".join(_reasoning(item) for item in sent if isinstance(item, ResponseReasoningItem)),
            ending,
            response_format=self._response_format(),
            tool_choice=self._choice_for_text(sent, request["tools"]),
            **request,
        )
        if not found:
            return Judged(sent, {})
        output, calls = _with_prose(sent, found.content or ""), {}
        for result, arguments in text_calls(found):
            fields = {"call_id": result.id, "arguments": arguments, **self._address(result.name)}
            present = {key: value for key, value in fields.items() if value is not None}
            call = ResponseFunctionToolCall.model_validate({"type": "function_call", **present})
            calls[len(output)] = call, result
            output.append(call)
        return Judged(output, calls)

    def _choice_for_text(self, sent: Output, tools: list[dict[str, Any]]) -> object:
        """Give the tool choice that says which calls in text can be made real ones."""
        # A provider that holds the conversation would reject the result of a call that it never made.
        is_held = self.keywords.get("previous_response_id") or self.keywords.get("conversation_id")
        has_other_call = not all(isinstance(item, (ResponseOutputMessage, ResponseReasoningItem)) for item in sent)
        if is_held or has_other_call:
            return "none"
        is_free = tool_choice(self.settings.tool_choice) in (None, "auto", "required")
        names = (tool["name"] for tool in tools if is_free or tool["name"] == self.settings.tool_choice)
        return choice_of(filter(self._takes_direct_calls, names))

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
    return qualified(call.name, call.namespace)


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
