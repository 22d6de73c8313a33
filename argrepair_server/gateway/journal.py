"""Telling people what the gateway did: the terminal and the workspace's daemon. Neither holds up a reply."""

import contextlib
import queue
import sys
import threading

from cachetools import FIFOCache
from msgspec.structs import replace

from ..core.cascade.base.place import public_name
from ..core.reply.events import Verdict
from ..core.syntax.words import printable
from ..rpc.messages import encode
from ..rpc.reporter import Report, Reporter
from ..telemetry.feed import public_model, public_tool
from ..telemetry.tally import shape_of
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

    def note(self, exchange: Exchange, tools: Tools, model: str | None, step: Step, reply: bytes) -> None:
        """`reply` is its JSON as the upstream sent it."""
        outcomes, unchecked = [], set()
        for verdict in step.verdicts:
            result = verdict.outcome.result
            if result.status != "clean":
                self.say(_line(verdict, model, step))
            if verdict.dialect is None and exchange.is_unchecked(result.name):
                unchecked.add(result.name)
                self._say_once(_unchecked_line(result.name, tools))
            else:
                outcomes.append(replace(verdict.outcome, is_observed=verdict.is_untouched))
        if not outcomes:
            return
        # The daemon comes to the same outcomes, if it too leaves the other tools alone.
        others = encode([{"type": "other", "name": name} for name in sorted(tools.others | unchecked)])[1:-1]
        terms = exchange.context
        about = {
            "model": model,
            "observe": terms.observe,
            "maxTokens": terms.max_tokens,
            "responseFormat": terms.has_output_format,
            "dialects": sorted(terms.profile.dialects),
        }
        params = b'{"reply":%b,"tools":[%b],"toolChoice":%b,%b' % (
            reply,
            b",".join(filter(None, (tools.usable, others))),
            exchange.request.raw("tool_choice"),
            encode(about)[1:],
        )
        report = Report("repair/reply", params, outcomes, model)
        # The daemon is not sent the history, so it would not see that.
        if any(verdict.may_be_an_echo for verdict in step.verdicts):
            self._reporter.count_here(report)
        else:
            self._reporter.report(report)

    def _say_once(self, line: str) -> None:
        if line not in self._said:
            self._said[line] = True
            self.say(line)


def _unchecked_line(name: str, tools: Tools) -> str:
    if name in tools.rejected:
        return f"unchecked {name[:64]}: argrepair cannot use its schema"
    return f"unchecked {public_name(name)}: the request does not list it"


def _line(verdict: Verdict, model: str | None, step: Step) -> str:
    outcome = verdict.outcome
    did = "repaired" if outcome.result.arguments is not None else "refused"
    then = " (left as it was)" if verdict.is_untouched else " (asking again)" if step.again and did == "refused" else ""
    return f"{did} {public_tool(outcome)} from {public_model(model) or 'the model'}: {shape_of(outcome)}{then}"
