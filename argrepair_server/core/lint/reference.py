"""The reference for each lint, read from its docstring."""

from typing import NamedTuple

from ..cascade.reference import read_docstring
from .run import LINTS


class LintArticle(NamedTuple):
    name: str
    severity: str
    summary: str
    details: str
    example: dict[str, str]
    """`Before` and `After`, each on one line, and perhaps the `Providers` of the settings."""


def articles() -> dict[str, LintArticle]:
    return {lint.name: LintArticle(lint.name, lint.severity, *read_docstring(lint)) for lint in LINTS}
