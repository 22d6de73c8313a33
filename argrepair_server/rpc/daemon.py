"""The one server of a workspace, on a Unix socket. Each client has a thread, so none waits for another."""

import contextlib
import json
import os
import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path

from ..syntax.values import Json
from ..version import __version__
from ..workspace.environment import Root
from ..workspace.log import log_bug
from ..workspace.workspace import Workspace
from . import address
from .connection import Connection, Lsp
from .messages import response
from .outbox import Outbox, read

_TICK_SECONDS = 0.5
_LOCK_SECONDS = 10.0


class Listener:
    """The socket, and the lock that makes it the only one. Raises OSError."""

    def __init__(self, root: Root) -> None:
        self.path = address.socket_path(root)
        self._lock_path = self.path.with_suffix(".lock")
        self._lock = self._take_lock(_LOCK_SECONDS)
        self.socket = self._bind()

    def _bind(self) -> socket.socket:
        self.path.unlink(missing_ok=True)  # under the lock, whatever is there is stale
        listening = socket.socket(socket.AF_UNIX)
        with address.short_name(self.path) as name:
            listening.bind(name)
        self.path.chmod(0o600)
        listening.listen(256)
        listening.settimeout(_TICK_SECONDS)
        return listening

    def _holds_lock(self) -> bool:
        try:
            return os.path.samestat(os.fstat(self._lock), self._lock_path.stat())
        except OSError:
            return False

    def keep_reachable(self, *, rebuild: bool) -> bool:
        """Put back a socket that was deleted, and with `rebuild` its folder too. False if that cannot be done."""
        try:
            if not self._holds_lock():
                if not rebuild:
                    return False
                old_lock, self._lock = self._lock, self._take_lock(0)
                os.close(old_lock)
                self.sign()
            if not os.path.exists(self.path):
                old, self.socket = self.socket, self._bind()
                old.close()
        except OSError:
            return False
        return True

    def sign(self) -> None:
        """Leave the process's id where `stop` can name it, should the daemon ever not answer."""
        with contextlib.suppress(OSError):
            os.ftruncate(self._lock, 0)
            os.pwrite(self._lock, b"%d" % os.getpid(), 0)

    def _take_lock(self, seconds: float) -> int:
        address.make_run_folder()
        return address.lock(self._lock_path, seconds)

    def close(self) -> None:
        if self._holds_lock():
            with contextlib.suppress(OSError):
                self.path.unlink()
        self.socket.close()


class Daemon:
    def __init__(self, listener: Listener, workspace: Workspace, open_lsp: Callable[[Connection], Lsp]) -> None:
        self._listener = listener
        self._workspace = workspace
        self._open_lsp = open_lsp
        self._connections: set[Connection] = set()
        self._clients: set[socket.socket] = set()
        self._started = time.time()
        self._last_used = time.monotonic()
        self._stopping = threading.Event()

    def serve(self, idle_seconds: float) -> None:
        """Until told to stop, or until there has been no client for `idle_seconds`."""
        self._listener.sign()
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
                next_tick = now + _TICK_SECONDS / 2
                # Clients of a daemon that nobody else can reach are better sent to the one that they can.
                if not self._listener.keep_reachable(rebuild=bool(self._connections)):
                    return
                if not self._clients and now - self._last_used >= idle_seconds:
                    return
                self._look_for_other_versions()

    def _look_for_other_versions(self) -> None:
        paths = (path for path in address.sockets(self._workspace.root) if path != self._listener.path)
        versions = frozenset(address.version_of(path) for path in paths if _is_listening(path))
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
        warnings = [*map(str, workspace.problems), workspace.counters.warning]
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


def _is_listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe, contextlib.suppress(OSError), address.short_name(path) as name:
        probe.setblocking(False)
        return probe.connect_ex(name) == 0
    return False
