"""Telling people what the gateway did: the terminal, the workspace's daemon and `--record`. None holds up a reply."""

import contextlib
import queue
import sys
import threading
from collections.abc import Callable

from cachetools import FIFOCache

from ..cascade.core.place import public_name
from ..reply.events import Verdict
from ..rpc.messages import encode
from ..rpc.reporter import Report, Reporter
from ..syntax.words import printable
from ..telemetry.counters import shape_of
from ..telemetry.feed import public_model, public_tool
from ..workspace.workspace import Workspace
from .exchange import Exchange, Step
from .tools import Tools

_MAX_LINES = 1000


class Journal:
    def __init__(self, workspace: Workspace) -> None:
        self._reporter = Reporter(workspace)
        self._said: FIFOCache[str, bool] = FIFOCache(_MAX_LINES)
        # Written from a thread, since a terminal that nobody reads would otherwise stop every stream.
        self._lines: queue.Queue[str | None] = queue.Queue(_MAX_LINES)
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def close(self) -> None:
        self.say(None)
        self._writer.join(1)
        self._reporter.close()

    def say(self, line: str | None) -> None:
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(line)

    def _write(self) -> None:
        while (line := self._lines.get()) is not None:
            with contextlib.suppress(OSError):
                print(printable(line), file=sys.stderr, flush=True)

    def note(self, exchange: Exchange, tools: Tools, model: str | None, step: Step, reply: Callable[[], bytes]) -> None:
        """`reply` gives the JSON of the reply as the upstream sent it."""
        unchecked = {name for verdict in step.verdicts if exchange.is_unchecked(name := verdict.outcome.result.name)}
        for name in unchecked - self._said.keys():
            self._said[name] = True
            why = "argrepair cannot use its schema" if name in tools.rejected else "the request does not list it"
            self.say(f"unchecked {name[:64] if name in tools.rejected else public_name(name)}: {why}")
        checked = [verdict for verdict in step.verdicts if verdict.outcome.result.name not in unchecked]
        for verdict in checked:
            if verdict.outcome.result.status != "clean":
                self.say(_line(verdict, model, step))
        if checked:
            # The daemon comes to the same outcomes, if it too leaves the other tools alone.
            others = encode([{"type": "other", "name": name} for name in sorted(tools.others | unchecked)])[1:-1]
            params = b'{"reply":%b,"tools":[%b],"toolChoice":%b,"model":%b}' % (
                reply(),
                b",".join(filter(None, (tools.usable, others))),
                exchange.asked.raw("tool_choice"),
                encode(model),
            )
            self._reporter.report(Report("repair/reply", params, [verdict.outcome for verdict in checked], model))


def _line(verdict: Verdict, model: str | None, step: Step) -> str:
    outcome = verdict.outcome
    did = "repaired" if outcome.result.arguments is not None else "refused"
    then = " (left as it was)" if verdict.is_untouched else " (asking again)" if step.again and did == "refused" else ""
    return f"{did} {public_tool(outcome)} from {public_model(model) or 'the model'}: {shape_of(outcome)}{then}"
