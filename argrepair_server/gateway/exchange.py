"""One request of an agent: what becomes of each reply that the upstream gives to it. No I/O is done here."""

import copy
from collections.abc import Callable
from typing import NamedTuple

from ..core.providers.api import Api
from ..core.providers.request import RawRequest
from ..core.providers.turn import GatewayTurn
from ..core.providers.whole import Judged, judge_turn, split_turns, write_turn
from ..core.reply.events import ReplyError, Verdict
from ..core.reply.machine import Machine, ReplyContext
from ..core.syntax.values import Json
from ..rpc.messages import encode

_NOT_RUN = "This call was not run, since another call of the same reply was refused. Send it again."
_UNREAD = (
    "Your last reply had a tool call that could not be parsed, so none of its calls was run. "
    "Send them again, well formed and with every string escaped."
)


class Step(NamedTuple):
    verdicts: list[Verdict]
    is_changed: bool
    again: bytes | None = None
    """The request to send, if the model is to try again."""
    has_unread_call: bool = False
    """Whether that is because the server could not parse a call."""


def _runs(verdict: Verdict) -> bool:
    return verdict.is_untouched or verdict.outcome.result.arguments is not None


def _refusals(judged: Judged) -> list[str]:
    """The messages for the refused calls. A reply that was cut off or void has none: asking again would not help."""
    refused = [verdict for verdict in judged.verdicts if not _runs(verdict)]
    return (
        [verdict.outcome.result.error or "" for verdict in refused] if judged.stop in ("complete", "unfinished") else []
    )


def _write_without(turn: GatewayTurn, judged: Judged, left_out: list[Verdict]) -> None:
    write_turn(turn, judged, left_out)
    if indexes := [verdict.index for verdict in left_out if verdict.index is not None]:
        turn.remove_calls(indexes)


def _finish(turn: GatewayTurn, judged: Judged) -> None:
    """Make the turn what the agent gets of an attempt that is the last."""
    if refusals := _refusals(judged):
        _write_without(turn, judged, judged.verdicts)
        turn.end_with_text("\n\n".join(refusals))
        return
    _write_without(turn, judged, [verdict for verdict in judged.verdicts if not _runs(verdict)])
    if judged.stop == "complete" and any(not verdict.is_untouched for verdict in judged.verdicts):
        turn.end_with_calls()
    elif judged.is_limit_hidden and judged.verdicts and not any(map(_runs, judged.verdicts)):
        turn.end_at_limit()


class Exchange:
    def __init__(
        self,
        api: Api,
        request: RawRequest,
        context: ReplyContext,
        other_tools: frozenset[str],
        retries: int,
        is_unchecked: Callable[[str], bool],
    ) -> None:
        self.api, self.request, self.context, self.is_unchecked = api, request, context, is_unchecked
        self._other_tools, self._retries = other_tools, retries
        self._earlier: list[dict[str, Json]] = []
        self._told: list[Verdict] = []
        self._last_sent: dict[str, Json] | None = None

    @property
    def attempt(self) -> int:
        return len(self._earlier)

    def conclude(self, reply: dict[str, Json]) -> Step:
        """Make `reply` what the agent is to get. Raises ReplyError."""
        if not (isinstance(reply, dict) and self.api.turn.recognises(reply)):
            raise ReplyError("it is not a reply of this API")
        turns = split_turns(reply, self.api.turn)
        if len(turns) == 1 and (step := self.retry_unread_call(reply)):
            return step
        judged = [
            judge_turn(
                turn, Machine(self.context, seed=f"attempt {self.attempt}", earlier=self._told), self._other_tools
            )
            for turn in turns
        ]
        verdicts = [verdict for each in judged for verdict in each.verdicts]
        if not (verdicts or self.context.observe) and turns and all(turn.lacks_its_calls() for turn in turns):
            raise ReplyError("its stop reason is the one for calls, and it has none")
        if len(turns) == 1 and _refusals(judged[0]) and self.attempt < self._retries:
            write_turn(turns[0], judged[0])
            return Step(verdicts, True, self._ask_again(reply, verdicts))
        for turn, each in zip(turns, judged, strict=True):
            _finish(turn, each)
        if self._earlier:
            self.api.join(self.request, self._earlier, reply)
        is_clean = all(verdict.is_untouched or verdict.outcome.result.status == "clean" for verdict in verdicts)
        return Step(verdicts, bool(self._earlier) or not is_clean)

    def retry_unread_call(self, body: Json) -> Step | None:
        """Ask again if a reply or an error says that the server could not parse a call, and a try is left."""
        may_retry = self.attempt < self._retries and not self.context.observe
        if not (may_retry and isinstance(body, dict) and self.api.has_unread_call(body)):
            return None
        self._earlier.append(body)
        self._last_sent = self.api.ask_again(self._last_sent or self.request.whole(), {}, {"": _UNREAD})
        return Step([], True, encode(self._last_sent), has_unread_call=True)

    def mend(self, error: bytes) -> bytes | None:
        """Give a request to send in place of one that the upstream has rejected, if there is one."""
        mended = None if self.context.observe else self.api.mend(self._last_sent or self.request.whole(), error)
        self._last_sent = mended or self._last_sent
        return encode(mended) if mended else None

    def _ask_again(self, reply: dict[str, Json], verdicts: list[Verdict]) -> bytes:
        results = {
            verdict.id or str(index): (not _runs(verdict) and verdict.outcome.result.error) or _NOT_RUN
            for index, verdict in enumerate(verdicts)
        }
        self._earlier.append(copy.copy(reply))
        self._told = self._told + verdicts
        self._last_sent = self.api.ask_again(self._last_sent or self.request.whole(), reply, results)
        return encode(self._last_sent)
