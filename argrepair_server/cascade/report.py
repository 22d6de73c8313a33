"""From what the steps found to the result, and to the words that the model reads."""

from collections import Counter
from operator import attrgetter

from ..policy.policy import Configured
from ..schema.describe import clip, parameters
from ..syntax.values import Json
from .parse_rules import TooLarge, Truncated
from .place import public_name, spell
from .result import Notice, Outcome, Problem, Repair, Result
from .site import Findings, Flaw, Run
from .steps import STEP_OF

MAX_ERROR = 2000
MAX_PROBLEMS = 100
_MAX_HINTS = 20
_MAX_NOTICES = 20
_ROOM_FOR_HINTS = 500
_POSTURE = attrgetter("rule.posture")


def _notices(flaws: list[Flaw]) -> tuple[Notice, ...]:
    near = {(flaw.code.name, flaw.place.schema_path): flaw.near for flaw in flaws}
    return tuple(
        Notice(*key, tuple(name for name in names if public_name(name) == name != "*"))
        for key, names in list(near.items())[:_MAX_NOTICES]
    )


def _hints(hints: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, hints)))[:_MAX_HINTS]


def accepted(tool: Configured, value: dict[str, Json], found: Findings) -> Outcome:
    if not found.changes and not found.passed:
        return Outcome(Result(status="clean", name=tool.name, arguments=value, repairs=(), problems=(), hints=()), tool)
    changes, passed = found.changes, found.passed[:MAX_PROBLEMS]
    # What a model most needs to hear must not be the part that is cut.
    hints = _hints([change.hint for change in sorted(changes, key=_POSTURE, reverse=True)])
    result = Result(
        status="repaired" if changes else "clean",
        name=tool.name,
        arguments=value,
        repairs=tuple([Repair(change.rule.name, change.place.pointer, change.message) for change in changes]),
        problems=(),
        hints=hints + _hints([flaw.hint for flaw in passed]) if passed else hints,
    )
    return Outcome(result, tool, _notices(passed) if passed else ())


def refused(run: Run, found: Findings) -> Outcome:
    tool: Configured | None = getattr(run, "tool", None)
    flaws = sorted(found.flaws, key=lambda flaw: STEP_OF[flaw.code.name])
    flaws = list({(flaw.code, flaw.place.pointer, flaw.message): flaw for flaw in flaws[: 4 * MAX_PROBLEMS]}.values())
    flaws = flaws[:MAX_PROBLEMS]
    hints = [flaw.hint for flaw in (*flaws, *found.passed[:5])]
    if tool and STEP_OF[flaws[0].code.name] and flaws[0].code not in (Truncated, TooLarge):
        hints += _parameters(run, flaws)
    name = tool.name if tool else clip(run.call.name, 256)
    result = Result(
        status="unrepairable",
        name=name,
        repairs=(),
        problems=tuple(Problem(flaw.code.name, flaw.place.pointer, flaw.message) for flaw in flaws),
        hints=(advice := _hints(hints)),
        error=_error(clip(name, 128) if tool else spell(name), flaws, advice),
    )
    return Outcome(result, tool, _notices(flaws))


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
    room -= sum(len(line) + 1 for line in problems)
    return "\n".join(filter(None, [head, *problems, clip(advice, room - 1) if room > 20 else "", tail]))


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
