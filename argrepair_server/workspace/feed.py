"""The refusal feed: how models get the workspace's tools wrong, for authors. It never sees a value."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from ..cascade.place import public_name
from ..cascade.result import Notice, Outcome
from ..cascade.rules import CATALOGUE, Code
from ..policy.entry import Location
from ..policy.policy import Configured
from ..schema.describe import clip

MAX_STANDING = 500
MAX_MODELS = 5


class Refusal(NamedTuple):
    tool: str
    model: str | None
    notices: tuple[Notice, ...]


class Standing(NamedTuple):
    """All the repeats of one problem."""

    tool: str
    notice: Notice
    location: Location | None
    fingerprint: int | None
    times: int = 0
    models: tuple[str, ...] = ()
    """The latest few."""


def public_tool(outcome: Outcome) -> str:
    return outcome.tool.name if outcome.tool else public_name(outcome.result.name)


def describe(notice: Notice) -> str:
    code = CATALOGUE[notice.code]
    assert issubclass(code, Code)
    text = code.summary.format(place=notice.path or "the arguments")
    return text[0].upper() + text[1:]


def _uri(location: Location | None) -> str | None:
    return location.uri if location else None


class Feed:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._standing: dict[tuple[str, str | None, Notice], Standing] = {}
        self.subscribers: set[Callable[[Refusal], None]] = set()
        """Told of every refusal."""
        self.watchers: set[Callable[[], None]] = set()
        """Told that `standing()` has changed. Neither kind may block."""

    def standing(self) -> list[Standing]:
        with self._lock:
            return list(self._standing.values())

    def report(self, outcome: Outcome, model: str | None) -> None:
        tool, name = outcome.tool, public_tool(outcome)
        model = model and clip(model, 128)
        location, fingerprint = (tool.entry.location, tool.fingerprint) if tool else (None, None)
        with self._lock:
            for notice in outcome.notices:
                key = (name, _uri(location), notice)
                # Taken out and put back, so that the one seen longest ago is the first to go.
                old = self._standing.pop(key, None) or Standing(name, notice, location, fingerprint)
                models = (*(other for other in old.models if other != model), model) if model else old.models
                self._standing[key] = Standing(name, notice, location, fingerprint, old.times + 1, models[-MAX_MODELS:])
            while len(self._standing) > MAX_STANDING:
                del self._standing[next(iter(self._standing))]
        self.changed()
        if outcome.result.status == "unrepairable":
            for subscriber in tuple(self.subscribers):
                subscriber(Refusal(name, model, outcome.notices))

    def defined(self, tools: list[Configured]) -> None:
        """Withdraw what was reported against other definitions of these tools, and follow those that moved."""
        by_name = {tool.name: tool for tool in tools}
        with self._lock:
            before = dict(self._standing)
            for key, item in before.items():
                tool = by_name.get(item.tool)
                if tool is None or (item.location and _uri(tool.entry.location) != item.location.uri):
                    continue
                if tool.fingerprint != item.fingerprint:
                    del self._standing[key]
                elif item.location:
                    self._standing[key] = item._replace(location=tool.entry.location)
            is_changed = before != self._standing
        if is_changed:
            self.changed()

    def changed(self) -> None:
        for watcher in tuple(self.watchers):
            watcher()
