"""What a lint reports."""

from typing import Literal, NamedTuple

from ..syntax.values import Json, Where

Severity = Literal["error", "warning", "hint"]


class Edit(NamedTuple):
    """`set` gives the member at `where` a value, adding it if need be."""

    action: Literal["set", "remove"]
    where: Where
    value: Json = None


class Fix(NamedTuple):
    title: str
    edits: tuple[Edit, ...]


class Finding(NamedTuple):
    code: str
    severity: Severity
    message: str
    where: Where
    """From the top of what was linted."""
    on_key: bool = False
    """Whether it is the key at `where` that is underlined, and not its value."""
    fix: Fix | None = None
