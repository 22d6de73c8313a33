"""The counters on disk: one SQLite file a workspace, which any number of servers add to."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from . import counter_tables as tables
from .counts import Counts

FORMAT = 3
"""The file's `user_version`. A server leaves alone a file whose format is later than its own."""
_EARLIER = 1
"""The `user_version` of both format 1 and format 2."""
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
    except ValueError as error:
        raise _damaged(path, str(error)) from None


def _damaged(path: Path, reason: str) -> CounterError:
    return CounterError(f"{path} is damaged ({reason}); move it away to start a new one")


def _format_of(database: sqlite3.Connection, path: Path) -> int:
    """Reads the file's `user_version`, which is 0 for a new file. Raises CounterError for one that we cannot use."""
    (version,) = database.execute("PRAGMA user_version").fetchone()
    (application,) = database.execute("PRAGMA application_id").fetchone()
    if application == _APPLICATION_ID and version in (_EARLIER, FORMAT):
        return int(version)
    if application == _APPLICATION_ID and version > FORMAT:
        raise CounterError(f"{path} has format {version}, which needs a later argrepair")
    if application or version or database.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise _damaged(path, "it is not a counters file")
    return 0


def _bring_up_to_date(database: sqlite3.Connection, version: int) -> None:
    tables.create(database)
    if version == _EARLIER:
        tables.migrate(database)
    database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {FORMAT}")


def load(path: Path, tool: str | None = None, since: int | None = None, *, with_faults: bool = True) -> Counts:
    """Reads the counts, and leaves the file as it is. Raises CounterError."""
    if not _exists(path):
        return Counts()
    # Opened for writing where that is allowed, so that what a killed server left half done is rolled back.
    with _opened(path, "rw") as database:
        database.execute("BEGIN")
        if (version := _format_of(database, path)) == FORMAT:
            return tables.select(database, tool, since, with_faults)
        with contextlib.closing(sqlite3.connect(":memory:")) as copy:
            database.backup(copy)
            _bring_up_to_date(copy, version)
            return tables.select(copy, tool, since, with_faults)


def _exists(path: Path) -> bool:
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise CounterError(f"{path} cannot be read: {error.strerror}") from None
    return True


def roots_in(folder: Path) -> list[Path]:
    """The roots that have counts, the last counted first. A file that an older argrepair wrote names none."""
    found = []
    for path in folder.glob("*.sqlite"):
        with contextlib.suppress(CounterError, OSError), _opened(path, "ro") as database:
            found += [(path.stat().st_mtime, root) for root in tables.roots(database)]
    return [root for _, root in sorted(found, reverse=True)]


def add(path: Path, counts: Counts, root: Path | None = None) -> None:
    """Adds the counts, and migrates an older file, in one transaction. Raises CounterError."""
    with _opened(path, "rwc") as database:
        database.execute("BEGIN IMMEDIATE")
        if (version := _format_of(database, path)) != FORMAT:
            _bring_up_to_date(database, version)
        if root:
            tables.name_root(database, root)
        tables.add(database, counts, int(time.time()))
        database.execute("COMMIT")
