"""Showing what came of a call: JSON on standard output, and the rest on standard error."""

import sys

from ..core.cascade.base.result import Result
from ..core.syntax.values import Json, dumps
from ..core.syntax.words import printable

_HANDLINGS = {"pass": " (handling: pass)", "ask": " (handling: ask, which --confirmed answers)"}


def print_json(value: Json) -> None:
    print(dumps(value, ensure_ascii=(sys.stdout.encoding or "").lower() != "utf-8"))


def describe(result: Result) -> None:
    if result.arguments is None:
        codes = ", ".join(dict.fromkeys(problem.code for problem in result.problems))
        lines = [f"unrepairable: {codes}{_HANDLINGS.get(result.handling or '', '')}", *(result.error or "").split("\n")]
    else:
        notes = [f"{item.rule}: {item.message}" for item in result.repairs] or result.hints
        lines = [f"{result.status}: {result.name}", *(f"  {note}" for note in notes)]
    for line in lines:
        print(printable(line), file=sys.stderr)
