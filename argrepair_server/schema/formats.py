"""Finding the name and the schema in each provider's form of a tool definition."""

from typing import NamedTuple

from ..syntax.names import fold
from ..syntax.values import Json, type_name
from .errors import ToolError
from .keywords import MAPS_OF_SCHEMAS, ONE_SCHEMA

_SCHEMA_KEYS = ("inputSchema", "input_schema", "parametersJsonSchema", "parameters_json_schema", "parameters")
_MISNAMED_SCHEMA_KEYS = {"schema", "params", "arguments", "args", "argsschema", "input", "properties", "parameter"}
_MISNAMED_SCHEMA_KEYS |= {
    fold(key) for key in (*_SCHEMA_KEYS, "json_schema", "params_json_schema", "parameter_definitions")
}
_GROUP_KEYS = ("tools", "functionDeclarations", "function_declarations", "functions", "toolConfig", "result")


class Definition(NamedTuple):
    name: str
    schema: Json
    entry: Json
    """The value of `x-repair`, or None."""
    gemini: bool
    """Whether the schema may be in Gemini's OpenAPI dialect."""


def split_definitions(tools: Json) -> list[Json]:
    """One item a tool, from a definition, a list of them, a request body or a `tools/list` result."""
    if isinstance(tools, list):
        return [definition for item in tools for definition in split_definitions(item)]
    if isinstance(tools, dict) and tools.keys().isdisjoint(_SCHEMA_KEYS):
        if tools.keys() == {"cachePoint"}:
            return []
        for key in _GROUP_KEYS:
            if isinstance(tools.get(key), (list, dict)):
                return split_definitions(tools[key])
    return [tools]


def _body(definition: dict[str, Json]) -> dict[str, Json]:
    inner = (definition.get(key) for key in ("function", "toolSpec", "custom"))
    return next((body for body in inner if isinstance(body, dict)), definition)


def name_of(definition: Json) -> str | None:
    name = _body(definition).get("name") if isinstance(definition, dict) else None
    return name if isinstance(name, str) and name.strip() else None


def _is_parameter(key: str, value: Json) -> bool:
    is_keyword = key in (*ONE_SCHEMA, *MAPS_OF_SCHEMAS, "const", "default", "definitions") or key.startswith("$")
    return not is_keyword and isinstance(value, dict) and isinstance(value.get("type"), str)


def read_definition(definition: Json) -> Definition:
    if not isinstance(definition, dict):
        raise ToolError(f"a tool definition must be an object, not of type {type_name(definition)}")
    body, name = _body(definition), name_of(definition)
    schema = next((body[key] for key in _SCHEMA_KEYS if body.get(key) is not None), None)
    kind = definition.get("type")
    if schema is None and isinstance(kind, str) and kind != "function":
        raise ToolError(f'a tool of type "{kind[:64]}" has no schema for its arguments')
    if name is None:
        raise ToolError("the definition has no name")
    if schema is None:
        # Read as a tool without parameters, it would let every call through.
        for key, value in (*body.items(), *definition.items()):
            if value is not None and fold(key) in _MISNAMED_SCHEMA_KEYS:
                raise ToolError(f'"{key}" is not read here: put inputSchema, input_schema or parameters beside name')
        schema = {"type": "object", "properties": {}}
    elif isinstance(schema, dict) and schema.keys() in ({"json"}, {"jsonSchema"}):
        (schema,) = schema.values()
    elif isinstance(schema, dict) and schema and all(map(_is_parameter, schema, schema.values())):
        raise ToolError('the schema lists parameters directly: put them under {"type": "object", "properties": …}')
    gemini = kind is None and schema is definition.get("parameters")
    return Definition(name, schema, body.get("x-repair", definition.get("x-repair")), gemini)
