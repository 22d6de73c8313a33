"""The log file, and a command's few warnings.

Standard error is no place for a log: a client that never reads it would hang the server.
"""

import contextlib
import os
import sys
import time
from collections.abc import Sequence

from .environment import state_folder

_MAX_BYTES = 1 << 20


def warn(message: object) -> None:
    print(f"argrepair: {message}", file=sys.stderr)


def warn_of_first(problems: Sequence[object]) -> None:
    """For a server that is starting: no more than an unread pipe takes."""
    for problem in problems[:5]:
        warn(str(problem)[:500])


def log(line: str) -> None:
    """`line` must hold nothing of a call. A log that cannot be written is no reason to stop."""
    with contextlib.suppress(OSError):
        path = state_folder() / "argrepair.log"
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{time.strftime('%Y-%m-%dT%H:%M:%S%z')} [{os.getpid()}] {line}\n")
            is_full = file.tell() > _MAX_BYTES
        if is_full:
            path.replace(path.with_suffix(".log.1"))


def log_bug(error: BaseException) -> None:
    """The type and the stack, but not the message, which may quote a value."""
    import traceback

    log(f"{type(error).__name__} at:\n{''.join(traceback.format_tb(error.__traceback__)[-12:]).rstrip()}")
