"""What is looked for, and what is found."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ...core.schema.references import unescape
from ...core.syntax.names import fold
from ...core.syntax.outline import Span

PYTHON_SUFFIXES = (".py",)
SCRIPT_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
SUFFIXES = (*PYTHON_SUFFIXES, *SCRIPT_SUFFIXES)


class Wanted(NamedTuple):
    """A tool as it arrived."""

    name: str
    server: str | None = None
    parameters: frozenset[str] | None = None
    """None if only its counts are left."""
    description: str = ""
    path: Path | None = None
    """With `line`, the location that it came with."""
    line: int = 0


class File(NamedTuple):
    path: Path
    text: str


class Place(NamedTuple):
    file: File
    span: Span

    @property
    def text(self) -> str:
        return self.file.text[slice(*self.span)]


class Parameter(NamedTuple):
    place: Place
    inner: "dict[str, Parameter]"
    """The properties of the objects that it holds, through any list, map or union."""


class Server(NamedTuple):
    name: str
    """Empty if only running the code would tell."""
    place: Place


class Definition(NamedTuple):
    name: str
    place: Place
    parameters: dict[str, Parameter] | None
    """None if they cannot be followed."""
    description: str = ""
    server: Server | None = None

    def place_of(self, properties: Iterable[str]) -> Place:
        """Of the innermost of these nested properties that can be followed, or else of the tool."""
        place, known = self.place, self.parameters or {}
        for name in properties:
            # An alias generator respells every field of a model.
            found = known.get(name) or next((known[other] for other in known if fold(other) == fold(name)), None)
            if found is None:
                break
            place, known = found
        return place

    def place_of_path(self, path: str) -> Place:
        """`path` is a problem's, with `*` for an item of a list or a map."""
        return self.place_of(unescape(step) for step in path.split("/")[1:] if step != "*")
