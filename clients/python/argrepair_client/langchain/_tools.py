"""The tools of a LangChain model request, as definitions."""

from collections.abc import Iterable
from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain.agents.structured_output import AutoStrategy, OutputToolBinding, ToolStrategy
from langchain_core.tools import BaseTool, Tool
from langchain_core.utils.function_calling import convert_to_openai_function

from .._adapters import ANY_OBJECT, definition
from ._recorder import Recording


def output_tools(request: ModelRequest[Any]) -> dict[str, OutputToolBinding[Any]]:
    strategy = request.response_format
    if isinstance(strategy, AutoStrategy):
        strategy = ToolStrategy(strategy.schema)
    specs = strategy.schema_specs if isinstance(strategy, ToolStrategy) else []
    return {spec.name: OutputToolBinding.from_schema_spec(spec) for spec in specs}


def final_tools(request: ModelRequest[Any]) -> set[str]:
    """Name the tools after which the model gets no further turn."""
    direct = (tool.name for tool in request.tools if isinstance(tool, BaseTool) and tool.return_direct)
    return {*direct, *output_tools(request)}


def definitions(request: ModelRequest[Any], recording: Recording, outputs: Iterable[str]) -> list[dict[str, Any]]:
    """Define the request's tools, and any that later middleware gave the model."""
    found: dict[str, dict[str, Any]] = {}
    # Where a name comes twice, the tool object wins: it is what runs.
    for tool in sorted([*recording.tools, *request.tools], key=lambda tool: isinstance(tool, BaseTool)):
        if isinstance(tool, BaseTool):
            found[tool.name] = _definition(tool)
        elif isinstance(tool, dict) and (name := _name(tool)):
            spec = tool.get("function") or tool
            found[name] = definition(name, spec.get("parameters") or spec.get("input_schema") or ANY_OBJECT)
    # LangChain validates a structured output itself, and `handle_errors` decides what follows.
    return list((found | {name: definition(name, ANY_OBJECT) for name in outputs}).values())


def still_offered(tools: list[dict[str, Any]], recording: Recording) -> list[dict[str, Any]]:
    """Leave out the tools that later middleware withheld. A scripted model, which has no name, may list none."""
    names = {_name(tool) for tool in recording.tools} - {None}
    is_known = names or (recording.model and not recording.tools)
    return [tool for tool in tools if tool["name"] in names] if is_known else tools


def _name(tool: object) -> str | None:
    name = (tool.get("function") or tool).get("name") if isinstance(tool, dict) else getattr(tool, "name", None)
    return name if isinstance(name, str) else None


def _definition(tool: BaseTool) -> dict[str, Any]:
    source = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool
    if isinstance(tool, Tool) and (not tool.args_schema or (tool.metadata or {}).get("type") == "custom_tool"):
        return definition(tool.name, ANY_OBJECT, source)  # free text, under any key
    # No `origin` is needed: outside strict mode, LangChain never adds `additionalProperties: false` by itself.
    return definition(tool.name, convert_to_openai_function(tool).get("parameters") or ANY_OBJECT, source)
