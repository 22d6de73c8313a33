"""Regular expressions that are compiled when first used.

The server has about a hundred, and a call needs a few. Compiling them all would be a fifth of its start-up.
"""

import re
from typing import Any, cast


class _Method:
    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __get__(self, pattern: "Uncompiled", _owner: type | None = None) -> Any:
        # The instance's own attribute hides this descriptor from then on.
        method = vars(pattern)[self._name] = getattr(re.compile(pattern.pattern, pattern.flags), self._name)
        return method


class Uncompiled:
    match, fullmatch, search, findall, finditer, split, sub = (_Method() for _ in range(7))

    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self.flags = pattern, flags


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    return cast("re.Pattern[str]", Uncompiled(pattern, flags))
