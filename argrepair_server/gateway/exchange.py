"""One request of an agent: what becomes of each reply that the upstream gives to it. No I/O is done here.

The service says whether a call runs, is asked about or is blocked. A call that does not run is *held*. A reply with one
is answered inside the request: the calls before it are kept, and the model's next reply replaces the others. If no
later reply will do, the agent gets the best that is left of the earlier ones, and else an error.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..core.cascade.base.result import Call, Outcome
from ..core.providers.api import KEPT, Api
from ..core.providers.recognise import split_turns
from ..core.providers.request import RawRequest
from ..core.providers.stream import Object
from ..core.providers.turn import GatewayTurn
from ..core.providers.usage import Tokens, join_usage, tokens_of
from ..core.providers.whole import Judged, judge_turn, read_turn, well_formed, write_turn
from ..core.reply.events import ReplyError
from ..core.reply.machine import Machine, ReplyContext, Verdict
from ..core.syntax.values import Json, loads_exactly, same
from ..rpc.messages import encode
from ..system.http.failure import Failure

_NOT_RUN = "This call was not run, since an earlier call of the same reply was not. Send it again."
_ONE_AT_A_TIME = "This call was not run, since only one call is allowed in a reply. Send the first call alone."
_NO_CALL = (
    "Your last reply had a tool call that could not be parsed, so none of its calls was run. "
    "Send them again, well formed and with every string escaped."
)
_CUT = "[This reply was stopped early, and its tool call was not run.]"
_LEFT_OUT = "[A further call of this reply could not be read safely, so it and any after it were not run.]"


class Step(NamedTuple):
    """What came of one try. It has `again`, `reply` or `failure`, and the last two together after a failed retry."""

    verdicts: list[Verdict]
    attempt: int = 0
    tokens: Tokens = Tokens()
    """What this try really used."""
    again: bytes | None = None
    """The request to send next."""
    reply: Object | None = None
    """What the agent is to get."""
    is_changed: bool = False
    """Whether that is other than the reply of this try, as it came."""
    failure: Failure | None = None
    has_unread_call: bool = False
    """Whether the model is to try again because the server could not parse a call."""


class _Try(NamedTuple):
    """A try that the agent was not given."""

    rest: Object
    """The reply, repaired and with only the calls that are kept, or the server's error about a call."""
    as_sent: bytes | None = None
    """The reply as it came, unless it has a structured call that is blocked, or lacks the calls that it claims."""
    verdicts: Sequence[Verdict] = ()
    held: Sequence[Verdict] = ()
    kept: Sequence[Json] = ()
    """What the kept calls say."""
    replaced: Sequence[Object] = ()
    share: float = 0
    """How much of what the model wrote is in `rest`."""

    @property
    def is_text(self) -> bool:
        return any(verdict.index is None for verdict in self.held)


