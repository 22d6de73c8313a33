"""Telling the workspace's daemon of each call, without ever making a call wait for it.

The daemon is sent the tools and the redacted outcome. No value of a call leaves this process.
"""

import contextlib
import queue
import socket
import threading
import time
from collections.abc import Mapping
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ..core.cascade.base.result import Outcome
from ..core.policy.entry import Entry, FieldPath
from ..core.policy.policy import Configured
from ..core.syntax.values import Json
from ..service.service import Request, ToolSource
from ..telemetry.sighting import Sighting, sighting_of
from ..workspace.registry import Registry
from ..workspace.workspace import Workspace
from . import relay
from .messages import encode

_MAX_WAITING = 256
_MAX_WAITING_BYTES = 32 << 20
_HEAD_START_SECONDS = 0.02
_ANSWER_SECONDS = 10.0
_RETRY_SECONDS = 10.0
_PATIENCE_AT_EXIT = 5.0


class _Report(NamedTuple):
    call: Sighting
    tools: bytes


class Reporter:
    def __init__(self, workspace: Workspace, *, starts_daemon: bool = True) -> None:
        self._workspace, self._starts_daemon = workspace, starts_daemon
        self._waiting: queue.SimpleQueue[_Report | None] = queue.SimpleQueue()
        self._daemon: socket.socket | None = None
        self._last_tools: bytes | None = None
        self._next_try = 0.0
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def record(self, request: Request, tools: ToolSource, outcome: Outcome) -> None:
        """Have a call counted and reported, unless it went unchecked. Threads may share this."""
        if not isinstance(tools, Registry):
            return
        report = _Report(sighting_of(outcome, request.model), tools.definitions)
        waiting = self._waiting.qsize()
        # The larger its tools are, the shorter a queue a report may join.
        if waiting < _MAX_WAITING and (waiting + 1) * len(report.tools) <= _MAX_WAITING_BYTES:
            self._waiting.put(report)
        else:
            self._workspace.record(report.call, self)

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join(_PATIENCE_AT_EXIT)
        with contextlib.suppress(queue.Empty):
            while report := self._waiting.get_nowait():
                self._workspace.record(report.call, self)

    def _run(self) -> None:
        while report := self._next():
            # The first try may only find that the daemon has gone since the last call.
            was_connected = self._daemon is not None
            if not (self._send(report) or (was_connected and self._send(report))):
                self._workspace.record(report.call, self)

    def _next(self) -> _Report | None:
        was_idle, report = self._waiting.empty(), self._waiting.get()
        if was_idle and report:
            # Its call is still on its way, and should not have to share the GIL and a core with the telling.
            time.sleep(_HEAD_START_SECONDS)
        return report

    def _send(self, report: _Report) -> bool:
        try:
            if self._daemon is None:
                if time.monotonic() < self._next_try:
                    return False
                self._daemon = relay.connect(self._workspace.root, may_start=self._starts_daemon)
                self._last_tools = None
                self._daemon.settimeout(_ANSWER_SECONDS)
            call = encode(msgspec.to_builtins(report.call, enc_hook=_as_judged))
            tools = b"null" if report.tools == self._last_tools else report.tools
            is_taken = _ask(self._daemon, b'{"call":%b,"tools":%b}' % (call, tools))
            self._last_tools = report.tools if is_taken else None
            if not is_taken:
                self._workspace.record(report.call, self)  # as when it is past one of the daemon's limits
        except OSError:
            if self._daemon is None:
                self._next_try = time.monotonic() + _RETRY_SECONDS
            else:
                self._daemon.close()
                self._daemon = None
            return False
        return True


def _as_judged(tool: Configured) -> tuple[str, Entry | None, list[tuple[FieldPath, str]]]:
    """A tool's name, with the settings' entry that its call was judged by. The daemon may have newer ones already."""
    entry = tool.setting
    return tool.name, entry and replace(entry, fields={}), list(entry.fields.items()) if entry else []


def read_report(call: Json, tools: Mapping[str, Configured]) -> Sighting:
    """Read a report in the daemon. Raises KeyError or msgspec.ValidationError."""

    def judged(_kind: type, sent: Json) -> Configured:
        name, entry, fields = msgspec.convert(sent, tuple[str, Entry | None, list[tuple[FieldPath, str]]])
        return tools[name].under({name: replace(entry, fields=dict(fields))} if entry else {})

    return msgspec.convert(call, Sighting, dec_hook=judged)


def _ask(daemon: socket.socket, params: bytes) -> bool:
    """Whether the daemon answered with a result."""
    # A message is one line. In JSON, a line break can only be layout.
    line = b'{"jsonrpc":"2.0","id":1,"method":"$/argrepair/record","params":%b}' % params
    daemon.sendall(line.replace(b"\n", b" ") + b"\n")
    start = data = b""
    while not data.endswith(b"\n"):
        if not (data := daemon.recv(1 << 16)):
            raise ConnectionResetError
        start = (start + data[:64])[:64]
    return b'"result"' in start
