"""The reference for each rule and code, read from its docstring."""

import inspect
import re
from typing import NamedTuple

from .order import RULES, STEP_OF

_EXAMPLE_LINE = re.compile(r"^(Name|Reply|Finish reason|Providers|Before|After): (.*(?:\n +.*)*)\n?", re.MULTILINE)


class Article(NamedTuple):
    name: str
    step: int
    posture: str | None
    """The lowest posture that runs a rule; None for a code."""
    summary: str
    details: str
    example: dict[str, str]
    """`Before`, `After`, and perhaps the `Name` called and a `Finish reason`."""


def read_docstring(item: type) -> tuple[str, str, dict[str, str]]:
    """The first paragraph, the others, and the example's lines by their labels. Each is put on one line."""
    text = inspect.cleandoc(item.__doc__ or "")
    summary, *details = (" ".join(part.split()) for part in _EXAMPLE_LINE.sub("", text).strip().split("\n\n"))
    return summary, "\n\n".join(details), {label: " ".join(line.split()) for label, line in _EXAMPLE_LINE.findall(text)}


def articles() -> dict[str, Article]:
    return {
        item.name: Article(item.name, step, str(item.posture) if item.name in RULES else None, *read_docstring(item))
        for item, step in STEP_OF.items()
        if item.name
    }
