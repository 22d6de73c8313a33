"""One tool, compiled once."""

from collections.abc import Iterator

from ..syntax.names import fold
from ..syntax.values import Json, dumps, value_at
from .bounded.cost import weigh
from .cached import cached
from .errors import ToolError
from .formats import read_definition, where_is_schema
from .keywords import TEXT_LIMITS, subschemas
from .node import Graph, Node
from .normalise import normalise
from .parts import Parts
from .verdict import NO_LEEWAY, Leeway

MAX_SCHEMA_BYTES = 4 << 20
_MAX_QUICK = 250_000
"""The bytes of a call times the bytes and parts of its schema. That bounds the work, unless there are references."""


class Tool:
    def __init__(self, definition: Json) -> None:
        """Raises ToolError. `definition` is kept, so it must not change afterwards."""
        self.definition = definition
        self.name, schema, self.entry, gemini = read_definition(definition)
        text = dumps(schema).encode(errors="replace")
        self.fingerprint = hash(text)
        if len(text) > MAX_SCHEMA_BYTES:
            raise ToolError(f"the schema is over the limit of {MAX_SCHEMA_BYTES >> 20} MiB")
        try:
            self._normal = normalise(schema, gemini=gemini)
            self.as_written = Graph(self._normal).root
            takes_object = "object" in self.as_written.types
        except RecursionError:
            raise ToolError("the schema's references are nested too deeply") from None
        if not takes_object:
            raise ToolError("the schema's root must accept an object, since arguments are one")
        self.size, self.largest_constant = self._normal.size, self._normal.largest_constant
        _ = self.as_written.accepts  # a schema that cannot be compiled fails here, not in a call
        self._roots = {NO_LEEWAY: self.as_written}
        weight = None if self._normal.defs else weigh(self._normal.root, {})
        self.quick_bytes = _MAX_QUICK // (len(text) + weight[0]) if weight else 0
        """A call this small is sure to be judged too soon to be worth handing to a thread."""

    def root(self, leeway: Leeway) -> Node:
        if leeway.leaves_text_limits and not any(word in schema for schema in self._schemas() for word in TEXT_LIMITS):
            leeway = leeway._replace(leaves_text_limits=False)
        if leeway not in self._roots:
            self._roots[leeway] = Graph(self._normal, leeway).root
        return self._roots[leeway]

    @cached
    def description(self) -> Json:
        return value_at(self.definition, (*where_is_schema(self.definition)[:-1], "description"))

    @cached
    def is_read_only(self) -> bool:
        return value_at(self.definition, ("annotations", "readOnlyHint")) is True

    @cached
    def parts(self) -> Parts:
        """The schema as written, for showing things in it."""
        top = where_is_schema(self.definition)
        return Parts(value_at(self.definition, top), top, None)

    @cached
    def spellings(self) -> frozenset[str]:
        """Every property at any depth, folded."""
        return frozenset(map(fold, self.property_names))

    @cached
    def property_names(self) -> tuple[str, ...]:
        """At any depth."""
        return tuple(dict.fromkeys(name for schema in self._schemas() for name in schema.get("properties", ())))

    def _schemas(self) -> Iterator[dict[str, Json]]:
        waiting = [self._normal.root, *self._normal.defs.values()]
        while waiting:
            schema = waiting.pop()
            waiting.extend(subschemas(schema))
            if isinstance(schema, dict):
                yield schema