class Exchange:
    def __init__(
        self,
        api: Api,
        request: RawRequest,
        make_context: Callable[[bool], ReplyContext],
        other_tools: frozenset[str],
        retries: int,
        is_unchecked: Callable[[str], bool],
    ) -> None:
        """`make_context` is called for each reply, with whether the model may still be asked. Raises ReplyError."""
        self.api, self.request, self.is_unchecked = api, request, is_unchecked
        self.context = make_context(True)
        self._make_context, self._other_tools, self._retries = make_context, other_tools, retries
        self.spent = Tokens()
        """What all the tries so far really used."""
        self.noted: RawRequest | None = None
        """The request to send in place of the agent's, if its history has gained notes on calls that failed."""
        self._tries: list[_Try] = []
        self._has_asked = self._has_had_nothing = False
        self._last_sent: Object | None = None

    @property
    def attempt(self) -> int:
        return len(self._tries)

    def conclude(self, reply: Object) -> Step:
        """Decide what comes of the upstream's next reply, which this may change. Raises ReplyError."""
        if not (isinstance(reply, dict) and self.api.turn.recognises(reply)):
            raise ReplyError("it is not a reply of this API")
        turns = split_turns(reply, self.api.turn)
        if len(turns) == 1 and (step := self.retry_unread_call(reply)):
            return step
        has_try = len(turns) == 1 and self.attempt < self._retries
        judged = [self._judge(turn, may_ask=has_try and not self._has_asked) for turn in turns]
        step = self._step(reply, [verdict for each in judged for verdict in each.verdicts])
        if self.context.observe:
            return step._replace(reply=reply)
        if len(turns) == 1:
            return self._conclude_one(step, reply, turns[0], judged[0], has_try=has_try)
        if self._tries:
            return self._give_up(step, Failure(502, "when asked again, the upstream did not give one reply"))
        return self._conclude_several(step, reply, list(zip(turns, judged, strict=True)))

    def retry_unread_call(self, body: Json) -> Step | None:
        """Ask again if a reply or an error says that the server could not parse a call, and a try is left."""
        may_retry = self.attempt < self._retries and not self.context.observe
        if not (may_retry and isinstance(body, dict) and self.api.has_unread_call(body)):
            return None
        step = self._step(body, [])
        self._tries.append(_Try(body))
        return step._replace(again=self._ask_again({}, [_NO_CALL]), has_unread_call=True)

    def fall_back(self) -> Object | None:
        """Give the best of the tries so far, for when no further one will come. None means that there is none."""
        for at, tried in enumerate(self._tries):
            is_only_asked = tried.as_sent and tried.held and not tried.is_text
            if is_only_asked and (reply := self._as_written(tried, self._tries[:at])):
                return reply
        if self._tries and (first := self._tries[0]).as_sent and (first.is_text or not first.held):
            return _read(first.as_sent)
        last = max((at for at, tried in enumerate(self._tries) if tried.kept), default=None)
        if last is None:
            return None
        # These calls would have run without us. The agent goes on after them, so this is no false success.
        reply = self._join(self._tries[:last], self._tries[last].rest)
        self._turn(reply).add_text(_LEFT_OUT)
        return reply

    def mend(self, error: bytes) -> bytes | None:
        """Give a request to send in place of one that the upstream has rejected, if there is one."""
        if self.noted and not self._last_sent and (b"thinking" in error or b"signature" in error):
            self.noted = None  # the history has thinking that was signed without our notes
            return encode(self.request.members())
        mended = None if self.context.observe else self.api.mend(self._sent(), error)
        self._last_sent = mended or self._last_sent
        return encode(mended) if mended else None

    def _step(self, reply: Object, verdicts: list[Verdict]) -> Step:
        tokens = tokens_of(reply, self.api.turn)
        self.spent = Tokens(self.spent.input + tokens.input, self.spent.output + tokens.output)
        return Step(verdicts, self.attempt, tokens)

    def _judge(self, turn: GatewayTurn, *, may_ask: bool) -> Judged:
        reading = read_turn(turn, self._other_tools, self.context.max_tokens)
        may_ask = may_ask and not reading.is_cut
        context = self.context if may_ask and not self._tries else self._make_context(may_ask)
        return judge_turn(turn, reading, Machine(context, seed=f"attempt {self.attempt}"))

    def _conclude_one(self, step: Step, reply: Object, turn: GatewayTurn, judged: Judged, *, has_try: bool) -> Step:
        held, first = self._held(judged), self._tries[0] if self._tries else None
        lacks_its_calls = not judged.verdicts and judged.reading.stop != "limit" and turn.lacks_its_calls()
        if lacks_its_calls or (not judged.verdicts and judged.reading.stop == "complete" and turn.is_blank()):
            may_go_on, self._has_had_nothing = has_try and not self._has_had_nothing, True
            self._tries.append(_Try(reply, None if lacks_its_calls else encode(reply)))
            if may_go_on:
                return step._replace(again=self._ask_again(reply, [_NO_CALL] if lacks_its_calls else []))
            return self._give_up(step, self._failure())
        if held and not judged.reading.is_cut:
            is_question = any(verdict.outcome.result.handling == "ask" for verdict in held)
            may_go_on = has_try and not (is_question and self._has_asked)
            self._has_asked |= is_question
            said, results = self._hold(reply, turn, judged, held)
            if may_go_on:
                return step._replace(again=self._ask_again(said, results))
            return self._give_up(step, self._failure())
        has_calls = turn.calls() or judged.verdicts
        # A retry that is cut off is no better than the first reply, and words do not confirm or mend a call in text.
        if first and first.held and first.as_sent and (judged.reading.is_cut or (first.is_text and not has_calls)):
            return self._give_up(step, self._failure())
        is_changed = _write(turn, judged, held)
        if first:
            _drop_repeats(turn, self._tries)
            reply = self._join(self._tries, reply, is_cut=judged.reading.is_cut)
        if judged.reading.is_cut and held and (turn := self._turn(reply) if first else turn).is_blank():
            turn.add_text(_CUT)  # servers take no empty message back as history
        return step._replace(reply=reply, is_changed=is_changed or bool(first))

    def _conclude_several(self, step: Step, reply: Object, choices: list[tuple[GatewayTurn, Judged]]) -> Step:
        """No retry could answer several choices. One that is left with no call ends as if it were cut off."""
        is_changed, refusals = False, []
        for turn, judged in choices:
            held = self._held(judged)
            if not judged.reading.is_cut and any(verdict.index is None for verdict in held):
                continue
            is_changed |= _write(turn, judged, held)
            if held and not (judged.reading.is_cut or turn.calls()):
                turn.end_at_limit()
                refusals.append(_codes(held[0]))
            if held and turn.is_blank():
                turn.add_text(_CUT)
        if choices and len(refusals) == len(choices):
            return step._replace(failure=Failure(400, f"every choice has a call that is blocked [{refusals[0]}]"))
        return step._replace(reply=reply, is_changed=is_changed)

    def _held(self, judged: Judged) -> list[Verdict]:
        """The calls that cannot go to the agent. No server can hold calls in text to one a reply, so we do."""
        verdicts = judged.verdicts
        held = [verdict for verdict in verdicts if not _runs(verdict)]
        in_text = [verdict for verdict in verdicts if verdict.index is None and not verdict.is_untouched]
        if len(in_text) > 1 and self.api.allows_one_call(self.request):
            return held[:1] + in_text[1:] if judged.reading.is_cut else in_text
        return held

    def _hold(self, reply: Object, turn: GatewayTurn, judged: Judged, held: list[Verdict]) -> tuple[Object, list[str]]:
        """Put the try aside. Give its reply as the model is to see it, and what to tell it of each call."""
        is_blocked = any(verdict.index is not None and verdict.outcome.result.handling != "ask" for verdict in held)
        as_sent, written = None if is_blocked else encode(reply), _size(judged.content, judged.verdicts)
        write_turn(turn, judged)
        said, calls = _read(encode(reply)), turn.calls()
        places = [at if each.index is None else turn.place_of(each.index) for at, each in enumerate(judged.verdicts)]
        errors = {
            place: verdict.outcome.result.error or _ONE_AT_A_TIME
            for place, verdict in zip(places, judged.verdicts, strict=True)
            if any(verdict is other for other in held)
        }
        repeats = _repeats(turn, self._tries) - errors.keys()
        kept = [at for at in range(min(errors)) if at not in repeats and turn.may_wait(calls[at])]
        results = [KEPT if at in repeats or at in kept else errors.get(at, _NOT_RUN) for at in range(len(calls))]
        replaced = [call for at, call in enumerate(calls) if at not in kept]
        turn.keep_calls([calls[at] for at in kept])
        left = _size(judged.content, (each for at, each in zip(places, judged.verdicts, strict=True) if at in kept))
        sayings = [_saying(turn, call) for call in turn.calls()]
        self._tries.append(_Try(reply, as_sent, judged.verdicts, held, sayings, replaced, left / max(written, 1)))
        return said, results

    def _ask_again(self, reply: Object, results: list[str]) -> bytes:
        # A reply with nothing in it is only drawn again, since a word from us could set a model that is done to work.
        sent = self._sent()
        self._last_sent = self.api.ask_again(sent, reply, results) if results else self.api.repeat(sent)
        return encode(self._last_sent)

    def _give_up(self, step: Step, failure: Failure) -> Step:
        if (reply := self.fall_back()) is None:
            return step._replace(failure=failure)
        return step._replace(reply=reply, is_changed=step.attempt > 0 or self._tries[0].as_sent is None)

    def _failure(self) -> Failure:
        """Word the end of a request that has nothing to show. Agents do not send a request again after status 400."""
        held = next((tried.held for tried in reversed(self._tries) if tried.held), None)
        if held is None:
            return Failure(502, "the upstream's stop reason is the one for calls, and its reply has none")
        tries = "its one try" if self.attempt == 1 else f"{self.attempt} tries"
        return Failure(400, f"the model's call is blocked after {tries} [{_codes(held[0])}]")

    def _as_written(self, tried: _Try, earlier: list[_Try]) -> Object | None:
        """Give a try whose held calls were only asked about, as if the model had stood by them."""
        context, outcomes = self._make_context(False), (verdict.outcome for verdict in tried.verdicts)

        def judge(call: Call) -> Outcome:
            # The others are counted already.
            return context.judge(call) if (outcome := next(outcomes)).result.handling == "ask" else outcome

        turn = self._turn(reply := _read(tried.as_sent or b""))
        reading = read_turn(turn, self._other_tools, context.max_tokens)
        judged = judge_turn(turn, reading, Machine(replace(context, judge=judge)))
        if self._held(judged):
            return None
        _write(turn, judged, [])
        _drop_repeats(turn, earlier)
        return self._join(earlier, reply)

    def _join(self, earlier: list[_Try], reply: Object, *, is_cut: bool = False) -> Object:
        if earlier:
            self.api.join(self.request, [tried.rest for tried in earlier], reply, list(earlier[0].replaced))
            join_usage([(tried.rest, tried.share) for tried in earlier], reply, self.api.turn)
        if not is_cut and (turn := self._turn(reply)).calls():
            turn.end_with_calls()
        return reply

    def _turn(self, reply: Object) -> GatewayTurn:
        return split_turns(reply, self.api.turn)[0]

    def _sent(self) -> Object:
        return self._last_sent or (self.noted or self.request).whole()


