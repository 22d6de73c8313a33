"""`serve --shared`: standard input and output, joined to the workspace's daemon. It reads no message."""

import contextlib
import os
import socket
import sys
import threading
from pathlib import Path

from ..system import lock
from ..system.environment import Root, is_disabled, state_folder
from ..system.log import warn_of_first
from . import address, build
from .outbox import read, wait_until_ready
from .stdio import INPUT

_ANSWER_SECONDS = 10.0
_START_SECONDS = 30.0


class DaemonGone(Exception):
    pass


def connect(root: Root, *, may_start: bool = True) -> socket.socket:
    """Join the daemon, and start it first if there is none. Raises OSError."""
    if not address.is_supported():
        raise OSError("this system has no Unix sockets")
    address.make_run_folder()
    path = address.socket_path(root)
    if daemon := _attach(root, path):
        return daemon
    if not may_start:
        raise OSError("the workspace has no daemon")
    # Of the relays that start together, one starts the daemon and the others find it there.
    with lock.held(path.with_name(f"{root.key}.start"), _START_SECONDS):
        if daemon := _attach(root, path):
            return daemon
        version, complaint = _start(root)
        if daemon := _attach(root, address.socket_path(root, version)):
            return daemon
    raise OSError(f"the daemon did not start: {complaint}")


def _attach(root: Root, path: Path) -> socket.socket | None:
    params = {"disabled": is_disabled(), "deep": root.deep}
    try:
        daemon, status = address.ask(path, "attach", params, _ANSWER_SECONDS)
    except TimeoutError:
        raise TimeoutError("the workspace's daemon does not answer") from None
    except PermissionError:
        raise
    except OSError:
        return None
    warn_of_first(status["warnings"])
    return daemon


def _start(root: Root) -> tuple[str, str]:
    """Starts a daemon and waits until it listens. Returns its build, which may be new, and its last complaint."""
    import subprocess

    # -P and the folder keep a workspace's own files from being imported.
    command = [sys.executable, "-P", "-m", "argrepair_server", "daemon", "--root", str(root.path)]
    environment = {**os.environ, "ARGREPAIR_STATE_DIR": str(state_folder()), "ARGREPAIR_DISABLE": ""}
    if build.PACKAGE.parent.name not in ("site-packages", "dist-packages"):
        # This code may have been found through the current folder, which the daemon does not have.
        paths = (str(build.PACKAGE.parent), os.environ.get("PYTHONPATH"))
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            cwd="/",
            env=environment,
            timeout=_START_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return "", "it took too long"
    version, complaint = (text.strip().rpartition("\n")[2] for text in (done.stdout, done.stderr))
    return version, complaint.removeprefix("argrepair: ")


def relay(daemon: socket.socket, output: int, already_read: bytes) -> int:
    """Copies bytes both ways, and returns the connection's exit status. Raises DaemonGone."""
    threading.Thread(target=_send_input, args=(daemon, already_read), daemon=True).start()
    while data := read(daemon.fileno()):
        data, end, status = data.partition(address.END)
        try:
            _write(output, data)
        except OSError:
            return 0
        if end:
            return int(status or read(daemon.fileno()) or b"0")
    raise DaemonGone


def _send_input(daemon: socket.socket, data: bytes) -> None:
    with contextlib.suppress(OSError):  # the other direction notices, and says so
        daemon.sendall(data)
        while data := read(INPUT):
            daemon.sendall(data)
        daemon.shutdown(socket.SHUT_WR)


def _write(fd: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(fd, rest) :]
        except BlockingIOError:
            wait_until_ready(fd, writing=True)
