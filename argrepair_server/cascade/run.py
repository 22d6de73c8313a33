"""One call through the whole cascade."""

from ..syntax.values import Json, is_deeper
from . import fields, leaks, report, shortcut
from .outcome import InternalError, Invalid
from .parse_rules import TooLarge
from .place import ROOT
from .result import Call, Outcome
from .site import Findings, Flaw, Refused, Run, Site
from .steps import STEPS
from .toolbox import Toolbox
from .values import AmbiguousValue
from .walk import is_plain, mend, too_deep

MAX_PASSES = 4

_OPENINGS = tuple(step.opens for step in STEPS if step.opens)


def repair(call: Call, toolbox: Toolbox) -> Outcome:
    """Never raises: a call that cannot be judged is refused."""
    run = Run(call, toolbox, mend)
    bug = None
    try:
        for opening in _OPENINGS:
            opening(run)
        value = _settle(run)
        return report.refused(run, run.found) if run.found.flaws else report.accepted(run, value)
    except Refused as refusal:
        flaw = refusal.flaw
    except RecursionError:
        flaw = too_deep().flaw
    except MemoryError:
        flaw = Flaw(TooLarge, ROOT, "The arguments need more memory than there is.", "Send a smaller call.")
    except Exception as error:
        bug, flaw = error, Flaw(InternalError, ROOT, "The call could not be checked, through no fault of yours.")
    return report.refused(run, Findings(flaws=[flaw]), bug)


def _settle(run: Run) -> dict[str, Json]:
    """Pass over the value until a pass changes nothing, so that what is returned would be clean if sent again."""
    value, root = run.value, run.policy.root
    for _ in range(MAX_PASSES):
        valid = root.accepts(value)
        if valid and not run.policy.fields and not run.leaked and is_plain(value, root):
            run.found.passed.clear()
            return value
        if value is run.value and (mended := shortcut.take(run, value)) is not None:
            return mended
        site = _pass(run, value, valid)
        run.leaked = ()
        run.found.passed.clear()
        run.found.add(site.found)
        if site.found.flaws:
            return value
        # Law 1 rests on this verdict, not on the steps' own bookkeeping.
        if type(site.value) is not dict or not root.accepts(site.value):
            raise Refused(Invalid, "The arguments do not meet the tool's schema.")
        if not site.found.changes:
            return value
        value = site.value
        if is_deeper(value):
            raise too_deep()
    raise Refused(AmbiguousValue, "The arguments can be read in more than one way.", "Match the schema exactly.")


def _pass(run: Run, value: Json, valid: bool) -> Site:
    site = _walk(run, value, valid, frozenset())
    if site.found.flaws and run.policy.fields:
        # An entry never makes a call invalid, even through a keyword far from its field.
        without_entry = _walk(run, value, valid, fields.RULES)
        if not without_entry.found.flaws:
            return without_entry
    return site


def _walk(run: Run, value: Json, valid: bool, without: frozenset[str]) -> Site:
    run.without, run.memo, run.trials = without, {}, {}
    site = Site(run, value, run.policy.root, ROOT, None, Findings(), valid)
    if run.leaked:
        leaks.take_from_name(site)
    mend(site)
    return site
