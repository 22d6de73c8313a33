"""The reference for each rule and code, read from its docstring."""

import inspect
import re
from typing import NamedTuple

from ..syntax.patterns import regex
from .rules import CATALOGUE, Rule
from .steps import STEP_OF

_EXAMPLE_LINE = regex(r"^(Name|Finish reason|Before|After): (.*)\n?", re.MULTILINE)


class Article(NamedTuple):
    name: str
    step: int
    posture: str | None
    """The lowest posture that runs a rule; None for a code."""
    summary: str
    details: str
    example: dict[str, str]
    """`Before`, `After`, and perhaps the `Name` called and a `Finish reason`."""


def articles() -> dict[str, Article]:
    found = {}
    for name, step in STEP_OF.items():
        item = CATALOGUE[name]
        text = inspect.cleandoc(item.__doc__ or "")
        summary, *details = (" ".join(part.split()) for part in _EXAMPLE_LINE.sub("", text).strip().split("\n\n"))
        posture = str(item.posture) if issubclass(item, Rule) else None
        found[name] = Article(name, step, posture, summary, "\n\n".join(details), dict(_EXAMPLE_LINE.findall(text)))
    return found
