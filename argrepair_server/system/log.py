"""The log file, and a command's few warnings.

Standard error is no place for a log: a client that never reads it would hang the server.
"""

import contextlib
import sys
from collections.abc import Sequence

from ..core.syntax.words import printable
from .environment import state_folder


def warn(message: object) -> None:
    """Prints one line of plain text, since a message may quote a server or a model."""
    print(f"argrepair: {printable(str(message))}", file=sys.stderr)


def warn_of_first(findings: Sequence[object]) -> None:
    """For a server that is starting: no more than an unread pipe takes."""
    for finding in findings[:5]:
        warn(str(finding)[:500])


def log(line: str) -> None:
    """`line` must hold nothing of a call. A log that cannot be written is no reason to stop."""
    from .log_file import append  # logging is slow to import, and most servers never log

    with contextlib.suppress(OSError):
        append(state_folder() / "argrepair.log", line)


def log_bug(error: BaseException) -> None:
    """The type and the stack, but not the message, which may quote a value."""
    import traceback

    log(f"{type(error).__name__} at:\n{''.join(traceback.format_tb(error.__traceback__)[-12:]).rstrip()}")
