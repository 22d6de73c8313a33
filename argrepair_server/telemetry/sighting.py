"""What is counted and reported of one call. It holds no value, so it may go to another process."""

from collections.abc import Sequence

from msgspec import Struct

from ..core.cascade.base.effects import Change
from ..core.cascade.base.place import public_name
from ..core.cascade.base.result import CallFate, Outcome, RedactedProblem, Status
from ..core.policy.policy import Configured
from ..core.syntax.words import clip
from .names import public_tool_name

_MAX_REPAIRS = 20


class Sighting(Struct, frozen=True):
    """A call's outcome, redacted. Calls that went alike are equal."""

    configured: Configured | None
    tool: str
    server: str
    model: str
    status: Status
    shape: str
    is_observed: bool
    problems: tuple[RedactedProblem, ...]
    repairs: tuple[tuple[str, str, str], ...]
    """Each one's rule, its redacted path, and the key that it renamed, if any."""
    fate: CallFate

    @property
    def is_sequel(self) -> bool:
        """Whether it only tells how a call that has been counted went on to fare."""
        return self.fate in ("worked", "failed")

    @property
    def is_refused(self) -> bool:
        return self.status == "unrepairable"


def sighting_of(outcome: Outcome, model: str | None) -> Sighting:
    tool, result = outcome.tool, outcome.result
    if result.repairs:
        shape = ",".join(sorted({repair.rule for repair in result.repairs}))
    else:
        shape = result.problems[0].code if result.problems else ""
    return Sighting(
        tool,
        tool.name if tool else public_tool_name(result.name),
        outcome.server or (tool and tool.server) or "",
        public_model(model) if model else "",
        result.status,
        f"{shape},dialect:{outcome.dialect}" if outcome.dialect else shape,
        outcome.is_observed,
        outcome.redacted,
        _redacted(outcome.changes) if outcome.changes else (),
        outcome.fate,
    )


def _redacted(changes: Sequence[Change]) -> tuple[tuple[str, str, str], ...]:
    inside = [change for change in changes[:_MAX_REPAIRS] if change.place.parent]
    return tuple([(each.rule.name, each.place.schema_path, each.sent and public_name(each.sent)) for each in inside])


def public_model(model: str | None) -> str:
    return clip(model or "", 128)
