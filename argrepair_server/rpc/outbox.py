"""Writing to a client without ever waiting for one that does not read."""

import os
import select
import stat
import threading
from collections import deque

MAX_BACKLOG = 64 << 20
"""Past this, a client's requests wait until it reads their answers."""
MAX_BACKLOG_FOR_NEWS = 4 << 20
"""Past this, a client misses notifications."""
_CHUNK = 1 << 16
_PATIENCE_MS = 5


def wait_until_ready(fd: int, *, writing: bool, milliseconds: int | None = None) -> bool:
    poll = select.poll()
    poll.register(fd, select.POLLOUT if writing else select.POLLIN)
    return bool(poll.poll(milliseconds))


def read(fd: int) -> bytes:
    """The next bytes, or none at the end of the input."""
    while True:
        try:
            return os.read(fd, _CHUNK)
        except BlockingIOError:
            wait_until_ready(fd, writing=False)
        except OSError:
            return b""


class Outbox:
    """Writes at once what fits, and leaves the rest to a thread. Any thread may send."""

    def __init__(self, fd: int) -> None:
        self._fd = fd
        self._changed = threading.Condition(threading.Lock())
        self._queue: deque[memoryview] = deque()
        self._writing = False
        self.backlog = 0
        self.broken = False
        mode = os.fstat(fd).st_mode
        # A terminal's mode is the shell's too, and Windows has no writes that return at once.
        self._direct = hasattr(select, "poll") and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))
        if self._direct:
            os.set_blocking(fd, False)

    def send(self, data: bytes, *, patient: bool = False) -> None:
        """A `patient` sender goes on writing for as long as the client keeps up, which spares starting a thread."""
        with self._changed:
            if self.broken:
                return
            sent = self._write(data) if self._direct and not self._writing else 0
            if sent == len(data) or self.broken:
                return
            self._queue.append(memoryview(data)[sent:])
            self.backlog += len(data) - sent
            if self._writing:
                return
            self._writing = True
        if not (patient and self._direct and self._drain(_PATIENCE_MS)):
            threading.Thread(target=self._drain, name="outbox", daemon=True).start()

    def _write(self, data: bytes | memoryview) -> int:
        try:
            return os.write(self._fd, data)
        except BlockingIOError:
            return 0
        except OSError:
            self.broken = True
            return 0

    def _drain(self, milliseconds: int | None = None) -> bool:
        """False if the client took nothing for that long."""
        while True:
            if self._direct and not wait_until_ready(self._fd, writing=True, milliseconds=milliseconds):
                return False
            sent = 0 if self.broken else self._write(self._queue[0][: 16 * _CHUNK])
            with self._changed:
                self.backlog -= sent
                if rest := self._queue.popleft()[sent:]:
                    self._queue.appendleft(rest)
                if self.broken:
                    self._queue.clear()
                    self.backlog = 0
                self._writing = bool(self._queue)
                self._changed.notify_all()
                if not self._writing:
                    return True

    def wait_for_room(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.backlog <= MAX_BACKLOG)

    def close(self) -> None:
        """Wait until the client has read everything, or has closed its end."""
        with self._changed:
            self._changed.wait_for(lambda: not self._writing)
            self.broken = True