def _runs(verdict: Verdict) -> bool:
    return verdict.is_untouched or verdict.outcome.result.arguments is not None


def _codes(verdict: Verdict) -> str:
    """Say why a call is held in none of its own words. Some agents try again if an error says "timeout"."""
    return ",".join(dict.fromkeys(problem.code for problem in verdict.outcome.result.problems)) or "one call at a time"


def _write(turn: GatewayTurn, judged: Judged, held: list[Verdict]) -> bool:
    """Put in the repairs, take out the `held` calls, and say whether anything changed."""
    acts_on = [verdict for verdict in judged.verdicts if not verdict.outcome.is_observed]
    runs = [verdict for verdict in acts_on if not any(verdict is other for other in held)]
    ending = dict(turn.value)
    # Text stays as the model wrote it, unless a call in it runs.
    is_written = bool(runs) or any(verdict.index is not None for verdict in held)
    if is_written:
        write_turn(turn, judged, held)
    if places := {turn.place_of(verdict.index) for verdict in held if verdict.index is not None}:
        turn.keep_calls([call for at, call in enumerate(turn.calls()) if at not in places])
    if runs and judged.reading.is_for_the_agent:
        turn.end_with_calls()
    elif held and judged.reading.is_limit_hidden and not turn.calls():
        turn.end_at_limit()
    is_repaired = any(verdict.outcome.result.status == "repaired" for verdict in runs)
    return (is_written and bool(held)) or is_repaired or turn.value != ending


def _saying(turn: GatewayTurn, call: Object) -> Json:
    """What a call asks for, whatever its ids and its layout."""
    name, arguments = turn.parts_of(call)
    return [name, arguments if (value := well_formed(arguments)) is None else value]


def _repeats(turn: GatewayTurn, earlier: list[_Try]) -> set[int]:
    """The places of the calls that only repeat a kept one."""
    waiting, places = [saying for tried in earlier for saying in tried.kept], set()
    for place, call in enumerate(turn.calls() if waiting else ()):
        saying = _saying(turn, call)
        if (at := next((at for at, other in enumerate(waiting) if same(saying, other)), None)) is not None:
            del waiting[at]
            places.add(place)
    return places


def _drop_repeats(turn: GatewayTurn, earlier: list[_Try]) -> None:
    if places := _repeats(turn, earlier):
        turn.keep_calls([call for at, call in enumerate(turn.calls()) if at not in places])


def _size(prose: str, verdicts: Iterable[Verdict]) -> int:
    sent = (verdict.sent for verdict in verdicts)
    return len(prose) + sum(len(each if isinstance(each, str) else encode(well_formed(each))) for each in sent)


def _read(data: bytes) -> Object:
    reply: Object = loads_exactly(data)
    return reply
