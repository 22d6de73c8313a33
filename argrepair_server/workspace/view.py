"""The workspace as one editor sees it: its unsaved texts in place of the files. No other client sees them."""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from ..system.environment import SETTINGS_FILE
from ..system.text import decode
from .files.finder import CALLS_SUFFIX, glob_spec
from .files.settings import Settings, read_settings
from .files.source import FileError, FileFinding
from .files.tool_file import ToolFile, read_tool_file
from .files.tool_files import Snapshot, merge
from .workspace import Workspace

Kind = Literal["settings", "tools", "calls"]


class Picture(NamedTuple):
    """Everything at one moment."""

    settings: Settings
    settings_findings: list[FileFinding]
    files: Snapshot
    texts: Mapping[Path, str]
    """Of the open documents that are ours."""


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


class View:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.settings_path = workspace.root.path / SETTINGS_FILE
        self.named_tool_files: set[Path] = set()
        """Tool files that no glob need match."""
        self._texts: Mapping[Path, str] = {}
        self._lock = threading.Lock()
        self._sources: tuple[object, ...] = ()
        self._picture: Picture | None = None
        self._settings: tuple[str, Settings, list[FileFinding]] | None = None
        self._read: dict[Path, tuple[str, ToolFile]] = {}

    def set_text(self, path: Path, text: str | None) -> None:
        """None closes the document."""
        others = {other: held for other, held in self._texts.items() if other != path}
        self._texts = others if text is None else {**others, path: text}

    def open_texts(self, suffixes: tuple[str, ...]) -> dict[Path, str]:
        return {path: text for path, text in self._texts.items() if path.suffix in suffixes}

    def kind_of(self, path: Path, settings: Settings) -> Kind | None:
        if path == self.settings_path:
            return "settings"
        if path.name.endswith(CALLS_SUFFIX):
            return "calls"
        root = self.workspace.root.path
        matches = path.is_relative_to(root) and glob_spec(settings.tool_files).match_file(path.relative_to(root))
        return "tools" if matches or path in self.named_tool_files or path in self.workspace.files().files else None

    @property
    def settings(self) -> Settings:
        return self.picture().settings

    def files(self) -> Snapshot:
        return self.picture().files

    @property
    def has_unsaved(self) -> bool:
        return self.files() is not self.workspace.files()

    def picture(self) -> Picture:
        workspace = self.workspace
        with self._lock:
            texts, saved = self._texts, workspace.files()
            sources = (texts, saved, workspace.settings, workspace.settings_findings)
            if self._picture is None or any(a is not b for a, b in zip(sources, self._sources, strict=True)):
                self._picture, self._sources = self._take(texts, saved), sources
            return self._picture

    def _take(self, texts: Mapping[Path, str], saved: Snapshot) -> Picture:
        settings, findings = self._read_settings(texts.get(self.settings_path))
        kinds = {path: self.kind_of(path, settings) for path in texts}
        changed = {
            path: self._read_tools(path, text, saved.files.get(path, ToolFile()))
            for path, text in texts.items()
            if kinds[path] == "tools" and not (path in saved.files and saved.files[path].is_of(text))
        }
        self._read = {path: (texts[path], file) for path, file in changed.items()}
        if changed or settings is not self.workspace.settings:
            saved = merge({**saved.files, **changed}, self.workspace.root, settings)
        return Picture(settings, findings, saved, {path: text for path, text in texts.items() if kinds[path]})

    def _read_tools(self, path: Path, text: str, saved: ToolFile) -> ToolFile:
        last_text, last = self._read.get(path, (None, saved))
        return last if text == last_text else read_tool_file(path, _encoded(text), last.tools)

    def _read_settings(self, text: str | None) -> tuple[Settings, list[FileFinding]]:
        workspace = self.workspace
        if text is None or text == self.saved_settings_text():
            self._settings = None
            return workspace.settings, workspace.settings_findings
        if self._settings is None or self._settings[0] != text:
            try:
                self._settings = (text, read_settings(self.settings_path, _encoded(text)), [])
            except FileError as error:
                self._settings = (text, self._settings[1] if self._settings else workspace.settings, error.findings)
        return self._settings[1:]

    def saved_settings_text(self) -> str | None:
        content = self.workspace.settings_file.content
        try:
            return decode(content) if isinstance(content, bytes) else None
        except ValueError:
            return None
