"""What argrepair must know of one pydantic-ai request and its response."""

import sys
from collections.abc import Iterator
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.messages import BaseToolReturnPart, ModelResponse, TextPart
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel

from .._adapters import (
    definition,
    history_message,
    history_reply,
    history_result,
    model_id,
    output_format,
    required_part,
    token_limit,
)
from .._client import NO_REASON_GIVEN, Ending

# Whether the tool failed, by a result's outcome. After any other outcome it never finished.
IS_ERROR = {"success": False, "failed": True, "retried": True}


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
    if _text_ends_the_run(request):
        return set()
    # A provider that holds the conversation would reject the result of a call that it never made.
    if settings.get("openai_previous_response_id") or settings.get("openai_conversation_id"):
        return set()
    choice = settings.get("tool_choice")
    if isinstance(choice, list):
        return set(choice)
    functions = getattr(choice, "function_tools", [tool.name for tool in offered.declared_function_tools])
    return {*(() if choice == "none" else functions), *output_tools(request)}


def _text_ends_the_run(request: ModelRequestContext) -> bool:
    """Whether this is `run_stream`, which hands out the first text as the run's output and cannot take it back."""
    may_be_output = request.streaming and request.model_request_parameters.allow_text_output
    # Only this private field tells it from the other ways to stream.
    return may_be_output and not required_part(request, "_stream_reattemptable", "pydantic-ai")


def output_tools(request: ModelRequestContext) -> set[str]:
    return {tool.name for tool in request.model_request_parameters.output_tools}


def is_last_reply(request: ModelRequestContext, response: ModelResponse) -> bool:
    """Whether the reply has the run's output, so that a question would go unanswered or cost one of its retries."""
    if not output_tools(request).isdisjoint(call.tool_name for call in response.tool_calls):
        return True
    return any(isinstance(part, TextPart) for part in response.parts) and _text_ends_the_run(request)


def _settings(request: ModelRequestContext) -> dict[str, Any]:
    return {**(request.model.settings or {}), **(request.model_settings or {})}


def response_format(request: ModelRequestContext) -> object:
    """Give True if the run's output is JSON in the reply's text, and otherwise any format that the settings have."""
    offered = request.model_request_parameters
    if offered.output_mode == "auto":  # the model chooses between text and an output tool
        _, offered = request.model.prepare_request(request.model_settings, offered)
    return offered.output_mode in ("native", "prompted", "auto") or output_format(_settings(request))


def history(ctx: RunContext[Any], request: ModelRequestContext) -> Iterator[dict[str, Any]]:
    """Give the instructions, the text of what hooks added to the request, and then the run's own messages.

    Only those show the calls as they were written, since pydantic-ai defuses special tokens in what it sends.
    """
    for instruction in request.model_request_parameters.instruction_parts or ():
        yield history_message("system", instruction.content)
    known = {id(part) for message in ctx.messages for part in message.parts}
    sent = (part for message in request.messages if not isinstance(message, ModelResponse) for part in message.parts)
    yield from (_as_text(part) for part in sent if id(part) not in known)
    for message in ctx.messages:
        if isinstance(message, ModelResponse):
            calls = ((call.tool_call_id, call.tool_name, call.args) for call in message.tool_calls)
            yield history_reply([part.content for part in message.parts if isinstance(part, TextPart)], calls)
        for part in message.parts:
            if isinstance(part, BaseToolReturnPart):
                yield history_result(part.tool_call_id, _content(part), is_error=IS_ERROR.get(part.outcome))
            elif not isinstance(message, ModelResponse):
                yield _as_text(part)


def _as_text(part: Any) -> dict[str, Any]:
    is_heard = part.part_kind in ("user-prompt", "retry-prompt", "tool-return")
    return history_message("user" if is_heard else "system", _content(part))


def _content(part: Any) -> object:
    content = getattr(part, "content", None)
    if isinstance(content, str):
        return content
    if isinstance(part, BaseToolReturnPart):
        return [content, part.model_response_str()]
    return [getattr(item, "content", item) for item in content or ()] if part.part_kind == "user-prompt" else content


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
