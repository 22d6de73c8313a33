"""The settings and the tools that a command works with."""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

from ..authoring.check.calls import recorded_tools
from ..core.cascade.base.toolbox import Toolbox
from ..rpc.calls_file import CallsFile
from ..system.environment import find_root
from ..system.log import warn
from ..system.text import TextError, decode
from ..workspace.files.tool_file import BAD_FILE, FileTool, ToolFile, read_tool_file
from ..workspace.workspace import Workspace
from . import UsageError


class LoadedTools(NamedTuple):
    toolbox: Toolbox
    rejected: frozenset[str] = frozenset()


def open_workspace(options: argparse.Namespace) -> Workspace:
    """A command has no last good settings to fall back on, so wrong ones end it."""
    workspace = Workspace(find_root(options.root))
    if workspace.settings_findings:
        for finding in workspace.settings_findings[:-1]:
            warn(finding)
        raise UsageError(str(workspace.settings_findings[-1]))
    return workspace


def load_tools(workspace: Workspace, paths: list[str] | None) -> LoadedTools:
    """Those in the files at `paths`, or else in the workspace's tool files. Warns of each that is rejected."""
    if paths:
        return _from_files(paths, workspace)
    for finding in workspace.files().findings:
        warn(finding)
    return LoadedTools(workspace.files().toolbox)


def require_tools(workspace: Workspace, paths: list[str] | None) -> LoadedTools:
    tools = load_tools(workspace, paths)
    if not tools.toolbox.by_name:
        raise UsageError(f"no tools were found in {workspace.root.path}; give a tool file with --tools")
    return tools


def read_text(path: str) -> str:
    """`-` is standard input."""
    try:
        return decode(sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes())
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except TextError as error:
        raise UsageError(f"{'standard input' if path == '-' else path}: {error}") from None


def open_calls_file(path: str | None) -> CallsFile | None:
    """For `--record`."""
    try:
        return CallsFile(path) if path else None
    except OSError as error:
        raise UsageError(f"--record {path}: {error.strerror}") from None


def _from_files(paths: list[str], workspace: Workspace) -> LoadedTools:
    files = [_read_tools(path, content) for path in map(Path, dict.fromkeys(paths)) for content in _contents(path)]
    tools: dict[str, FileTool] = {}
    for tool in (tool for file in files for tool in file.tools.values()):
        first = tools.setdefault(tool.configured.label, tool)
        if first.configured.fingerprint != tool.configured.fingerprint:
            warn(f"{tool.source.path}: {tool.configured.label} is passed over: {first.source.path} defines it first")
    toolbox = Toolbox(tool.configured.under(workspace.settings.tools) for tool in tools.values())
    return LoadedTools(toolbox, frozenset(name for file in files for name in file.rejected) - toolbox.by_name.keys())


def _contents(path: Path) -> list[bytes]:
    """Returns a tool file's content or, for the file of a `--record`, a tool file for each server in it."""
    try:
        with path.open("rb") as file:
            return (recorded_tools(file) or [path.read_bytes()]) if path.is_file() else [file.read()]
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None


def _read_tools(path: Path, content: bytes) -> ToolFile:
    file = read_tool_file(path, content, {})
    for finding in file.findings:
        if finding.code == BAD_FILE:
            raise UsageError(str(finding))
        warn(finding)
    if not file.tools:
        raise UsageError(f"{path}: it holds no usable tool")
    return file
