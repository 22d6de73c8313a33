"""Names and globs in the settings that match nothing. What may be for a tool or a model not yet seen is left alone."""

import difflib
import re
from collections.abc import Callable, Collection, Iterator

from ...core.lint.advice.unknown_name import UnknownName
from ...core.lint.base import renaming, setting_to, show
from ...core.lint.finding import Finding
from ...core.lint.near import meant
from ...core.lint.run import LINTS
from ...core.policy.models import glob
from ...core.syntax.values import Json, Where
from ...workspace.files.finder import glob_spec
from ...workspace.files.settings import TOOL_FILES
from ...workspace.view import Picture
from ...workspace.workspace import Workspace
from .known_names import KnownNames, files_matching

_WORD = re.compile(r"[^\W\d_]+")
_MAX_WORDS = 20


def unknown_names(written: dict[str, Json], picture: Picture, workspace: Workspace | None) -> Iterator[Finding]:
    known, settings = KnownNames(picture, workspace), picture.settings

    def of_tool(where: Where, key: str, beside: Collection[str]) -> Iterator[Finding]:
        if not known.has_tool(key) and UnknownName.name not in settings.ignored_lints(key, None):
            yield from _tool(where, key, beside, known)

    for key in (tools := written.get("tools", {})):
        yield from of_tool(("tools", key), key, tools)
    for model, profile in (models := written.get("models", {})).items():
        if model != "*" and (near := _respelt(model, known.models, _matches_any)) and near not in models:
            yield _finding(("models", model), f"{show(model)} matches no model that has been counted.", near)
        for index, name in enumerate(allowed := profile.get("tools", ())):
            where = ("models", model, "tools", index)
            if name in known.labels and name not in known.names:
                yield _finding(where, "An allowlist takes a tool's name without its server.", name.rpartition("/")[2])
            else:
                yield from of_tool(where, name, allowed)
    for key, codes in (ignored := written.get("ignoreLints", {})).items():
        if not _is_glob(key):
            yield from of_tool(("ignoreLints", key), key, ignored)
        elif near := _respelt(key, known.names | known.labels, _matches_any):
            yield _finding(("ignoreLints", key), f"{show(key)} matches no known tool.", near)
        yield from _lint_names(("ignoreLints", key), codes)
    if workspace:
        yield from _tool_files(written.get("toolFiles", []), picture, workspace)


def _finding(where: Where, fact: str, near: str | None, advice: str = "") -> Finding:
    message = f"{fact} Did you mean {show(near)}?" if near else f"{fact} {advice}"
    if isinstance(where[-1], int):
        return UnknownName.at_value(
            where, message, setting_to(f"Change to {show(near)}", where, near) if near else None
        )
    return UnknownName.at_key(where, message, renaming(where, near) if near else None)


def _is_glob(key: str) -> bool:
    return "*" in key or "?" in key


def _tool(where: Where, key: str, beside: Collection[str], known: KnownNames) -> Iterator[Finding]:
    """A near name that is written `beside` this one shows that they are two tools."""
    server, slash, name = key.rpartition("/")
    siblings = [label for label in known.labels if slash and label.startswith(f"{server}/")]
    near = meant(key, known.names | known.labels)
    if not near and slash and not siblings and name not in known.names and (bare := meant(name, known.names)):
        near = f"{server}/{bare}"
    if _is_glob(key):
        yield _finding(where, f"{show(key)} is read as one tool's name, and not as a glob.", None, "Name each tool.")
    elif server in known.snapshots:
        names = [label.removeprefix(f"{server}/") for label in siblings]
        near = near or next((f"{server}/{other}" for other in difflib.get_close_matches(name[:128], names, 1)), None)
        fact = f"The server {show(server)} lists no tool {show(name)}."
        yield _finding(where, fact, None if near in beside else near, "Remove this, or take the snapshot again.")
    elif near and near not in beside:
        yield _finding(where, f"No tool is known as {show(key)}.", near)


def _lint_names(top: Where, codes: list[str]) -> Iterator[Finding]:
    severities = {lint.name: lint.severity for lint in LINTS}
    for index, code in enumerate(codes):
        if code not in severities:
            near = next(iter(difflib.get_close_matches(code[:64], severities, 1)), None)
            yield _finding((*top, index), f"No lint is named {show(code)}.", near, "`argrepair explain` lists them.")
        elif severities[code] == "error":
            yield _finding((*top, index), f"{show(code)} is an error, and cannot be ignored.", None, "Remove this.")


def _tool_files(globs: list[str], picture: Picture, workspace: Workspace) -> Iterator[Finding]:
    root = workspace.root
    found = [path.relative_to(root.path).as_posix() for path in picture.files.files if path.is_relative_to(root.path)]
    for index, pattern in enumerate(globs):
        # The defaults are written out in order to add to them.
        is_default = pattern in TOOL_FILES and (found or set(globs).issuperset(TOOL_FILES))
        if not is_default and not _finds_any(pattern, found) and not files_matching(root, (pattern,)):
            files = files_matching(root, ("**/*.json", "**/*.json5"))
            near = _respelt(pattern, files, _finds_any) or next(
                iter(difflib.get_close_matches(pattern, files, 1)), None
            )
            advice = "Globs start at the root, and **/ spans folders."
            yield _finding(("toolFiles", index), f"{show(pattern)} matches no file.", near, advice)


def _matches_any(pattern: str, names: Collection[str]) -> bool:
    return any(map(glob(pattern).fullmatch, names))


def _finds_any(pattern: str, paths: Collection[str]) -> bool:
    return any(map(glob_spec((pattern,)).match_file, paths))


def _respelt(pattern: str, names: Collection[str], matches: Callable[[str, Collection[str]], bool]) -> str | None:
    """For a pattern that matches none of `names`: one that does, by a slip mended in one of its words."""
    if matches(pattern, names):
        return None
    words = {word for name in names for word in _WORD.findall(name)}
    for word in list(_WORD.finditer(pattern))[:_MAX_WORDS]:
        near = meant(word[0], words)
        if near and matches(mended := pattern[: word.start()] + near + pattern[word.end() :], names):
            return mended
    return None
