"""Where the daemons' sockets are, and the one-line requests that reach a daemon itself.

The form of a socket's name and these requests are the same in every version, so `status` and `stop` reach them all.
"""

import contextlib
import json
import os
import socket
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..system.environment import Root, state_folder
from . import build

PRIVATE = b'{"jsonrpc": "2.0", "id": 0, "method": "$/argrepair/'
END = b"\0"
"""Follows a daemon's last message, with the exit status after it. No JSON holds this byte."""

_MAX_PATH = 100


def is_supported() -> bool:
    return hasattr(socket, "AF_UNIX") and hasattr(os, "fork")


def run_folder() -> Path:
    return state_folder() / "run"


def socket_path(root: Root, version: str | None = None) -> Path:
    """Gives the socket of a build's daemon: by default, of the code that is installed now."""
    return run_folder() / f"{root.key}-{version or build.installed()}.sock"


def sockets(root: Root | None = None) -> list[Path]:
    """Lists the sockets of every build. Some may be stale."""
    try:
        return sorted(run_folder().glob(f"{root.key if root else '*'}-*.sock"))
    except OSError:
        return []


def version_of(path: Path) -> str:
    """Reads the build of a socket's daemon from its name."""
    return path.stem.partition("-")[2]


def not_answering(path: Path) -> str:
    return f"does not answer, so its process, {path.with_suffix('.lock').read_text()}, must be killed"


def make_run_folder() -> None:
    """Makes the folder for sockets. Raises OSError, also if another user could put a socket there."""
    folder = run_folder()
    folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    folder.mkdir(exist_ok=True, mode=0o700)
    status = folder.lstat()
    if status.st_uid != os.geteuid():
        raise PermissionError(f"{folder} belongs to another user")
    if status.st_mode & 0o077:
        folder.chmod(0o700)


@contextlib.contextmanager
def short_name(path: Path) -> Iterator[str]:
    """A name for `path` that fits in a socket address. Where there is no /proc, the process moves to its folder."""
    if len(os.fsencode(path)) <= _MAX_PATH:
        yield str(path)
    elif os.path.isdir("/proc/self/fd"):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            yield f"/proc/self/fd/{folder}/{path.name}"
        finally:
            os.close(folder)
    else:
        with contextlib.chdir(path.parent):
            yield path.name


def is_own(peer: socket.socket) -> bool:
    """Whether this user is at the other end. Where the system does not say, the folder's mode is the guard."""
    if sys.platform != "linux":
        return True
    credentials = peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return int.from_bytes(credentials[4:8], sys.byteorder) == os.geteuid()


def ask(path: Path, method: str, params: dict[str, Any], seconds: float) -> tuple[socket.socket, Any]:
    """Connect and make one request. Raises OSError; ConnectionError or FileNotFoundError if no daemon is there."""
    peer = socket.socket(socket.AF_UNIX)
    try:
        peer.settimeout(seconds)
        with short_name(path) as name:
            peer.connect(name)
        if not is_own(peer):
            raise PermissionError(f"{path} is served by another user")
        peer.sendall(b'%b%b", "params": %b}\n' % (PRIVATE, method.encode(), json.dumps(params).encode()))
        answer = b""
        while not answer.endswith(b"\n"):
            if not (data := peer.recv(1 << 16)):
                raise ConnectionResetError("the daemon closed the connection")
            answer += data
        peer.settimeout(None)
        if "result" not in (members := json.loads(answer)):
            raise OSError(f"the daemon answered {method} with an error")
        return peer, members["result"]
    except BaseException:
        peer.close()
        raise
