"""Finding the name and the schema in each provider's form of a tool definition."""

from collections.abc import Iterator
from typing import NamedTuple

from ..syntax.names import fold
from ..syntax.values import Json, Where, type_name
from .errors import ToolError
from .keywords import MAPS_OF_SCHEMAS, ONE_SCHEMA

SCHEMA_KEYS = ("inputSchema", "input_schema", "parametersJsonSchema", "parameters_json_schema", "parameters")
_MISNAMED_KEYS = {"schema", "params", "arguments", "args", "argsschema", "input", "properties", "parameter"}
_MISNAMED_KEYS |= {fold(key) for key in (*SCHEMA_KEYS, "json_schema", "params_json_schema", "parameter_definitions")}
_SCHEMA_WRAPPERS = ({"json"}, {"jsonSchema"})
_GROUP_KEYS = ("tools", "functionDeclarations", "function_declarations", "functions", "toolConfig", "result")


class Definition(NamedTuple):
    name: str
    schema: Json
    entry: Json
    """The value of `x-repair`, or None."""
    gemini: bool
    """Whether the schema may be in Gemini's OpenAPI dialect."""


def locate_definitions(tools: Json, where: Where = ()) -> Iterator[tuple[Where, Json]]:
    """Each tool and its place, in a definition, a list of them, a request body or a `tools/list` result."""
    if isinstance(tools, list):
        for index, item in enumerate(tools):
            yield from locate_definitions(item, (*where, index))
        return
    if isinstance(tools, dict) and tools.keys().isdisjoint(SCHEMA_KEYS):
        if tools.keys() == {"cachePoint"}:
            return
        for key in _GROUP_KEYS:
            if isinstance(tools.get(key), (list, dict)):
                yield from locate_definitions(tools[key], (*where, key))
                return
    yield where, tools


def in_namespace(namespace: str, name: str) -> str:
    """Name a tool of a Responses namespace. Codex's `edit` of `mcp__files` is what others call `mcp__files__edit`."""
    return f"{namespace.removesuffix('__')}__{name}"


def out_of_namespaces(tools: Json) -> list[Json]:
    """List the tools with each namespace replaced by its own, which get their full names and a `namespace`."""
    flat: list[Json] = []
    for tool in tools if isinstance(tools, list) else ():
        if isinstance(tool, dict) and tool.get("type") == "namespace":
            space = str(tool.get("name"))
            inner = [each for each in out_of_namespaces(tool.get("tools")) if isinstance(each, dict)]
            flat += [{**each, "name": in_namespace(space, str(each.get("name"))), "namespace": space} for each in inner]
        else:
            flat.append(tool)
    return flat


def namespace_of(definition: Json) -> str | None:
    return space if isinstance(definition, dict) and isinstance(space := definition.get("namespace"), str) else None


def split_definitions(tools: Json) -> list[Json]:
    return [definition for _, definition in locate_definitions(tools)]


def snapshot_of(server: str, tools: list[Json]) -> dict[str, Json]:
    return {"x-repair": {"server": server}, "tools": tools}


def server_of(document: Json) -> str | None:
    """The MCP server that a tool file is a snapshot of."""
    entry = document.get("x-repair") if isinstance(document, dict) and "tools" in document else None
    server = entry.get("server") if isinstance(entry, dict) else None
    return server if isinstance(server, str) and server else None


def _where_is_body(definition: Json) -> tuple[str, ...]:
    keys = ("function", "toolSpec", "custom") if isinstance(definition, dict) else ()
    return next(((key,) for key in keys if isinstance(definition.get(key), dict)), ())


def _body(definition: dict[str, Json]) -> dict[str, Json]:
    where = _where_is_body(definition)
    return definition[where[0]] if where else definition


def where_is_name(definition: Json) -> Where:
    return (*_where_is_body(definition), "name")


def where_is_schema(definition: dict[str, Json]) -> Where:
    body = _body(definition)
    key = next((key for key in SCHEMA_KEYS if body.get(key) is not None), SCHEMA_KEYS[0])
    is_wrapped = isinstance(body.get(key), dict) and body[key].keys() in _SCHEMA_WRAPPERS
    return (*_where_is_body(definition), key, *(body[key] if is_wrapped else ()))


def name_of(definition: Json) -> str | None:
    name = _body(definition).get("name") if isinstance(definition, dict) else None
    return name if isinstance(name, str) and name.strip() else None


def entry_of(definition: Json) -> Json:
    return _body(definition).get("x-repair", definition.get("x-repair")) if isinstance(definition, dict) else None


def _is_parameter(key: str, value: Json) -> bool:
    is_keyword = key in (*ONE_SCHEMA, *MAPS_OF_SCHEMAS, "const", "default", "definitions") or key.startswith("$")
    return not is_keyword and isinstance(value, dict) and isinstance(value.get("type"), str)


def read_definition(definition: Json) -> Definition:
    if not isinstance(definition, dict):
        raise ToolError(f"a tool definition must be an object, not of type {type_name(definition)}")
    body, name = _body(definition), name_of(definition)
    schema = next((body[key] for key in SCHEMA_KEYS if body.get(key) is not None), None)
    kind = definition.get("type")
    if schema is None and isinstance(kind, str) and kind != "function":
        raise ToolError(f'a tool of type "{kind[:64]}" has no schema for its arguments')
    if name is None:
        raise ToolError("the definition has no name")
    if schema is None:
        # Read as a tool without parameters, it would let every call through.
        for key, value in (*body.items(), *definition.items()):
            if value is not None and fold(key) in _MISNAMED_KEYS:
                raise ToolError(f'"{key}" is not read here: put inputSchema, input_schema or parameters beside name')
        schema = {"type": "object", "properties": {}}
    elif isinstance(schema, dict) and schema.keys() in _SCHEMA_WRAPPERS:
        (schema,) = schema.values()
    elif isinstance(schema, dict) and schema and all(map(_is_parameter, schema, schema.values())):
        raise ToolError('the schema lists parameters directly: put them under {"type": "object", "properties": …}')
    gemini = kind is None and schema is definition.get("parameters")
    return Definition(name, schema, entry_of(definition), gemini)
