"""The capability, which checks a reply's tool calls before the run acts on them."""

import asyncio
import json
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_ai import DeferredToolRequests, ModelRetry, RunContext, ToolDefinition, ToolReturn
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.messages import ModelResponse, TextPart, ThinkingPart, ToolCallPart
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.output import OutputContext

from .._adapters import checker_for
from .._client import Checker, Client
from .._results import Posture, ReplyCall, ReplyResult, with_hints
from ._requests import callable_in_text, definitions, ending_of, history, requested_model, response_format

# The key for a call's hints or refusal, which must survive a pause for approval. They are kept on the call itself,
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
            checked = await asyncio.to_thread(self._checker.check_calls, calls, ending, tools, model=model)
            for call, result in zip(response.tool_calls, checked.calls, strict=True):
                if not result.untouched:
                    _apply(call, result)
            return response
        allowed = callable_in_text(request)
        found = await asyncio.to_thread(
            self._checker.find_text_calls,
            "".join(part.content for part in response.parts if isinstance(part, TextPart)),
            "".join(part.content for part in response.parts if isinstance(part, ThinkingPart)),
            ending,
            tools=[tool for tool in tools if tool["name"] in allowed],
            messages=history(request),
            response_format=response_format(request),
            model=model,
        )
        return _with_text_calls(response, found) if found else response


@dataclass(kw_only=True)
class RepairCapability(_Checking):
    """Repairs each tool call in the model's reply, before the rest of the run sees it.

    `model` replaces the `provider/model` id that is sent to argrepair. With `observe`, calls are only judged.
    """

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        if self._checker.is_passive:
            return _Checking(client=self.client, model=self.model, posture=self.posture, observe=self.observe)
        return self

    async def before_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: str | dict[str, Any]
    ) -> str | dict[str, Any]:
        if error := _stored(call, "error"):
            raise ModelRetry(error)
        return args

    async def before_output_validate(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: str | dict[str, Any]
    ) -> str | dict[str, Any]:
        if output_context.tool_call and (error := _stored(output_context.tool_call, "error")):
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
    for result in found.calls:
        if not result.untouched:
            call = ToolCallPart(result.name, json.dumps(result.arguments or {}, ensure_ascii=False), result.id or "")
            _apply(call, result)
            parts.append(call)
    return replace(response, parts=parts)


def _store(call: ToolCallPart, **fields: object) -> None:
    call.provider_details = {**(call.provider_details or {}), _KEY: fields}


def _stored(call: ToolCallPart, kind: str) -> Any:
    return (call.provider_details or {}).get(_KEY, {}).get(kind)


def _is_whole(call: ToolCallPart) -> bool:
    try:
        return bool(call.args_as_dict(raise_if_invalid=True))
    except (ValueError, AssertionError):
        return False
