"""The reply machine: the events of a whole reply in, and a verdict for each call out."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ..cascade.base.result import Call, Outcome
from ..cascade.base.toolbox import Toolbox
from ..cascade.order import RULES
from ..cascade.queries import says_nothing
from ..policy.policy import Profile
from ..policy.posture import Posture
from ..schema.errors import TooSlow
from ..syntax.errors import ReadError
from ..syntax.patterns import regex
from ..syntax.stop_reasons import NO_REASON, classify
from ..syntax.values import Json
from .bodies.json_calls import value_of
from .bodies.typed import typed_object
from .cursor import Written
from .echoes import Heard, heard, is_described, is_verbatim
from .events import MAX_CALLS, MAX_TEXT, Event, OtherCall, Reasoning, ReplyError, Stop, StructuredCall, Text, ToolOutput
from .finder import Found, find_calls
from .offer import Offer

_IN_TEXT = RULES["call-in-text"]
# The dialect has already said where each value ends, so markup that is left inside one is data.
_NOT_FOR_TEXT_CALLS = frozenset(("leaked-markup", "special-token"))
_OWN_ID = regex(r"""(?:\[CALL_ID\]|["'](?:tool_call_)?id["']\s*+:\s*+["'])([A-Za-z0-9]{9})["'\[{]""")
_ID_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"


class ReplyContext(Struct, frozen=True):
    """What the request says of its reply."""

    toolbox: Toolbox
    profile: Profile
    judge: Callable[[Call], Outcome]
    allowed: frozenset[str] | None = None
    """The tools that `toolChoice` leaves, if it narrows them."""
    history: Callable[[], tuple[Json, list[Heard]]] = lambda: (None, [])
    """The messages, and what others wrote in them. Asked for only when there is a call in text, as they can be long."""
    observe: bool = False
    confirmed: bool = False
    """Whether the model was asked about its calls, and this is its answer."""
    max_tokens: int | None = None
    has_output_format: bool = False

    @property
    def reads_text(self) -> bool:
        """Whether any text could be taken for a call."""
        return bool(self.toolbox.by_name and self.profile.posture and self.allowed != frozenset())


class Verdict(Struct, frozen=True):
    """What came of one call."""

    outcome: Outcome
    id: str | None
    sent: object
    """The arguments as the model wrote them."""
    index: int | None = None
    """Which structured call it is. None for a call in text."""
    dialect: str | None = None
    """The dialect of a call in text."""

    @property
    def is_untouched(self) -> bool:
        """Whether the host must get the call as it was written."""
        return self.outcome.is_untouched


