"""The model wrapper, which checks a reply's function calls before the runner acts on them."""

import asyncio
import json
from collections import OrderedDict
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from typing import Any

from agents import (
    AgentOutputSchemaBase,
    FunctionTool,
    Handoff,
    Model,
    ModelResponse,
    ModelSettings,
    MultiProvider,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    Tool,
    TResponseInputItem,
    tool_namespace,
)
from agents.items import TResponseOutputItem, TResponseStreamEvent
from agents.tool_context import ToolContext
from openai.types.responses import ResponseFunctionToolCall

from .._adapters import default_client, model_id
from .._client import Client
from .._json import as_object
from .._results import with_hints
from ._tap import Tap
from ._tools import definitions

_REFUSED = "argrepair_refused__"
_MAX_HINTED_CALLS = 1000


@dataclass
class _Turn:
    tap: Tap
    settings: ModelSettings
    tools: list[Tool]
    output_schema: AgentOutputSchemaBase | None
    handoffs: list[Handoff[Any, Any]]

    def stop_reason(self, call: ResponseFunctionToolCall, output_tokens: int) -> str | None:
        if call.status == "incomplete":
            return call.status
        limit = self.settings.max_tokens
        return self.tap.reason or ("length" if limit and output_tokens >= limit else call.status)


class RepairModel(Model):
    """Repairs each function call in the reply of `wrapped`, a model or a model's name, before the runner sees it.

    `model` replaces the `provider/model` id that is sent to argrepair.
    """

    def __init__(self, wrapped: Model | str, *, client: Client | None = None, model: str | None = None) -> None:
        self._wrapped, self._client, self._id = wrapped, client, model
        self._name = wrapped if isinstance(wrapped, str) else None
        self._hints: OrderedDict[tuple[object, ...], tuple[str, ...]] = OrderedDict()

    @property
    def _model(self) -> Model:
        # Looked up on first use: a provider needs its API key at once, and agents are often built at import time.
        if isinstance(self._wrapped, str):
            self._wrapped = MultiProvider().get_model(self._wrapped)
        return self._wrapped

    def __getattr__(self, name: str) -> Any:
        """The runner looks for these on any model."""
        if name in ("model", "_supports_default_prompt_cache_key"):
            return getattr(self._model, name)
        raise AttributeError(name)

    def get_retry_advice(self, request: Any) -> Any:
        return self._model.get_retry_advice(request)

    async def close(self) -> None:
        if not isinstance(self._wrapped, str):
            await self._wrapped.close()

    async def _cleanup_on_run_end(self, owner: object) -> None:
        await self._model._cleanup_on_run_end(owner)

    async def get_response(
        self,
        system_instructions: str | None,
        input: str | list[TResponseInputItem],
        model_settings: ModelSettings,
        tools: list[Tool],
        output_schema: AgentOutputSchemaBase | None,
        handoffs: list[Handoff[Any, Any]],
        *more: Any,
        **keywords: Any,
    ) -> ModelResponse:
        turn = _Turn(Tap(self._model), model_settings, tools, output_schema, handoffs)
        request = (system_instructions, self._for_model(input), model_settings, _real(tools), output_schema, handoffs)
        response = await turn.tap.model.get_response(*request, *more, **keywords)
        return replace(response, output=await self._check(turn, response.output, response.usage.output_tokens))

    async def stream_response(
        self,
        system_instructions: str | None,
        input: str | list[TResponseInputItem],
        model_settings: ModelSettings,
        tools: list[Tool],
        output_schema: AgentOutputSchemaBase | None,
        handoffs: list[Handoff[Any, Any]],
        *more: Any,
        **keywords: Any,
    ) -> AsyncIterator[TResponseStreamEvent]:
        turn = _Turn(Tap(self._model), model_settings, tools, output_schema, handoffs)
        request = (system_instructions, self._for_model(input), model_settings, _real(tools), output_schema, handoffs)
        events = turn.tap.model.stream_response(*request, *more, **keywords)
        done: list[TResponseOutputItem] = []
        held: list[Any] = []
        try:
            async for event in events:
                if event.type == "response.output_item.done":
                    done.append(event.item)
                # Hold back the events that end a call: it cannot be checked until the stop reason is known.
                if event.type == "response.function_call_arguments.done" or (
                    event.type == "response.output_item.done" and event.item.type == "function_call"
                ):
                    held.append(event)
                    continue
                if event.type == "response.completed":
                    # Some providers leave the output out of the last event.
                    sent, usage = event.response.output or done, event.response.usage
                    output = await self._check(turn, sent, usage.output_tokens if usage else 0)
                    for late in _as_checked(held, output):
                        yield late
                    event = event.model_copy(update={"response": event.response.model_copy(update={"output": output})})
                yield event
        finally:
            if close := getattr(events, "aclose", None):
                await close()

    async def _check(self, turn: _Turn, sent: list[TResponseOutputItem], tokens: int) -> list[TResponseOutputItem]:
        output = list(sent)
        calls = [(place, item) for place, item in enumerate(sent) if isinstance(item, ResponseFunctionToolCall)]
        if not calls:
            return output
        tools = definitions(_real(turn.tools), turn.handoffs, turn.output_schema is not None)
        client, model = self._client or default_client(), self._id or self._model_id()
        errors: dict[str, str] = {}
        stand_ins: dict[tuple[str | None, str], FunctionTool] = {}
        for place, call in calls:
            name = call.name if call.namespace in (None, "", call.name) else f"{call.namespace}.{call.name}"
            reason = turn.stop_reason(call, tokens) if place == calls[-1][0] else None
            result = await asyncio.to_thread(
                client.repair, name, call.arguments, model=model, finish_reason=reason, tools=tools
            )
            if result.arguments is None:
                # Renamed, the call goes to a stand-in tool that returns the refusal. It can reach neither the real
                # tool nor its approval, even in a resumed run.
                errors[call.call_id] = result.error or ""
                output[place] = call = call.model_copy(update={"name": _REFUSED + call.name})
                stand_ins[call.namespace or None, call.name] = _stand_in(call, errors)
                continue
            update: dict[str, Any] = {}
            if result.status == "repaired":
                update["arguments"] = json.dumps(result.arguments, ensure_ascii=False)
            if result.name != name:
                update |= _address(result.name, turn.tools)
            output[place] = call = call.model_copy(update=update)
            self._remember(_key(call.call_id, call.name, call.arguments), result.hints)
        # Changed in place, as the runner finds tools in this same list. It builds a new one for each turn.
        turn.tools[:] = [*_real(turn.tools), *stand_ins.values()]
        return output

    def _model_id(self) -> str | None:
        if self._name and "/" in self._name:
            return self._name.removeprefix("litellm/").removeprefix("any-llm/")
        is_openai = isinstance(self._model, (OpenAIChatCompletionsModel, OpenAIResponsesModel))
        return model_id("openai" if is_openai else None, getattr(self._model, "model", None))

    def _remember(self, call: tuple[object, ...], hints: tuple[str, ...]) -> None:
        self._hints.pop(call, None)
        if hints:
            self._hints[call] = hints
        if len(self._hints) > _MAX_HINTED_CALLS:
            self._hints.popitem(last=False)

    def _for_model(self, history: str | list[TResponseInputItem]) -> str | list[TResponseInputItem]:
        """The history with its hints, and with refused calls under the names that the model used."""
        if isinstance(history, str):
            return history
        shown: list[Any] = list(history)
        hints: dict[object, tuple[str, ...]] = {}
        for place, item in enumerate(shown):
            kind = item.get("type") if isinstance(item, dict) else None
            if kind == "function_call" and item["name"].startswith(_REFUSED):
                shown[place] = _as_sent(item)
            elif kind == "function_call":
                hints[item["call_id"]] = self._hints.get(_key(item["call_id"], item["name"], item["arguments"]), ())
            elif kind == "function_call_output" and (found := hints.pop(item.get("call_id"), None)):
                shown[place] = {**item, "output": _hinted(item["output"], found)}
        return shown


