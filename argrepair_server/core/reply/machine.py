"""The reply machine: events in, and prose and verdicts out. Calls are judged only at the stop, from the whole text,
so every chunking of a reply gives the same answer."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from ..cascade.base.result import Call, Outcome
from ..cascade.base.toolbox import Toolbox
from ..cascade.order import RULES
from ..cascade.queries import says_nothing
from ..policy.policy import Profile
from ..policy.posture import Posture
from ..schema.errors import TooSlow
from ..syntax.errors import ReadError
from ..syntax.stop_reasons import NO_REASON, classify
from ..syntax.values import Json, same
from .bodies.json_calls import value_of
from .bodies.typed import typed_object
from .cursor import Written
from .echoes import heard, heard_in, is_described, is_verbatim
from .events import MAX_CALLS, MAX_TEXT, Break, Event, Fragment, Reasoning, ReplyError, Stop, Text, ToolOutput, Verdict
from .finder import Found, find_calls
from .gate import Gate
from .offer import Offer

_IN_TEXT = RULES["call-in-text"]
# The dialect has already said where each value ends, so markup that is left inside one is data.
_NOT_FOR_TEXT_CALLS = frozenset(("leaked-markup", "special-token"))


class Terms(Struct, frozen=True):
    """What the request says of its reply."""

    toolbox: Toolbox
    profile: Profile
    judge: Callable[[Call], Outcome]
    allowed: frozenset[str] | None = None
    """The tools that `toolChoice` leaves, if it narrows them."""
    messages: Callable[[], Json] = list
    """Asked for only when there is a call in text, since a history can be long."""
    observe: bool = False
    confirmed: bool = False
    """Whether the model was asked about its calls, and this is its answer."""
    max_tokens: int | None = None
    has_output_format: bool = False


class _Pending(Struct):
    id: str | None = None
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    value: object = None
    is_unfinished: bool = False


class Machine:
    def __init__(self, terms: Terms, *, streams: bool = True, seed: str = "", earlier: Sequence[Verdict] = ()) -> None:
        """Unless it `streams`, all the prose comes out at the stop. `seed` sets its ids apart from other replies'.

        `earlier` has the verdicts that the model was told of, if this reply is a further try.
        """
        self.seed, self._earlier = seed, earlier
        self.max_tokens = terms.max_tokens
        self._terms, self._offer = terms, Offer(terms.toolbox)
        profile = terms.profile
        self._reads_text = bool(terms.toolbox.by_name and profile.posture and terms.allowed != frozenset())
        self._streams = streams
        self._gate = Gate(self._offer) if streams and self._reads_text and not terms.observe else None
        self._content: list[str] = []
        self._reasoning: list[str] = []
        self._tool_outputs: list[object] = []
        self._calls: dict[int, _Pending] = {}
        self._last: int | None = None
        self._has_other_calls = False
        self._size = self._released = self.prose_length = 0
        self._history_length = 0
        self.content = ""
        """After the stop: the prose, less the calls that were taken from it."""

    def feed(self, event: Event) -> list[Text | Verdict]:
        """Raises ReplyError past a limit."""
        if isinstance(event, Stop):
            return self._stop(event.reason or NO_REASON)
        if isinstance(event, Break):
            return self._release(self._gate.flush() if self._gate else "")
        if isinstance(event, ToolOutput):
            self._tool_outputs.append(event.value)
            return []
        if isinstance(event, (Text, Reasoning)):
            self._count(event.text)
            if isinstance(event, Reasoning):
                self._reasoning.append(event.text)
                return []
            self._content.append(event.text)
            self.prose_length += len(event.text)
            return self._release(self._gate.feed(event.text) if self._gate else event.text)
        if isinstance(event, Fragment):
            self._add(event)
        else:
            self._has_other_calls, self._last = True, None
        # Beside a structured call, no text is a call.
        had_gate, self._gate = self._gate, None
        return self._release("".join(self._content)[self._released :] if had_gate else "")

    def _release(self, text: str) -> list[Text | Verdict]:
        if not (text and self._streams):
            return []
        self._released += len(text)
        return [Text(text)]

    def _count(self, text: str) -> None:
        self._size += len(text)
        if self._size > MAX_TEXT:
            raise ReplyError(f"reply has more than the limit of {MAX_TEXT:,} characters of text")

    def _add(self, fragment: Fragment) -> None:
        if fragment.index not in self._calls:
            if len(self._calls) >= MAX_CALLS:
                raise ReplyError(f"reply has more than the limit of {MAX_CALLS} calls")
            self._calls[fragment.index] = _Pending()
        call = self._calls[fragment.index]
        # Calls may interleave, and the one that was written to last is the one that a limit cut.
        self._last = fragment.index
        call.id, call.name = call.id or fragment.id, call.name + fragment.name
        call.is_unfinished |= fragment.is_unfinished
        if isinstance(fragment.arguments, str):
            self._count(fragment.arguments)
            call.pieces.append(fragment.arguments)
        elif fragment.arguments is not None:
            call.value = fragment.arguments

    def _stop(self, reason: str) -> list[Text | Verdict]:
        self.content = "".join(self._content)
        verdicts = [self._judge_structured(index, call, reason) for index, call in self._calls.items()]
        if self._reads_text and not (self._calls or self._has_other_calls) and (found := self._find(reason)):
            verdicts = self._judge_text(found, reason)
            # Nobody is asked about a reply that was cut off, so an explanation in one must not lose its end.
            runs = any(verdict.outcome.result.arguments is not None for verdict in verdicts)
            is_taken = verdicts and (runs or found.is_last or classify(reason) == "complete")
            if is_taken and not self._terms.observe and found.prose_end < len(self.content):
                self.content = self.content[: found.prose_end].rstrip()
        rest = self.content[self._released :]
        return [*([Text(rest)] if rest else []), *verdicts]

    def _judge_structured(self, index: int, call: _Pending, reason: str) -> Verdict:
        terms, profile = self._terms, self._terms.profile
        if terms.allowed is not None and not self._offer.has(call.name):
            # A repaired name must stay within the choice.
            profile = profile._replace(tools=terms.allowed if profile.tools is None else terms.allowed & profile.tools)
        arguments = "".join(call.pieces) if call.pieces else call.value
        error = (
            ReadError("truncated", "the provider says that the call is not finished") if call.is_unfinished else None
        )
        is_followed = self._last is None or index not in (self._last, next(reversed(self._calls)))
        told = None if is_followed and classify(reason) in ("unfinished", "limit") else reason
        outcome = terms.judge(Call(call.name, arguments, told, profile, unreadable=error, confirmed=terms.confirmed))
        tool = outcome.tool or self._offer.tool(call.name)  # one that is switched off has no name repaired
        posture = tool.policy(profile).posture if tool else profile.posture
        return Verdict(outcome, call.id, arguments, index, is_untouched=terms.observe or not posture)

    def _find(self, reason: str) -> Found | None:
        is_reasoning, terms = not self.content or self.content.isspace(), self._terms
        text = "".join(self._reasoning) if is_reasoning else self.content
        found = find_calls(text, self._offer, classify(reason), is_reasoning=is_reasoning)
        if found is None or not all(map(self._may_be_text, found.calls)):
            return None
        if terms.has_output_format and all(call.is_bare for call in found.calls):
            return None
        return found._replace(prose_end=0, is_in_reasoning=True) if is_reasoning else found

    def _may_be_text(self, call: Written) -> bool:
        terms, tool = self._terms, self._offer.tool(call.name)
        if tool is None:
            return _IN_TEXT.is_allowed(terms.profile.posture, terms.profile.disable)
        policy = tool.policy(terms.profile)
        return _IN_TEXT.is_allowed(policy.posture, policy.disabled) and tool.name in (terms.allowed or (tool.name,))

    def _judge_text(self, found: Found, reason: str) -> list[Verdict]:
        """The verdicts of the calls in text, or none if they are an echo."""
        terms, messages = self._terms, self._terms.messages()
        others = [*heard_in(messages), *map(heard, self._tool_outputs)]
        if is_verbatim(found.texts, others):
            return []
        self._history_length = len(messages) if isinstance(messages, list) else 0
        calls = [self._call(found, index, reason) for index in range(len(found.calls))]
        may_be_an_echo = bool(others) and is_described(self._values(filter(self._is_new, calls)), others)
        is_unconfirmed = may_be_an_echo or not self._is_plainly_meant(found, calls)
        return [
            Verdict(
                terms.judge(replace(call, is_unconfirmed=is_unconfirmed)),
                self._id(found, index),
                call.arguments,
                dialect=call.dialect,
                is_untouched=terms.observe,
                may_be_an_echo=may_be_an_echo,
            )
            for index, call in enumerate(calls)
        ]

    def _is_new(self, call: Call) -> bool:
        """False if the model has been asked whether this call is an echo. The messages would say so for ever."""
        tool = self._offer.tool(call.name)
        asked = (
            each for each in self._earlier if each.may_be_an_echo and tool and each.outcome.result.name == tool.name
        )
        return not any(same(value_of(each.sent), value_of(call.arguments)) for each in asked)

    def _values(self, calls: Iterable[Call]) -> list[tuple[str, Json]]:
        """The name and the arguments of each call that could be read, under its tool's own name too."""
        named = []
        for call in calls:
            if not call.unreadable:
                tool, value = self._offer.tool(call.name), value_of(call.arguments)
                named += [(name, value) for name in {call.name, tool.name if tool else call.name}]
        return named

    def _is_plainly_meant(self, found: Found, calls: list[Call]) -> bool:
        """Whether the calls are the whole answer, or end it in a dialect that is trusted."""
        if found.is_in_reasoning or not found.is_last:
            return False
        if not found.lead_in.strip() or all(map(self._is_trusted, found.calls)):
            return True
        return says_nothing(found.lead_in, "", [{name: value} for name, value in self._values(calls)])

    def _is_trusted(self, call: Written) -> bool:
        profile, tool = self._terms.profile, self._offer.tool(call.name)
        posture = tool.policy(profile).posture if tool else profile.posture
        return not call.is_bare and (posture >= Posture.LENIENT or call.dialect in profile.dialects)

    def _call(self, found: Found, index: int, reason: str) -> Call:
        call, terms, stop = found.calls[index], self._terms, classify(reason)
        profile = terms.profile._replace(disable=terms.profile.disable | _NOT_FOR_TEXT_CALLS)
        arguments, error, tool = call.arguments, call.error, self._offer.tool(call.name)
        if found.is_in_reasoning and stop != "complete":
            error = error or ReadError(
                "truncated", "the reply stopped inside its reasoning, so the call may be a draft"
            )
        if isinstance(arguments, list):
            try:
                policy = tool.policy(profile) if tool else None
                arguments = typed_object(arguments, policy.root.alternatives, policy) if policy else None
            except ReadError as unreadable:
                arguments, error = None, error or unreadable
            except TooSlow:
                arguments, error = None, error or ReadError("too-large", "checking them took too long")
        is_followed = index + 1 < len(found.calls) and not call.has_open_value
        # At a limit its own closer proves nothing, since a server may have added it.
        is_whole = (is_followed and stop == "limit") or ((is_followed or call.is_closed) and stop == "unfinished")
        return Call(call.name, arguments, None if is_whole else reason, profile, call.dialect, error, terms.confirmed)

    def _id(self, found: Found, index: int) -> str:
        """The same reply to the same history gets the same ids."""
        import hashlib  # slow to import

        parts = (self.seed, self._history_length, index, found.texts[index])
        return f"call_{hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]}"
