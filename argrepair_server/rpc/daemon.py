"""The one server of a workspace, on a Unix socket. Each client has a thread, so none waits for another."""

import contextlib
import json
import os
import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path

from ..core.syntax.values import Json
from ..system.log import log_bug
from ..version import __version__
from ..workspace.workspace import Workspace
from . import address, build
from .connection import Connection, Lsp
from .listener import TICK_SECONDS, Listener
from .messages import response
from .outbox import Outbox, read

OUTDATED_SECONDS = 5.0
"""How often a daemon without clients looks whether its files have been replaced."""
_ANSWER_SECONDS = 2.0


class Daemon:
    def __init__(self, listener: Listener, workspace: Workspace, open_lsp: Callable[[Connection], Lsp]) -> None:
        self._listener = listener
        self._workspace = workspace
        self._open_lsp = open_lsp
        self._connections: set[Connection] = set()
        self._clients: set[socket.socket] = set()
        self._started = time.time()
        self._last_used = self._last_compared = time.monotonic()
        self._stopping = threading.Event()

    def serve(self, idle_seconds: float) -> None:
        """Serves until told to stop, or until there has been no client for `idle_seconds`."""
        threading.Thread(target=self._watch_other_versions, daemon=True).start()
        next_tick = 0.0
        while not self._stopping.is_set():
            try:
                client, _ = self._listener.socket.accept()
                self._clients.add(client)  # here, so that the check below cannot miss it
                threading.Thread(target=self._serve_client, args=(client,), daemon=True).start()
            except TimeoutError:
                pass
            except (OSError, RuntimeError):  # out of descriptors or threads, until a client leaves
                time.sleep(0.1)
            if (now := time.monotonic()) >= next_tick:
                next_tick = now + TICK_SECONDS / 2
                # Clients of a daemon that nobody else can reach are better sent to the one that they can.
                if not self._listener.keep_reachable(rebuild=bool(self._connections)):
                    return
                if not self._clients and (now - self._last_used >= idle_seconds or self._is_outdated(now)):
                    return

    def _is_outdated(self, now: float) -> bool:
        if now - max(self._last_used, self._last_compared) < OUTDATED_SECONDS:
            return False
        self._last_compared = now
        return build.installed() != build.running()

    def _watch_other_versions(self) -> None:
        """Looks for other builds on this root, in a thread of its own, since their daemons may be slow to answer."""
        while not self._stopping.wait(TICK_SECONDS):
            try:
                self._look_for_other_versions()
            except Exception as error:
                log_bug(error)
                return

    def _look_for_other_versions(self) -> None:
        """Tells editors of other builds that serve agents, whose refusals they do not hear."""
        has_editors = any(connection.is_editor for connection in tuple(self._connections))
        paths = address.sockets(self._workspace.root) if has_editors else []
        others = (path for path in paths if path != self._listener.path and _has_agents(path))
        versions = frozenset(map(address.version_of, others))
        if versions != self._workspace.other_versions:
            self._workspace.other_versions = versions
            self._workspace.feed.changed()

    def _serve_client(self, client: socket.socket) -> None:
        try:
            if address.is_own(client):
                outbox = Outbox(client.fileno())
                try:
                    self._greet(client, outbox)
                finally:
                    outbox.close()
        except Exception as error:
            log_bug(error)
        finally:
            self._clients.discard(client)
            client.close()

    def _greet(self, client: socket.socket, outbox: Outbox) -> None:
        data = read(client.fileno())
        if not data.startswith(address.PRIVATE):
            if data:
                self._converse(client, outbox, data, {})
            return
        line, _, data = data.partition(b"\n")
        request = json.loads(line)
        method = request["method"].rpartition("/")[2]
        answers: dict[str, Callable[[], Json]] = {
            "attach": self._status,
            "status": self._status,
            "stats": self._workspace.stats,
        }
        outbox.send(response(b"0", answers[method]() if method in answers else None) + b"\n")
        if method == "attach":
            status = self._converse(client, outbox, data, request["params"])
            outbox.send(address.END + b"%d" % status)
        elif method == "stop":
            self._stopping.set()
            _wake(self._listener.path)  # from `accept`, in `serve`
            threading.Event().wait()  # the asker learns that the process has gone when this socket closes

    def _converse(self, client: socket.socket, outbox: Outbox, data: bytes, options: dict[str, Json]) -> int:
        workspace = self._workspace
        if options.get("deep", True) and not workspace.root.deep:
            workspace.root = workspace.root._replace(deep=True)
            workspace.search(now=True)
            workspace.refresh()
        connection = Connection(workspace, outbox, self._open_lsp, disabled=bool(options.get("disabled")))
        self._connections.add(connection)
        try:
            return connection.serve(client.fileno(), data)
        finally:
            self._last_used = time.monotonic()
            self._connections.discard(connection)

    def _status(self) -> Json:
        workspace, connections = self._workspace, tuple(self._connections)
        warnings = [*map(str, workspace.findings), workspace.counters.warning]
        return {
            "root": str(workspace.root.path),
            "version": __version__,
            "pid": os.getpid(),
            "socket": str(self._listener.path),
            "uptime": round(time.time() - self._started),
            "connections": len(connections),
            "editors": sum(connection.is_editor for connection in connections),
            "warnings": [warning for warning in warnings if warning][:20],
        }


def _has_agents(path: Path) -> bool:
    try:
        peer, status = address.ask(path, "status", {}, _ANSWER_SECONDS)
    except OSError:
        return False
    peer.close()
    return bool(status["connections"] > status["editors"])


def _wake(path: Path) -> None:
    with socket.socket(socket.AF_UNIX) as probe, contextlib.suppress(OSError), address.short_name(path) as name:
        probe.setblocking(False)
        probe.connect(name)
