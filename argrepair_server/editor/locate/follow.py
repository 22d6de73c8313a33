"""Following a name to what it stands for, through constants, objects, classes and imports."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from pathlib import Path

from .files import Files
from .found import PYTHON_SUFFIXES
from .imports import imported_file
from .reading.tree import Call, Class, Entry, Function, Group, Import, Member, Module, Name, Node, Scope, Table, Text

_MAX_MODULES = 100


class Follower:
    def __init__(self, files: Files, known: Collection[Path]) -> None:
        self._files, self._known = files, known
        self._modules: dict[Path, Module] = {}
        self._values: dict[Node, Node] = {}
        self._keys: dict[Node, dict[str, Entry]] = {}
        self.versions: dict[Path, Hashable] = {}
        """Of the files that its answers rest on."""

    def module(self, path: Path) -> Module:
        if path not in self._modules:
            self.versions[path] = self._files.version(path)
            self._modules[path] = self._files.module(path)
        return self._modules[path]

    def file_of(self, node: Import) -> Path | None:
        return imported_file(node.place.file.path, node.module, self._known)

    def value(self, node: Node) -> Node:
        """As far as it can be followed."""
        if node not in self._values:
            self._values[node] = node  # so that a circle ends
            if step := self._step(node):
                self._values[node] = self.value(step)
        return self._values[node]

    def text(self, node: Node | None) -> str | None:
        return value.value if node and isinstance(value := self.value(node), Text) else None

    def results(self, call: Call) -> list[Node]:
        """What it may give, if it calls a function of the workspace."""
        called = self.value(call.callee)
        return called.results if isinstance(called, Function) else []

    def keys(self, node: Node | None) -> dict[str, Entry]:
        """The entries of an object, the keywords of a call or the fields of a class, with those that it takes over."""
        if node is None:
            return {}
        if (node := self.value(node)) not in self._keys:
            self._keys[node] = {}
            self._keys[node] = dict(self._entries(node))
        return self._keys[node]

    def get(self, node: Node | None, *keys: str) -> Node | None:
        """The value of the first of these keys that it has."""
        entries = self.keys(node)
        return next((entries[key].value for key in keys if key in entries), None)

    def _entries(self, node: Node) -> Iterator[tuple[str, Entry]]:
        for other in node.bases[::-1] if isinstance(node, Class) else node.parts if isinstance(node, Group) else ():
            yield from self.keys(other.callee if isinstance(other, Call) else other).items()
        entries = node.entries if isinstance(node, (Table, Class)) else node.keywords if isinstance(node, Call) else []
        for entry in entries:
            if entry.key is None:
                yield from self.keys(entry.value).items()
            elif (key := self.text(entry.key)) is not None:
                yield key, entry

    def _step(self, node: Node) -> Node | None:
        match node:
            case Name():
                return _assigned(node) or self._starred(self.module(node.place.file.path), node.name)
            case Import(name=str(name)):
                return self._exported(node, name)
            case Member():
                return self._member(self.value(node.owner), node.name)
        return None

    def _member(self, owner: Node, name: str) -> Node | None:
        if isinstance(owner, Import) and owner.name in (None, "default"):
            return self._exported(owner, name)
        if isinstance(owner, Text):  # a member of an enum
            return owner if name == "value" else None
        return self.get(owner, name)

    def _exported(self, source: Import, name: str) -> Node | None:
        path, importer = self.file_of(source), source.place.file.path
        if path and path != importer and (path in self._modules or len(self._modules) < _MAX_MODULES):
            module = self.module(path)
            default = module.scope.names.get("default", [None])[-1]
            found = module.scope.names.get(name, [None])[-1] or self.get(default, name) or self._starred(module, name)
            if found:
                return found
        if importer.suffix not in PYTHON_SUFFIXES:
            return None
        inner = Import(source.place, f"{source.module}{'.' * (source.module[-1] != '.')}{name}", None)
        return inner if self.file_of(inner) else None

    def _starred(self, module: Module, name: str) -> Node | None:
        """What a module gets by taking every name of others."""
        waiting, seen = [module], {module.file.path}
        for current in waiting:  # grows as it is read
            if current is not module and name in current.scope.names:
                return current.scope.names[name][-1]
            for path in (self.file_of(item) for item in current.imports if item.name == "*"):
                if path and path not in seen and len(seen) < _MAX_MODULES:
                    seen.add(path)
                    waiting.append(self.module(path))
        return None


def _assigned(node: Name) -> Node | None:
    """The last value that the name got before this use, or else the last of all."""
    scope: Scope | None = node.scope
    while scope and node.name not in scope.names:
        scope = scope.outer
    values = scope.names[node.name] if scope else []
    return _last(value for value in values if value.place.span.end <= node.place.span.start) or _last(values)


def _last(values: Iterable[Node]) -> Node | None:
    return [None, *values][-1]
