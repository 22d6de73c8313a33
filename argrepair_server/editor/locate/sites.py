"""The ways in which a program says that something is a tool."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...core.syntax.names import fold
from .follow import Follower
from .found import PYTHON_SUFFIXES, Place
from .reading.tree import Call, Class, Declaration, Function, Group, Member, Name, Node, Table, last_name

_MAKES_A_TOOL = re.compile(
    r"(?:(?:register|add|define|create|make|build|new|beta|dynamic|structured|pydantic|zod|async|base)\w*)?"
    r"(?:function|mcp)?tool(?:plain|task)?|kernelfunction|aifunction|zod(?:responses)?function|functiondeclaration"
)
_TAKES_TOOLS = re.compile(r"\w*(?:tools|toolset|toolnode|agent)")
_NAME_KEYS = ("name", "name_override", "name_or_callable", "tool_name", "toolName", "id")
_SCHEMA_KEYS = (
    *("inputSchema", "input_schema", "parameters", "args_schema", "argsSchema", "schema", "paramsSchema"),
    *("params_json_schema", "parameters_json_schema", "parametersJsonSchema", "json_schema"),
)
_TOOL_KEYS = (*_SCHEMA_KEYS, "description", "title")
_FUNCTION_KEYS = ("fn", "func", "function", "coroutine")
_METHODS = ("_run", "_arun", "forward", "run")


class Site(NamedTuple):
    name: str
    place: Place
    schemas: list[Node]
    """Of these, the first that has properties gives the parameters."""
    declared: Declaration | None
    """Gives them, if there are no schemas."""
    options: Node | None
    description: str = ""


def _makes_a_tool(node: Node) -> bool:
    callee = node.callee if isinstance(node, Call) else node
    if isinstance(callee, Member) and callee.name in ("from_function", "from_defaults", "from_schema"):
        callee = callee.owner
    return _MAKES_A_TOOL.fullmatch(fold(last_name(callee))) is not None


class Sites:
    def __init__(self, follow: Follower, names: frozenset[str]) -> None:
        """`names` spares following what cannot be one of the tools that are wanted."""
        self._follow, self._names = follow, names
        self._decorators: set[Node] = set()

    def at(self, node: Node) -> Iterator[Site]:
        """Outer nodes must come first, since a decorator is no tool of its own."""
        if node in self._decorators:
            return
        if isinstance(node, Call) and isinstance(node.callee, Call):
            self._decorators.add(node.callee)
        if isinstance(node, Declaration):
            self._decorators.update(node.decorators)
            for decorator in filter(_makes_a_tool, node.decorators):
                yield self._declared(node, decorator)
        if isinstance(node, Call) and _makes_a_tool(node):
            yield from self._registered(node)
        if isinstance(node, (Table, Call, Class)):
            yield from self._described(node)
        if isinstance(node, Table):
            yield from self._keyed(node)
        if node.place.file.path.suffix in PYTHON_SUFFIXES:
            yield from self._listed(node)

    def _site(self, name: str, place: Place, options: Node | None, declared: Declaration | None = None) -> Site:
        schema = self._follow.get(options, *_SCHEMA_KEYS)
        description = self._follow.get(options, "description", "description_override")
        said = self._follow.text(description) if description else declared and declared.docstring
        return Site(name, place, [schema] if schema else [], declared, options, said or "")

    def _place(self, name: Node) -> Place:
        """`search.name` only repeats a definition, so it counts as standing there."""
        repeated = self._follow.get(name.owner, "name") if isinstance(name, Member) and name.name == "name" else None
        return (repeated or name).place

    def _declaration(self, node: Node | None) -> Declaration | None:
        """Only Python's have parameters that a model is shown."""
        found = self._follow.value(node) if node else None
        return found if isinstance(found, Declaration) and found.place.file.path.suffix in PYTHON_SUFFIXES else None

    def _declared(self, declared: Declaration, options: Node | None) -> Site:
        """`@mcp.tool`, `@tool("name")` and `@tool("name", "description", {…})`."""
        options = options if isinstance(options, Call) else None
        given = options.arguments if options else []
        texts = [text for argument in given if (text := self._follow.text(argument)) is not None]
        name = self._follow.text(self._follow.get(options, *_NAME_KEYS)) or next(iter(texts), declared.name)
        site = self._site(name, declared.place, options, declared)
        return site._replace(schemas=given[2:3], description=texts[1]) if len(texts) > 1 else site

    def _registered(self, call: Call) -> Iterator[Site]:
        """`server.tool("name", …)`, `mcp.add_tool(function)`, `mcp.tool(name=…)(function)` and `x = tool({…})`."""
        follow, first = self._follow, next(iter(call.arguments), None)
        if declared := self._declaration(follow.get(call, *_FUNCTION_KEYS) or first):
            if not (follow.get(call, "name") and follow.get(call, *_SCHEMA_KEYS)):  # else `_described` has it
                yield self._declared(declared, call.callee if isinstance(call.callee, Call) else call)
        elif first and (name := follow.text(first)):
            rest = call.arguments[1:]
            if (last_name(call) == "tool" and rest) or (len(rest) > 1 and follow.text(rest[0])):
                yield self._with_a_bare_shape(name, self._place(first), [follow.value(part) for part in rest])
            elif options := next((part for part in (call, *rest) if follow.get(part, *_TOOL_KEYS)), None):
                yield self._site(name, self._place(first), options)
        elif (options := self._options_of(call)) and (written := follow.get(options, *_NAME_KEYS) or call.label):
            yield self._site(follow.text(written) or "", self._place(written), options)

    def _with_a_bare_shape(self, name: str, place: Place, rest: list[Node]) -> Site:
        """`server.tool(name, description?, shape?, annotations?, handler)`."""
        shape = next((part for part in rest if isinstance(part, Table)), None)
        schemas = [part for part in rest[: rest.index(shape) + 1 if shape else None] if not isinstance(part, Function)]
        return Site(name, place, schemas, None, None, self._follow.text(rest[0]) or "")

    def _options_of(self, node: Node) -> Node | None:
        """The object that describes a tool, if `node` is one or makes a tool of one."""
        get = self._follow.get
        if isinstance(node, Call) and _makes_a_tool(node):
            return next((part for part in (node, *node.arguments) if get(part, *_TOOL_KEYS)), None)
        return node if isinstance(node, Table) and get(node, *_SCHEMA_KEYS) and get(node, "description") else None

    def _described(self, node: Table | Call | Class) -> Iterator[Site]:
        """Whatever has a name beside a schema: `Tool(name=…)`, a provider's JSON, or a subclass of `BaseTool`."""
        follow, entries = self._follow, node.keywords if isinstance(node, Call) else node.entries
        if not any(entry.key and entry.key.place.text.strip("\"'") == "name" for entry in entries):
            return
        written = follow.get(node, "name")
        if written is None or (name := follow.text(written)) is None:
            return
        if isinstance(node, Class):
            method = next((part for part in node.body if isinstance(part, Function) and part.name in _METHODS), None)
            if follow.get(node, *_SCHEMA_KEYS) or (method and follow.get(node, "description")):
                yield self._site(name, node.place, node, method)
        elif options := next(
            (part for part in (node, follow.get(node, "config")) if follow.get(part, *_SCHEMA_KEYS)), None
        ):
            yield self._site(name, self._place(written), options)

    def _keyed(self, table: Table) -> Iterator[Site]:
        """`tools: {weather: tool({…})}`, where the key is the name."""
        for key, value, _ in table.entries:
            if key and value and (name := self._follow.text(key)) in self._names:
                given = self._follow.value(value)
                for made in (given, *(self._follow.results(given) if isinstance(given, Call) else ())):
                    if name and (options := self._options_of(made)) and not self._follow.get(options, "name"):
                        yield self._site(name, (made.label or key).place, options)

    def _listed(self, node: Node) -> Iterator[Site]:
        """`Agent(tools=[function])` and `model.bind_tools([Model])`."""
        lists = [node] if node.label and fold(node.label.value).endswith("tools") else []
        if isinstance(node, Call) and _TAKES_TOOLS.fullmatch(fold(last_name(node))):
            lists += node.arguments
        for item in (item for group in lists if isinstance(group, Group) for item in group.parts):
            declared = (
                self._declaration(item) if isinstance(item, (Name, Member)) and item.name in self._names else None
            )
            if declared and not any(map(_makes_a_tool, declared.decorators)):
                yield self._declared(declared, None)
