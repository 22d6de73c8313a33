"""The tools of one file, and where each stands in it."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ...core.policy.aliases import group_of
from ...core.policy.entry import of_server
from ...core.policy.policy import Configured
from ...core.schema.errors import ToolError
from ...core.schema.formats import name_of, where_is_name
from ...core.schema.places import where_is_property
from ...core.syntax.outline import Span
from ...core.syntax.values import Where, same
from ..registry import compile_tool
from .source import FileError, FileFinding, Source

BAD_FILE = "bad-tool-file"
BAD_TOOL = "bad-tool"


class FileTool(NamedTuple):
    configured: Configured
    source: Source
    where: Where

    def span(self, schema_path: str = "") -> Span:
        """The key of the property that `schema_path` is about, or else the tool's name."""
        tool, spots = self.configured.tool, self.source.spots.find(self.where)
        where = where_is_property(tool, schema_path, group_of)
        return spots.find(where).head if where else spots.find(where_is_name(tool.definition)).value


class ToolFile(NamedTuple):
    tools: Mapping[str, FileTool] = {}
    findings: tuple[FileFinding, ...] = ()
    rejected: frozenset[str] = frozenset()
    source: Source | None = None
    """None while the file cannot be read."""

    def is_of(self, text: str) -> bool:
        return self.source is not None and self.source.text == text


def read_tool_file(path: Path, content: bytes | str, last_good: Mapping[str, FileTool]) -> ToolFile:
    """Whatever is broken, the file or one tool, keeps its last good version. `content` is a Watched's."""
    try:
        if isinstance(content, str):
            raise FileError(FileFinding(path, BAD_FILE, content))
        source = Source(path, content, BAD_FILE)
    except FileError as error:
        return ToolFile(last_good, tuple(error.findings))
    tools: dict[str, FileTool] = {}
    findings, rejected = [], set()
    for where, definition in source.definitions:
        name = name_of(definition)
        old = last_good.get(name or "")
        definition = of_server(definition, source.server) if source.server else definition
        try:
            if name in tools:
                raise ToolError("the name is already used in this file, and the first definition stands")
            is_unchanged = old is not None and same(old.configured.tool.definition, definition)
            configured = old.configured if old and is_unchanged else compile_tool(definition)
        except ToolError as error:
            spot = source.spots.find((*where, *where_is_name(definition)))
            message = f"{name or 'a tool'} is rejected: {error}"
            findings.append(FileFinding(path, BAD_TOOL, message, source.text, spot.value if name else spot.head))
            if name and name not in tools:
                rejected.add(name)
                tools.update({name: old} if old else {})
        else:
            tools[configured.name] = FileTool(configured, source, where)
    return ToolFile(tools, tuple(findings), frozenset(rejected), source)