class Machine:
    def __init__(self, context: ReplyContext, *, seed: str = "") -> None:
        """`seed` sets its ids apart from other replies'."""
        self.seed = seed
        self._context, self._offer = context, Offer(context.toolbox)
        self._reasoning = ""
        self._tool_outputs: list[object] = []
        self.content = ""
        """After `judge`: the prose, less the calls that were taken from it."""

    def judge(self, events: Sequence[Event]) -> list[Verdict]:
        """Give each call of a reply its verdict. Raises ReplyError past a limit."""
        self.content = "".join(event.text for event in events if isinstance(event, Text))
        self._reasoning = "".join(event.text for event in events if isinstance(event, Reasoning))
        self._tool_outputs = [event.value for event in events if isinstance(event, ToolOutput)]
        reason = next((event.reason for event in events if isinstance(event, Stop)), None) or NO_REASON
        all_calls = [event for event in events if isinstance(event, (StructuredCall, OtherCall))]
        calls = [call for call in all_calls if isinstance(call, StructuredCall)]
        # The tools of a namespace that was not offered are unknown, so calls to them are left alone.
        calls = [call for call in calls if not call.namespace or self._offer.has_namespace(call.namespace)]
        if len(calls) > MAX_CALLS:
            raise ReplyError(f"reply has more than the limit of {MAX_CALLS} calls")
        texts = (self.content, self._reasoning, *(call.arguments for call in calls))
        if sum(len(text) for text in texts if isinstance(text, str)) > MAX_TEXT:
            raise ReplyError(f"reply has more than the limit of {MAX_TEXT:,} characters of text")
        if all_calls:  # beside a structured call, no text is a call
            is_cut = classify(reason) in ("unfinished", "limit")
            # Only the last call can have been cut.
            return [
                self._judge_structured(call, None if is_cut and call is not all_calls[-1] else reason) for call in calls
            ]
        if not (self._context.reads_text and (found := self._find(reason))):
            return []
        verdicts = self._judge_text(found, reason)
        # Nobody is asked about a reply that was cut off, so an explanation in one must not lose its end.
        runs = any(verdict.outcome.result.arguments is not None for verdict in verdicts)
        is_taken = verdicts and (runs or found.is_last or classify(reason) == "complete")
        if is_taken and not self._context.observe and found.prose_end < len(self.content):
            self.content = self.content[: found.prose_end].rstrip()
        return verdicts

    def _judge_structured(self, call: StructuredCall, reason: str | None) -> Verdict:
        context, profile = self._context, self._context.profile
        if context.allowed is not None and not self._offer.has(call.name):
            # A repaired name must stay within the choice.
            profile = profile._replace(
                tools=context.allowed if profile.tools is None else context.allowed & profile.tools
            )
        error = (
            ReadError("truncated", "the provider says that the call is not finished") if call.is_unfinished else None
        )
        outcome = context.judge(
            Call(call.name, call.arguments, reason, profile, unreadable=error, confirmed=context.confirmed)
        )
        return Verdict(outcome, call.id, call.arguments, call.index)

    def _find(self, reason: str) -> Found | None:
        is_reasoning, context = not self.content or self.content.isspace(), self._context
        text = self._reasoning if is_reasoning else self.content
        found = find_calls(text, self._offer, classify(reason), is_reasoning=is_reasoning)
        if found is None or not all(map(self._may_be_text, found.calls)):
            return None
        if context.has_output_format and all(call.is_bare for call in found.calls):
            return None
        return found._replace(prose_end=0, is_in_reasoning=True) if is_reasoning else found

    def _may_be_text(self, call: Written) -> bool:
        context, tool = self._context, self._offer.tool(call.name)
        if tool is None:
            return _IN_TEXT.is_allowed(context.profile.posture, context.profile.disable)
        policy = tool.policy(context.profile)
        return _IN_TEXT.is_allowed(policy.posture, policy.disabled) and tool.name in (context.allowed or (tool.name,))

    def _judge_text(self, found: Found, reason: str) -> list[Verdict]:
        """The verdicts of the calls in text, or none if they are an echo."""
        context, (messages, others) = self._context, self._context.history()
        others = [*others, *(heard(None, output) for output in self._tool_outputs)]
        if is_verbatim(found.texts, others):
            return []
        ids = _ids(found, self.seed, messages)
        calls = [self._call(found, index, reason) for index in range(len(found.calls))]
        may_be_an_echo = bool(others) and is_described(self._values(calls), others)
        lead_in = self._doubtful_lead_in(found, calls)
        is_unconfirmed = may_be_an_echo or found.is_in_reasoning or not found.is_last or bool(lead_in)
        return [
            Verdict(
                context.judge(replace(call, is_unconfirmed=is_unconfirmed, lead_in=lead_in)),
                ids[index],
                call.arguments,
                dialect=call.dialect,
            )
            for index, call in enumerate(calls)
        ]

    def _values(self, calls: Iterable[Call]) -> list[tuple[str, Json]]:
        """The name and the arguments of each call that could be read, under its tool's own name too."""
        named = []
        for call in calls:
            if not call.unreadable:
                tool, value = self._offer.tool(call.name), value_of(call.arguments)
                named += [(name, value) for name in {call.name, tool.name if tool else call.name}]
        return named

    def _doubtful_lead_in(self, found: Found, calls: list[Call]) -> str:
        """The words before the calls, unless they say nothing or the dialect is trusted."""
        if found.is_in_reasoning or not found.lead_in.strip() or all(map(self._is_trusted, found.calls)):
            return ""
        is_stock = says_nothing(found.lead_in, "", [{name: value} for name, value in self._values(calls)])
        return "" if is_stock else found.lead_in.strip()

    def _is_trusted(self, call: Written) -> bool:
        profile, tool = self._context.profile, self._offer.tool(call.name)
        posture = tool.policy(profile).posture if tool else profile.posture
        return not call.is_bare and (posture >= Posture.LENIENT or call.dialect in profile.dialects)

    def _call(self, found: Found, index: int, reason: str) -> Call:
        call, context, stop = found.calls[index], self._context, classify(reason)
        profile = context.profile._replace(disable=context.profile.disable | _NOT_FOR_TEXT_CALLS)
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
        return Call(call.name, arguments, None if is_whole else reason, profile, call.dialect, error, context.confirmed)


def _ids(found: Found, seed: str, messages: Json) -> list[str]:
    """Give each call in text an id of nine letters or digits, since Mistral's templates take no other.

    It is the model's own, if that is such a one and free. The same reply to the same history gets the same ids.
    """
    import hashlib  # slow to import

    ids, history = list[str](), ""
    for call, text in zip(found.calls, found.texts, strict=True):
        own = _OWN_ID.search(text.replace(call.arguments, "") if isinstance(call.arguments, str) else "")
        history = history or (ascii(messages) if own else "")
        if own and own[1] not in ids and own[1] not in history:
            ids.append(own[1])
            continue
        parts = (seed, len(messages) if isinstance(messages, list) else 0, len(ids), text)
        digest = hashlib.sha256(ascii(parts).encode()).digest()
        ids.append("".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in digest[:9]))
    return ids
