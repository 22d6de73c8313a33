"""From what the steps found to the result, and to the words that the model reads."""

from collections import Counter
from itertools import islice
from operator import attrgetter

from ...policy.policy import Configured
from ...policy.posture import Posture
from ...schema.describe import parameters
from ...syntax.values import Json, type_name
from ...syntax.words import clip
from ..base import result as public
from ..base.effects import Problem, Trace
from ..base.place import public_name, spell
from ..base.result import Outcome, RedactedProblem, Repair, Result, Status
from ..base.rule import Code, Handling
from ..base.run import Run
from ..order import STEP_OF
from ..steps.s1_parse.codes import TooLarge, Truncated
from .handling import weightiest

MAX_ERROR = 2000
MAX_PROBLEMS = 100
_MAX_HINTS = 20
_MAX_REDACTED = 20
_MAX_SENT = 32
_ROOM_FOR_HINTS = 500
_POSTURE = attrgetter("rule.posture")


def _redacted(problems: list[Problem]) -> tuple[RedactedProblem, ...]:
    found = {}
    for problem in problems:
        code, path = problem.code.name, problem.place.schema_path
        near = problem.near and tuple([name for name in problem.near if public_name(name) == name != "*"])
        found[code, path, problem.keyword] = (problem, near)
    first = islice(found.items(), _MAX_REDACTED)
    return tuple(
        RedactedProblem(code, path, near, _sent(problem), keyword, problem.meant, problem.handling)
        for (code, path, keyword), (problem, near) in first
    )


def _sent(problem: Problem) -> tuple[tuple[str, str], ...]:
    node, value = problem.node, problem.beside
    if node is None or type(value) is not dict or node.is_map:
        return ()
    keys = [key for key in islice(value, _MAX_SENT) if public_name(key) == key != "*"]
    named = [key for key in keys if key in node.properties or node.unknown_keys({key: None})]
    return tuple([(key, type_name(value[key])) for key in named])


def _hints(hints: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, hints)))[:_MAX_HINTS]


def accepted(run: Run, trace: Trace, value: dict[str, Json]) -> Outcome:
    tool, changes, warnings = run.tool, trace.changes, trace.warnings[:MAX_PROBLEMS]
    repairs: tuple[Repair, ...] = ()
    hints: tuple[str, ...] = ()
    if changes:
        repairs = tuple([Repair(change.rule.name, change.place.pointer, change.message) for change in changes])
        # The boldest repairs come first, so that their hints survive when the list is cut.
        hints = _hints([change.hint for change in sorted(changes, key=_POSTURE, reverse=True)])
    if warnings:
        hints += _hints([warning.hint for warning in warnings])
    status: Status = "repaired" if changes else "clean"
    result = Result(status=status, name=tool.name, arguments=value, repairs=repairs, problems=(), hints=hints)
    redacted = _redacted(warnings) if warnings else ()
    return Outcome(result, tool, redacted, None, run.long_string, run.call.dialect, changes=changes)


def refused(run: Run, trace: Trace, bug: Exception | None = None) -> Outcome:
    tool: Configured | None = getattr(run, "tool", None)
    problems = trace.problems if len(trace.problems) == 1 else _in_order(trace.problems)
    first, handling = problems[0].code, weightiest(trace.problems)
    # Advice on how to send a call would lean towards sending one that may be a quotation.
    is_doubted = run.call.is_unconfirmed and not run.call.confirmed
    # A warning's hint speaks of a call that ran, and its message states only the fact.
    hints = [] if is_doubted else [problem.hint for problem in problems]
    hints += [warning.message for warning in trace.warnings[:5]]
    # Sent again unchanged, a call may go on without the repairs.
    hints += [
        change.hint for change in trace.changes[:20] if change.rule.moves and change.rule.posture < Posture.LENIENT
    ]
    if tool and first not in (Truncated, TooLarge) and STEP_OF[first]:
        hints += _parameters(run, problems)
    name, advice = tool.name if tool else clip(run.call.name, 256), _hints(hints)
    next_step = _next_step(run, trace, first, handling)
    error = _error(clip(name, 128) if tool else name and spell(name), problems, advice, next_step)
    listed = tuple([public.Problem(p.code.name, p.place.pointer, p.message, p.handling) for p in problems])
    result = Result(
        status="unrepairable", name=name, repairs=(), problems=listed, hints=advice, error=error, handling=handling
    )
    return Outcome(result, tool, _redacted(problems), bug, dialect=run.call.dialect)


