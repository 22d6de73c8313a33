"""`argrepair.json5`. It is data: nothing in it makes the server run code."""

import functools
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct, field

from ...core.cascade.order import MAY_BE_DISABLED
from ...core.policy.entry import Entry, entry_for, label, read_entry
from ...core.policy.models import Models, glob
from ...core.policy.policy import Profile
from ...core.policy.posture import POSTURES
from ...core.schema.errors import ToolError
from ...core.schema.node import Node
from ...core.schema.tool import Tool
from ...core.syntax.values import Json
from ...system.text import TextError, decode
from .document import is_blank
from .source import FileError, FileFinding, Source

BAD_SETTINGS = "bad-settings"
SCHEMA_FILE = Path(__file__).parents[2] / "settings.schema.json"
_MAX_FINDINGS = 20
TOOL_FILES = ("**/tools.json", "**/*.tools.json", "**/*.tools.json5")


class Settings(Struct, frozen=True, eq=False):
    tools: Mapping[str, Entry] = field(default_factory=dict)
    models: Models = field(default_factory=lambda: Models({}))
    tool_files: tuple[str, ...] = TOOL_FILES
    telemetry: bool = True
    providers: tuple[str, ...] = ()
    source: Source | None = None
    ignores: tuple[tuple[re.Pattern[str], list[str]], ...] = ()
    """`ignoreLints`: each glob for tools, with its codes."""

    def entry_for(self, name: str, server: str | None = None) -> Entry | None:
        """The entry for the label `server/name`, over the one for the bare name."""
        return entry_for(self.tools, name, server)

    def ignored_lints(self, name: str, server: str | None = None) -> set[str]:
        keys = {name, label(name, server)}
        return {code for pattern, codes in self.ignores if any(map(pattern.fullmatch, keys)) for code in codes}


@functools.cache
def settings_schema() -> Json:
    """The shipped schema, but with the names that `disable` takes asked of the rules themselves."""
    schema = json.loads(SCHEMA_FILE.read_bytes())
    schema["$defs"]["disable"]["items"]["enum"] = list(MAY_BE_DISABLED)
    return schema


@functools.cache
def _judge() -> Node:
    return Tool({"name": "settings", "inputSchema": settings_schema()}).as_written


def read_settings(path: Path, content: bytes | str | None) -> Settings:
    """`content` is a Watched's. Raises FileError."""
    if isinstance(content, str):
        raise FileError(FileFinding(path, BAD_SETTINGS, content))
    if content is None or _is_empty(content):
        return Settings()
    source = Source(path, content, BAD_SETTINGS)
    text, written = source.text, source.value
    if not _judge().accepts(written):
        raise FileError(*sorted(_findings(source), key=lambda finding: finding.span)[:_MAX_FINDINGS])
    tools = {}
    for name, entry in written.get("tools", {}).items():
        try:
            tools[name] = read_entry(entry, MAY_BE_DISABLED)
        except ToolError as error:
            span = source.spots.find(("tools", name)).head
            raise FileError(FileFinding(path, BAD_SETTINGS, str(error).replace("x-repair", name), text, span)) from None
    return Settings(
        tools,
        Models({model: _profile(entry) for model, entry in written.get("models", {}).items()}),
        tuple(written.get("toolFiles", TOOL_FILES)),
        written.get("telemetry", True),
        tuple(written.get("providers", ())),
        source,
        tuple((glob(key), codes) for key, codes in written.get("ignoreLints", {}).items()),
    )


def _is_empty(content: bytes) -> bool:
    try:
        return is_blank(decode(content))
    except TextError:
        return False


def _profile(entry: dict[str, Json]) -> Profile:
    return Profile(
        POSTURES[entry.get("posture", "standard")],
        frozenset(entry["tools"]) if "tools" in entry else None,
        frozenset(entry.get("disable", ())),
        entry.get("unknownKeys"),
        entry.get("invalid"),
        entry.get("renames"),
        frozenset(entry.get("dialects", ())),
    )


def _findings(source: Source) -> Iterator[FileFinding]:
    from .settings_errors import explain  # imports jsonschema, which would double the start-up

    found = list(explain(settings_schema(), source.value)) or [((), False, "the settings do not meet their schema")]
    for where, is_key, message in found:
        span = source.spots.find(where).underline(on_key=is_key)
        yield FileFinding(source.path, BAD_SETTINGS, message, source.text, span)
