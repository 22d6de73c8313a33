"""What argrepair must know of one pydantic-ai request and its response."""

import sys
from collections.abc import Iterator
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.messages import BaseToolReturnPart, ModelResponse, TextPart
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel

from .._adapters import definition, history_message, model_id, output_format, required_part, token_limit
from .._client import NO_REASON_GIVEN, Ending


def definitions(ctx: RunContext[Any], request: ModelRequestContext) -> list[dict[str, Any]]:
    offered = request.model_request_parameters
    # No `origin` is needed: pydantic-ai sets `additionalProperties: false` only where it rejects other keys.
    return [
        definition(tool.name, tool.parameters_json_schema, _function_of(ctx, tool.name))
        for tool in (*offered.function_tools, *offered.output_tools)
    ]


def _function_of(ctx: RunContext[Any], name: str) -> object:
    """Find a tool's function, if it has one. No public path leads there, and only its location depends on it."""
    tool: object = ((ctx.tool_manager and ctx.tool_manager.tools) or {}).get(name)
    while inner := getattr(tool, "source_tool", None):
        tool = inner
    schema = getattr(getattr(tool, "call_func", None), "__self__", None)
    return getattr(schema, "function", None)


def callable_in_text(request: ModelRequestContext) -> set[str]:
    """Name the tools for which a call written as text can be made a real one."""
    offered, settings = request.model_request_parameters, _settings(request)
    # `run_stream` hands out the first text as the run's output, and cannot take it back. Only this private field
    # tells it from the other ways to stream.
    may_be_output = request.streaming and offered.allow_text_output
    if may_be_output and not required_part(request, "_stream_reattemptable", "pydantic-ai"):
        return set()
    # A provider that holds the conversation would reject the result of a call that it never made.
    if settings.get("openai_previous_response_id") or settings.get("openai_conversation_id"):
        return set()
    choice = settings.get("tool_choice")
    if isinstance(choice, list):
        return set(choice)
    functions = getattr(choice, "function_tools", [tool.name for tool in offered.declared_function_tools])
    return {*(() if choice == "none" else functions), *(tool.name for tool in offered.output_tools)}


def _settings(request: ModelRequestContext) -> dict[str, Any]:
    return {**(request.model.settings or {}), **(request.model_settings or {})}


def response_format(request: ModelRequestContext) -> object:
    """Give True if the run's output is JSON in the reply's text, and otherwise any format that the settings have."""
    offered = request.model_request_parameters
    if offered.output_mode == "auto":  # the model chooses between text and an output tool
        _, offered = request.model.prepare_request(request.model_settings, offered)
    return offered.output_mode in ("native", "prompted", "auto") or output_format(_settings(request))


def history(request: ModelRequestContext) -> Iterator[dict[str, str]]:
    """Give the text of all that the model was sent, with its instructions."""
    for instruction in request.model_request_parameters.instruction_parts or ():
        yield history_message("system", instruction.content)
    for message in request.messages:
        if isinstance(message, ModelResponse):
            yield history_message("assistant", [part.content for part in message.parts if isinstance(part, TextPart)])
        for part in message.parts:
            if isinstance(part, BaseToolReturnPart):
                yield history_message("tool", [part.content, part.model_response_str()])
            elif part.part_kind == "user-prompt":
                items = [part.content] if isinstance(part.content, str) else part.content
                yield history_message("user", [getattr(item, "content", item) for item in items])
            elif not isinstance(message, ModelResponse):
                role = "tool" if part.part_kind == "retry-prompt" else "system"
                yield history_message(role, getattr(part, "content", None))


def ending_of(request: ModelRequestContext, response: ModelResponse) -> Ending:
    return Ending(_stop_reason(request, response), response.usage.output_tokens, token_limit(_settings(request)))


def _stop_reason(request: ModelRequestContext, response: ModelResponse) -> object:
    if response.finish_reason not in (None, "stop", "tool_call"):
        return response.finish_reason
    if response.state != "complete":
        return response.state
    # pydantic-ai drops a reason that it does not know, and keeps the provider's own word here.
    if own := (response.provider_details or {}).get("finish_reason"):
        return own
    reason = None if _invents_a_reason(request.model) else response.finish_reason
    can_break_off = request.streaming and response.provider_url is not None
    return reason or (None if can_break_off else NO_REASON_GIVEN)


def _invents_a_reason(model: Model) -> bool:
    """Whether the model says `stop` when the provider said nothing, as those for Chat Completions do."""
    if isinstance(model, WrapperModel):
        return _invents_a_reason(model.wrapped)
    if isinstance(model, FallbackModel):
        return any(map(_invents_a_reason, model.models))
    # This module needs the optional `openai` package, and no such model exists unless the program has imported it.
    openai = sys.modules.get("pydantic_ai.models.openai")
    return openai is not None and isinstance(model, openai.OpenAIChatModel)


def requested_model(request: ModelRequestContext, response: ModelResponse) -> str | None:
    # Settings name the model that was requested. A fallback chain has no single name, so use the one that answered.
    if request.model.system.startswith("fallback:"):
        return model_id(response.provider_name, response.model_name)
    return model_id(request.model.system, request.model.model_name)
