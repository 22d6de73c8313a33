"""Locks between processes. The system frees one when its holder dies."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock


def take(path: Path, seconds: float) -> "BaseFileLock":
    """Raises OSError. A child made by `fork` does not inherit the lock."""
    import filelock  # slow to import, and needed only when a daemon starts

    lock = filelock.FileLock(path, mode=0o600, thread_local=False)
    try:
        lock.acquire(seconds, poll_interval=0.01)
    except filelock.Timeout:
        raise TimeoutError(f"another process holds {path}") from None
    return lock


@contextlib.contextmanager
def held(path: Path, seconds: float) -> Iterator[None]:
    lock = take(path, seconds)
    try:
        yield
    finally:
        lock.release()
