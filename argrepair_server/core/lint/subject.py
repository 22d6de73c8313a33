"""One definition, with what several lints need to know about it."""

from collections.abc import Iterator
from contextlib import suppress

from ..cascade.order import MAY_BE_DISABLED
from ..policy.entry import Entry, label, read_entry
from ..policy.policy import Configured, Policy, Profile
from ..schema.cached import cached
from ..schema.errors import ToolError
from ..schema.formats import entry_of, read_definition, where_is_name, where_is_schema
from ..schema.keywords import TESTS
from ..schema.node import Node
from ..schema.parts import Part, Parts, reached_from
from ..schema.tool import Tool
from ..syntax.values import Json, Where
from .base import show

MAX_NODES = 5000
"""Unions and `allOf` can combine in exponentially many ways."""


class Subject:
    def __init__(self, definition: dict[str, Json], providers: tuple[str, ...], setting: Entry | None) -> None:
        self.definition = definition
        self.providers = providers
        self.where_name = where_is_name(definition)
        self.where_body = self.where_name[:-1]
        self.where_schema = where_is_schema(definition)
        self.body: dict[str, Json] = definition[str(self.where_body[0])] if self.where_body else definition
        has_own = "x-repair" in self.body
        self.where_entry: Where = (*self.where_body, "x-repair") if has_own else ("x-repair",)
        self.written_entry: Json = entry_of(definition)

        self.tool: Tool | None = None
        self.rejection: str | None = None
        """Why registration rejects the definition, its entry aside."""
        try:
            self.tool = Tool(definition)
        except ToolError as error:
            self.rejection = str(error)

        own = Entry()
        with suppress(ToolError):
            own = read_entry(self.written_entry, MAY_BE_DISABLED)
        self.entry = setting.over(own) if setting else own
        self.policy: Policy | None = Configured(self.tool, self.entry).policy(Profile()) if self.tool else None

        self.walk: Parts | None = None
        with suppress(ToolError):
            schema = read_definition(definition).schema
            # A tool without parameters has no schema as written.
            if self.body.get(str(self.where_schema[len(self.where_body)])) is not None:
                self.walk = Parts(schema, self.where_schema, self.tool.as_written.graph if self.tool else None)
        self.parts: list[Part] = self.walk.all if self.walk else []
        """The root comes first."""

    @property
    def is_gemini_parameters(self) -> bool:
        """Whether the schema is under Gemini's `parameters`, which takes only a subset of OpenAPI."""
        if self.where_schema != ("parameters",) or "type" in self.definition or not self.parts:
            return False
        # OpenAI's older `functions` have the same shape.
        return "gemini" in self.providers or self.parts[0].keywords.get("type") == "OBJECT"

    @property
    def its_entry(self) -> str:
        """Where to change the tool's entry, in words. Only the settings reach the calls to an MCP server."""
        if self.tool and self.entry.server:
            return f"the settings' entry for {show(label(self.tool.name, self.entry.server))}"
        return "the tool's entry"

    def is_root(self, part: Part) -> bool:
        """A root that is referred to is listed twice."""
        return part.where == self.where_schema

    @cached
    def objects(self) -> list[Part]:
        """The parts that are not just `true` or `false`."""
        return [part for part in self.parts if isinstance(part.core, dict)]

    @cached
    def referred_to(self) -> set[Where]:
        return {held.where for part in self.parts for keyword, held in part.links if keyword == "$ref"}

    def has_reference_into(self, where: Where) -> bool:
        return where in self._routes_of_references

    @cached
    def _routes_of_references(self) -> set[Where]:
        return {where[:length] for where in self.referred_to for length in range(len(where) + 1)}

    def node(self, part: Part) -> Node | None:
        """What calls are asked by this part alone."""
        return self.policy.root.graph.node([part.normal]) if self.policy and part.normal is not None else None

    def parts_of(self, node: Node) -> list[Part]:
        return [part for normal in node.parts if (part := self._by_twin.get(id(normal)))]

    @cached
    def _by_twin(self) -> dict[int, Part]:
        return {id(part.core): part for part in self.parts if isinstance(part.core, dict)}

    def under(self, keywords: tuple[str, ...]) -> set[Part]:
        return set(reached_from([held for part in self.parts for keyword, held in part.links if keyword in keywords]))

    @cached
    def tests(self) -> set[Part]:
        """The parts that a value may fail and still be valid."""
        return self.under(TESTS)

    @cached
    def _reached(self) -> list[Node]:
        nodes = [self.policy.root] if self.policy else []
        seen = set(nodes)
        for node in nodes:  # grows as it is read
            if len(nodes) == MAX_NODES:
                break
            for other in node.branches or map(_shared, _inside(node)):
                if other not in seen and len(nodes) < MAX_NODES:
                    seen.add(other)
                    nodes.append(other)
        return nodes

    @cached
    def places(self) -> list[Node]:
        """What is asked at each place of a call, outermost first, with one node for each branch of a union."""
        return [node for node in self._reached if not node.union]

    @property
    def is_cut_short(self) -> bool:
        """Whether `places` leaves some out."""
        return len(self._reached) == MAX_NODES


def items_of(node: Node) -> list[Node]:
    positions = max((len(part.get("prefixItems", ())) for part in node.parts), default=0)
    return [node.item(index) for index in range(positions + 1)]


def _shared(node: Node) -> Node:
    """A bare reference stands for its target, which is then walked once and not for each use."""
    is_bare = len(node.schemas) == 1 and node.schemas[0].keys() - {"description", "default"} == {"$ref"}
    return node.graph.node(node.parts[1:2]) if is_bare else node


def _inside(node: Node) -> Iterator[Node]:
    yield from map(node.child, node.properties)
    if any("items" in part or "prefixItems" in part for part in node.parts):
        yield from items_of(node)
    for part in node.parts:
        for schema in (part.get("additionalProperties"), *part.get("patternProperties", {}).values()):
            if isinstance(schema, dict):
                yield node.graph.node([schema])
