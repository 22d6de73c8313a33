"""What the readers of both languages share. tree-sitter also reads a file that is half typed."""

import contextlib
import re
from collections.abc import Iterator

from ast_grep_py import SgNode, SgRoot

from ....core.syntax.outline import Span
from ..found import File, Place
from .tree import Group, Import, Module, Node, Scope, Text

_LONE_CR = re.compile(r"\r(?!\n)")
_ESCAPE = re.compile(r"\\(?:[nrt]|u([0-9a-fA-F]{4})|(.))", re.DOTALL)


def parts(node: SgNode | None) -> list[SgNode]:
    return [child for child in node.children() if child.is_named() and child.kind() != "comment"] if node else []


def unescaped(text: str) -> str:
    """Near enough to compare names and descriptions."""
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else match[2] or " ", text)


class Reader:
    def __init__(self, file: File) -> None:
        self.file = file
        self.scope = Scope()
        self.results: list[Node] = []
        """What the function that is being read returns."""
        self._imports: list[Import] = []

    def module(self, language: str) -> Module:
        # Neither change moves an offset. The parser takes no lone surrogate, and sees no line end in a lone \r.
        text = _LONE_CR.sub("\n", self.file.text).encode(errors="replace").decode()
        root = SgRoot(text, language).root()
        body = self.group(root)
        return Module(self.file, body, self.scope, self._imports, root.find(kind="ERROR") is not None)

    def read(self, node: SgNode) -> Node:
        raise NotImplementedError

    def field(self, node: SgNode, name: str) -> Node | None:
        return self.read(child) if (child := node.field(name)) else None

    def place(self, node: SgNode) -> Place:
        extent = node.range()
        return Place(self.file, Span(extent.start.index, extent.end.index))

    def word(self, node: SgNode) -> Text:
        return Text(self.place(node), node.text())

    def group(self, node: SgNode) -> Group:
        return Group(self.place(node), [self.read(part) for part in parts(node)])

    def bind(self, name: Text, value: Node) -> Node:
        value.label = value.label or name
        self.scope.names.setdefault(name.value, []).append(value)
        return value

    def imported(self, node: SgNode, module: str, name: str | None) -> Import:
        self._imports.append(Import(self.place(node), module, name))
        return self._imports[-1]

    @contextlib.contextmanager
    def inner_scope(self, *, is_function: bool = False) -> Iterator[None]:
        before = self.scope, self.results
        self.scope, self.results = Scope(self.scope), [] if is_function else self.results
        yield
        self.scope, self.results = before
