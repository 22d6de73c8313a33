"""All the tool files of a workspace, kept current."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..cascade.toolbox import Toolbox
from .environment import Root, is_marked
from .registry import MAX_TOOLS
from .settings import Settings
from .tool_file import BAD_TOOL, FileTool, ToolFile, read_tool_file
from .watched import FileProblem, Watched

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
    problems: tuple[FileProblem, ...]


class ToolFiles:
    def __init__(self) -> None:
        self.snapshot = Snapshot(Toolbox(), {}, ())
        self._files: dict[Path, tuple[Watched, ToolFile]] = {}
        self._finder: tuple[object, Finder] | None = None
        self._settings: Settings | None = None
        self._next_search = 0.0

    def refresh(self, root: Root, settings: Settings, *, search: bool = False) -> bool:
        """Whether `snapshot` changed. `search` looks for new files even if that is not yet due."""
        is_changed, self._settings = settings is not self._settings, settings
        if is_changed or search or time.monotonic() >= self._next_search:
            is_changed |= self._search(root, settings)
        for path, (watched, file) in list(self._files.items()):
            if watched.poll():
                is_changed = True
                if watched.content is None:
                    del self._files[path]
                else:
                    self._files[path] = (watched, read_tool_file(path, watched.content, file.tools))
        if is_changed:
            self.snapshot = self._merge(root, settings)
        return is_changed

    def _search(self, root: Root, settings: Settings) -> bool:
        from .finder import Finder  # an agent that registers its own tools never needs pathspec

        deep = root.deep or is_marked(root.path)
        is_new = self._finder is None or self._finder[0] != (settings.tool_files, deep)
        if is_new or self._finder is None:
            self._finder = ((settings.tool_files, deep), Finder(root.path, settings.tool_files, deep=deep))
        start = time.thread_time()
        found = self._finder[1].find()
        pause = 0 if is_new else (time.thread_time() - start) * _PAUSE_PER_SEARCH
        self._next_search = time.monotonic() + min(max(pause, _SHORTEST_PAUSE), _LONGEST_PAUSE)
        # A file that has only vanished may be in the middle of a save: its Watched decides.
        unwanted = [path for path in self._files.keys() - set(found) if path.exists()]
        for path in unwanted:
            del self._files[path]
        for path in found:
            self._files.setdefault(path, (Watched(path), ToolFile()))
        return bool(unwanted)

    def _merge(self, root: Root, settings: Settings) -> Snapshot:
        by_name: dict[str, FileTool] = {}
        problems: list[FileProblem] = []
        for path, (_, file) in sorted(self._files.items(), key=lambda item: (len(item[0].parts), item[0])):
            problems += file.problems
            for name, tool in file.tools.items():
                if name in by_name:
                    reason = f"{by_name[name].source.path.relative_to(root.path)} defines it first"
                elif len(by_name) >= MAX_TOOLS:
                    reason = f"there are already {MAX_TOOLS:,} tools, which is the limit"
                else:
                    by_name[name] = tool._replace(configured=tool.configured.under(settings.tools.get(name)))
                    continue
                problems.append(
                    FileProblem(path, BAD_TOOL, f"{name} is rejected: {reason}", tool.source.text, tool.span())
                )
        return Snapshot(Toolbox(tool.configured for tool in by_name.values()), by_name, tuple(problems))
