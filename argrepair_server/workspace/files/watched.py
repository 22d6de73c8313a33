"""One file that is read again when it changes."""

import os
import stat
import time
from pathlib import Path

MAX_FILE = 64 << 20
_SAVE_SECONDS = 0.5
_SETTLED_AFTER = 2_000_000_000

Stamp = tuple[int, ...]


def stamp_of(status: os.stat_result) -> Stamp | None:
    """None while a further change could still leave the same stamp: some file systems count in whole seconds."""
    if (
        abs(time.time_ns() - status.st_ctime_ns) < _SETTLED_AFTER
        or abs(time.time_ns() - status.st_mtime_ns) < _SETTLED_AFTER
    ):
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class Watched:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.content: bytes | str | None = None
        """The bytes, or why they cannot be read, or None if there is no such file."""
        self._stamp: Stamp | None = None
        self._blank_since: float | None = None

    def poll(self) -> bool:
        """Whether `content` changed."""
        content = self._read()
        if content or self._blank_since is None:
            self._blank_since = None if content else time.monotonic()
        # A save may first empty the file or move it away, and that is no change of mind.
        is_saving = self._blank_since is not None and time.monotonic() - self._blank_since < _SAVE_SECONDS
        if (is_saving and self.content) or content == self.content:
            return False
        self.content = content
        return True

    def _read(self) -> bytes | str | None:
        last, self._stamp = self._stamp, None
        try:
            status = os.stat(self.path)
            if not stat.S_ISREG(status.st_mode):
                return "it is not a regular file"
            if status.st_size > MAX_FILE:
                return f"it is over the limit of {MAX_FILE >> 20} MiB"
            stamp = stamp_of(status)
            content = self.content if stamp and stamp == last else self.path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            return f"it cannot be read: {error.strerror}"
        self._stamp = stamp
        return content
