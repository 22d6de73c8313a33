"""What is known of a conversation: the questions that the model was asked, and the undeclared keys that a tool took.

A Session is told of them as they happen. A History finds them in a request's messages, and so needs no state.
"""

import os
import threading
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal
from typing import Generic, Protocol, TypeVar

from ..core.cascade.base.result import Call, Encoded, Outcome, Result
from ..core.cascade.engine.run import undeclared_keys
from ..core.policy.entry import FieldPath
from ..core.policy.policy import Configured
from ..core.providers.history import PastCall, past_calls
from ..core.providers.whole import well_formed
from ..core.reply.bodies.json_calls import value_of
from ..core.schema.cached import cached
from ..core.syntax.patterns import regex
from ..core.syntax.values import Json

T = TypeVar("T")

MAX_SESSIONS = 1024
MAX_REMEMBERED = 256
"""Of questions, and of keys, in one session. What is forgotten costs one more question."""

_NOT_RUN = regex(r"call (?:to .{1,140} )?was not run")
# A framework may have written our message as JSON.
_MAY_BE_ESCAPED = regex(r"\\++u[0-9a-fA-F]{4}|[^A-Za-z0-9]")
_MAX_READ = 4000


class Memory(Protocol):
    def was_asked(self, call: Call, question: Result) -> bool:
        """Whether the model has had this question about this very call.

        For a call in text that may be a quotation, only the reply just after the question is an answer to it.
        If new words lead to the call there, the model may be quoting it to explain its answer.
        """

    def has_taken(self, tool: Configured, keys: set[FieldPath], call: Call) -> bool:
        """Whether the tool was sent each of these keys in a call that was otherwise valid and did not fail."""


class _Latest(Generic[T]):
    """A table that forgets the key used longest ago. Threads may share it."""

    def __init__(self, limit: int) -> None:
        self._limit, self._lock = limit, threading.Lock()
        self._items: dict[Hashable, T] = {}

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            if key in self._items:
                self._items[key] = self._items.pop(key)
            return self._items.get(key)

    def put(self, key: Hashable, item: T) -> T:
        with self._lock:
            self._items.pop(key, None)
            self._items[key] = item
            if len(self._items) > self._limit:
                del self._items[next(iter(self._items))]
        return item


class Session:
    """One conversation's Memory. It holds only hashes, under a key of its own, so that no value can be got from it."""

    def __init__(self) -> None:
        self.turn = 0
        """Goes up with each reply or single call, so that a call is no answer to a question in its own reply."""
        self._key = os.urandom(16)
        self._asked_at: _Latest[int] = _Latest(MAX_REMEMBERED)
        self._taken: _Latest[bool] = _Latest(MAX_REMEMBERED)

    def remember(self, call: Call, outcome: Outcome) -> None:
        """Keep the outcome in mind if it is a question."""
        if outcome.result.handling == "ask":
            for lead_in in {"", call.lead_in}:
                self._asked_at.put(self._hash(outcome.result.name, _spelling(call.arguments), lead_in), self.turn)

    def was_asked(self, call: Call, question: Result) -> bool:
        turn = self._asked_at.get(self._hash(question.name, _spelling(call.arguments), call.lead_in))
        return turn is not None and (turn == self.turn - 1 if call.is_unconfirmed else turn < self.turn)

    def take(self, tool: Configured, keys: Iterable[FieldPath]) -> None:
        for key in keys:
            self._taken.put(self._hash(tool.label, key), True)

    def has_taken(self, tool: Configured, keys: set[FieldPath], call: Call) -> bool:
        return all(self._taken.get(self._hash(tool.label, key)) for key in keys)

    def _hash(self, *parts: object) -> bytes:
        import hashlib  # slow to import

        return hashlib.blake2b(ascii(parts).encode(), key=self._key, digest_size=16).digest()


class Sessions:
    """The sessions of one connection or server, by whatever tells them apart."""

    def __init__(self) -> None:
        self._sessions: _Latest[Session] = _Latest(MAX_SESSIONS)
        self._names = Session()

    def of(self, *identity: object) -> Session:
        key = self._names._hash(*identity)  # it may be long, or a credential
        return self._sessions.get(key) or self._sessions.put(key, Session())


class History:
    """The Memory in a request's messages, which are read only once they are needed."""

    def __init__(self, messages: Callable[[], Json]) -> None:
        self._messages = messages
        self._taken: dict[Configured, set[FieldPath]] = {}

    @cached
    def _calls(self) -> list[PastCall]:
        return past_calls(self._messages())

    @cached
    def _refusals(self) -> dict[tuple[str, str], list[PastCall]]:
        found: dict[tuple[str, str], list[PastCall]] = {}
        for past in self._calls:
            if not _has_run(past):
                found.setdefault((past.name, _spelling(past.arguments)), []).append(past)
        return found

    def latest_results(self) -> list[PastCall]:
        """The calls of the model's last reply that ran."""
        return [past for past in self._calls if past.is_latest and _has_run(past)]

    def failures(self) -> list[PastCall]:
        """All the calls that ran, and whose results are marked as errors."""
        return [past for past in self._calls if past.result.has_failed and _has_run(past)]

    def was_asked(self, call: Call, question: Result) -> bool:
        # A long message is shortened in a refusal.
        words, spellings = _MAY_BE_ESCAPED.sub("", question.problems[0].message[:70]), [_spelling(call.arguments)]
        if call.dialect is None and well_formed(call.arguments) is None:
            spellings.append(_spelling({}))  # as a history has malformed arguments
        return any(
            (past.is_latest or not call.is_unconfirmed)
            and words in _MAY_BE_ESCAPED.sub("", _text_of(past.result.content))
            and (not call.lead_in or call.lead_in[: _MAX_READ // 4] in _text_of(past.reply))
            for name in {call.name, question.name}
            for spelling in spellings
            for past in self._refusals.get((name, spelling), ())
        )

    def has_taken(self, tool: Configured, keys: set[FieldPath], call: Call) -> bool:
        if tool not in self._taken:
            worked = (
                past for past in self._calls if past.name == tool.name and not past.result.has_failed and _has_run(past)
            )
            calls = (Call(past.name, past.arguments, None, call.profile) for past in worked)
            self._taken[tool] = {key for each in calls for key in undeclared_keys(each, tool)}
        return keys <= self._taken[tool]


def _has_run(past: PastCall) -> bool:
    return not _NOT_RUN.search(_text_of(past.result.content))


def _text_of(result: Json) -> str:
    """The start of each string in a result."""
    texts, waiting = [], [result]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            texts.append(value[:_MAX_READ])
        elif isinstance(value, (dict, list)):
            waiting += value.values() if isinstance(value, dict) else value
    return "\n".join(texts)


def _spelling(arguments: object) -> str:
    """A text that is the same for the same arguments, whatever their layout and the order of their keys."""
    try:
        return ascii(_plain(value_of(arguments.text if isinstance(arguments, Encoded) else arguments) or {}))
    except (RecursionError, ValueError):
        return ""  # no call that is so deep, or has so long a number, is asked about


def _plain(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _plain(value[key]) for key in sorted(value, key=str)}
    if isinstance(value, (float, Decimal)):
        # An agent may have rounded a number, or written 1.0 as 1.
        return int(number) if (number := float(value)).is_integer() else number
    return list(map(_plain, value)) if isinstance(value, list) else value
