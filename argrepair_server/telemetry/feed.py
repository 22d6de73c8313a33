"""The refusal feed: how models get the workspace's tools wrong, for authors. It never sees a value."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from ..core.cascade.base.result import RedactedProblem
from ..core.cascade.base.toolbox import Toolbox
from ..core.cascade.order import CODES
from ..core.policy.entry import Entry, Location, label
from ..core.policy.policy import Configured
from ..core.syntax.words import clip
from .relevance import is_touched
from .sighting import Sighting

MAX_TALLIES = 500
MAX_MODELS = 5
MAX_NEAR = 8
MAX_SENT = 64
_NO_FATES: Counter[str] = Counter()
_MINOR_CODES = ("passed-key", "unknown-tool")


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
    server: str | None = None
    is_observed: bool = False
    """The calls went on untouched."""
    fates: Counter[str] = _NO_FATES
    """How many were asked about or passed, and how many of the passed worked and failed. It is never changed."""

    @property
    def key(self) -> Hashable:
        return self.tool, self.server, _uri(self.location), self.fingerprint, self.problem, self.is_observed


def describe(problem: RedactedProblem) -> str:
    place = problem.path or "the arguments"
    if problem.keyword == "required":
        text = f"{place} is required but missing."
    elif problem.keyword:
        passed = ", and was passed through" if CODES[problem.code].is_warning else ""
        text = f'{place} fails the keyword "{problem.keyword}"{passed}.'
    else:
        text = CODES[problem.code].summary.format(place=place)
    return text[0].upper() + text[1:] + (f" It may mean {clip(problem.meant, 200)}." if problem.meant else "")


def _under(item: ProblemTally, tool: Configured | None) -> ProblemTally | None:
    """The tally as it stands once its tool has become `tool`, or None if the change may have mended the problem."""
    if tool is None or item.configured is None or is_touched(item.problem, item.configured, tool):
        return None
    return item._replace(configured=tool, fingerprint=tool.fingerprint, location=tool.entry.location)


def _uri(location: Location | None) -> str | None:
    return location.uri if location else None


class Feed:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tallies: dict[Hashable, ProblemTally] = {}
        self.subscribers: set[Callable[[Sighting], None]] = set()
        """Told of every refusal."""
        self.watchers: set[Callable[[], None]] = set()
        """Told that `tallies()` has changed. Neither kind may block."""

    def tallies(self) -> list[ProblemTally]:
        with self._lock:
            return list(self._tallies.values())

    def report(self, call: Sighting, owner: object) -> None:
        tool, model = call.configured, call.model
        location, fingerprint = (tool.entry.location, tool.fingerprint) if tool else (None, None)
        with self._lock:
            for reported in call.problems:
                problem = RedactedProblem(reported.code, reported.path, keyword=reported.keyword, meant=reported.meant)
                new = ProblemTally(call.tool, problem, location, fingerprint, owner, 1, (), tool, ())
                new = new._replace(server=call.server or None, is_observed=call.is_observed)
                # Taken out and put back, so that the one seen longest ago is the first to go.
                old = self._tallies.pop(new.key, None) or new._replace(times=0)
                if call.is_sequel and not old.times:
                    continue
                others = (other for other in old.models if other != model)
                self._tallies[new.key] = new._replace(
                    times=old.times + (not call.is_sequel),
                    fates=old.fates + Counter([call.fate]) if call.fate else old.fates,
                    models=(*others, model)[-MAX_MODELS:] if model else old.models,
                    near=tuple(dict.fromkeys((*reported.near, *old.near)))[:MAX_NEAR],
                    sent=tuple(dict.fromkeys((*reported.sent, *old.sent)))[:MAX_SENT],
                )
            while len(self._tallies) > MAX_TALLIES:
                # Made-up keys and names are the ones that flood, so they go before a real tool's refusals.
                minor = (key for key, item in self._tallies.items() if item.problem.code in _MINOR_CODES)
                del self._tallies[next(minor, None) or next(iter(self._tallies))]
        self.changed()
        if call.is_refused and not call.is_sequel:
            for subscriber in tuple(self.subscribers):
                subscriber(call)

    def defined(self, tools: list[Configured], owner: object) -> None:
        """Withdraw what the new definitions of these tools may have mended, and follow those that moved."""
        by_name = {(tool.name, tool.server): tool for tool in tools}

        def update(item: ProblemTally) -> ProblemTally | None:
            tool = by_name.get((item.tool, item.server))
            # Two agents may have different tools of one name. They count as the same tool if they have the same
            # source file or, lacking one, if the same client defines it again or the first has gone.
            is_same_tool = tool is not None and (
                _uri(tool.entry.location) == item.location.uri if item.location else item.owner in (owner, None)
            )
            if tool is None or (item.location and not is_same_tool):
                return item
            if not is_same_tool:
                return item._replace(is_superseded=tool.fingerprint != item.fingerprint)
            return _under(item, tool)

        self._update(update)

    def files_changed(self, before: Toolbox, after: Toolbox) -> None:
        """The same for the tools of the workspace's files."""
        old, new = ({tool.label: tool for tool in toolbox.given} for toolbox in (before, after))

        def update(item: ProblemTally) -> ProblemTally | None:
            name = label(item.tool, item.server)
            was, now = old.get(name), new.get(name)
            is_same = (was and was.fingerprint) == (now and now.fingerprint)
            # A server's calls are judged by its own list, whatever its snapshot says.
            return item if is_same or item.location or item.server else _under(item, now)

        self._update(update)

    def settings_changed(self, entries: Mapping[str, Entry]) -> None:
        self._update(lambda item: _under(item, item.configured.under(entries)) if item.configured else item)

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
            self._tallies = {new.key: new for item in before.values() if (new := update(item))}
            is_changed = before != self._tallies
        if is_changed:
            self.changed()

    def changed(self) -> None:
        for watcher in tuple(self.watchers):
            watcher()
