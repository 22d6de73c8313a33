"""The tools, models and files that a workspace is known to have."""

import functools
import threading
from typing import NamedTuple

from cachetools import TTLCache, cached

from ...core.policy.entry import label
from ...system.environment import Root
from ...workspace.files.finder import Finder
from ...workspace.view import Picture
from ...workspace.workspace import Workspace

_SECONDS = 5
"""How long what was read from the disk is kept, since an editor asks at every key press."""


class _Counted(NamedTuple):
    tools: frozenset[tuple[str, str | None]] = frozenset()
    models: frozenset[str] = frozenset()


@cached(TTLCache(8, _SECONDS), lock=threading.Lock())
def _counted(workspace: Workspace, saves: int) -> _Counted:
    """`saves` is part of the cache's key."""
    calls = workspace.counters.read()[0].calls
    # A name that a model made up is counted too.
    tools = frozenset((key.tool, key.server or None) for key in calls if not key.shape.startswith("unknown-tool"))
    return _Counted(tools, frozenset(key.model for key in calls if key.model))


@cached(TTLCache(64, _SECONDS), lock=threading.Lock())
def files_matching(root: Root, globs: tuple[str, ...]) -> list[str]:
    return [path.relative_to(root.path).as_posix() for path in Finder(root.path, globs, deep=True).find()]


class KnownNames:
    """The counters are read only if they are asked for."""

    def __init__(self, picture: Picture, workspace: Workspace | None) -> None:
        self._workspace = workspace
        files = picture.files.files.values()
        self.snapshots = {file.source.server for file in files if file.source and file.source.server}
        """The servers whose tools are all known."""
        self._defined = {(tool.configured.name, tool.configured.server) for tool in picture.files.by_name.values()}
        self._defined |= {(name, file.source.server) for file in files if file.source for name in file.rejected}
        if workspace:
            self._defined |= {(tool.name, None) for tool in workspace.sources.tools.values()}
        self._defined_keys = {key for name, server in self._defined for key in (name, label(name, server))}

    @functools.cached_property
    def _seen(self) -> _Counted:
        return _counted(self._workspace, self._workspace.counters.saves) if self._workspace else _Counted()

    @functools.cached_property
    def names(self) -> set[str]:
        return {name for name, _ in self._defined | self._seen.tools}

    @functools.cached_property
    def labels(self) -> set[str]:
        """Of the tools that have a server."""
        return {label(name, server) for name, server in self._defined | self._seen.tools if server}

    @property
    def models(self) -> frozenset[str]:
        return self._seen.models

    def has_tool(self, key: str) -> bool:
        return key in self._defined_keys or key in self.names or key in self.labels
