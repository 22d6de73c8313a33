"""One call through the whole cascade."""

from ...schema.bounded.budget import CURRENT, NO_BUDGET, Spare
from ...schema.errors import TooSlow
from ...syntax.values import Json, is_deeper
from ..core.effects import Problem, Trace
from ..core.place import ROOT
from ..core.result import Call, Outcome
from ..core.run import Run
from ..core.site import Site
from ..core.toolbox import Toolbox
from ..order import STEPS, rulebook
from ..steps.s0_tool_name import Unconfirmed
from ..steps.s1_parse.codes import TooLarge
from ..steps.s4_entry import FieldRule
from ..steps.s5_values.readings import AmbiguousValue
from ..steps.s8_outcome.invalid import InternalError, Invalid
from . import report, text_limits, triggers
from .limits import GiveUp, budget_for, too_deep, too_slow
from .walk import Walk

MAX_PASSES = 4

_OPENINGS = tuple(step.opening for step in STEPS if step.opening)


def repair(call: Call, toolbox: Toolbox) -> Outcome:
    """Never raises: a call that cannot be judged is refused."""
    run, trace, bug = Run(call, toolbox), Trace(), None
    try:
        problem = _open(run, trace)
        if problem is None:
            CURRENT.set(budget_for(run))
            value = _settle(run, trace)
            if trace.warnings:
                _weigh_warnings(trace)
            if call.is_unconfirmed and not call.confirmed:
                message = "It was written as text in your reply, so it may be a quotation or a proposal."
                trace.problems.append(Problem(Unconfirmed, ROOT, message))
            if trace.problems:
                return report.refused(run, trace)
            if run.policy.root.graph.leaves_text_limits:
                trace.warnings += _text_limit_warnings(run, value)
            return report.accepted(run, trace, value)
    except GiveUp as error:
        problem = error.problem
    except TooSlow as error:
        problem = too_slow(run, error).problem
    except RecursionError:
        problem = too_deep().problem
    except MemoryError:
        problem = Problem(TooLarge, ROOT, "The arguments need more memory than there is.", "Send a smaller call.")
    except Exception as error:
        bug, problem = error, Problem(InternalError, ROOT, "The call could not be checked, through no fault of yours.")
    finally:
        CURRENT.set(NO_BUDGET)
    return report.refused(run, Trace(problems=[problem]), bug)


def _open(run: Run, trace: Trace) -> Problem | None:
    """The steps that run once a call."""
    for opening in _OPENINGS:
        for effect in opening(run):
            if isinstance(effect, Problem):
                return effect
            run.value = effect.value
            trace.changes += effect.changes  # type: ignore[union-attr]
    return None


def _text_limit_warnings(run: Run, value: Json) -> list[Problem]:
    """Only hints come of them, so the call goes on without any that are slow to find."""
    CURRENT.set(Spare(size=CURRENT.get().size))
    try:
        return text_limits.warnings(run, value)
    except TooSlow:
        return []


def _weigh_warnings(trace: Trace) -> None:
    """Those that refuse a call by themselves become its problems, if it has no others."""
    grave = [warning for warning in trace.warnings if warning.code.refuses_if_alone]
    told = set() if trace.problems else {warning.place.pointer for warning in grave}
    trace.warnings = [
        warning for warning in trace.warnings if not warning.code.refuses_if_alone and warning.place.pointer not in told
    ]
    trace.problems = trace.problems or grave


def _settle(run: Run, trace: Trace) -> Json:
    """Walk the value until a pass changes nothing, so that what is returned would be clean if sent again."""
    value, root = run.value, run.policy.root
    valid = root.accepts(value)
    for _ in range(MAX_PASSES):
        trace.warnings.clear()  # each pass finds them anew
        if valid and not run.policy.fields and triggers.none_inside(value, root):
            return value
        walk = Walk(run, rulebook(run.policy.posture, run.policy.disabled))
        site = _pass(walk, value, valid)
        trace.add(site.trace)
        if site.trace.problems:
            return value
        # Law 1 rests on this verdict, not on what the rules believe.
        valid = type(site.value) is dict and root.accepts(site.value)
        if not valid:
            raise GiveUp(Invalid, "The arguments do not meet the tool's schema.")
        if not site.trace.changes:
            return value
        value = site.value
        if is_deeper(value):
            raise too_deep()
    raise GiveUp(AmbiguousValue, "The arguments can be read in more than one way.", "Match the schema exactly.")


def _pass(walk: Walk, value: Json, valid: bool) -> Site:
    run, policy = walk.run, walk.run.policy
    site = walk.over(value, valid)
    if site.trace.problems and policy.fields:
        # An entry must not make a call invalid, even through a keyword far from its field: try without it.
        disabled = policy.disabled.union(rule.name for rule in walk.rules.members(FieldRule))
        without_entry = Walk(run, rulebook(policy.posture, disabled)).over(value, valid)
        if not without_entry.trace.problems:
            return without_entry
    return site
