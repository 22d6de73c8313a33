"""One editor's side of things: its open documents, its URIs and its way of counting columns."""

import functools
import os
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path

from ..core.syntax.outline import Span
from ..workspace.view import Kind, View
from .client.capabilities import Capabilities
from .client.markup import Markup
from .locate.found import Place, Wanted
from .positions import Lines
from .source.search import Search


def _written_path(uri: str | None) -> Path | None:
    try:
        path = to_fs_path(uri) if uri and uri.startswith("file:") else None
    except ValueError:
        return None
    return Path(path) if path and "\0" not in path and os.path.isabs(path) else None


@functools.lru_cache(maxsize=4096)
def path_of(uri: str) -> Path | None:
    """Through any linked folder. A linked file keeps its own name, as it does in the search."""
    path = _written_path(uri)
    return path and Path(os.path.realpath(path.parent), path.name)


class Editor:
    def __init__(self, view: View, folders: list[str | None], encoding: str, can: Capabilities) -> None:
        self.view = view
        self.versions: dict[str, int] = {}
        self.can = can
        self.markup = Markup(is_markdown=can.markdown)
        self.search = Search(view)
        self.counted: frozenset[Wanted] = frozenset()
        """Tools that are known only from the counters. They are searched for once a hover has asked."""
        self._uris: dict[Path, str] = {}
        seen = [folder for uri in folders if (path := _written_path(uri)) for folder in (path, *path.parents)]
        self._links = [(real, folder) for folder in seen if (real := Path(os.path.realpath(folder))) != folder]
        self.lines = functools.lru_cache(maxsize=64)(functools.partial(Lines, encoding=encoding))

    def set_text(self, uri: str, text: str | None, version: int = 0) -> None:
        """None closes the document."""
        if (path := path_of(uri)) is None:
            return
        if text is None:
            self.versions.pop(uri, None)
            self._uris.pop(path, None)
        else:
            self.versions[uri], self._uris[path] = version, uri
        self.view.set_text(path, text and text.removeprefix("\ufeff"))

    def uri_of(self, path: Path) -> str:
        """As the editor spells it, which may be through a symbolic link."""
        linked = (seen / path.relative_to(real) for real, seen in self._links if path.is_relative_to(real))
        return self._uris.get(path) or next(linked, path).as_uri()

    def known_as(self, uri: str) -> str:
        path = path_of(uri)
        return self.uri_of(path) if path else uri

    def range(self, text: str, span: Span) -> types.Range:
        return self.lines(text).range(span)

    def location(self, place: Place) -> tuple[str, types.Range]:
        return self.uri_of(place.file.path), self.range(place.file.text, place.span)

    def document(self, uri: str) -> tuple[Kind | None, Path, str]:
        """The kind, path and text of an open document. The kind is None if it is none of ours."""
        picture, path = self.view.picture(), path_of(uri)
        if path is None or path not in picture.texts:
            return None, Path(), ""
        return self.view.kind_of(path, picture.settings), path, picture.texts[path]
