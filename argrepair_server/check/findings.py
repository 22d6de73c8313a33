"""What there is to say about the workspace's files, with its place. The editor and `check` show the same findings."""

import threading
from collections.abc import Hashable, Iterator
from pathlib import Path
from weakref import WeakKeyDictionary

from cachetools import LRUCache, cached

from ..lint.duplicate_tool import duplicate_tool
from ..lint.finding import Finding
from ..lint.providers import too_many
from ..lint.run import lint_entry, lint_tool
from ..policy.entry import Entry
from ..schema.formats import name_of
from ..syntax.errors import line_and_column
from ..syntax.values import Json, Where
from ..workspace.files.settings import Settings
from ..workspace.files.source import FileFinding, Source
from ..workspace.files.tool_file import BAD_TOOL, ToolFile
from ..workspace.view import Picture

_linted: "WeakKeyDictionary[Source, tuple[Settings, list[FileFinding]]]" = WeakKeyDictionary()


def _entry(definition: Json, settings: Settings) -> Entry | None:
    return settings.tools.get(name_of(definition) or "")


def _key(definition: Json, spelling: str, settings: Settings) -> Hashable:
    return hash(spelling), settings.providers, repr(_entry(definition, settings))


@cached(LRUCache(20_000), key=_key, lock=threading.Lock())
def findings_of(definition: Json, spelling: str, settings: Settings) -> list[Finding]:
    """`spelling` is any text that changes when the definition does, so that an edit lints only its own tool."""
    return lint_tool(definition, settings.providers, _entry(definition, settings))


def _placed(source: Source, top: Where, finding: Finding) -> FileFinding:
    fix = finding.fix
    if fix:
        fix = fix._replace(edits=tuple(edit._replace(where=(*top, *edit.where)) for edit in fix.edits))
    span = source.spots.find((*top, *finding.where)).underline(on_key=finding.on_key)
    return FileFinding(source.path, finding.code, finding.message, source.text, span, finding.severity, fix)


def _lints(source: Source, settings: Settings) -> list[FileFinding]:
    if source not in _linted or _linted[source][0] is not settings:
        found = [
            _placed(source, where, finding)
            for where, definition in source.definitions
            for finding in findings_of(definition, source.text[slice(*source.spots.find(where).value)], settings)
        ]
        _linted[source] = (settings, found)
    return _linted[source][1]


def _of_tool_file(file: ToolFile, picture: Picture, root: Path) -> Iterator[FileFinding]:
    source = file.source
    # The lints say why a tool is rejected, and more exactly.
    yield from (finding for finding in file.findings if finding.code != BAD_TOOL)
    if source is None:
        return
    yield from _lints(source, picture.settings)
    for where, definition in source.definitions:
        first = picture.files.by_name.get(name := name_of(definition) or "")
        is_rejected = name in file.rejected and first is not None and first.source.path == source.path
        if first and not is_rejected and (first.source.path, first.where) != (source.path, where):
            path = first.source.path
            line = line_and_column(first.source.text, first.span().start)[0]
            place = f"{path.relative_to(root) if path.is_relative_to(root) else path}, line {line}"
            yield _placed(source, where, duplicate_tool(definition, place))


def of_tool_files(picture: Picture, root: Path) -> Iterator[FileFinding]:
    for file in picture.files.files.values():
        yield from _of_tool_file(file, picture, root)
        if source := file.source:
            for message in too_many(len(source.definitions), picture.settings.providers):
                yield FileFinding(source.path, "provider-rule", message, source.text, source.spots.head, "warning")


def of_settings(picture: Picture) -> Iterator[FileFinding]:
    yield from picture.settings_findings
    source = picture.settings.source
    if source is None or picture.settings_findings:
        return
    # An entry for a tool that is in no file may be for one that an agent registers.
    for name, entry in source.value.get("tools", {}).items():
        if tool := picture.files.by_name.get(name):
            for finding in lint_entry(tool.configured.tool.definition, entry):
                yield _placed(source, ("tools", name), finding)
