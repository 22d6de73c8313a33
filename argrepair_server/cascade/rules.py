"""The two kinds of name in a result. A class's docstring is its entry in the reference.

The examples in the docstrings call the tools in docs/examples/tools.json, and the tests run them.
"""

from typing import ClassVar

from ..policy.policy import Policy
from ..policy.posture import Posture

CATALOGUE: dict[str, "type[Rule] | type[Code]"] = {}
"""Filled as the steps' modules are imported."""


class Rule:
    """A repair. `posture` is the lowest that runs it."""

    name: ClassVar[str]
    posture: ClassVar[Posture]

    def __init_subclass__(cls, name: str, posture: Posture = Posture.STANDARD) -> None:
        cls.name, cls.posture = name, posture
        if name:  # a base class has none
            CATALOGUE[name] = cls

    @classmethod
    def is_allowed(cls, policy: Policy) -> bool:
        return cls.posture <= policy.posture and cls.name not in policy.disabled


class Code:
    """A kind of problem. `summary` is what authors are told, and may name only the `{place}`."""

    name: ClassVar[str]
    summary: ClassVar[str]

    def __init_subclass__(cls, name: str, summary: str) -> None:
        cls.name, cls.summary = name, summary
        CATALOGUE[name] = cls
