"""Telling the terminal what the gateway did, without ever holding up a reply."""

import contextlib
import queue
import sys
import threading

from cachetools import FIFOCache

from ..core.cascade.base.place import public_name
from ..core.reply.events import Verdict
from ..core.syntax.words import printable
from ..telemetry.sighting import sighting_of
from ..workspace.registry import Registry
from .exchange import Exchange, Step

_MAX_LINES = 1000


class Journal:
    def __init__(self) -> None:
        self._said: FIFOCache[str, bool] = FIFOCache(_MAX_LINES)
        # Written from a thread, since a terminal that nobody reads would otherwise stop every stream.
        self._lines: queue.Queue[str | None] = queue.Queue(_MAX_LINES)
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def close(self) -> None:
        self.say(None)
        self._writer.join(1)

    def say(self, line: str | None) -> None:
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(line)

    def _write(self) -> None:
        while (line := self._lines.get()) is not None:
            with contextlib.suppress(OSError):
                print(printable(line), file=sys.stderr, flush=True)

    def note(self, exchange: Exchange, tools: Registry, model: str | None, step: Step) -> None:
        for verdict in step.verdicts:
            result = verdict.outcome.result
            if result.status != "clean":
                self.say(_line(verdict, model, step))
            if verdict.dialect is None and exchange.is_unchecked(result.name):
                self._say_once(_unchecked_line(result.name, tools))

    def _say_once(self, line: str) -> None:
        if line not in self._said:
            self._said[line] = True
            self.say(line)


def _unchecked_line(name: str, tools: Registry) -> str:
    if name in tools.rejected:
        return f"unchecked {name[:64]}: argrepair cannot use its schema"
    return f"unchecked {public_name(name)}: the request does not list it"


def _line(verdict: Verdict, model: str | None, step: Step) -> str:
    call = sighting_of(verdict.outcome, model)
    did = "refused" if call.is_refused else "repaired"
    then = " (left as it was)" if verdict.is_untouched else " (asking again)" if step.again and did == "refused" else ""
    return f"{did} {call.tool} from {call.model or 'the model'}: {call.shape}{then}"
