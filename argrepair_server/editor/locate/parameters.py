"""The properties that a signature, a pydantic model, a zod object or a JSON schema declares."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .follow import Follower
from .found import Parameter, Place
from .reading.tree import Call, Class, Entry, Function, Group, Member, Node, Table, last_name

_MAX_DEPTH = 8
_MAX_PARAMETERS = 1000
_TAKE_A_SHAPE = ("object", "strictObject", "looseObject", "Object", "Struct", "TypedDict")
_OVERRIDE = ("extend", "safeExtend", "merge")
_HOLDERS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf")
_SUPPLIED = re.compile(
    r"(MCP|Tool|Run)?Context(Wrapper)?|ToolRuntime|RunnableConfig|Injected\w+|CallbackManager\w+|ClassVar"
    r"|Depends|Current[A-Z]\w+"
)
"""The types and defaults of what a framework passes by itself."""


class Property(NamedTuple):
    place: Place
    schema: Node | None
    top: Node | None = None
    """The JSON schema that its `$ref`s point into."""


Properties = dict[str, Property]


def _merged(found: Iterable[Properties]) -> Properties:
    """The first to declare a name has it."""
    return {name: item for properties in reversed(list(found)) for name, item in properties.items()}


class Shapes:
    def __init__(self, follow: Follower) -> None:
        self._follow = follow
        self._known: dict[tuple[Node, Node | None, bool], Properties] = {}

    def nested(self, properties: Properties) -> dict[str, Parameter]:
        """Level by level, since a recursive model has no end."""
        top: dict[str, Parameter] = {}
        waiting, count = deque([(top, properties, 1)]), 0
        while waiting and count < _MAX_PARAMETERS:
            inner, properties, depth = waiting.popleft()
            for name, item in properties.items():
                inner[name], count = Parameter(item.place, {}), count + 1
                if depth < _MAX_DEPTH:
                    waiting.append((inner[name].inner, self.of(item.schema, item.top), depth + 1))
        return top

    def of_signature(self, function: Function) -> Properties:
        return dict(self._fields(entry for entry in function.entries if entry.key))

    def of(self, node: Node | None, top: Node | None = None, *, may_be_shape: bool = False) -> Properties:
        """A shape is a bare object of properties, as `z.object` takes. Elsewhere such an object is only options."""
        if node is None:
            return {}
        key = (self._follow.value(node), top, may_be_shape)
        if key not in self._known:
            self._known[key] = {}  # so that a circle ends
            self._known[key] = self._of(*key)
        return self._known[key]

    def _of(self, node: Node, top: Node | None, may_be_shape: bool) -> Properties:
        match node:
            case Class():
                return dict(self._fields(entry for entry in self._follow.keys(node).values() if entry.type))
            case Table() if self._is_json_schema(node):
                return self._of_json_schema(node, top or node)
            case Table() if may_be_shape:
                return self._of_shape(node, top)
            case Call():
                return self._of_call(node, top, may_be_shape)
            case Member(owner=Member(name="shape") as shape) if item := self.of(shape).get(node.name):
                return self.of(item.schema)
            case Member(name="shape" | "element"):
                return self.of(node.owner)
            case Group(parts=parts) | Function(results=parts):
                return _merged(self.of(part, top, may_be_shape=may_be_shape) for part in parts)
        return {}

    def _of_call(self, call: Call, top: Node | None, may_be_shape: bool) -> Properties:
        name, follow = last_name(call), self._follow
        own = self.of(call.callee.owner) if isinstance(call.callee, Member) else {}
        if name == "create_model":
            fields = follow.keys(call).items()
            return self.of(follow.get(call, "__base__")) | dict(
                self._fields(Entry(e.key, None, e.value) for _, e in fields)
            )
        if name in ("pick", "omit") and own and call.arguments:
            named = follow.keys(call.arguments[0])
            return {key: item for key, item in own.items() if (key in named) == (name == "pick")}
        takes_shape = name in (*_TAKE_A_SHAPE, *_OVERRIDE)
        given = [self.of(part, top, may_be_shape=takes_shape) for part in call.arguments]
        if name in _OVERRIDE:
            return _merged([*given[::-1], own])
        # Such as `.optional()` and `.model_json_schema()`, or `list[X]`, `z.array(x)` and `zodToJsonSchema(x)`.
        returned = (self.of(result, top, may_be_shape=may_be_shape) for result in follow.results(call))
        return _merged([own, *given, *returned])

    def _of_shape(self, table: Table, top: Node | None) -> Properties:
        found: Properties = {}
        for entry in table.entries:
            if entry.key is None:
                found |= self.of(entry.value, top, may_be_shape=True)
            elif (name := self._follow.text(entry.key)) is not None:
                found[name] = Property(entry.key.place, entry.value, top)
        return found

    def _is_json_schema(self, table: Table) -> bool:
        """A shape may have a parameter called `type` or `items`, but its value is no string, list or bare object."""
        values = (self._follow.get(table, key) for key in ("type", "$ref", "properties", *_HOLDERS))
        return any(self._follow.text(value) or isinstance(value, (Table, Group)) for value in values)

    def _of_json_schema(self, table: Table, top: Node) -> Properties:
        follow, own = self._follow, self._follow.get(table, "properties")
        target = top if (reference := follow.text(follow.get(table, "$ref"))) else None
        for step in (reference or "").split("/")[1:]:
            target = follow.get(target, step)
        listed = follow.value(own) if own else None
        found = self._of_shape(listed, top) if isinstance(listed, Table) else self.of(own, top, may_be_shape=True)
        return _merged([found, self.of(target, top), *(self.of(follow.get(table, key), top) for key in _HOLDERS)])

    def _fields(self, entries: Iterable[Entry]) -> Iterator[tuple[str, Property]]:
        for entry in entries:
            name = self._follow.text(entry.key)
            marks = [*self._marks(entry.type), *self._marks(entry.value)]
            is_supplied = name in ("self", "cls", "model_config") or any(
                _SUPPLIED.fullmatch(last_name(m)) for m in marks
            )
            if name and entry.key and not name.startswith("_") and not is_supplied:
                yield next(self._aliases(marks), name), Property(entry.key.place, entry.type)

    def _marks(self, node: Node | None, depth: int = 0) -> Iterator[Node]:
        """A type or a default, and whatever `Annotated` or a union holds in it."""
        if node and depth < _MAX_DEPTH and not isinstance(node := self._follow.value(node), Class):
            yield node
            is_wrapper = isinstance(node, Call) and last_name(node) in ("Annotated", "Optional")
            for part in node.children() if is_wrapper or isinstance(node, Group) else ():
                yield from self._marks(part, depth + 1)

    def _aliases(self, marks: list[Node]) -> Iterator[str]:
        for mark in marks:
            alias = self._follow.get(mark, "validation_alias", "alias") if isinstance(mark, Call) else None
            if isinstance(alias, Call) and alias.arguments:  # of AliasChoices, the schema has the first
                alias = alias.arguments[0]
            if name := self._follow.text(alias):
                yield name
