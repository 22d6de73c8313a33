"""A refused call is renamed, and goes to a stand-in tool that returns the refusal.

It can then reach neither the real tool nor its approval, even in a resumed run.
"""

import json
from typing import Any

from agents import FunctionTool, Tool, tool_namespace
from agents.tool_context import ToolContext
from openai.types.responses import ResponseFunctionToolCall

from .._adapters import REFUSED
from .._providers import is_from_program


def real_tools(tools: list[Tool]) -> list[Tool]:
    return [tool for tool in tools if not (isinstance(tool, FunctionTool) and tool.name.startswith(REFUSED))]


def renamed(call: ResponseFunctionToolCall) -> ResponseFunctionToolCall:
    return call.model_copy(update={"name": REFUSED + call.name})


def stand_ins(refused: list[tuple[ResponseFunctionToolCall, str]]) -> list[FunctionTool]:
    """Build the tools that answer these renamed calls, each with its error."""
    # A program parses the result, so it gets the error in the form that the SDK gives its own.
    errors = {call.call_id: json.dumps({"error": error}) if is_from_program(call) else error for call, error in refused}

    async def answer(context: ToolContext[Any], arguments: str) -> str:
        return errors[context.tool_call_id]

    tools = []
    for namespace, name in dict.fromkeys((call.namespace or None, call.name) for call, _ in refused):
        tool = FunctionTool(
            name,
            "Answers a refused call.",
            {"type": "object"},
            answer,
            strict_json_schema=False,
            allowed_callers=["direct", "programmatic"],
        )
        tools += tool_namespace(name=namespace, description=tool.description, tools=[tool]) if namespace else [tool]
    return tools
