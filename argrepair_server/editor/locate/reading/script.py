"""TypeScript and JavaScript."""

from ast_grep_py import SgNode

from .reader import Reader, parts, unescaped
from .tree import Call, Class, Entry, Function, Group, Member, Name, Node, Table, Text

_WRAPPERS = (
    *("expression_statement", "parenthesized_expression", "await_expression", "computed_property_name"),
    *("as_expression", "satisfies_expression", "non_null_expression", "spread_element", "extends_clause"),
)
_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "method_definition")
_TYPES = ("interface_declaration", "type_alias_declaration", "type_annotation", "type_arguments")


class ScriptReader(Reader):
    def read(self, node: SgNode) -> Node:
        place, inner, kind = self.place(node), parts(node), node.kind()
        match kind:
            case "identifier" | "shorthand_property_identifier":
                return Name(place, node.text(), self.scope)
            case "property_identifier":
                return self.word(node)
            case "string" | "template_string" if all(part.kind() != "template_substitution" for part in inner):
                return Text(place, unescaped(node.text()[1:-1]))
            case "member_expression":
                return Member(place, self.read(inner[0]), inner[-1].text())
            case "call_expression" | "new_expression":
                return self._call(node, inner[0])
            case "object":
                return Table(place, [self._entry(part) for part in inner])
            case "enum_declaration":
                members = Table(place, [self._entry(part) for part in parts(inner[-1])])
                return self.bind(self.word(inner[0]), members)
            case "variable_declarator" | "assignment_expression" if len(inner) > 1:
                return self._assign(inner[0], self.read(inner[-1]))
            case "class_declaration" | "class":
                return self._class(node)
            case "import_statement" | "export_statement":
                return self._import_or_export(node)
            case "statement_block":
                with self.inner_scope():
                    return self.group(node)
            case "return_statement" if inner:
                self.results.append(self.read(inner[0]))
                return self.results[-1]
        if kind in _FUNCTIONS:
            return self._function(node)
        if kind in _WRAPPERS and inner:
            return self.read(inner[0])
        return Group(place, [] if kind in _TYPES else [self.read(part) for part in inner])

    def _call(self, node: SgNode, callee: SgNode) -> Node:
        arguments = [self.read(part) for part in parts(node.field("arguments"))]
        if callee.text() in ("require", "import") and arguments and isinstance(arguments[0], Text):
            return self.imported(node, arguments[0].value, None)
        return Call(self.place(node), self.read(callee), arguments, [])

    def _entry(self, node: SgNode) -> Entry:
        if node.kind() == "shorthand_property_identifier":
            return Entry(self.word(node), self.read(node))
        key = self.field(node, "key") or self.field(node, "name")
        value = self.field(node, "value") or self.read(node)
        value.label = key if isinstance(key, Text) else None
        return Entry(key, value)

    def _assign(self, target: SgNode, value: Node) -> Node:
        name = "default" if target.text() == "module.exports" else target.text().removeprefix("module.")
        if (name := name.removeprefix("exports.")).replace("$", "_").isidentifier():
            self.bind(Text(self.place(target), name), value)
        for part in parts(target) if target.kind() == "object_pattern" else ():
            taken = Member(self.place(part), value, (part.field("key") or part).text())
            self.bind(self.word(part.field("value") or part), taken)
        return value

    def _function(self, node: SgNode) -> Node:
        name, body = node.field("name"), node.field("body")
        place = self.place(name or node)
        with self.inner_scope(is_function=True):
            # A parameter hides whatever has its name outside.
            for part in (*parts(node.field("parameters")), *filter(None, [node.field("parameter")])):
                self._assign(part.field("pattern") or part, Node(place))
            inner = [self.read(body)] if body else []
            results = self.results if body and body.kind() == "statement_block" else inner
        function = Function(place, name.text() if name else "", [], inner, results=results)
        return self.bind(self.word(name), function) if name and node.kind() == "function_declaration" else function

    def _class(self, node: SgNode) -> Node:
        name = node.field("name")
        entries = [self._entry(part) for part in parts(node.field("body"))]
        body = [entry.value for entry in entries if entry.value]
        declared = Class(self.place(name or node), name.text() if name else "", entries, body)
        for heritage in (part for part in parts(node) if part.kind() == "class_heritage"):
            declared.bases += [self.read(clause.field("value") or clause) for clause in parts(heritage)[:1]]
        return self.bind(self.word(name), declared) if name else declared

    def _import_or_export(self, node: SgNode) -> Node:
        place, source = self.place(node), node.field("source")
        if value := self.field(node, "value"):
            self.scope.names["default"] = [value]
        if found := value or self.field(node, "declaration"):
            return found
        module = source.text()[1:-1] if source else None
        for part in node.find_all(any=[{"kind": "import_specifier"}, {"kind": "export_specifier"}]):
            name, alias = parts(part)[0].text(), part.field("alias")
            if module or alias:
                taken = self.imported(part, module, name) if module else Name(place, name, self.scope)
                self.bind(self.word(alias or parts(part)[0]), taken)
        if module is None:
            return Node(place)
        for part in (*parts(node), *parts(parts(node)[0])):
            if part.kind() == "identifier":
                self.bind(self.word(part), self.imported(part, module, "default"))
            elif part.kind() in ("namespace_import", "namespace_export"):
                self.bind(self.word(parts(part)[0]), self.imported(part, module, None))
        if len(parts(node)) == 1:
            self.imported(node, module, "*")
        return Node(place)
