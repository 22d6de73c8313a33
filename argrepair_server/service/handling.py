"""What comes of a refusal: a host passes the call, asks the model once, or blocks it. A gate can only ask or block."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..core.cascade.base.result import Call, Outcome
from ..core.cascade.base.rule import Handling
from ..core.cascade.engine.run import undeclared_keys
from ..core.policy.posture import Posture
from ..telemetry.relevance import ABOUT_A_KEY

if TYPE_CHECKING:
    from .memory import Memory

Judge = Callable[[Call], Outcome]


def handle(call: Call, judge: Judge, memories: "Sequence[Memory]", *, may_ask: bool = True) -> Outcome:
    """Judge a call, and settle what comes of a refusal. Without `may_ask`, a structured call is taken as stood by."""
    is_host = call.profile.role != "gate"
    may_go_as_written = is_host and call.dialect is None
    outcome = judge(replace(call, confirmed=False) if may_go_as_written and call.confirmed else call)
    if outcome.result.handling == "ask":
        is_answered = any(memory.was_asked(call, outcome.result) for memory in memories)
        if may_go_as_written and (
            is_answered or call.confirmed or not may_ask or _has_known_keys(call, outcome, memories)
        ):
            outcome = _as_written(call, outcome, judge)
        elif is_answered:
            outcome = judge(replace(call, confirmed=True))
    if is_host and outcome.result.handling in ("pass", "ask"):
        return replace(outcome, fate="passed" if outcome.result.handling == "pass" else "asked")
    return outcome


def _has_known_keys(call: Call, question: Outcome, memories: "Sequence[Memory]") -> bool:
    """Whether the question is only about keys, and the tool has taken them all before."""
    tool = question.tool
    if tool is None or tool.name != call.name:
        return False
    if any(problem.code not in (*ABOUT_A_KEY, "renamed") for problem in question.result.problems):
        return False
    keys = undeclared_keys(call, tool)
    doubted = {key for key, only_explains in keys.items() if not only_explains} or set(keys)
    return bool(doubted) and any(memory.has_taken(tool, doubted, call) for memory in memories)


def _as_written(call: Call, question: Outcome, judge: Judge) -> Outcome:
    """The outcome of a structured call that the model stands by."""
    confirmed = replace(call, confirmed=True)
    outcome = judge(confirmed)
    if outcome.result.status != "repaired":
        return outcome
    unrepaired = replace(confirmed, profile=call.profile._replace(posture=Posture.OFF, is_posture_fixed=True))
    if judge(unrepaired).result.handling != "block":
        return _handled_as(question, "pass")
    # It cannot go on as written. Behind MCP, a repair could still move a value past the host's hooks.
    return _handled_as(question, "block") if call.profile.role == "mcp" else outcome


def _handled_as(outcome: Outcome, handling: Handling) -> Outcome:
    problems = tuple(replace(problem, handling=handling) for problem in outcome.result.problems)
    redacted = tuple(replace(problem, handling=handling) for problem in outcome.redacted)
    return replace(outcome, result=replace(outcome.result, handling=handling, problems=problems), redacted=redacted)
