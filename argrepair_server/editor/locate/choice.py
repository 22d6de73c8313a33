"""Which of the definitions with a tool's name is that tool. Showing none is better than showing another's."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ...core.syntax.names import fold
from .found import Definition, Wanted

_PREFIXED = re.compile(r"mcp__(.+?)__(.+)")
_GENERIC = re.compile("mcp|server")
_COMPARED = 40
_BUILD_FOLDERS = ("dist", "build", "out")


class Candidate(NamedTuple):
    definition: Definition
    servers: frozenset[str]
    """The names of those that may serve it. Empty if that is not known."""


def unprefixed(name: str) -> tuple[str | None, str]:
    """What an agent calls the server, if the name says, and the server's own name for the tool."""
    return (match[1], match[2]) if (match := _PREFIXED.fullmatch(name)) else (None, name)


def choose(tool: Wanted, candidates: Iterable[Candidate]) -> Definition | None:
    judged = [(_is_served(tool, item), as_called(tool, item.definition)) for item in candidates]
    left = [found for is_served, found in judged if is_served]
    is_sure = bool(left)
    if not is_sure:
        left = [found for is_served, found in judged if is_served is None or _is_renamed(tool, found)]
        left = [found for found in left if may_be(tool, found)]
    if len(left) > 1 and any(_has_the_same(tool, found) for found in left):
        left = [found for found in left if found.parameters is None or _has_the_same(tool, found)]
    if len(left) != 1:
        return None
    is_of_a_server = tool.server or unprefixed(tool.name)[0]
    return None if is_of_a_server and not is_sure and _may_be_anothers(tool, left[0]) else left[0]


def _may_be_anothers(tool: Wanted, found: Definition) -> bool:
    """Someone else's server may well have a tool with this name and these parameters."""
    if tool.parameters is not None:
        return _says_the_same(tool, found) is False
    # The counts hold nothing to compare, but a server with no name is called after its script, folder or package.
    called = (tool.server or unprefixed(tool.name)[0] or "").rpartition("/")[2]
    return _plain(called) not in map(_plain, found.place.file.path.with_suffix("").parts)


def distinct(candidates: list[Candidate]) -> list[Candidate]:
    """One for each place, however often it is registered, and none for a copy that a build made."""
    by_place: dict[object, Candidate] = {}
    # What is registered on a server that can be named says more than a bare definition does.
    for item in sorted(candidates, key=lambda item: item.definition.server is None):
        first = by_place.setdefault(item.definition.place, item)
        if item.definition.server:
            by_place[item.definition.place] = first._replace(servers=first.servers | item.servers)
    paths = {item.definition.place.file.path for item in candidates}
    built = {
        path for path in paths for folder in path.parents if folder.name in _BUILD_FOLDERS and _lacks(folder, paths)
    }
    written = [item for item in by_place.values() if item.definition.place.file.path not in built]
    return written or list(by_place.values())


def _lacks(folder: Path, paths: set[Path]) -> bool:
    """One that holds them all may be above the workspace."""
    return any(folder not in path.parents for path in paths)


def is_of_another_server(tool: Wanted, item: Candidate) -> bool:
    return bool(tool.server) and _is_served(tool, item) is False


def as_called(tool: Wanted, found: Definition) -> Definition:
    """Some frameworks show a model the fields of a function's only parameter, in its place."""
    if tool.parameters and found.parameters and len(found.parameters) == 1:
        ((name, only),) = found.parameters.items()
        if only.inner and fold(name) not in _folded(tool.parameters):
            return found._replace(parameters=only.inner)
    return found


def may_be(tool: Wanted, found: Definition) -> bool:
    """A framework may hide some parameters, and others may come from code that cannot be followed."""
    if tool.parameters is None or found.parameters is None:
        return True
    sent, written = _folded(tool.parameters), _folded(found.parameters)
    return sent == written or (bool(sent & written) and (sent < written or written < sent))


def _folded(names: Iterable[str]) -> set[str]:
    return set(map(fold, names))


def _has_the_same(tool: Wanted, found: Definition) -> bool:
    if tool.parameters is None or found.parameters is None:
        return False
    return _folded(tool.parameters) == _folded(found.parameters)


def _says_the_same(tool: Wanted, found: Definition) -> bool | None:
    """Frameworks trim a docstring and add to it, so only the starts are compared."""
    short, long = sorted((fold(text[:200])[:_COMPARED] for text in (tool.description, found.description)), key=len)
    return short in long if short else None


def _is_served(tool: Wanted, item: Candidate) -> bool | None:
    """Whether it is of the tool's server, or None if that cannot be told."""
    nickname = unprefixed(tool.name)[0]
    if tool.server:
        matches = [name == tool.server for name in item.servers]
    elif nickname and item.definition.name != tool.name:
        matches = [_plain(name) == _plain(nickname) for name in item.servers]
    else:
        return None
    return matches[0] if len(set(matches)) == 1 else None


def _plain(server: str) -> str:
    return _GENERIC.sub("", fold(server))


def _is_renamed(tool: Wanted, found: Definition) -> bool:
    """An agent's settings may call a server anything, and a proxy may be given a short name. All else must agree."""
    may_be_called = not tool.server or (found.server is not None and _plain(found.server.name) == _plain(tool.server))
    return may_be_called and _has_the_same(tool, found) and _says_the_same(tool, found) is True
