"""What is to be checked, and its findings."""

import argparse
import json
import os
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from ...authoring.check import findings
from ...authoring.check.trials import BAD_CALL, of_calls
from ...core.schema.formats import server_of, split_definitions
from ...core.syntax.words import counted, printable
from ...system.environment import SETTINGS_FILE
from ...workspace.files.finder import CALLS_SUFFIX, Finder
from ...workspace.files.source import FileError, FileFinding, read_text
from ...workspace.files.tool_file import BAD_FILE, ToolFile, read_tool_file
from ...workspace.files.tool_files import merge
from ...workspace.view import Picture, View
from ...workspace.workspace import Workspace
from .. import UsageError
from .rows import SERVER


def _files(given: list[str], workspace: Workspace) -> list[Path]:
    root, calls = workspace.root, f"**/*{CALLS_SUFFIX}"
    if not given:
        found = Finder(root.path, (calls,), deep=root.deep).find()
        return [*filter(os.path.lexists, [root.path / SETTINGS_FILE]), *workspace.files().files, *found]
    paths = []
    for name in given:
        path = Path(os.path.abspath(name))
        if path.is_dir():
            known = [file for file in _files([], workspace) if file.is_relative_to(path.resolve())]
            paths += known + Finder(path.resolve(), (*workspace.settings.tool_files, calls), deep=True).find()
        elif path.exists():
            paths.append(path.parent.resolve() / path.name)
        else:
            raise UsageError(f"{name}: no such file or folder")
    return list(dict.fromkeys(paths))


class Inspection:
    def __init__(self, workspace: Workspace, targets: tuple[str, ...], *, hints: bool) -> None:
        self._workspace, self._targets, self._hints = workspace, targets, hints
        self.view = View(workspace)
        """A fixed text stands in for its file here, before it is saved."""
        self.paths: list[Path] = []
        self.subject = ""
        """What is checked, in words."""
        self._calls: dict[Path, str] = {}
        self._unreadable: list[FileFinding] = []
        self._server: ToolFile | None = None

    def add_files(self, given: list[str]) -> None:
        view, self.paths = self.view, _files(given, self._workspace)
        self.subject = counted(len(self.paths), "file")
        for path in self.paths:
            if path.name == SETTINGS_FILE and path != view.settings_path:
                raise UsageError(f"{path} is another workspace's settings: check it with --root {path.parent}")
            if path == view.settings_path or path in self._workspace.files().files:
                continue
            try:
                text = read_text(path, BAD_CALL if path.name.endswith(".jsonl") else BAD_FILE)
            except FileError as error:
                self._unreadable += error.findings
                continue
            if path.name.endswith(".jsonl"):
                self._calls[path] = text
            else:
                view.named_tool_files.add(path)
                view.set_text(path, text)

    def add_server(self, options: argparse.Namespace) -> None:
        from ..snapshot import read_server  # slow to import

        snapshot = read_server(options)
        self._server = read_tool_file(SERVER, json.dumps(snapshot, indent=2).encode(), {})
        self.paths = [SERVER]
        self.subject = f"{counted(len(split_definitions(snapshot)), 'tool')} of {printable(str(server_of(snapshot)))}"

    def _picture(self) -> Picture:
        picture = self.view.picture()
        if self._targets:
            picture = picture._replace(settings=replace(picture.settings, providers=self._targets))
        if self._server and self._server.source:
            # The server itself takes the place of its snapshot, which may be out of date.
            server, files = self._server.source.server, picture.files.files.items()
            others = {path: file for path, file in files if not (file.source and file.source.server == server)}
            picture = picture._replace(
                files=merge({SERVER: self._server, **others}, self._workspace.root, picture.settings)
            )
        return picture

    def _findings(self) -> Iterator[FileFinding]:
        picture = self._picture()
        yield from self._unreadable
        # Wrong settings change every other finding, so they are reported whatever was asked for.
        yield from findings.of_settings(picture, self._workspace)
        for path in self.paths:
            if file := self._server or picture.files.files.get(path):
                yield from findings.of_tool_file(file, picture, self._workspace.root.path)
        for path, text in self._calls.items():
            found = of_calls(path, text, picture.files.toolbox, picture.settings)
            yield from (finding for finding in found if finding.severity == "error")

    def server_of(self, path: Path) -> str | None:
        """Returns the server that this file is a snapshot of, if it is one."""
        file = self.view.picture().files.files.get(path)
        return file.source.server if file and file.source else None

    def findings(self) -> list[FileFinding]:
        wanted = (finding for finding in self._findings() if self._hints or finding.severity != "hint")
        return sorted(wanted, key=lambda finding: (finding.path, finding.span))
