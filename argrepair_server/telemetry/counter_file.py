"""The counters on disk: one SQLite file a workspace, which any number of servers add to."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from .counter_key import OTHER, Key, overflow

FORMAT = 1
MAX_ROWS = 10_000
_APPLICATION_ID = 0x41524752
_BUSY_SECONDS = 2.0

_CREATE = """
CREATE TABLE counters (
    model TEXT NOT NULL, tool TEXT NOT NULL, status TEXT NOT NULL, shape TEXT NOT NULL,
    count INTEGER NOT NULL, seen INTEGER NOT NULL,
    PRIMARY KEY (model, tool, status, shape)
) WITHOUT ROWID
"""
_ADD = """
INSERT INTO counters VALUES (?, ?, ?, ?, ?, ?)
ON CONFLICT (model, tool, status, shape) DO UPDATE SET count = count + excluded.count, seen = excluded.seen
"""
_STALEST = """
SELECT model, tool, status, shape, count FROM counters WHERE shape != ? ORDER BY seen / 86400, count, seen LIMIT ?
"""


class CounterError(Exception):
    """The file cannot be used. It has been left as it was."""


class Busy(CounterError):
    """Another process holds the file, and will let go."""


@contextlib.contextmanager
def _opened(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    try:
        if mode == "rwc":
            path.parent.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            path.parent.mkdir(exist_ok=True, mode=0o700)
        uri = f"{path.as_uri()}?mode={mode}"
        with contextlib.closing(sqlite3.connect(uri, _BUSY_SECONDS, isolation_level=None, uri=True)) as database:
            yield database
    except OSError as error:
        raise CounterError(f"{path} cannot be written: {error.strerror}") from None
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith("SQLITE_BUSY"):
            raise Busy(f"{path} is locked by another process") from None
        if name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_FULL", "SQLITE_IOERR")):
            raise CounterError(f"{path} cannot be used: {error}") from None
        raise _damaged(path, str(error)) from None


def _damaged(path: Path, reason: str) -> CounterError:
    return CounterError(f"{path} is damaged ({reason}); move it away to start a new one")


def _has_counters(database: sqlite3.Connection, path: Path) -> bool:
    """False for a new file. Raises CounterError for one in another format."""
    (version,) = database.execute("PRAGMA user_version").fetchone()
    (application,) = database.execute("PRAGMA application_id").fetchone()
    if (application, version) == (_APPLICATION_ID, FORMAT):
        return True
    if application == _APPLICATION_ID and version > FORMAT:
        raise CounterError(f"{path} has format {version}, which needs a later argrepair")
    if application or version or database.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise _damaged(path, "it is not a counters file")
    return False


def read(path: Path) -> dict[Key, int]:
    """Raises CounterError."""
    if not _exists(path):
        return {}
    # Opened for writing where that is allowed, so that what a killed server left half done is rolled back.
    with _opened(path, "rw") as database:
        database.execute("BEGIN")
        if not _has_counters(database, path):
            return {}
        rows = database.execute("SELECT model, tool, status, shape, count FROM counters").fetchall()
    if any([type(cell) for cell in row] != [str, str, str, str, int] for row in rows):
        raise _damaged(path, "a row is not a counter")
    return {row[:4]: row[4] for row in rows}


def _exists(path: Path) -> bool:
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise CounterError(f"{path} cannot be read: {error.strerror}") from None
    return True


def add(path: Path, counts: Mapping[Key, int]) -> None:
    """All of `counts` or none. Raises CounterError."""
    now = int(time.time())
    with _opened(path, "rwc") as database:
        database.execute("BEGIN IMMEDIATE")
        if not _has_counters(database, path):
            database.execute(_CREATE)
            database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {FORMAT}")
        database.executemany(_ADD, [(*key, count, now) for key, count in counts.items()])
        (rows,) = database.execute("SELECT count(*) FROM counters").fetchone()
        if rows > MAX_ROWS:
            # The stalest and rarest are folded into one row a status.
            stale = database.execute(_STALEST, (OTHER, rows - MAX_ROWS + 3)).fetchall()
            where = "model = ? AND tool = ? AND status = ? AND shape = ?"
            database.executemany(f"DELETE FROM counters WHERE {where}", [row[:4] for row in stale])
            database.executemany(_ADD, [(*overflow(row[:4]), row[4], now) for row in stale])
        database.execute("COMMIT")
