"""All the tool files of a workspace, kept current."""

import functools
import os
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...core.cascade.base.toolbox import Toolbox
from ...core.policy.entry import label, of_server
from ...system.environment import Root, is_marked
from ..registry import MAX_TOOLS, compile_tool
from .settings import Settings
from .source import FileFinding
from .tool_file import BAD_TOOL, FileTool, ToolFile, read_tool_file
from .watched import Watched

if TYPE_CHECKING:
    from .finder import Finder

_SHORTEST_PAUSE = 0.25
_LONGEST_PAUSE = 10.0
_PAUSE_PER_SEARCH = 50
"""A search for new files takes about a fiftieth of the time."""


class Snapshot(NamedTuple):
    """It never changes, so a call sees one version of every tool."""

    toolbox: Toolbox
    by_name: Mapping[str, FileTool]
    """By label, so that each server may have its own tool of a name."""
    findings: tuple[FileFinding, ...]
    files: Mapping[Path, ToolFile]

    def find(self, name: str, server: str | None) -> FileTool | None:
        """Never another server's. A call that names no server may be to any."""
        if server is None and (tool := self.toolbox.by_name.get(name)):
            return self.by_name[tool.label]
        return self.by_name.get(label(name, server)) or self.by_name.get(name)


class ToolFiles:
    def __init__(self) -> None:
        self.snapshot = Snapshot(Toolbox(), {}, (), {})
        self._files: dict[Path, tuple[Watched, ToolFile]] = {}
        self._finder: tuple[object, Finder] | None = None
        self._settings: Settings | None = None
        self._next_search = 0.0
        self._searching = threading.Lock()
        self._found: list[Path] = []
        self._applied = self._found

    def search(self, root: Root, settings: Settings, *, saved: str | None = None, now: bool = False) -> None:
        """Look for new files, if that is due or a file named `saved` may be one. The next `refresh` reads them."""
        from .finder import Finder  # an agent that registers its own tools never needs pathspec

        if saved is not None and not (self._finder and self._finder[1].may_match(saved)):
            return
        with self._searching:
            wanted = (settings.tool_files, root.deep or is_marked(root.path))
            is_new = self._finder is None or self._finder[0] != wanted
            if is_new or self._finder is None:
                self._finder = (wanted, Finder(root.path, wanted[0], deep=wanted[1]))
            elif not (saved or now) and time.monotonic() < self._next_search:
                return
            start = time.thread_time()
            self._found = self._finder[1].find()
            pause = 0 if is_new else (time.thread_time() - start) * _PAUSE_PER_SEARCH
            self._next_search = time.monotonic() + min(max(pause, _SHORTEST_PAUSE), _LONGEST_PAUSE)

    def refresh(self, root: Root, settings: Settings) -> bool:
        """Whether `snapshot` changed."""
        is_changed, self._settings = settings is not self._settings, settings
        if (found := self._found) is not self._applied:
            self._applied = found
            # A file that has only vanished may be in the middle of a save: its Watched decides.
            for path in [path for path in self._files.keys() - set(found) if path.exists()]:
                is_changed = True
                del self._files[path]
            for path in found:
                self._files.setdefault(path, (Watched(path), ToolFile()))
        for path, (watched, file) in list(self._files.items()):
            if watched.poll():
                is_changed = True
                if watched.content is None:
                    del self._files[path]
                else:
                    self._files[path] = (watched, read_tool_file(path, watched.content, file.tools))
        if is_changed:
            self.snapshot = merge({path: file for path, (_, file) in self._files.items()}, root, settings)
        return is_changed


def merge(files: Mapping[Path, ToolFile], root: Root, settings: Settings) -> Snapshot:
    by_name: dict[str, FileTool] = {}
    findings: list[FileFinding] = []
    for path, file in sorted(files.items(), key=lambda item: (len(item[0].parts), item[0])):
        findings += file.findings
        for tool in file.tools.values():
            name = tool.configured.label
            if name in by_name:
                reason = f"{os.path.relpath(by_name[name].source.path, root.path)} defines it first"
            elif len(by_name) >= MAX_TOOLS:
                reason = f"there are already {MAX_TOOLS:,} tools, which is the limit"
            else:
                by_name[name] = tool._replace(configured=tool.configured.under(settings.tools))
                continue
            findings.append(FileFinding(path, BAD_TOOL, f"{name} is rejected: {reason}", tool.source.text, tool.span()))
    return Snapshot(Toolbox(tool.configured for tool in by_name.values()), by_name, tuple(findings), files)


@functools.lru_cache(64)
def server_tools(toolbox: Toolbox, server: str, settings: Settings) -> Toolbox:
    """Those of the files' tools that a proxy before `server` would have. Failing a snapshot, those of no server."""
    if own := [tool for tool in toolbox.given if tool.server == server]:
        return Toolbox(own)
    definitions = (of_server(tool.tool.definition, server) for tool in toolbox.given if tool.server is None)
    return Toolbox(compile_tool(definition).under(settings.tools) for definition in definitions)
