"""The tools of a LangChain model request, as definitions."""

from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain.agents.structured_output import AutoStrategy, ToolStrategy
from langchain_core.tools import BaseTool, Tool
from langchain_core.utils.function_calling import convert_to_openai_function

from .._adapters import ANY_OBJECT, definition
from ._tap import Heard


def output_tool_names(request: ModelRequest[Any]) -> set[str]:
    strategy = request.response_format
    if isinstance(strategy, AutoStrategy):
        strategy = ToolStrategy(strategy.schema)
    return {spec.name for spec in strategy.schema_specs} if isinstance(strategy, ToolStrategy) else set()


def definitions(request: ModelRequest[Any], heard: Heard, outputs: set[str]) -> list[dict[str, Any]]:
    """The request's tools, and any that later middleware gave the model."""
    found: dict[str, dict[str, Any]] = {}
    # Where a name comes twice, the tool object wins: it is what runs.
    for tool in sorted([*heard.tools, *request.tools], key=lambda tool: isinstance(tool, BaseTool)):
        if isinstance(tool, BaseTool):
            found[tool.name] = _definition(tool)
        elif isinstance(tool, dict) and isinstance(name := (spec := tool.get("function") or tool).get("name"), str):
            found[name] = definition(name, spec.get("parameters") or spec.get("input_schema") or ANY_OBJECT)
    return [tool for name, tool in found.items() if name not in outputs]


def _definition(tool: BaseTool) -> dict[str, Any]:
    source = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool
    if isinstance(tool, Tool) and (not tool.args_schema or (tool.metadata or {}).get("type") == "custom_tool"):
        return definition(tool.name, ANY_OBJECT, source)  # free text, under any key
    # No `origin` is needed: outside strict mode, LangChain never adds `additionalProperties: false` by itself.
    return definition(tool.name, convert_to_openai_function(tool).get("parameters") or ANY_OBJECT, source)
