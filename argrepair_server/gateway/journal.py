"""Telling the terminal what the gateway did, with no value of any call, and without ever holding up a reply."""

import contextlib
import queue
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable

from cachetools import FIFOCache

from ..core.cascade.base.effects import Change
from ..core.cascade.base.place import public_name
from ..core.cascade.order import STEP_OF
from ..core.reply.machine import Verdict
from ..core.syntax.words import counted, printable
from ..telemetry.feed import describe
from ..telemetry.sighting import Sighting, public_model, sighting_of
from ..workspace.registry import Registry
from .exchange import Exchange, Step

_MAX_LINES = 1000
_MAX_LISTED = 3
_HANDLED = {"pass": "passed on", "ask": "asked about", "block": "blocked"}
_FATES = ("clean", "repaired", *_HANDLED.values())
# What a repair does, by its step of the cascade.
_DEEDS = {0: "corrected the tool's name", 1: "mended the JSON", 2: "took markup out of {}", 3: "rearranged {}"}


class Journal:
    def __init__(self, record_retry: Callable[[str, int], None]) -> None:
        """`record_retry` is given the model and the tokens of each further try that was answered."""
        self._record_retry = record_retry
        self._said: FIFOCache[str, bool] = FIFOCache(_MAX_LINES)
        self._notices: Counter[str] = Counter()
        self._fates: dict[bool, Counter[str]] = {False: Counter(), True: Counter()}
        """By whether the calls were only observed."""
        self._retries = self._retry_tokens = 0
        # Written from a thread, since a terminal that nobody reads would otherwise stop every stream.
        self._lines: queue.Queue[str | None] = queue.Queue(_MAX_LINES)
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def close(self) -> None:
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(None)
        self._writer.join(1)

    def say(self, line: str) -> None:
        """Tells of something other than a call. The summary repeats it."""
        if line in self._notices or len(self._notices) < _MAX_LINES:
            self._notices[line] += 1
        self._show(line)

    def say_once(self, line: str) -> None:
        if self._is_new(line):
            self.say(line)

    def note_request(self, model: str | None, tools: Registry) -> None:
        """Shows that an agent has found the gateway, since clean calls get no line."""
        if self._is_new(name := public_model(model) or "the model"):
            self._show(f"first request to {name}, with {counted(len(tools.toolbox.by_name), 'tool')} to check")

    def note(self, exchange: Exchange, tools: Registry, model: str | None, step: Step) -> None:
        if step.attempt and not (step.reply and step.failure):
            self._retries += 1
            self._retry_tokens += sum(step.tokens)
            self._record_retry(public_model(model), sum(step.tokens))
        if step.has_unread_call:
            self.say("the upstream could not parse a call (asking again)")
        for verdict in step.verdicts:
            name = verdict.outcome.result.name
            if verdict.dialect is None and exchange.is_unchecked(name):
                self.say_once(_unchecked_line(name, tools))
                continue
            fate = _fate(verdict, is_observed=exchange.context.observe)
            self._fates[exchange.context.observe][fate] += 1
            if fate != "clean":
                call = sighting_of(verdict.outcome, model)
                done = f"would be {fate}" if exchange.context.observe else fate
                self._show(f"{call.tool} from {call.model or 'the model'} {done}: {_why(verdict, call)}")
        if step.reply and step.failure:
            self.say(f"{step.failure.message}, so the agent got what could run of the earlier tries")
        if step.attempt and not step.again and any(spent := exchange.spent):
            self._show(f"that took {step.attempt + 1} tries, with {spent.input:,} tokens in and {spent.output:,} out")

    def summary(self, requests: int) -> list[str]:
        """A few lines on all that has happened."""
        lines = []
        for is_observed, fates in self._fates.items():
            if fates:
                each = ", ".join(f"{fates[fate]:,} {fate}" for fate in _FATES)
                how = " only observed. They would have been" if is_observed else ""
                lines.append(f"{counted(fates.total(), 'call')}{how}: {each}.")
        if lines:
            tokens = f" and {counted(self._retry_tokens, 'extra token')}" if self._retry_tokens else ""
            cost = f"{counted(self._retries, 'extra request')}{tokens}" if self._retries else "no extra request"
            lines.append(f"That took {cost}. `argrepair stats` has the details.")
        for line, times in self._notices.most_common(_MAX_LISTED):
            lines.append(f"{line} ({times:,} times)" if times > 1 else line)
        return lines or [f"{counted(requests, 'request')} came through, and no tool call was checked."]

    def _is_new(self, text: str) -> bool:
        is_new, self._said[text] = text not in self._said, True
        return is_new

    def _show(self, line: str) -> None:
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(f"{time.strftime('%H:%M:%S')} {line}")

    def _write(self) -> None:
        while (line := self._lines.get()) is not None:
            with contextlib.suppress(OSError):
                print(printable(line), file=sys.stderr, flush=True)


def _unchecked_line(name: str, tools: Registry) -> str:
    if name in tools.rejected:
        return f"unchecked {name[:64]}: argrepair cannot use its schema"
    return f"unchecked {public_name(name)}: the request does not list it"


def _fate(verdict: Verdict, *, is_observed: bool) -> str:
    result = verdict.outcome.result
    if result.handling is None:
        return result.status
    if is_observed:
        return _HANDLED[result.handling]
    return "passed on" if verdict.is_untouched else "asked about" if result.handling == "ask" else "blocked"


def _why(verdict: Verdict, call: Sighting) -> str:
    """What was wrong or what was done, and then the names that `argrepair explain` knows."""
    if call.is_refused:
        parts = [describe(problem).removesuffix(".") for problem in call.problems]
        parts = [part[0].lower() + part[1:] for part in parts]
    else:
        parts = list(dict.fromkeys(_deed(change) for change in verdict.outcome.changes))
    more = [f"and {len(parts) - _MAX_LISTED} more"] if len(parts) > _MAX_LISTED else []
    return f"{'; '.join(parts[:_MAX_LISTED] + more)} [{call.shape}]"


def _deed(change: Change) -> str:
    place = change.place.schema_path or "the arguments"
    if change.rule.name == "call-in-text":
        return "took the call out of the reply's text"
    if change.sent and change.place.parent:
        return f"renamed {public_name(change.sent)} to {place}"
    return _DEEDS.get(STEP_OF[change.rule], "converted {}").format(place)
