"""Every lint, run over one definition."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from ..policy.entry import Entry
from ..schema.bounded.budget import Budget, within
from ..schema.errors import TooSlow
from ..syntax.values import Json
from .advice import (
    bad_default,
    bad_example,
    indistinct_properties,
    missing_description,
    misspelt_keyword,
    open_object,
    undeclared_required,
    unknown_name,
    unused_def,
)
from .base import Lint
from .errors import bad_entry, dangling_ref, invalid_pattern, invalid_schema, remote_ref, unsatisfiable
from .errors.duplicate_tool import DuplicateTool
from .finding import Finding
from .subject import Subject
from .targets import gemini, provider_rule

Check = Callable[[Subject], Iterator[Finding]]

_REJECTIONS: dict[type[Lint], Check] = {
    invalid_schema.InvalidSchema: invalid_schema.check,
    invalid_pattern.InvalidPattern: invalid_pattern.check,
    dangling_ref.DanglingRef: dangling_ref.check,
    remote_ref.RemoteRef: remote_ref.check,
}
_OTHERS: dict[type[Lint], Check] = {
    unsatisfiable.Unsatisfiable: unsatisfiable.check,
    bad_entry.BadEntry: bad_entry.check,
    misspelt_keyword.MisspeltKeyword: misspelt_keyword.check,
    undeclared_required.UndeclaredRequired: undeclared_required.check,
    unknown_name.UnknownName: unknown_name.check,
    indistinct_properties.IndistinctProperties: indistinct_properties.check,
    bad_default.BadDefault: bad_default.check,
    bad_example.BadExample: bad_example.check,
    provider_rule.ProviderRule: provider_rule.check,
    gemini.GeminiSubset: gemini.check_subset,
    open_object.OpenObject: open_object.check,
    unused_def.UnusedDef: unused_def.check,
    missing_description.MissingDescription: missing_description.check,
}
LINTS: tuple[type[Lint], ...] = (*_REJECTIONS, DuplicateTool, *_OTHERS)
"""Errors, then warnings, then hints."""


def lint_tool(definition: Json, providers: tuple[str, ...] = (), setting: Entry | None = None) -> list[Finding]:
    """Takes any JSON value, and gives an error whenever registration would reject it.

    `setting` is the settings' entry for the tool. It counts as part of the tool's own, but is not reported on.
    """
    if unreadable := invalid_schema.unreadable(definition):
        return [unreadable]
    subject = Subject(definition, providers, setting)
    found: list[Finding] = []
    if subject.rejection:
        found = [finding for check in _REJECTIONS.values() for finding in check(subject)]
        found = found or [invalid_schema.rejection(subject, subject.rejection)]
    with within(Budget()):
        for check in _OTHERS.values():
            # Registration does not follow every chain of references, so one may be too long to follow here.
            with suppress(RecursionError, TooSlow):
                found += check(subject)
    return _distinct(found)


def lint_entry(definition: Json, entry: Json) -> list[Finding]:
    """What a settings entry names that the tool does not have. Each `where` is from the top of the entry."""
    found: list[Finding] = []
    if not invalid_schema.unreadable(definition):
        with suppress(RecursionError, TooSlow):
            found += bad_entry.naming_nothing(Subject(definition, (), None), entry, ())
    return found


def _distinct(findings: list[Finding]) -> list[Finding]:
    """A shared definition is met once for each of its uses."""
    return list({(finding.code, finding.where, finding.message): finding for finding in findings}.values())
