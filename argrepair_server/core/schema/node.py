"""What a schema asks of the value at one place, with `$ref` and `allOf` folded in."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator

from ..syntax.names import enum_key, fold, halves, one_edit_apart
from ..syntax.values import Json, type_name
from .bounded.budget import Spare, within
from .bounded.native import has_format
from .bounded.pattern_shape import shape_of
from .cached import cached
from .errors import TooSlow
from .keywords import DEFS
from .normalise import Normal
from .verdict import NO_LEEWAY, Leeway, Verdict, compile_verdict

ALL_TYPES = frozenset(("object", "array", "string", "integer", "number", "boolean", "null"))
NO_DEFAULT = object()

_MAX_NODES = 50_000
_MAX_ALTERNATIVES = 256
_NOTHING: dict[str, Json] = {"not": {}}
_ANYTHING: dict[str, Json] = {}


class Graph:
    """The nodes of one schema, each built when it is first needed."""

    def __init__(self, normal: Normal, leeway: Leeway = NO_LEEWAY) -> None:
        self.defs = normal.defs
        self.leeway = leeway
        self.opened, self.leaves_text_limits = leeway
        self._by_id: dict[int, dict[str, Json]] = {}
        self._node = functools.lru_cache(_MAX_NODES)(self._new_node)
        self._verdicts: dict[tuple[int, str], Verdict] = {}
        self._patterns: dict[str, Verdict] = {}
        self._types: dict[int, frozenset[str]] = {}
        self.root = self.node([normal.root])

    def node(self, schemas: Iterable[Json], settled: frozenset[int] = frozenset()) -> Node:
        """The node that asks all of `schemas`. `settled` has the ids of unions whose branch is among them."""
        unique = {id(schema): schema for schema in map(self._resolved, schemas) if schema}
        self._by_id.update(unique)  # a dict cannot be a cache's key, so its id stands in
        return self._node(tuple(unique), settled)

    def _new_node(self, ids: tuple[int, ...], settled: frozenset[int]) -> Node:
        return Node(self, tuple(self._by_id[number] for number in ids), settled)

    def _resolved(self, schema: Json) -> dict[str, Json]:
        if isinstance(schema, bool):
            return _ANYTHING if schema else _NOTHING
        return _NOTHING if schema.get("not") in ({}, True) else schema

    def flatten(self, schemas: Iterable[Json]) -> list[dict[str, Json]]:
        """`schemas`, and all that they include by `$ref` and `allOf`."""
        parts: dict[int, dict[str, Json]] = {}
        waiting = list(schemas)[::-1]
        while waiting:
            part = self._resolved(waiting.pop())
            if id(part) not in parts:
                parts[id(part)] = part
                waiting.extend(part.get("allOf", [])[::-1])
                if "$ref" in part:
                    waiting.append(self.defs[part["$ref"].removeprefix(DEFS)])
        return list(parts.values())

    def types(self, schema: Json, inside: frozenset[int] = frozenset()) -> frozenset[str]:
        """The types that `schema` may accept. "number" brings "integer" with it."""
        if id(schema) in inside:
            return ALL_TYPES
        if id(schema) not in self._types:
            found = [self._own_types(part, inside | {id(schema)}) for part in self.flatten([schema])]
            self._types[id(schema)] = ALL_TYPES.intersection(*found)
        return self._types[id(schema)]

    def _own_types(self, part: dict[str, Json], inside: frozenset[int]) -> frozenset[str]:
        def widened(names: Iterable[str]) -> frozenset[str]:
            found = frozenset(names)
            return found | {"integer"} if "number" in found else found

        found = frozenset() if part is _NOTHING else widened(part.get("type", ALL_TYPES))
        if (members := _members(part)) is not None:
            found &= widened(map(type_name, members))
        for union in _unions(part):
            found &= frozenset().union(*[self.types(branch, inside) for branch in union])
        return found

    def keyword_accepts(self, part: dict[str, Json], keywords: tuple[str, ...], value: Json) -> bool:
        """The verdict of just these `keywords` of one schema."""
        key = (id(part), keywords[0])
        if key not in self._verdicts:
            schema = {keyword: part[keyword] for keyword in keywords if keyword in part}
            self._verdicts[key] = compile_verdict(schema, self.defs, self.leeway)
        return self._verdicts[key](value)

    def matches(self, pattern: str, text: str) -> bool:
        if pattern not in self._patterns:
            self._patterns[pattern] = compile_verdict({"pattern": pattern}, {})
        return self._patterns[pattern](text)


def _members(part: dict[str, Json]) -> list[Json] | None:
    return [part["const"]] if "const" in part else part.get("enum")


def _unions(part: dict[str, Json]) -> list[list[Json]]:
    return [part[keyword] for keyword in ("anyOf", "oneOf") if keyword in part]


class Node:
    def __init__(self, graph: Graph, schemas: tuple[dict[str, Json], ...], settled: frozenset[int]) -> None:
        self.graph = graph
        self.schemas = schemas
        self._settled = settled
        self.parts = parts = graph.flatten(schemas)
        self.required = tuple(dict.fromkeys(name for part in parts for name in part.get("required", ())))
        self.properties = dict.fromkeys(
            (*(name for part in parts for name in part.get("properties", ())), *self.required)
        )
        """The declared names, in order."""
        self._halves: tuple[Node, Node] | None = None
        self._verdicts: dict[Leeway, Verdict] = {}
        self.words: dict[object, str] = {}
        self._children: dict[str, Node] = {}
        self._prefix = max((len(part.get("prefixItems", ())) for part in parts), default=0)

    def _verdict(self, leeway: Leeway) -> Verdict:
        if leeway not in self._verdicts:
            self._verdicts[leeway] = self._compile(leeway)
        return self._verdicts[leeway]

    def _compile(self, leeway: Leeway) -> Verdict:
        if self._halves:
            # Compiled as one, each branch would compile its whole union again.
            own, rest = (node._verdict(leeway) for node in self._halves)
            return lambda value: own(value) and rest(value)
        schema = self.schemas[0] if len(self.schemas) == 1 else {"allOf": [*self.schemas, True]}
        return compile_verdict(schema, self.graph.defs, leeway)

    @cached
    def accepts(self) -> Verdict:
        return self._verdict(self.graph.leeway)

    @cached
    def accepts_as_written(self) -> Verdict:
        """The verdict with a generator's `additionalProperties: false` left in force."""
        return self._verdict(self.graph.leeway._replace(opened=False))

    @cached
    def accepts_with_text_limits(self) -> Verdict:
        return self._verdict(self.graph.leeway._replace(leaves_text_limits=False))

    @cached
    def accepts_exactly(self) -> Verdict:
        return self._verdict(NO_LEEWAY)

    def meets_format(self, value: Json) -> bool:
        """Whether a valid string, or each one of an array, has its `format` where that is one of JSON Schema's."""
        if type(value) not in (str, list):
            return True
        fitting = [option for option in self.alternatives if option.accepts(value)] if self.branches else [self]
        if type(value) is list:
            return any(all(node.item(at).meets_format(item) for at, item in enumerate(value)) for node in fitting)
        return any(all(has_format(value, part.get("format")) for part in node.parts) for node in fitting)

    @cached
    def types(self) -> frozenset[str]:
        return ALL_TYPES.intersection(*map(self.graph.types, self.schemas))

    def keyword(self, name: str, absent: Json = None) -> Json:
        return next((part[name] for part in self.parts if name in part), absent)

    @cached
    def default(self) -> Json:
        return self.keyword("default", NO_DEFAULT)

    @cached
    def members(self) -> list[Json] | None:
        """The values of an `enum` or a `const`."""
        lists = [members for part in self.parts if (members := _members(part)) is not None]
        return None if not lists else lists[0] if len(lists) == 1 else [item for item in lists[0] if self.accepts(item)]

    @cached
    def _members_by_key(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for member in self.members or ():
            if type(member) is str:
                found.setdefault(enum_key(member), []).append(member)
        return found

    def members_spelt_like(self, text: str) -> list[str]:
        return self._members_by_key.get(enum_key(text), [])

    @cached
    def tags(self) -> dict[str, Json]:
        """The properties that have only one value, which tell a branch from the others."""
        return {name: members[0] for name in self.properties if len(members := self.child(name).members or []) == 1}

    @cached
    def branches(self) -> tuple[Node, ...]:
        """This node with each branch of its first union folded in; none if it has no union left."""
        settled = self._settled | {id(self.union)}
        branches = tuple(self.graph.node([*self.schemas, branch], settled) for branch in self.union)
        for node, branch in zip(branches, self.union, strict=True):
            node._halves = (self.graph.node([branch]), self)
        return branches

    @cached
    def union(self) -> list[Json]:
        """The schemas behind `branches`."""
        return next((union for part in self.parts for union in _unions(part) if id(union) not in self._settled), [])

    def with_also(self, schemas: list[Json]) -> Node:
        return self.graph.node([*self.schemas, *schemas], self._settled)

    @property
    def exclusive(self) -> bool:
        return any(part.get("oneOf") is self.union for part in self.parts)

    @cached
    def alternatives(self) -> tuple[Node, ...]:
        """The nodes without a union that this one stands for, or the first few hundred."""
        found: list[Node] = []
        waiting = [self]
        while waiting and len(found) < _MAX_ALTERNATIVES:
            node = waiting.pop()
            waiting.extend(node.branches[::-1])
            if not node.branches:
                found.append(node)
        return tuple(found)

    @cached
    def arrays(self) -> tuple[str, ...]:
        """The properties that take an array, and no string."""
        return tuple(name for name in self.properties if self.child(name).types & {"array", "string"} == {"array"})

    @cached
    def spellings(self) -> dict[str, list[str]]:
        """The declared names, by what is left of them after `fold`."""
        found: dict[str, list[str]] = {}
        for name in self.properties:
            if folded := fold(name):
                found.setdefault(folded, []).append(name)
        return found

    @cached
    def _by_half(self) -> dict[tuple[int, str], list[str]]:
        found: dict[tuple[int, str], list[str]] = {}
        for folded in self.spellings:
            for half in halves(folded, len(folded)):
                found.setdefault((len(folded), half), []).append(folded)
        return found

    def one_edit_from(self, folded: str) -> list[str]:
        """The declared names that are at most one edit from a folded key."""
        lengths = range(len(folded) - 1, len(folded) + 2)
        near = (other for n in lengths for half in halves(folded, n) for other in self._by_half.get((n, half), ()))
        return [
            name for other in dict.fromkeys(near) if one_edit_apart(folded, other) for name in self.spellings[other]
        ]

    @cached
    def may_backtrack(self) -> bool:
        """Whether a pattern here can spend much of a call's budget on one short string."""
        return any(
            shape_of(part.get("pattern", "")).backtracks for option in self.alternatives for part in option.parts
        )

    @cached
    def closed(self) -> bool:
        """Whether the author forbids undeclared keys."""
        keywords = (
            ("unevaluatedProperties",) if self.graph.opened else ("unevaluatedProperties", "additionalProperties")
        )
        return any(part.get(keyword) is False for part in self.parts for keyword in keywords)

    @cached
    def is_map(self) -> bool:
        """Whether undeclared keys are data."""
        keywords = ("additionalProperties", "unevaluatedProperties")
        if self.closed:
            return False
        if any(isinstance(part.get(keyword), dict) for part in self.parts for keyword in keywords):
            return True
        # With no property declared, an object is free-form, but a tool is one without parameters.
        bare_tool = self is self.graph.root and self.keyword("properties") is not None
        is_declared = any(part.get("properties") for part in self.parts)
        return not (is_declared or bare_tool or self.keyword("additionalProperties") is False)

    @cached
    def conditional_names(self) -> frozenset[str]:
        """Names that are declared only under a condition. They are not unknown, and nothing is renamed to them."""
        schemas = [part[keyword] for part in self.parts for keyword in ("if", "then", "else") if keyword in part]
        schemas += [schema for part in self.parts for schema in part.get("dependentSchemas", {}).values()]
        names = {name for part in self.parts for names in part.get("dependentRequired", {}).values() for name in names}
        seen: set[int] = set()
        while schemas:
            for part in self.graph.flatten([schemas.pop()]):
                if id(part) not in seen:
                    seen.add(id(part))
                    names.update(part.get("properties", ()), part.get("required", ()))
                    schemas += [part[keyword] for keyword in ("if", "then", "else") if keyword in part]
                    schemas += [branch for union in _unions(part) for branch in union]
        return frozenset(names)

    def unknown_keys(self, value: dict[str, Json]) -> list[str]:
        if value.keys() <= self.properties.keys() or self.is_map:
            return []
        keys = [key for key in value if key not in self.properties and key not in self.conditional_names]
        patterns = [pattern for part in self.parts for pattern in part.get("patternProperties", ())]
        return [key for key in keys if not any(self.graph.matches(p, key) for p in patterns)] if patterns else keys

    def _by_pattern(self, part: dict[str, Json], key: str) -> Iterator[Json]:
        return (item for pattern, item in part.get("patternProperties", {}).items() if self.graph.matches(pattern, key))

    def child(self, key: str) -> Node:
        node = self._children.get(key)
        if node is None:
            node = self.graph.node(self._child_schemas(key))
            if key in self.properties:
                self._children[key] = node
        return node

    def child_if_quick(self, key: str) -> Node:
        """For use outside a call. If `patternProperties` is slow to match the key, a node that accepts nothing."""
        try:
            with within(Spare()):
                return self.child(key)
        except TooSlow:
            return self.graph.node([False])

    def _child_schemas(self, key: str) -> list[Json]:
        found = []
        for part in self.parts:
            own = [*self._by_pattern(part, key)]
            if key in part.get("properties", ()):
                own.insert(0, part["properties"][key])
            rest = part.get("additionalProperties", True)
            found += own or ([] if rest is True or (rest is False and self.graph.opened) else [rest])
        if found or key in self.conditional_names:
            return found
        return [self.keyword("unevaluatedProperties", True)]

    def item(self, index: int) -> Node:
        return self.items if index >= self._prefix else self._item(index)

    @cached
    def items(self) -> Node:
        """The node of every item after the tuple positions."""
        return self._item(self._prefix)

    def _item(self, index: int) -> Node:
        return self.graph.node(
            prefix[index] if index < len(prefix := part.get("prefixItems", ())) else part.get("items", True)
            for part in self.parts
        )
