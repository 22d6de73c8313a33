"""A key that is written unlike the others of its object may be no key, but the rest of the string before it."""

from collections.abc import Callable

from .errors import ReadError
from .values import Json

Key = tuple[str, int, bool, bool]
"""Its name, its offset, whether it is in quotes, and whether a colon follows it, as opposed to =."""


def check_keys(keys: list[Key], members: dict[str, Json], is_declared: Callable[[str], bool]) -> None:
    """Raises a ReadError."""
    any_quoted, any_colon = any(key[2] for key in keys), any(key[3] for key in keys)
    before: Json = None
    for name, offset, is_quoted, has_colon in keys:
        is_odd = (any_quoted and not is_quoted) or (any_colon and not has_colon)
        if is_odd and (not is_declared(name) or (type(before) is str and before.count('"') % 2)):
            reason = "a key is written unlike the others, so it may be the rest of a string"
            raise ReadError("ambiguous-parse", reason, offset)
        before = members[name]
