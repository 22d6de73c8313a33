"""Python."""

import re

from ast_grep_py import SgNode

from .reader import Reader, parts, unescaped
from .tree import Call, Class, Declaration, Entry, Function, Group, Member, Name, Node, Scope, Table, Text

_PARAMETERS = ("identifier", "typed_parameter", "default_parameter", "typed_default_parameter")


class PythonReader(Reader):
    _is_in_type = False
    _class_scope: Scope | None = None
    """Where `self.x` is looked up."""

    def read(self, node: SgNode) -> Node:
        place, inner = self.place(node), parts(node)
        match node.kind():
            case "identifier":
                return Name(place, node.text(), self.scope)
            case "string" | "concatenated_string":
                return self._string(node)
            case "attribute" if inner[0].text() == "self" and self._class_scope:
                return Name(place, inner[-1].text(), self._class_scope)
            case "attribute":
                return Member(place, self.read(inner[0]), inner[-1].text())
            case "call" | "generic_type":
                return self._call(node, inner[0], parts(inner[-1]))
            case "subscript":
                return self._call(node, inner[0], inner[1:])
            case "dictionary":
                return Table(place, [self._entry(part) for part in inner])
            case "assignment" | "type_alias_statement":
                return self._assignment(node)
            case "function_definition":
                return self._function(node)
            case "class_definition":
                return self._class(node)
            case "decorated_definition" if isinstance(declared := self.read(inner[-1]), Declaration):
                declared.decorators = [self.read(part) for part in inner[:-1]]
                return declared
            case "import_statement" | "import_from_statement":
                self._import(node)
                return Node(place)
            case "return_statement" if inner:
                self.results.append(self.read(inner[0]))
                return self.results[-1]
            case "expression_statement" | "parenthesized_expression" | "type" | "decorator" | "await" if (
                len(inner) == 1
            ):
                return self.read(inner[0])
        return Group(place, [self.read(part) for part in inner])

    def _string(self, node: SgNode) -> Node:
        place = self.place(node)
        pieces = [piece for one in (parts(node) if node.kind() != "string" else [node]) for piece in parts(one)]
        if any(piece.kind() == "interpolation" for piece in pieces):
            return Node(place)
        value = unescaped("".join(piece.text() for piece in pieces if piece.kind() == "string_content"))
        if self._is_in_type:  # such as "list[Step]", for a class that is not defined yet
            return Group(place, [Name(place, name, self.scope) for name in re.findall(r"\w+", value)])
        return Text(place, value)

    def _type(self, node: SgNode) -> Node | None:
        self._is_in_type = True
        written = self.field(node, "type")
        self._is_in_type = False
        return written

    def _call(self, node: SgNode, callee: SgNode, inner: list[SgNode]) -> Node:
        was_in_type, self._is_in_type = self._is_in_type, self._is_in_type and node.kind() != "call"
        named = ("keyword_argument", "dictionary_splat")
        arguments = [self.read(part) for part in inner if part.kind() not in named]
        keywords = [self._entry(part) for part in inner if part.kind() in named]
        self._is_in_type = was_in_type
        if callee.text() == "dict" and not arguments:
            return Table(self.place(node), keywords)
        return Call(self.place(node), self.read(callee), arguments, keywords)

    def _entry(self, node: SgNode) -> Entry:
        name, value = node.field("name"), self.field(node, "value")
        key = self.word(name) if name else self.field(node, "key")
        if value is None:
            return Entry(None, self.group(node))
        value.label = key if isinstance(key, Text) else None
        return Entry(key, value)

    def _assignment(self, node: SgNode) -> Node:
        target, value = parts(node)[0], self.field(node, "right") or Node(self.place(node))
        if self._class_scope and target.text().startswith("self."):
            self._class_scope.names.setdefault(target.text().removeprefix("self."), []).append(value)
        return self.bind(self.word(target), value) if target.text().isidentifier() else value

    def _function(self, node: SgNode) -> Node:
        name, entries = self.word(node.field("name") or node), []
        for part in parts(node.field("parameters")):
            key = next(iter(parts(part)), part)
            if part.kind() in _PARAMETERS and key.kind() == "identifier":
                entries.append(Entry(self.word(key), self.field(part, "value"), self._type(part)))
        with self.inner_scope(is_function=True):
            # A parameter hides whatever has its name outside.
            self.scope.names = {entry.key.value: [Node(name.place)] for entry in entries if isinstance(entry.key, Text)}
            body = [self.read(part) for part in parts(node.field("body"))]
            function = Function(name.place, name.value, entries, body, _docstring(body), results=self.results)
        return self.bind(name, function)

    def _class(self, node: SgNode) -> Node:
        name, entries, body = self.word(node.field("name") or node), [], []
        bases = [self.read(part) for part in parts(node.field("superclasses"))]
        with self.inner_scope():
            outer, self._class_scope = self._class_scope, self.scope
            for statement in parts(node.field("body")):
                body.append(self.read(statement))
                for part in parts(statement):
                    if part.kind() == "assignment":
                        entries.append(Entry(self.word(parts(part)[0]), body[-1], self._type(part)))
            self._class_scope = outer
        return self.bind(name, Class(name.place, name.value, entries, body, _docstring(body), bases=bases))

    def _import(self, node: SgNode) -> None:
        source, inner = node.field("module_name"), parts(node)
        for part in inner[1:] if source else inner:
            name, alias = (part.field("name") or part).text(), part.field("alias")
            if source:
                self.bind(self.word(alias or part), self.imported(part, source.text(), name))
            else:
                bound = alias or parts(part)[0]  # `import a.b` binds a
                self.bind(self.word(bound), self.imported(part, name if alias else bound.text(), None))


def _docstring(body: list[Node]) -> str:
    return body[0].value if body and isinstance(body[0], Text) and not body[0].label else ""
