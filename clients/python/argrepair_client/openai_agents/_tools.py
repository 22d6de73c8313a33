"""The OpenAI Agents SDK's tools and handoffs, as definitions."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from agents import ApplyPatchTool, FunctionTool, Handoff, Tool, UserError
from agents.function_schema import function_schema

from .._adapters import ANY_OBJECT, definition


def definitions(tools: list[Tool], handoffs: list[Handoff[Any, Any]], has_output_type: bool) -> list[dict[str, Any]]:
    # The runner accepts these two function calls without a function tool.
    implied = ["json_tool_call"] * has_output_type + [tool.name for tool in tools if isinstance(tool, ApplyPatchTool)]
    found = [definition(name, ANY_OBJECT) for name in implied]
    found += [_definition(tool) for tool in tools if isinstance(tool, FunctionTool)]
    found += [definition(handoff.tool_name, _handoff_schema(handoff.input_json_schema)) for handoff in handoffs]
    return list({tool["name"]: tool for tool in found}.values())


def _definition(tool: FunctionTool) -> dict[str, Any]:
    """Define a tool by its function's own schema, since the strict one forbids calls that the function accepts."""
    function, schema = getattr(tool, "__wrapped__", None), tool.params_json_schema
    if function is not None and tool.strict_json_schema:
        try:
            loose = _loose_schema(function)
        except (TypeError, NameError, ValueError, UserError):
            loose = schema
        if loose.get("properties", {}).keys() == schema.get("properties", {}).keys():
            schema = loose
    return definition(tool.qualified_name, schema, function)


@functools.lru_cache(maxsize=1024)
def _loose_schema(function: Callable[..., Any]) -> dict[str, Any]:
    made = function_schema(function, name_override="tool", use_docstring_info=False, strict_json_schema=False)
    return made.params_json_schema


def _handoff_schema(schema: dict[str, Any]) -> Mapping[str, Any]:
    """Loosen a handoff's strict schema. One without input ignores its arguments."""
    return _without_required_defaults(schema) if schema.get("properties") else ANY_OBJECT


def _without_required_defaults(schema: dict[str, Any]) -> dict[str, Any]:
    def has_default(field: Any) -> bool:
        # Strict mode erases a default of None.
        return isinstance(field, dict) and ("default" in field or {"type": "null"} in field.get("anyOf", ()))

    loose, properties = dict(schema), schema.get("properties", {})
    if "required" in schema:
        loose["required"] = [key for key in schema["required"] if not has_default(properties.get(key))]
    if "$defs" in schema:
        loose["$defs"] = {name: _without_required_defaults(part) for name, part in schema["$defs"].items()}
    return loose


def plain_tools(tools: list[Tool]) -> set[str]:
    """Name the tools that `function_tool` made with the default error function. Only a private field shows that."""
    functions = (tool for tool in tools if isinstance(tool, FunctionTool) and hasattr(tool, "__wrapped__"))
    return {tool.qualified_name for tool in functions if getattr(tool, "_use_default_failure_error_function", False)}
