"""The hints for strings that ran although they fail a `pattern` or a length, which the entry leaves to the tool."""

from ...policy.posture import Posture
from ...syntax.values import Json
from ..core.effects import Problem, Trace
from ..core.place import ROOT
from ..core.run import Run
from ..core.site import Site
from ..order import rulebook
from ..steps.s8_outcome.invalid import Invalid, TextLimit
from .walk import Walk

_MAX_HINTS = 5


def warnings(run: Run, value: Json) -> list[Problem]:
    """They come from one more walk, with the limits in force and no repairs."""
    root = run.policy.root_with_text_limits
    if root.accepts(value):
        return []
    walk = Walk(run, rulebook(Posture.OFF, frozenset()))
    site = Site(walk, value, root, ROOT, None, Trace(), valid=False)
    walk.visit(site)
    found = [problem for problem in site.trace.problems if problem.code is Invalid][:_MAX_HINTS]
    hint = "By the schema, {} It was sent as it is, and the tool may refuse it."
    return [
        Problem(TextLimit, problem.place, problem.message, hint.format(problem.message), keyword=problem.keyword)
        for problem in found
    ]
