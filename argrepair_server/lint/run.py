"""Every lint, run over one definition."""

from ..policy.entry import Entry
from ..syntax.values import Json
from . import invalid_schema, unused_def
from .duplicate_tool import DuplicateTool, duplicate_tool
from .finding import Finding
from .subject import Subject

__all__ = ["LINTS", "duplicate_tool", "lint_count", "lint_entry", "lint_tool"]

LINTS = (invalid_schema.InvalidSchema, DuplicateTool, unused_def.UnusedDef)


def lint_tool(definition: Json, providers: tuple[str, ...] = (), setting: Entry | None = None) -> list[Finding]:
    if not isinstance(definition, dict):
        return [invalid_schema.InvalidSchema.at_value((), "A tool definition must be an object.")]
    subject = Subject(definition, providers, setting)
    found = list(invalid_schema.check(subject))
    if subject.rejection and not found:
        found.append(invalid_schema.rejection(subject, subject.rejection))
    return [*found, *unused_def.check(subject)]


def lint_entry(definition: Json, entry: Json) -> list[Finding]:
    return []


def lint_count(count: int, providers: tuple[str, ...]) -> list[str]:
    return []
