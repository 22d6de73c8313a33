"""The reference for each lint, read from its docstring."""

import inspect
import re
from typing import NamedTuple

from .finding import Severity
from .run import LINTS

_EXAMPLE_LINE = re.compile(r"^(Providers|Before|After): (.*(?:\n +.*)*)\n?", re.MULTILINE)


class LintArticle(NamedTuple):
    name: str
    severity: Severity
    summary: str
    details: str
    example: dict[str, str]
    """`Before` and `After`, each on one line, and perhaps the `Providers` of the settings."""


def _on_one_line(text: str) -> str:
    return " ".join(text.split())


def articles() -> dict[str, LintArticle]:
    found = {}
    for lint in LINTS:
        text = inspect.cleandoc(lint.__doc__ or "")
        summary, *details = map(_on_one_line, _EXAMPLE_LINE.sub("", text).strip().split("\n\n"))
        example = {label: _on_one_line(line) for label, line in _EXAMPLE_LINE.findall(text)}
        found[lint.name] = LintArticle(lint.name, lint.severity, summary, "\n\n".join(details), example)
    return found
