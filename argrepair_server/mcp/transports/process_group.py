"""Ending a server together with all that it started, since `npx` and `sh -c` do not take their children along.

This file also runs by itself, as the watcher that ends a group whose proxy was killed. So it imports nothing of ours.
"""

import contextlib
import os
import signal
import sys
import time

GRACE_SECONDS = 5.0
"""From SIGTERM to SIGKILL."""
_POLL_SECONDS = 0.02


class ProcessGroup:
    """The processes of a child that was started in a new session. On Windows, that child alone."""

    def __init__(self, leader: int) -> None:
        import subprocess  # which the watcher does without

        self._id, self._has_ended = leader, False
        self._watcher: subprocess.Popen[bytes] | None = None
        if sys.platform != "win32":
            # It has a session of its own too, so that a host that kills our whole group misses it.
            with contextlib.suppress(OSError):
                self._watcher = subprocess.Popen(
                    [sys.executable, "-I", "-S", __file__, str(leader), str(GRACE_SECONDS)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )

    def signal(self, number: int) -> None:
        if not self._has_ended:  # afterwards, its id may become another's
            _signal(self._id, number)

    def end(self) -> None:
        """Ends whatever is left of the group. It blocks, for the grace at most."""
        _end(self._id, GRACE_SECONDS)
        self._has_ended = True
        if self._watcher:
            with self._watcher:
                self._watcher.kill()


def _signal(group: int, number: int) -> bool:
    """Signals a group, and says whether it still has a process."""
    try:
        if sys.platform == "win32":
            os.kill(group, signal.SIGTERM)  # which ends it at once
            return False
        os.killpg(group, number)
    except OSError:
        return False
    return True


def _end(group: int, grace_seconds: float) -> None:
    deadline = time.monotonic() + grace_seconds
    is_alive = _signal(group, signal.SIGTERM)
    while is_alive and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        is_alive = _signal(group, 0)
    if is_alive:
        _signal(group, signal.SIGKILL)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # one that is meant for the proxy must not remove its watcher
    sys.stdin.buffer.read()  # which returns when the proxy is gone, however it went
    _end(int(sys.argv[1]), float(sys.argv[2]))
