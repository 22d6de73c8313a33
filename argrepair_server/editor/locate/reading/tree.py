"""As much of a program as it takes to find its tools. Both languages are read into these nodes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..found import File, Place


@dataclass(eq=False)
class Node:
    place: Place
    label: Text | None = field(default=None, kw_only=True)
    """The variable or key that it is assigned to."""

    def children(self) -> Iterable[Node]:
        return ()


@dataclass(eq=False)
class Text(Node):
    """A string, or a name where it is declared."""

    value: str


@dataclass(eq=False)
class Name(Node):
    name: str
    scope: Scope


@dataclass(eq=False)
class Import(Node):
    module: str
    name: str | None
    """None for the module itself."""


@dataclass(eq=False)
class Member(Node):
    owner: Node
    name: str

    def children(self) -> Iterable[Node]:
        return (self.owner,)


@dataclass(eq=False)
class Group(Node):
    """A list, a union, or anything else of which only the parts matter."""

    parts: list[Node]

    def children(self) -> Iterable[Node]:
        return self.parts


class Entry(NamedTuple):
    """A pair, a keyword argument, a parameter or a field. One without a key is a spread."""

    key: Node | None
    value: Node | None
    type: Node | None = None


@dataclass(eq=False)
class Table(Node):
    entries: list[Entry]

    def children(self) -> Iterable[Node]:
        return [entry.value for entry in self.entries if entry.value]


@dataclass(eq=False)
class Call(Node):
    """Also `new X(…)` and `X[…]`."""

    callee: Node
    arguments: list[Node]
    keywords: list[Entry]

    def children(self) -> Iterable[Node]:
        return (self.callee, *self.arguments, *(entry.value for entry in self.keywords if entry.value))


@dataclass(eq=False)
class Declaration(Node):
    """A function or a class. Its place is that of its name."""

    name: str
    entries: list[Entry]
    """Parameters or fields."""
    body: list[Node]
    docstring: str = ""
    decorators: list[Node] = field(default_factory=list)

    def children(self) -> Iterable[Node]:
        return (*self.decorators, *self.body)


@dataclass(eq=False)
class Function(Declaration):
    results: list[Node] = field(default_factory=list)


@dataclass(eq=False)
class Class(Declaration):
    bases: list[Node] = field(default_factory=list)


@dataclass(eq=False)
class Scope:
    outer: Scope | None = None
    names: dict[str, list[Node]] = field(default_factory=dict)
    """All that is assigned to each, in order."""


@dataclass(eq=False)
class Module:
    file: File
    body: Node
    scope: Scope
    imports: list[Import]
    """One that takes every name of its module has the name `*`."""
    is_broken: bool


def last_name(node: Node) -> str:
    """`tool` for `tool`, `mcp.tool` and `mcp.tool(…)`."""
    while isinstance(node, Call):
        node = node.callee
    return node.name or "" if isinstance(node, (Name, Member, Import)) else ""
