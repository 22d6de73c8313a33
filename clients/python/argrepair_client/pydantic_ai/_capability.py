"""The capability, which checks a reply's tool calls before the run acts on them."""

import asyncio
import json
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_ai import DeferredToolRequests, ModelRetry, RunContext, ToolDefinition, ToolFailed, ToolReturn
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ThinkingPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.output import OutputContext

from .._adapters import checker_for, choice_of, text_calls
from .._client import Checker, Client
from .._results import Posture, ReplyCall, ReplyResult, with_hints
from ._requests import (
    IS_ERROR,
    callable_in_text,
    definitions,
    ending_of,
    history,
    is_last_reply,
    output_tools,
    requested_model,
    response_format,
)

# The key for what the model is told of a call, which must survive a pause for approval. It is kept on the call itself,
# because `run_stream` drops a reply's metadata.
_KEY = "argrepair"


@dataclass(kw_only=True)
class _Checking(AbstractCapability[Any]):
    """Checks each reply, and has no other hook. An observing run gets only this, as the others change how it runs."""

    client: Client | None = field(default=None, repr=False)
    model: str | None = None
    posture: Posture | None = None
    observe: bool = False

    @property
    def _checker(self) -> Checker:
        return checker_for(self.client, self.posture, self.observe)

    def get_ordering(self) -> CapabilityOrdering:
        # The innermost capability is the first to see a reply.
        return CapabilityOrdering(position="innermost")

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        if not self._checker.is_off:
            with self._checker.quiet_when_observing():
                return await self._check(ctx, request_context, response)
        return response

    async def _check(
        self, ctx: RunContext[Any], request: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        tools, ending = definitions(ctx, request), ending_of(request, response)
        model = self.model or requested_model(request, response)
        if response.tool_calls:
            calls = [{"name": call.tool_name, "arguments": call.args} for call in response.tool_calls]
            checked = await asyncio.to_thread(
                self._checker.check_calls,
                calls,
                ending,
                tools,
                messages=history(ctx, request),
                confirmed=is_last_reply(request, response),
                model=model,
            )
            for call, result in zip(response.tool_calls, checked.calls, strict=True):
                _apply(call, result)
            return response
        found = await asyncio.to_thread(
            self._checker.find_text_calls,
            "".join(part.content for part in response.parts if isinstance(part, TextPart)),
            "".join(part.content for part in response.parts if isinstance(part, ThinkingPart)),
            ending,
            tools=tools,
            tool_choice=choice_of(callable_in_text(request)),
            messages=history(ctx, request),
            response_format=response_format(request),
            model=model,
        )
        if not found:
            return response
        # A question about an output costs a retry, which a text that is an output itself would not have cost.
        asked = {call.name for call in found.calls if call.handling == "ask"}
        if request.model_request_parameters.allow_text_output and asked & output_tools(request):
            return response
        return _with_text_calls(response, found)


@dataclass(kw_only=True)
class RepairCapability(_Checking):
    """Repairs each tool call in the model's reply, before the rest of the run sees it.

    `model` replaces the `provider/model` id that is sent to argrepair. With `observe`, calls are only judged.
    """

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        if self._checker.is_passive:
            return _Checking(client=self.client, model=self.model, posture=self.posture, observe=self.observe)
        return self

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        shown = _with_failure_notes(request_context.messages)
        return replace(request_context, messages=shown) if shown else request_context

    async def before_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: str | dict[str, Any]
    ) -> str | dict[str, Any]:
        if question := _stored(call, "question"):
            raise ToolFailed(question)  # unlike ModelRetry, it uses none of the tool's retries
        if error := _stored(call, "error"):
            raise ModelRetry(error)
        return args

    async def before_output_validate(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: str | dict[str, Any]
    ) -> str | dict[str, Any]:
        if (call := output_context.tool_call) and (error := _stored(call, "error") or _stored(call, "question")):
            raise ModelRetry(error)
        return output

    async def handle_deferred_tool_calls(self, ctx: RunContext[Any], *, requests: DeferredToolRequests) -> None:
        """Do nothing. Without this hook, `run_stream` asks for approval of calls that it has not validated."""

    async def after_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any], result: Any
    ) -> Any:
        hints = tuple(_stored(call, "hints") or ())
        if hints and isinstance(result, ToolReturn) and isinstance(result.return_value, str):
            return replace(result, return_value=with_hints(result.return_value, hints))
        return with_hints(result, hints) if isinstance(result, str) else result


def _apply(call: ToolCallPart, result: ReplyCall) -> None:
    """Write a result into its call. This is done in place, since `run_stream` runs the parts that it streamed."""
    if result.untouched:
        if result.failure_note:
            _store(call, failure_note=result.failure_note)
        return
    if result.handling == "ask":
        _store(call, question=result.error)
        return
    if result.arguments is None:
        _store(call, error=result.error)
        # Left empty or broken, a cut-off call would end the run before the model could be told.
        if not _is_whole(call):
            call.args = call.args_as_json_str()
        return
    if result.hints:
        _store(call, hints=list(result.hints))
    if result.status == "repaired":
        # Pydantic's strict types read text and objects differently, so keep the form that was sent.
        as_text = json.dumps(result.arguments, ensure_ascii=False)
        call.tool_name, call.args = result.name, as_text if isinstance(call.args, str) else result.arguments


def _with_text_calls(response: ModelResponse, found: ReplyResult) -> ModelResponse:
    """Add the calls that were written as text, and put the prose that is left in the place of the first text."""
    first = next((part for part in response.parts if isinstance(part, TextPart)), None)
    parts = [
        replace(part, content=found.content or "") if isinstance(part, TextPart) else part
        for part in response.parts
        if not isinstance(part, TextPart) or (part is first and found.content)
    ]
    for result, arguments in text_calls(found):
        call = ToolCallPart(result.name, arguments, result.id or "")
        _apply(call, result)
        parts.append(call)
    return replace(response, parts=parts)


def _with_failure_notes(messages: list[ModelMessage]) -> list[ModelMessage] | None:
    """Copy the history with our note after the error of each passed call that failed. Gives None if none did."""
    shown, is_changed = list(messages), False
    notes: dict[str, str | None] = {}
    for place, message in enumerate(messages):
        if isinstance(message, ModelResponse):
            notes = {call.tool_call_id: _stored(call, "failure_note") for call in message.tool_calls}
        elif any(notes.values()):
            parts = [_noted(part, notes) if isinstance(part, ToolReturnPart) else part for part in message.parts]
            shown[place], is_changed = replace(message, parts=parts), True
    return shown if is_changed else None


def _noted(result: ToolReturnPart, notes: dict[str, str | None]) -> ToolReturnPart:
    if not (IS_ERROR.get(result.outcome) and (note := notes.get(result.tool_call_id))):
        return result
    text = f"{result.model_response_str(wrap_if_error=False)}\n\n{note}"
    return replace(result, content=[text, *result.files] if result.files else text)


def _store(call: ToolCallPart, **fields: object) -> None:
    call.provider_details = {**(call.provider_details or {}), _KEY: fields}


def _stored(call: ToolCallPart, kind: str) -> Any:
    return (call.provider_details or {}).get(_KEY, {}).get(kind)


def _is_whole(call: ToolCallPart) -> bool:
    try:
        return bool(call.args_as_dict(raise_if_invalid=True))
    except (ValueError, AssertionError):
        return False
