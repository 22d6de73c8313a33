"""The counters on disk: one SQLite file a workspace, which any number of servers add to."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from . import counter_tables as tables
from .counter_key import Key
from .counts import Counts

# `user_version` is the oldest format whose servers can share the file. They refuse a higher number, and lose what
# they count from then on, so it rises only with a change that they could not live with.
_SHARED_WITH = 1
MAX_ROWS = 10_000
_APPLICATION_ID = 0x41524752
_BUSY_SECONDS = 2.0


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
    if (application, version) == (_APPLICATION_ID, _SHARED_WITH):
        return True
    if application == _APPLICATION_ID and version > _SHARED_WITH:
        raise CounterError(f"{path} has format {version}, which needs a later argrepair")
    if application or version or database.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise _damaged(path, "it is not a counters file")
    return False


def load(path: Path, tool: str | None = None, since: int | None = None, *, with_faults: bool = True) -> Counts:
    """Either format, which it leaves as it is. Raises CounterError."""
    if not _exists(path):
        return Counts()
    # Opened for writing where that is allowed, so that what a killed server left half done is rolled back.
    with _opened(path, "rw") as database:
        database.execute("BEGIN")
        try:
            return tables.select(database, tool, since, with_faults) if _has_counters(database, path) else Counts()
        except ValueError as error:
            raise _damaged(path, str(error)) from None


def read(path: Path) -> dict[Key, int]:
    """The totals alone. Raises CounterError."""
    return load(path, with_faults=False).totals()


def _exists(path: Path) -> bool:
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise CounterError(f"{path} cannot be read: {error.strerror}") from None
    return True


def add(path: Path, totals: Mapping[Key, int], details: Counts | None = None) -> None:
    """All or nothing, with the upgrade of an older file. `details` break `totals` down. Raises CounterError."""
    now = int(time.time())
    with _opened(path, "rwc") as database:
        database.execute("BEGIN IMMEDIATE")
        if not _has_counters(database, path):
            database.execute(tables.FORMAT_1)
            database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {_SHARED_WITH}")
        if not tables.is_format_2(database):
            tables.upgrade(database)
        # The details come first, so that a total that is folded at once takes them with it.
        tables.add_details(database, details or Counts(), now)
        tables.add_totals(database, totals, now, MAX_ROWS)
        database.execute("COMMIT")