def _key(*call: object) -> tuple[object, ...]:
    """The key for a call's hints. It holds a hash, since arguments can be long."""
    return call[0], hash(call)


def _real(tools: list[Tool]) -> list[Tool]:
    return [tool for tool in tools if not (isinstance(tool, FunctionTool) and tool.name.startswith(_REFUSED))]


def _stand_in(call: ResponseFunctionToolCall, errors: dict[str, str]) -> FunctionTool:
    async def answer(context: ToolContext[Any], arguments: str) -> str:
        return errors[context.tool_call_id]

    tool = FunctionTool(call.name, "Answers a refused call.", {"type": "object"}, answer, strict_json_schema=False)
    return (
        tool_namespace(name=call.namespace, description=tool.description, tools=[tool])[0] if call.namespace else tool
    )


def _address(name: str, tools: list[Tool]) -> dict[str, str | None]:
    """The `name` and `namespace` under which the runner finds a tool."""
    for tool in tools:
        if isinstance(tool, FunctionTool) and tool.qualified_name == name:
            namespace = name.removesuffix(tool.name).removesuffix(".")
            return {"name": tool.name, "namespace": namespace or (name if tool.defer_loading else None)}
    return {"name": name, "namespace": None}


def _as_sent(call: dict[str, Any]) -> dict[str, Any]:
    """Some servers reject a history that holds arguments which are no JSON object."""
    arguments = "{}" if as_object(call["arguments"]) is None else call["arguments"]
    return call | {"name": call["name"].removeprefix(_REFUSED), "arguments": arguments}


def _hinted(output: Any, hints: tuple[str, ...]) -> Any:
    if isinstance(output, str):
        return with_hints(output, hints)
    return [*output, {"type": "input_text", "text": with_hints("", hints)}]


def _as_checked(held: list[Any], output: list[TResponseOutputItem]) -> list[Any]:
    """The events that end calls, with the calls as they will run."""
    by_id = {item.call_id: item for item in output if isinstance(item, ResponseFunctionToolCall)}
    ends = [event for event in held if event.type == "response.output_item.done"]
    calls = {event.output_index: by_id[event.item.call_id] for event in ends if event.item.call_id in by_id}
    checked = []
    for event in held:
        if call := calls.get(event.output_index):
            is_end = event.type == "response.output_item.done"
            update = {"item": call} if is_end else {"name": call.name, "arguments": call.arguments}
            checked.append(event.model_copy(update=update))
    return checked
