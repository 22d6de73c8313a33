"""A daemon's socket, and the lock that makes it the only one."""

import contextlib
import os
import socket

from ..system import lock
from ..system.environment import Root
from . import address, build

TICK_SECONDS = 0.5
_LOCK_SECONDS = 10.0


class Listener:
    def __init__(self, root: Root) -> None:
        """Takes the lock and listens. Raises OSError."""
        self.path = address.socket_path(root, build.running())
        self._lock_path = self.path.with_suffix(".lock")
        self._take_lock(_LOCK_SECONDS)
        self.socket = self._bind()

    def _bind(self) -> socket.socket:
        self.path.unlink(missing_ok=True)  # under the lock, whatever is there is stale
        listening = socket.socket(socket.AF_UNIX)
        with address.short_name(self.path) as name:
            listening.bind(name)
        self.path.chmod(0o600)
        listening.listen(256)
        listening.settimeout(TICK_SECONDS)
        return listening

    def _holds_lock(self) -> bool:
        """Whether the locked file is still there. Once it is deleted, another daemon can lock a new one."""
        try:
            return os.path.samestat(self._locked_file, self._lock_path.stat())
        except OSError:
            return False

    def keep_reachable(self, *, rebuild: bool) -> bool:
        """Put back a socket that was deleted, and with `rebuild` its folder too. False if that cannot be done."""
        try:
            if not self._holds_lock():
                if not rebuild:
                    return False
                self._take_lock(0)
            if not os.path.exists(self.path):
                old, self.socket = self.socket, self._bind()
                old.close()
        except OSError:
            return False
        return True

    def _take_lock(self, seconds: float) -> None:
        address.make_run_folder()
        self._lock = lock.take(self._lock_path, seconds)
        self._locked_file = self._lock_path.stat()
        # So that `stop` can name the process, should it ever not answer.
        with contextlib.suppress(OSError):
            self._lock_path.write_text(str(os.getpid()))

    def close(self) -> None:
        if self._holds_lock():
            with contextlib.suppress(OSError):
                self.path.unlink()
                self._lock_path.unlink()  # or there would be one left for every commit
        self.socket.close()