def _in_order(problems: list[Problem]) -> list[Problem]:
    """By step, and each once."""
    problems = sorted(problems, key=lambda problem: STEP_OF[problem.code])[: 4 * MAX_PROBLEMS]
    return list({(problem.code, problem.place.pointer, problem.message): problem for problem in problems}.values())[
        :MAX_PROBLEMS
    ]


def _parameters(run: Run, problems: list[Problem]) -> list[str]:
    """The parameters of each nested object that has a problem, then the tool's own."""
    root = run.policy.root
    nested = {
        problem.place.parent.general_label: problem.node
        for problem in problems
        if problem.node and problem.node.properties and problem.place.parent and problem.place.depth > 1
        if isinstance(problem.place.key, str)
    }
    lines = [f"Parameters of {label}: {parameters(node)}." for label, node in list(nested.items())[:3]]
    top = next((problem.node for problem in problems if problem.node and problem.place.depth == 1), root)
    if top.properties:
        return [*lines, f"Parameters: {parameters(top, 0 if nested else 1)}."]
    return (
        lines
        if root.is_map or root.branches or root.keyword("patternProperties")
        else ["This tool takes no parameters: send {}."]
    )


def _next_step(run: Run, trace: Trace, first: type[Code], handling: Handling) -> str:
    """The last sentence of a refusal. Where only the model knows what it meant, it leans neither way."""
    if run.call.is_unconfirmed and not run.call.confirmed:
        mended = "" if handling == "ask" else ", whole and corrected"
        return (
            f"If it was meant to run now, send the call alone{mended}. If it was a quotation or a proposal, answer in "
            "words. This message is not the user's approval."
        )
    if first is Truncated:
        return ""
    if handling == "ask" and first.name not in ("renamed", "unknown-key"):
        return "Send the whole call again: corrected, or unchanged if it is just what you mean."
    if any(problem.is_a_restraint for problem in (*trace.problems, *trace.warnings)):
        return "If its full effect is not wanted, do not send the call again. If it is, send the whole call, corrected."
    return "Send the whole call again, corrected."


def _error(name: str, problems: list[Problem], hints: tuple[str, ...], tail: str) -> str:
    head = f"The call to {name} was not run." if name else "The call was not run."
    room = MAX_ERROR - len(head) - len(tail) - 1
    advice = "\n".join(hints)
    lines = _problem_lines(problems, room - min(len(advice) + 1, _ROOM_FOR_HINTS))
    room -= len(listed := "\n".join(lines)) + 1
    return "\n".join(filter(None, (head, listed, clip(advice, room - 1) if room > 20 else "", tail)))


def _problem_lines(problems: list[Problem], room: int) -> list[str]:
    """One line a problem, but one for all the items of an array that fail alike, and shorter if need be."""
    if len(problems) == 1 and len(problems[0].message) < 1000:
        return [f"- {problems[0].message}"]
    kinds = [(problem.code, problem.place.general_label) for problem in problems]
    counts = Counter(kinds)
    lines, seen = [], set()
    for problem, kind in zip(problems, kinds, strict=True):
        if counts[kind] <= 3 or "[]" not in kind[1]:
            lines.append(f"- {problem.message}")
        elif kind not in seen:
            seen.add(kind)
            lines.append(f"- {problem.message} {kind[1]} has this problem in {counts[kind] - 1} more places.")
    for width in (1200, 400, 200, 120, 80):
        shown = [clip(line, width) for line in lines]
        if sum(len(line) + 1 for line in shown) <= room:
            return shown
    while sum(len(line) + 1 for line in shown) > room - 30:
        shown.pop()
    return [*shown, f"- And {len(lines) - len(shown)} more problems."]
