"""One call through the whole cascade."""

from msgspec.structs import replace

from ...policy.entry import FieldPath
from ...policy.policy import Configured
from ...policy.posture import Posture
from ...schema.bounded.budget import CURRENT, NO_BUDGET, Spare
from ...schema.errors import TooSlow
from ...syntax.strict import NotStrict
from ...syntax.values import Json, dumps, is_deeper
from ..base.effects import Problem, Trace
from ..base.place import ROOT
from ..base.result import Call, Outcome
from ..base.run import Run
from ..base.site import Site
from ..base.toolbox import Toolbox
from ..order import STEPS, rulebook
from ..steps.s0_tool_name import Unconfirmed
from ..steps.s1_parse.codes import TooLarge
from ..steps.s1_parse.read import as_written
from ..steps.s3_keys.renames import Renamed
from ..steps.s4_entry import FieldRule
from ..steps.s5_values.readings import AmbiguousValue
from ..steps.s6_strict_keys.stray import StrayKey
from ..steps.s6_strict_keys.unknown import PassedKey
from ..steps.s8_outcome.invalid import InternalError, Invalid, TextLimit
from . import handling, report, triggers
from .limits import GiveUp, budget_for, too_deep, too_slow
from .walk import Walk

MAX_PASSES = 4
_MAX_QUOTED = 800
_MAX_HINTS = 5

_OPENINGS = tuple(step.opening for step in STEPS if step.opening)


def repair(call: Call, toolbox: Toolbox) -> Outcome:
    """Never raises: a call that cannot be judged is refused."""
    run, trace, bug = Run(call, toolbox), Trace(), None
    try:
        if problem := _open(run, trace):
            return report.refused(run, Trace(problems=handling.weigh(run, [problem])))
        CURRENT.set(budget_for(run))
        return _conclude(run, trace, _settle(run, trace))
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


def undeclared_keys(call: Call, tool: Configured) -> dict[FieldPath, bool]:
    """The undeclared keys of a call that as written is otherwise valid, each with whether it only explains."""
    run = Run(replace(call, confirmed=False), Toolbox())
    try:
        run.tool, run.policy, run.value = tool, tool.policy(call.profile), as_written(call)
        CURRENT.set(budget_for(run))
        return handling.keys_left_over(run)
    except (NotStrict, TooSlow, RecursionError):
        return {}
    finally:
        CURRENT.set(NO_BUDGET)


def _conclude(run: Run, trace: Trace, value: Json) -> Outcome:
    if trace.warnings:
        _weigh_warnings(run, trace)
    if not run.call.confirmed and (question := _question(run, trace, value)):
        trace.problems.append(question)
    if trace.problems:
        trace.problems = handling.weigh(run, trace.problems)
        if not run.call.confirmed or handling.weightiest(trace.problems) != "ask":
            return report.refused(run, trace)
        # The model has stood by its keys. No repair may leave one over, so the call goes on as it was written.
        keys = [problem for problem in trace.problems if problem.place.kind == "unknown"]
        trace, value = Trace(warnings=[replace(key, code=PassedKey, hint="") for key in keys]), as_written(run.call)
    if run.policy.root.graph.leaves_text_limits:
        trace.warnings += _text_limit_warnings(run, value)
    return report.accepted(run, trace, value)


def _question(run: Run, trace: Trace, value: Json) -> Problem | None:
    """What the model must confirm about the call as a whole."""
    if run.call.is_unconfirmed:
        message = "It was written as text in your reply, so it may be a quotation or a proposal."
        return Problem(Unconfirmed, ROOT, message, own_handling="ask")
    if run.policy.renames == "ask" and not trace.problems:
        for change in trace.changes:
            if change.rule.moves if change.moves is None else change.moves:
                text = dumps(value)
                how = f"these arguments: {text}" if len(text) <= _MAX_QUOTED else "the corrections below."
                message = f"A name or a shape in it is not the tool's own. Call {run.tool.name} with {how}"
                problem = Problem(Renamed, change.place, message, own_handling="ask")
                # The author is told which key an alias would let through.
                is_a_key = change.sent and change.place.depth == 1
                return (
                    replace(problem, near=(change.sent,), node=run.policy.root, beside=run.value)
                    if is_a_key
                    else problem
                )
    return None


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
    """Warns of the limits that are left to the tool. The call goes on without warnings that are slow to find."""
    CURRENT.set(Spare(size=CURRENT.get().size))
    try:
        return _unmet_text_limits(run, value)
    except TooSlow:
        return []


def _weigh_warnings(run: Run, trace: Trace) -> None:
    """Makes the keys that may not be left over the call's problems, if it has no others."""
    policy = run.policy
    stray = {warning.place.pointer: warning for warning in trace.warnings if warning.code.refuses_if_alone}
    rest = [warning for warning in trace.warnings if not warning.code.refuses_if_alone]
    if not trace.problems:
        # When we make a call run, we answer for all of it.
        if policy.unknown_keys == "ask" or (trace.changes and StrayKey.is_allowed(policy.posture, policy.disabled)):
            for key in rest:
                if key.code is PassedKey and key.handling == "ask":
                    message = f"{key.message} The call would run without it."
                    stray.setdefault(key.place.pointer, replace(key, code=StrayKey, message=message, hint=""))
        trace.problems = list(stray.values())
        rest = [warning for warning in rest if warning.place.pointer not in stray]
    trace.warnings = rest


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


def _unmet_text_limits(run: Run, value: Json) -> list[Problem]:
    """Finds the strings that fail a `pattern` or a length, by one more walk with those in force and no repairs."""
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
