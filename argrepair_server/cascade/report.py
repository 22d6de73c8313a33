"""From what the steps found to the result, and to the words that the model reads."""

from collections import Counter
from operator import attrgetter

from ..policy.policy import Configured
from ..schema.describe import parameters
from ..syntax.values import Json
from ..syntax.words import clip
from .parse_rules import TooLarge, Truncated
from .place import public_name, spell
from .result import Notice, Outcome, Problem, Repair, Result, Status
from .site import Findings, Flaw, Run
from .steps import STEP_OF

MAX_ERROR = 2000
MAX_PROBLEMS = 100
_MAX_HINTS = 20
_MAX_NOTICES = 20
_ROOM_FOR_HINTS = 500
_POSTURE = attrgetter("rule.posture")


def _notices(flaws: list[Flaw]) -> tuple[Notice, ...]:
    notices = {}
    for flaw in flaws:
        code, path = flaw.code.name, flaw.place.schema_path
        near = flaw.near and tuple([name for name in flaw.near if public_name(name) == name != "*"])
        notices[code, path] = Notice(code, path, near)
    return tuple(notices.values())[:_MAX_NOTICES]


def _hints(hints: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, hints)))[:_MAX_HINTS]


def accepted(run: Run, value: dict[str, Json]) -> Outcome:
    tool, changes, passed = run.tool, run.found.changes, run.found.passed
    repairs: tuple[Repair, ...] = ()
    hints: tuple[str, ...] = ()
    if len(changes) == 1:  # the usual repair, which needs no ordering
        (change,) = changes
        repairs, hints = (Repair(change.rule.name, change.place.pointer, change.message),), (change.hint,)
    elif changes:
        repairs = tuple([Repair(change.rule.name, change.place.pointer, change.message) for change in changes])
        # What a model most needs to hear must not be the part that is cut.
        hints = _hints([change.hint for change in sorted(changes, key=_POSTURE, reverse=True)])
    if passed:
        passed = passed[:MAX_PROBLEMS]
        hints += _hints([flaw.hint for flaw in passed])
    status: Status = "repaired" if changes else "clean"
    result = Result(status=status, name=tool.name, arguments=value, repairs=repairs, problems=(), hints=hints)
    return Outcome(result, tool, _notices(passed) if passed else (), long_string=run.long_string)


def refused(run: Run, found: Findings, bug: Exception | None = None) -> Outcome:
    tool: Configured | None = getattr(run, "tool", None)
    flaws = found.flaws if len(found.flaws) == 1 else _in_order(found.flaws)
    problems, hints, first = [], [], flaws[0].code
    for flaw in flaws:
        problems.append(Problem(flaw.code.name, flaw.place.pointer, flaw.message))
        hints.append(flaw.hint)
    for flaw in found.passed[:5]:
        hints.append(flaw.hint)
    if tool and first not in (Truncated, TooLarge) and STEP_OF[first.name]:
        hints += _parameters(run, flaws)
    name, advice = tool.name if tool else clip(run.call.name, 256), _hints(hints)
    error = _error(clip(name, 128) if tool else spell(name), flaws, advice)
    result = Result(status="unrepairable", name=name, repairs=(), problems=tuple(problems), hints=advice, error=error)
    return Outcome(result, tool, _notices(flaws), bug)


def _in_order(flaws: list[Flaw]) -> list[Flaw]:
    """By step, and each once."""
    flaws = sorted(flaws, key=lambda flaw: STEP_OF[flaw.code.name])[: 4 * MAX_PROBLEMS]
    return list({(flaw.code, flaw.place.pointer, flaw.message): flaw for flaw in flaws}.values())[:MAX_PROBLEMS]


def _parameters(run: Run, flaws: list[Flaw]) -> list[str]:
    """The parameters of each nested object that has a problem, then the tool's own."""
    root = run.policy.root
    nested = {
        flaw.place.parent.general_label: flaw.node
        for flaw in flaws
        if flaw.node and flaw.node.properties and flaw.place.parent and flaw.place.depth > 1
        if isinstance(flaw.place.key, str)
    }
    lines = [f"Parameters of {label}: {parameters(node)}." for label, node in list(nested.items())[:3]]
    top = next((flaw.node for flaw in flaws if flaw.node and flaw.place.depth == 1), root)
    if top.properties:
        return [*lines, f"Parameters: {parameters(top, 0 if nested else 1)}."]
    return (
        lines
        if root.is_map or root.branches or root.keyword("patternProperties")
        else ["This tool takes no parameters: send {}."]
    )


def _error(name: str, flaws: list[Flaw], hints: tuple[str, ...]) -> str:
    head = f"The call to {name} was not run."
    tail = "Send the whole call again, corrected." if flaws[0].code is not Truncated else ""
    room = MAX_ERROR - len(head) - len(tail) - 1
    advice = "\n".join(hints)
    problems = _problem_lines(flaws, room - min(len(advice) + 1, _ROOM_FOR_HINTS))
    room -= len(listed := "\n".join(problems)) + 1
    return "\n".join(filter(None, (head, listed, clip(advice, room - 1) if room > 20 else "", tail)))


def _problem_lines(flaws: list[Flaw], room: int) -> list[str]:
    """One line a problem, but one for all the items of an array that fail alike, and shorter if need be."""
    if len(flaws) == 1 and len(flaws[0].message) < 1000:
        return [f"- {flaws[0].message}"]
    kinds = [(flaw.code, flaw.place.general_label) for flaw in flaws]
    counts = Counter(kinds)
    lines, seen = [], set()
    for flaw, kind in zip(flaws, kinds, strict=True):
        if counts[kind] <= 3 or "[]" not in kind[1]:
            lines.append(f"- {flaw.message}")
        elif kind not in seen:
            seen.add(kind)
            lines.append(f"- {flaw.message} {kind[1]} has this problem in {counts[kind] - 1} more places.")
    for width in (1200, 400, 200, 120, 80):
        shown = [clip(line, width) for line in lines]
        if sum(len(line) + 1 for line in shown) <= room:
            return shown
    while sum(len(line) + 1 for line in shown) > room - 30:
        shown.pop()
    return [*shown, f"- And {len(lines) - len(shown)} more problems."]
