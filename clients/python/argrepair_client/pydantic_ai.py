"""For pydantic-ai: `Agent(..., capabilities=[RepairCapability()])`."""

import asyncio
import json
from dataclasses import dataclass, field, replace
from typing import Any

from ._adapters import default_client, definition, model_id, needs_extra
from ._client import Client
from ._results import with_hints

with needs_extra("pydantic-ai"):
    from pydantic_ai import DeferredToolRequests, ModelRetry, RunContext, ToolDefinition, ToolReturn
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
    from pydantic_ai.messages import ModelResponse, ToolCallPart
    from pydantic_ai.models import ModelRequestContext
    from pydantic_ai.output import OutputContext

__all__ = ["RepairCapability"]

# The key for a call's hints or refusal, which must survive a pause for approval. They are kept on the call itself,
# because `run_stream` drops a reply's metadata.
_KEY = "argrepair"


@dataclass(kw_only=True)
class RepairCapability(AbstractCapability[Any]):
    """Repairs each tool call in the model's reply, before the rest of the run sees it.

    `model` replaces the `provider/model` id that is sent to argrepair.
    """

    client: Client | None = field(default=None, repr=False)
    model: str | None = None

    def get_ordering(self) -> CapabilityOrdering:
        # The innermost capability is the first to see a reply.
        return CapabilityOrdering(position="innermost")

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        if not response.tool_calls:
            return response
        offered = request_context.model_request_parameters
        # No `origin` is needed: pydantic-ai sets `additionalProperties: false` only where it rejects other keys.
        tools = [
            definition(tool.name, tool.parameters_json_schema, _function_of(ctx, tool.name))
            for tool in (*offered.function_tools, *offered.output_tools)
        ]
        client, model = self.client or default_client(), self.model or _model_id(request_context, response)
        for call in response.tool_calls:
            reason = _stop_reason(response) if call is response.tool_calls[-1] else None
            result = await asyncio.to_thread(
                client.repair, call.tool_name, call.args, model=model, finish_reason=reason, tools=tools
            )
            if result.arguments is None:
                _note(call, error=result.error)
                # Left empty or broken, a cut-off call would end the run before the model could be told.
                if not _is_whole(call):
                    call.args = call.args_as_json_str()
                continue
            if result.hints:
                _note(call, hints=list(result.hints))
            if result.status == "repaired":
                as_text = json.dumps(result.arguments, ensure_ascii=False)
                # Pydantic's strict types read text and objects differently, so keep the form that was sent.
                call.args = as_text if isinstance(call.args, str) else result.arguments
                # Drop the item's id, or OpenAI would replay the unrepaired call in later turns.
                call.tool_name, call.id = result.name, None
        return response

    async def before_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: str | dict[str, Any]
    ) -> str | dict[str, Any]:
        if error := _noted(call, "error"):
            raise ModelRetry(error)
        return args

    async def before_output_validate(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: str | dict[str, Any]
    ) -> str | dict[str, Any]:
        if output_context.tool_call and (error := _noted(output_context.tool_call, "error")):
            raise ModelRetry(error)
        return output

    async def handle_deferred_tool_calls(self, ctx: RunContext[Any], *, requests: DeferredToolRequests) -> None:
        """Empty on purpose: without this hook, `run_stream` asks for approval of calls that it has not validated."""

    async def after_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any], result: Any
    ) -> Any:
        hints = tuple(_noted(call, "hints") or ())
        if hints and isinstance(result, ToolReturn) and isinstance(result.return_value, str):
            return replace(result, return_value=with_hints(result.return_value, hints))
        return with_hints(result, hints) if isinstance(result, str) else result


def _note(call: ToolCallPart, **verdict: object) -> None:
    call.provider_details = {**(call.provider_details or {}), _KEY: verdict}


def _noted(call: ToolCallPart, kind: str) -> Any:
    return (call.provider_details or {}).get(_KEY, {}).get(kind)


def _is_whole(call: ToolCallPart) -> bool:
    try:
        return bool(call.args_as_dict(raise_if_invalid=True))
    except (ValueError, AssertionError):
        return False


def _stop_reason(response: ModelResponse) -> str | None:
    # A stream that broke off has no reason of its own.
    return response.finish_reason if response.state == "complete" else "incomplete"


def _model_id(request: ModelRequestContext, response: ModelResponse) -> str | None:
    # Settings name the model that was requested. A fallback chain has no single name, so use the one that answered.
    if request.model.system.startswith("fallback:"):
        return model_id(response.provider_name, response.model_name)
    return model_id(request.model.system, request.model.model_name)


def _function_of(ctx: RunContext[Any], name: str) -> object:
    """No public path leads from a tool's name to its function, so each step here may find nothing."""
    tool: object = ((ctx.tool_manager and ctx.tool_manager.tools) or {}).get(name)
    while inner := getattr(tool, "source_tool", None):
        tool = inner
    schema = getattr(getattr(tool, "call_func", None), "__self__", None)
    return getattr(schema, "function", None)
