"""The tools of one file, and where each stands in it."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..cascade.aliases import group_of
from ..policy.policy import Configured
from ..schema.cached import cached
from ..schema.errors import ToolError
from ..schema.formats import Where, locate_definitions, name_of, where_is_name
from ..schema.places import where_is_property
from ..syntax.outline import Span, Spot, outline
from ..syntax.values import same
from .registry import compile_tool
from .watched import BadFile, FileProblem, parse

BAD_FILE = "bad-tool-file"
BAD_TOOL = "bad-tool"


class Source:
    def __init__(self, path: Path, text: str) -> None:
        self.path, self.text = path, text

    @cached
    def spots(self) -> Spot:
        """Worked out only when something is to be shown in the file."""
        return outline(self.text)


class FileTool(NamedTuple):
    configured: Configured
    source: Source
    where: Where

    def span(self, schema_path: str = "") -> Span:
        """The key of the property that `schema_path` is about, or else the tool's name."""
        definition, spots = self.configured.tool.definition, self.source.spots.find(self.where)
        where = where_is_property(definition, schema_path, group_of)
        return spots.find(where).head if where else spots.find(where_is_name(definition)).value


class ToolFile(NamedTuple):
    tools: Mapping[str, FileTool] = {}
    problems: tuple[FileProblem, ...] = ()
    rejected: frozenset[str] = frozenset()


def read_tool_file(path: Path, content: bytes | str, last_good: Mapping[str, FileTool]) -> ToolFile:
    """Whatever is broken, the file or one tool, keeps its last good version. `content` is a Watched's."""
    try:
        if isinstance(content, str):
            raise BadFile(FileProblem(path, BAD_FILE, content))
        text, written = parse(path, content, BAD_FILE)
    except BadFile as error:
        return ToolFile(last_good, tuple(error.problems))
    source = Source(path, text)
    tools: dict[str, FileTool] = {}
    problems, rejected = [], set()
    for where, definition in locate_definitions(written):
        name = name_of(definition)
        old = last_good.get(name or "")
        try:
            if name in tools:
                raise ToolError("the name is already used in this file, and the first definition stands")
            is_unchanged = old is not None and same(old.configured.tool.definition, definition)
            configured = old.configured if old and is_unchanged else compile_tool(definition)
        except ToolError as error:
            spot = source.spots.find((*where, *where_is_name(definition)))
            message = f"{name or 'a tool'} is rejected: {error}"
            problems.append(FileProblem(path, BAD_TOOL, message, text, spot.value if name else spot.head))
            if name and name not in tools:
                rejected.add(name)
                tools.update({name: old} if old else {})
        else:
            tools[configured.name] = FileTool(configured, source, where)
    return ToolFile(tools, tuple(problems), frozenset(rejected))
