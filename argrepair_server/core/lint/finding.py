"""What a lint reports."""

from typing import Literal, NamedTuple

from ..syntax.edits import Edit as Edit
from ..syntax.values import Where

Severity = Literal["error", "warning", "hint"]


class Fix(NamedTuple):
    title: str
    edits: tuple[Edit, ...]
    is_safe: bool = False
    """Whether the tool takes the same calls afterwards, and means the same. `check --fix` applies only these."""


class Finding(NamedTuple):
    code: str
    severity: Severity
    message: str
    where: Where
    """From the top of what was linted."""
    on_key: bool = False
    """Whether it is the key at `where` that is underlined, and not its value."""
    fix: Fix | None = None
