"""What a host is to do with each problem of a refusal, which depends on the call as the model wrote it."""

from ..core.effects import Problem
from ..core.rule import Handling

_BY_WEIGHT: tuple[Handling, ...] = ("block", "pass", "ask")


def weightiest(problems: list[Problem]) -> Handling:
    return min((problem.handling for problem in problems), key=_BY_WEIGHT.index)
