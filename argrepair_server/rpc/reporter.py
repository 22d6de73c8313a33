"""Telling the workspace's daemon of each call, without ever making a call wait for it.

The daemon is sent the call itself and comes to the same outcome, so it needs no second way to count and report.
"""

import contextlib
import queue
import socket
import threading
import time
from typing import NamedTuple

from ..core.cascade.base.result import Outcome
from ..core.schema.formats import name_of, snapshot_of
from ..core.syntax.values import Json
from ..workspace.workspace import Workspace
from . import relay
from .messages import encode

_MAX_WAITING = 256
_MAX_WAITING_BYTES = 32 << 20
_HEAD_START_SECONDS = 0.02
_ANSWER_SECONDS = 10.0
_RETRY_SECONDS = 10.0
_PATIENCE_AT_EXIT = 5.0


class ServerTools(NamedTuple):
    server: str
    definitions: list[Json]


class Report(NamedTuple):
    method: str
    params: bytes
    outcomes: list[Outcome]
    """To count here, if the daemon cannot be told."""
    model: str | None
    tools: ServerTools | None = None
    """To register first."""


class Reporter:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._waiting: queue.SimpleQueue[Report | None] = queue.SimpleQueue()
        self._daemon: socket.socket | None = None
        self._registered: ServerTools | None = None
        self._next_try = 0.0
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def report(self, report: Report) -> None:
        waiting = self._waiting.qsize()
        # The larger a report is, the shorter a queue it may join.
        if waiting < _MAX_WAITING and (waiting + 1) * len(report.params) <= _MAX_WAITING_BYTES:
            self._waiting.put(report)
        else:
            self.count_here(report)

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join(_PATIENCE_AT_EXIT)
        with contextlib.suppress(queue.Empty):
            while report := self._waiting.get_nowait():
                self.count_here(report)

    def count_here(self, report: Report) -> None:
        for outcome in report.outcomes:
            self._workspace.record(outcome, report.model, self)

    def _run(self) -> None:
        while report := self._next():
            # The first try may only find that the daemon has gone since the last call.
            was_connected = self._daemon is not None
            if not (self._send(report) or (was_connected and self._send(report))):
                self.count_here(report)

    def _next(self) -> Report | None:
        was_idle, report = self._waiting.empty(), self._waiting.get()
        if was_idle and report:
            # Its call is still on its way, and should not have to share the GIL and a core with the telling.
            time.sleep(_HEAD_START_SECONDS)
        return report

    def _send(self, report: Report) -> bool:
        try:
            if self._daemon is None:
                if time.monotonic() < self._next_try:
                    return False
                self._daemon, self._registered = relay.connect(self._workspace.root), None
                self._daemon.settimeout(_ANSWER_SECONDS)
            if report.tools is not None and report.tools is not self._registered:
                self._register(self._daemon, report.tools)
            if not _ask(self._daemon, report.method, report.params):
                self.count_here(report)  # as when it is past one of the daemon's limits
        except OSError:
            if self._daemon is None:
                self._next_try = time.monotonic() + _RETRY_SECONDS
            else:
                self._daemon.close()
                self._daemon = None
            return False
        return True

    def _register(self, daemon: socket.socket, tools: ServerTools) -> None:
        if old := self._registered:
            names = list(filter(None, map(name_of, old.definitions)))
            _ask(daemon, "repair/unregisterTools", encode({"names": names, "server": old.server}))
        _ask(daemon, "repair/registerTools", encode({"tools": snapshot_of(tools.server, tools.definitions)}))
        self._registered = tools


def _ask(daemon: socket.socket, method: str, params: bytes) -> bool:
    """Whether the daemon answered with a result."""
    # A message is one line. In JSON, a line break can only be layout.
    line = b'{"jsonrpc":"2.0","id":1,"method":"%b","params":%b}' % (method.encode(), params)
    daemon.sendall(line.replace(b"\n", b" ") + b"\n")
    start = data = b""
    while not data.endswith(b"\n"):
        if not (data := daemon.recv(1 << 16)):
            raise ConnectionResetError
        start = (start + data[:64])[:64]
    return b'"result"' in start
