"""The refusal feed: how models get the workspace's tools wrong, for authors. It never sees a value."""

import threading
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..cascade.core.place import public_name
from ..cascade.core.result import Outcome, RedactedProblem
from ..cascade.order import CODES
from ..policy.entry import Location
from ..policy.policy import Configured
from ..syntax.words import clip

MAX_TALLIES = 500
MAX_MODELS = 5
MAX_NEAR = 8
MAX_SENT = 64
_MINOR_CODES = ("passed-key", "unknown-tool")


class Refusal(NamedTuple):
    tool: str
    model: str | None
    problems: tuple[RedactedProblem, ...]


class ProblemTally(NamedTuple):
    """All the repeats of one problem."""

    tool: str
    problem: RedactedProblem
    location: Location | None
    fingerprint: int | None
    owner: object
    """Stands for whoever defined the tool, and is None once that client has gone."""
    times: int
    models: tuple[str, ...]
    """The latest few."""
    configured: Configured | None
    near: tuple[str, ...]
    """The keys that were beside it, over all the repeats."""
    sent: tuple[tuple[str, str], ...] = ()
    """The keys of the object that it is in, each with every JSON type that it had over the repeats."""
    is_superseded: bool = False
    """Another client has since defined a different tool of this name, so this goes when its owner does."""


def public_tool(outcome: Outcome) -> str:
    return outcome.tool.name if outcome.tool else public_name(outcome.result.name)


def public_model(model: str | None) -> str | None:
    return model and clip(model, 128)


def describe(problem: RedactedProblem) -> str:
    text = CODES[problem.code].summary.format(place=problem.path or "the arguments")
    return text[0].upper() + text[1:]


def _uri(location: Location | None) -> str | None:
    return location.uri if location else None


class Feed:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tallies: dict[tuple[str, str | None, int | None, RedactedProblem], ProblemTally] = {}
        self.subscribers: set[Callable[[Refusal], None]] = set()
        """Told of every refusal."""
        self.watchers: set[Callable[[], None]] = set()
        """Told that `tallies()` has changed. Neither kind may block."""

    def tallies(self) -> list[ProblemTally]:
        with self._lock:
            return list(self._tallies.values())

    def report(self, outcome: Outcome, model: str | None, owner: object) -> None:
        tool, name, model = outcome.tool, public_tool(outcome), public_model(model)
        location, fingerprint = (tool.entry.location, tool.fingerprint) if tool else (None, None)
        with self._lock:
            for reported in outcome.redacted:
                problem = RedactedProblem(reported.code, reported.path)
                key = (name, _uri(location), fingerprint, problem)
                # Taken out and put back, so that the one seen longest ago is the first to go.
                old = self._tallies.pop(key, None)
                times, models = (old.times + 1, old.models) if old else (1, ())
                models = (*(other for other in models if other != model), model)[-MAX_MODELS:] if model else models
                near = tuple(dict.fromkeys((*reported.near, *(old.near if old else ()))))[:MAX_NEAR]
                sent = tuple(dict.fromkeys((*reported.sent, *(old.sent if old else ()))))[:MAX_SENT]
                self._tallies[key] = ProblemTally(
                    name, problem, location, fingerprint, owner, times, models, tool, near, sent
                )
            while len(self._tallies) > MAX_TALLIES:
                # Made-up keys and names are the ones that flood, so they go before a real tool's refusals.
                minor = (key for key, item in self._tallies.items() if item.problem.code in _MINOR_CODES)
                del self._tallies[next(minor, None) or next(iter(self._tallies))]
        self.changed()
        if outcome.result.status == "unrepairable":
            for subscriber in tuple(self.subscribers):
                subscriber(Refusal(name, model, outcome.redacted))

    def defined(self, tools: list[Configured], owner: object) -> None:
        """Withdraw what was reported against earlier definitions of these tools, and follow those that moved."""
        by_name = {tool.name: tool for tool in tools}

        def update(item: ProblemTally) -> ProblemTally | None:
            tool = by_name.get(item.tool)
            # Two agents may have different tools of one name. They count as the same tool if they have the same
            # source file or, lacking one, if the same client defines it again or the first has gone.
            is_same_tool = tool is not None and (
                _uri(tool.entry.location) == item.location.uri if item.location else item.owner in (owner, None)
            )
            if tool is None or (item.location and not is_same_tool):
                return item
            if not is_same_tool:
                return item._replace(is_superseded=tool.fingerprint != item.fingerprint)
            if tool.fingerprint != item.fingerprint:
                return None
            return item._replace(location=tool.entry.location) if item.location else item

        self._update(update)

    def withdraw(self, names: Iterable[str], *, located_too: bool = False) -> None:
        stale = set(names)
        self._update(lambda item: None if item.tool in stale and (located_too or not item.location) else item)

    def left(self, owner: object) -> None:
        """What was reported stays, until whoever comes next defines the tool differently."""
        self._update(
            lambda item: item if item.owner is not owner else None if item.is_superseded else item._replace(owner=None)
        )

    def withdraw_code(self, code: str) -> None:
        self._update(lambda item: None if item.problem.code == code else item)

    def _update(self, update: Callable[[ProblemTally], ProblemTally | None]) -> None:
        with self._lock:
            before = self._tallies
            self._tallies = {key: new for key, item in before.items() if (new := update(item))}
            is_changed = before != self._tallies
        if is_changed:
            self.changed()

    def changed(self) -> None:
        for watcher in tuple(self.watchers):
            watcher()
