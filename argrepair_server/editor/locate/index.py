"""The search: from the tools that are wanted to their definitions. Only what has changed is read again."""

import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

from ...core.syntax.edits import difference
from ...core.syntax.errors import line_and_column
from ...core.syntax.outline import Span
from .choice import Candidate, as_called, choose, distinct, is_of_another_server, may_be, unprefixed
from .files import Files
from .follow import Follower
from .found import Definition, File, Parameter, Place, Wanted
from .mentions import Mentions
from .outline import Outline, outline
from .servers import Servers

MAX_PARSED = 300
"""Files, for one name."""


class Index:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._paths: Collection[Path] = ()
        self._mentions = Mentions(files)
        self._outlines: dict[tuple[Path, frozenset[str], bool], Outline] = {}
        self._earlier = self._outlines
        self._wanted: Collection[Wanted] | None = None
        self._found: dict[Wanted, Definition] = {}

    def look_at(self, paths: Iterable[Path]) -> None:
        """These are all the workspace's source files now, and any may have changed."""
        known = dict.fromkeys(paths)
        if known != self._paths:
            self._paths, self._outlines, self._wanted = known, {}, None  # an import may now lead elsewhere
            self._mentions.keep(known)
        self._notice(known)

    def set_unsaved(self, texts: Mapping[Path, str]) -> None:
        touched, self._files.unsaved = {*texts, *self._files.unsaved}, texts
        self._notice(path for path in touched if path in self._paths)

    def _notice(self, paths: Iterable[Path]) -> None:
        if self._mentions.update(paths):
            self._wanted = None

    def find(self, wanted: Collection[Wanted]) -> dict[Wanted, Definition]:
        """The same object as last time, if nothing has changed."""
        used = {path for item in self._outlines.values() for path in item.versions}
        versions = {path: self._files.version(path) for path in used}
        self._earlier = {key: item for key, item in self._outlines.items() if item.versions.items() <= versions.items()}
        if wanted != self._wanted or len(self._earlier) < len(self._outlines):
            self._outlines, self._wanted = {}, wanted
            found = self._search([tool for tool in wanted if tool.path is None])
            found |= self._at_locations(wanted)
            self._found = self._found if found == self._found else found
        return self._found

    def _outline(self, path: Path, names: frozenset[str], is_located: bool = False) -> Outline:
        key, follow = (path, names, is_located), Follower(self._files, self._paths)
        try:
            self._outlines[key] = self._earlier.get(key) or outline(follow, path, names, is_located=is_located)
        except RecursionError:
            self._outlines[key] = Outline([], [], [], (), follow.versions)
        return self._outlines[key]

    def _search(self, wanted: list[Wanted]) -> dict[Wanted, Definition]:
        holders = self._mentions.of_servers()[:MAX_PARSED] if wanted else []
        servers = Servers({path: self._outline(path, frozenset()) for path in holders})
        offered = {tool: {tool.name, unprefixed(tool.name)[1]} for tool in wanted}
        inner = {name: servers.inner_names(name) for names in offered.values() for name in names}
        named = self._definitions({name for names in inner.values() for name in names}, servers)
        found = {}
        for tool in wanted:
            candidates = [
                Candidate(item, names)
                for name in offered[tool]
                for item in (item for own in inner[name] for item in named[own])
                if (names := servers.offering(item, name)) is not None
            ]
            if chosen := choose(tool, distinct(candidates)) or self._as_before(tool, candidates):
                found[tool] = chosen
        claims = defaultdict(set)
        for tool, item in found.items():
            claims[item.place].add(tool.server)
        # Where nothing tells which of two servers a definition belongs to, neither has it.
        return {tool: item for tool, item in found.items() if item.server or len(claims[item.place] - {None}) < 2}

    def _definitions(self, names: set[str], servers: Servers) -> defaultdict[str, list[Definition]]:
        mentions, sought = self._mentions, defaultdict(set)
        mentions.watch(names)
        # A file may have the name only as a constant from another.
        words = {name: {name, *mentions.constants_for(name)} for name in names}
        mentions.watch(word for group in words.values() for word in group)
        for name in names:
            paths = {path for word in words[name] for path in mentions.of(word)}
            if len(paths) > MAX_PARSED:
                paths &= servers.files
            for path in paths if len(paths) <= MAX_PARSED else ():
                sought[path].add(name)
        named = defaultdict(list)
        for path in sorted(sought):
            for item in self._outline(path, frozenset(sought[path])).tools:
                named[item.name].append(item)
        return named

    def _as_before(self, tool: Wanted, candidates: list[Candidate]) -> Definition | None:
        """A definition that is being edited soon differs from the running tool, but is still the place to show."""
        if (before := self._found.get(tool)) is None:
            return None
        candidates = [item for item in distinct(candidates) if not is_of_another_server(tool, item)]
        path = before.place.file.path
        if len(candidates) == 1 and candidates[0].definition.place.file.path == path:
            return as_called(tool, candidates[0].definition)
        is_lost = all(item.definition.place.file.path != path for item in candidates)
        return _moved(before, self._files.text) if is_lost and self._files.module(path).is_broken else None

    def _at_locations(self, wanted: Collection[Wanted]) -> dict[Wanted, Definition]:
        by_file = defaultdict(list)
        found: dict[Wanted, Definition] = {}
        for tool in wanted:
            if tool.path:
                by_file[tool.path].append(tool)
        for path, tools in by_file.items():
            listed = self._outline(path, frozenset(tool.name for tool in tools), True).tools
            found |= {tool: item for tool in tools if (item := self._at_location(tool, listed))}
        return found

    def _at_location(self, tool: Wanted, listed: list[Definition]) -> Definition | None:
        """The one on its line, or else the nearest with its name. The line is true only until the first edit."""

        def distance(item: Definition) -> int:
            return abs(line_and_column(item.place.file.text, item.place.span.start)[0] - 1 - tool.line)

        if before := self._found.get(tool):
            fitting = [item for item in listed if (item.name, item.place.text) == (before.name, before.place.text)]
        else:
            fitting = [item for item in listed if may_be(tool, as_called(tool, item))]
            fitting = [item for item in fitting if item.name == tool.name or distance(item) == 0]
        return as_called(tool, min(fitting, key=distance)) if fitting else self._as_before(tool, [])


def _moved(found: Definition, text_of: Callable[[Path], str]) -> Definition:
    """Keeps a definition's places true through an edit that leaves its file unreadable."""

    @functools.cache
    def change(old: File) -> tuple[File, Span, int]:
        new = File(old.path, text_of(old.path))
        return new, difference(old.text, new.text)[0], len(new.text) - len(old.text)

    def move(place: Place) -> Place:
        file, replaced, growth = change(place.file)
        start, end = place.span
        start = start + growth if start >= replaced.end else min(start, replaced.start)
        end = end if end <= replaced.start else max(end, replaced.end) + growth
        return Place(file, Span(start, max(start, end)))

    def move_all(parameters: dict[str, Parameter]) -> dict[str, Parameter]:
        return {name: Parameter(move(item.place), move_all(item.inner)) for name, item in parameters.items()}

    return found._replace(place=move(found.place), parameters=found.parameters and move_all(found.parameters))
