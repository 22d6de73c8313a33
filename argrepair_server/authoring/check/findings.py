"""What there is to say about the workspace's files, with its place. The editor and `check` show the same findings."""

import threading
from collections.abc import Hashable, Iterator
from pathlib import Path
from weakref import WeakKeyDictionary

from cachetools import LRUCache, cached

from ...core.lint.advice.open_object import OpenObject
from ...core.lint.advice.unknown_name import UnknownName, of_origin
from ...core.lint.errors.duplicate_tool import duplicate_tool
from ...core.lint.finding import Finding
from ...core.lint.run import lint_entry, lint_tool
from ...core.lint.targets.provider_rule import ProviderRule
from ...core.lint.targets.providers import in_one_request
from ...core.policy.entry import Entry, label, of_server
from ...core.schema.formats import entry_of, name_of, where_is_schema
from ...core.syntax.errors import line_and_column
from ...core.syntax.values import Json, Where
from ...workspace.files.settings import Settings
from ...workspace.files.source import FileFinding, Source
from ...workspace.files.tool_file import BAD_TOOL, FileTool, ToolFile
from ...workspace.view import Picture
from ...workspace.workspace import Workspace
from .hints import summed_up
from .unknown_names import unknown_names

_linted: "WeakKeyDictionary[Source, tuple[Settings, list[FileFinding]]]" = WeakKeyDictionary()


def _identity(definition: Json) -> tuple[str, str | None]:
    """The tool's name and server."""
    entry = entry_of(definition)
    server = entry.get("server") if isinstance(entry, dict) else None
    return name_of(definition) or "", server if isinstance(server, str) else None


def _key(definition: Json, spelling: str, providers: tuple[str, ...], entry: Entry | None) -> Hashable:
    return hash(spelling), repr(entry_of(definition)), providers, repr(entry)


@cached(LRUCache(20_000), key=_key, lock=threading.Lock())
def _remembered(definition: Json, spelling: str, providers: tuple[str, ...], entry: Entry | None) -> list[Finding]:
    return lint_tool(definition, providers, entry)


def _of_tool(definition: Json, spelling: str, settings: Settings) -> list[Finding]:
    name, server = _identity(definition)
    ignored = settings.ignored_lints(name, server)
    if settings.models.profile(None).unknown_keys in ("ask", "refuse"):
        ignored.add(OpenObject.name)
    found = _remembered(definition, spelling, settings.providers, settings.entry_for(name, server))
    return [finding for finding in found if finding.severity == "error" or finding.code not in ignored]


def findings_of(definition: Json, spelling: str, settings: Settings) -> list[Finding]:
    """For a tool in source code. `spelling` is any text that changes with it, so that an edit lints only that tool."""
    return [finding for finding in _of_tool(definition, spelling, settings) if finding.code != OpenObject.name]


def _placed(source: Source, top: Where, finding: Finding) -> FileFinding:
    # No edit to a snapshot reaches its server.
    fix = None if source.server else finding.fix
    if fix:
        fix = fix._replace(edits=tuple(edit._replace(where=(*top, *edit.where)) for edit in fix.edits))
    span = source.spots.find((*top, *finding.where)).underline(on_key=finding.on_key)
    return FileFinding(source.path, finding.code, finding.message, source.text, span, finding.severity, fix)


def _placed_in_tool(source: Source, top: Where, definition: Json, finding: Finding) -> FileFinding:
    schema = where_is_schema(definition) if isinstance(definition, dict) else ()
    steps = finding.where[len(schema) :] if finding.where[: len(schema)] == schema else finding.where
    return _placed(source, top, finding)._replace(tool=label(*_identity(definition)), part=".".join(map(str, steps)))


def _tools_in(source: Source) -> Iterator[tuple[Where, Json]]:
    for where, definition in source.definitions:
        yield where, of_server(definition, source.server) if source.server else definition


def _lints(source: Source, settings: Settings) -> list[FileFinding]:
    if source not in _linted or _linted[source][0] is not settings:
        found = [
            _placed_in_tool(source, where, definition, finding)
            for where, definition in _tools_in(source)
            for finding in _of_tool(definition, source.text[slice(*source.spots.find(where).value)], settings)
        ]
        if ProviderRule.name not in settings.ignored_lints("", source.server):
            found += [
                FileFinding(source.path, ProviderRule.name, message, source.text, source.spots.head, "warning")
                for message in in_one_request([item for _, item in source.definitions], settings.providers)
            ]
        _linted[source] = (settings, found)
    return _linted[source][1]


def of_tool_file(file: ToolFile, picture: Picture, root: Path) -> Iterator[FileFinding]:
    """Every finding, with no hint summed up."""
    source = file.source
    # The lints say why a tool is rejected, and more exactly.
    yield from (finding for finding in file.findings if finding.code != BAD_TOOL)
    if source is None:
        return
    yield from _lints(source, picture.settings)
    for where, definition in _tools_in(source):
        name, server = _identity(definition)
        first = picture.files.by_name.get(label(name, server))
        is_rejected = name in file.rejected and first is not None and first.source.path == source.path
        if first and not is_rejected and (first.source.path, first.where) != (source.path, where):
            path = first.source.path
            line = line_and_column(first.source.text, first.span().start)[0]
            place = f"{path.relative_to(root) if path.is_relative_to(root) else path}, line {line}"
            yield _placed_in_tool(source, where, definition, duplicate_tool(definition, place))


def of_tool_files(picture: Picture, root: Path) -> Iterator[FileFinding]:
    for file in picture.files.files.values():
        yield from summed_up(list(of_tool_file(file, picture, root)))


def of_settings(picture: Picture, workspace: Workspace | None = None) -> Iterator[FileFinding]:
    """`workspace` knows the tools and the models that no file names."""
    yield from picture.settings_findings
    source = picture.settings.source
    if source is None or picture.settings_findings:
        return
    named: dict[str, list[FileTool]] = {}
    for tool in picture.files.by_name.values() if picture.settings.tools else ():
        for key in {tool.configured.name, tool.configured.label}:
            named.setdefault(key, []).append(tool)
    for key, entry in source.value.get("tools", {}).items():
        found = [lint_entry(tool.configured.tool.definition, entry) for tool in named.get(key, ())]
        # A bare name is every server's, and what one of their tools lacks may be meant for another.
        wrong = [{finding.where for finding in findings} for findings in found]
        common = [finding for finding in next(iter(found), ()) if all(finding.where in places for places in wrong)]
        if UnknownName.name not in picture.settings.ignored_lints(key):
            common += of_origin(entry, ())
        yield from (_placed(source, ("tools", key), finding) for finding in common)
    yield from (_placed(source, (), finding) for finding in unknown_names(source.value, picture, workspace))
