"""Writing the log, which every argrepair process of a user shares."""

import logging.handlers
from pathlib import Path

MAX_BYTES = 1 << 20

_FORMAT = logging.Formatter("%(asctime)s [%(process)d] %(message)s", "%Y-%m-%dT%H:%M:%S%z")


class _Handler(logging.handlers.RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """The default writes to standard error, which nobody may be reading."""


def append(path: Path, line: str) -> None:
    """Raises OSError. The file is opened for each line, since another process may have rotated it."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    handler = _Handler(path, maxBytes=MAX_BYTES, backupCount=1, encoding="utf-8", errors="backslashreplace")
    handler.setFormatter(_FORMAT)
    handler.emit(logging.makeLogRecord({"msg": line}))
    handler.close()
