"""The middleware, which checks a reply's tool calls before the agent acts on them."""

import asyncio
import json
import uuid
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, hook_config
from langchain_core.messages import AIMessage, BaseMessage, InvalidToolCall, ToolCall, ToolMessage

from .._adapters import ANY_OBJECT, default_client, definition
from .._client import Client
from .._results import Result
from ._messages import NOTES, for_model, with_calls
from ._tap import Tap, listening
from ._tools import definitions, output_tool_names

_REASON_KEYS = ("finish_reason", "done_reason", "stop_reason", "stopReason", "status")


class RepairMiddleware(AgentMiddleware[Any, Any, Any]):
    """Repairs each tool call in the model's reply, before it enters the agent's state. List it first.

    `model` replaces the `provider/model` id that is sent to argrepair.
    """

    def __init__(self, *, client: Client | None = None, model: str | None = None) -> None:
        self._client, self._model = client, model

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        with listening() as tap:
            response = handler(request.override(messages=for_model(request.messages)))
        return self._check(request, response, tap)

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        with listening() as tap:
            response = await handler(request.override(messages=for_model(request.messages)))
        return await asyncio.to_thread(self._check, request, response, tap)

    @hook_config(can_jump_to=["model"])
    def after_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        """Go back to the model if every call was refused. The agent would take a reply without calls as final."""
        reply = _last_reply(state["messages"])
        if reply and not reply.tool_calls and reply.response_metadata.get(NOTES, {}).get("refused"):
            return {"jump_to": "model"}
        return None

    @hook_config(can_jump_to=["model"])
    async def aafter_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return self.after_model(state, runtime)

    def _check(self, request: ModelRequest[Any], response: ModelResponse[Any], tap: Tap) -> ModelResponse[Any]:
        reply = _last_reply(response.result)
        if reply is None or not (reply.tool_calls or reply.invalid_tool_calls):
            return response
        outputs = output_tool_names(request)
        calls: list[ToolCall] = []
        refused: list[InvalidToolCall] = []
        answers: dict[str, ToolMessage] = {}
        hints = {}
        structured = response.structured_response
        for call, sent, result in self._repair_each(request, reply, tap, outputs):
            call_id = call["id"] or f"call_{uuid.uuid4().hex}"
            if result.arguments is not None:
                calls.append(ToolCall(type="tool_call", id=call_id, name=result.name, args=result.arguments))
                if result.hints:
                    hints[call_id] = list(result.hints)
                continue
            # Listed as invalid, a call is neither approved nor run: those steps read only `tool_calls`.
            name, text = call["name"], sent if isinstance(sent, str) else json.dumps(sent, ensure_ascii=False)
            refused.append(
                InvalidToolCall(type="invalid_tool_call", id=call_id, name=name, args=text, error=result.error)
            )
            answers[call_id] = ToolMessage(result.error, tool_call_id=call_id, name=name, status="error")
            structured = None if name in outputs else structured
        checked = with_calls(reply, calls, refused)
        if refused or hints:
            checked.response_metadata = {**reply.response_metadata, NOTES: {"refused": list(answers), "hints": hints}}
        messages: list[BaseMessage] = [
            checked if message is reply else message
            for message in response.result
            if not (isinstance(message, ToolMessage) and message.tool_call_id in answers)
        ]
        return ModelResponse(result=[*messages, *answers.values()], structured_response=structured)

    def _repair_each(
        self, request: ModelRequest[Any], reply: AIMessage, tap: Tap, outputs: set[str]
    ) -> list[tuple[ToolCall | InvalidToolCall, object, Result]]:
        """Each call, with the arguments that were checked and the verdict."""
        calls: list[ToolCall | InvalidToolCall] = [*reply.tool_calls, *reply.invalid_tool_calls]
        heard = tap.heard({call["id"] for call in calls})
        is_in_order = all(call["id"] in heard.ids for call in calls)
        if is_in_order:
            calls.sort(key=lambda call: heard.ids.index(call["id"]))
        last = [calls[-1]]
        # Only the last call can be cut off, but valid and invalid calls come in separate lists, which hides their
        # order. A call cut off before its arguments parses as a valid {}, so that one may be the last too.
        if not is_in_order and reply.tool_calls and not reply.tool_calls[-1]["args"]:
            last.append(reply.tool_calls[-1])
        client, tools = self._client or default_client(), definitions(request, heard, outputs)
        verdicts: list[tuple[ToolCall | InvalidToolCall, object, Result]] = []
        for call in calls:
            name, sent = call["name"] or "", heard.arguments(call["id"], call["args"] or {})
            # LangChain has already read a structured output, so it can be refused but no longer changed.
            result = client.repair(
                name,
                sent,
                model=self._model or heard.model,
                finish_reason=_stop_reason(reply) if any(call is other for other in last) else None,
                posture="off" if name in outputs else None,
                tools=[definition(name, ANY_OBJECT)] if name in outputs else tools,
            )
            verdicts.append((call, sent, result))
        return verdicts


def _last_reply(messages: list[Any]) -> AIMessage | None:
    return next((message for message in reversed(messages) if isinstance(message, AIMessage)), None)


def _stop_reason(reply: AIMessage) -> object:
    return next((reason for key in _REASON_KEYS if (reason := reply.response_metadata.get(key))), None)
