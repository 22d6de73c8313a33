"""What a replay must remember and a long log could make too much of. SQLite moves it to a temporary file as it grows.

It holds hashes, tools' definitions and messages about lines, and never a value from a call.
"""

import re
import sqlite3
from collections.abc import Hashable, Iterator
from typing import Literal, NamedTuple

Kind = Literal["unreadable", "unmet", "stray"]
"""A stray line is JSON in no form that is known."""

# The reasons of the JSON reader that quote the text.
_QUOTATION = re.compile(r'the (key|number) (?:".*"|\S++) (?=has two different values|is out of range)')


class LogMessage(NamedTuple):
    log: int
    line: int
    message: str


class Ledger:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript("""
            PRAGMA journal_mode = OFF;
            CREATE TABLE counts (key INTEGER PRIMARY KEY, count INTEGER);
            CREATE TABLE texts (key INTEGER PRIMARY KEY, text BLOB);
            CREATE TABLE notes (kind TEXT, log INTEGER, line INTEGER, message BLOB);
            CREATE INDEX notes_in_order ON notes (kind, log, line);
        """)
        self._run = self._database.execute

    def close(self) -> None:
        self._database.close()

    def is_first(self, *key: Hashable) -> bool:
        """True only the first time that it is asked about this key."""
        return self._run("INSERT OR IGNORE INTO counts VALUES (?, 0)", (hash(key),)).rowcount == 1

    def has(self, *key: Hashable) -> bool:
        return self._run("SELECT 1 FROM counts WHERE key = ?", (hash(key),)).fetchone() is not None

    def add_one(self, *key: Hashable) -> None:
        self._run("INSERT INTO counts VALUES (?, 1) ON CONFLICT (key) DO UPDATE SET count = count + 1", (hash(key),))

    def take_one(self, *key: Hashable) -> bool:
        """Whether there was one left."""
        return self._run("UPDATE counts SET count = count - 1 WHERE key = ? AND count > 0", (hash(key),)).rowcount == 1

    def keep(self, key: Hashable, text: str) -> None:
        """A text that many keys have is stored once."""
        self._run("INSERT OR IGNORE INTO texts VALUES (?, ?)", (hash(text), _bytes(text)))
        self._run("INSERT OR REPLACE INTO counts VALUES (?, ?)", (hash(("text", key)), hash(text)))

    def kept(self, key: Hashable) -> str | None:
        query = "SELECT text FROM counts JOIN texts ON texts.key = count WHERE counts.key = ?"
        row = self._run(query, (hash(("text", key)),)).fetchone()
        return _text(row[0]) if row else None

    def note(self, kind: Kind, log: int, line: int, message: str) -> None:
        self._run("INSERT INTO notes VALUES (?, ?, ?, ?)", (kind, log, line, _bytes(_QUOTATION.sub(r"a \1 ", message))))

    def settle_strays(self, *, are_faults: bool) -> None:
        if are_faults:
            self._run("UPDATE notes SET kind = 'unreadable' WHERE kind = 'stray'")
        self._run("DELETE FROM notes WHERE kind = 'stray'")

    def forget(self, log: int) -> None:
        """Drops the notes on a file that proves to be no log."""
        self._run("DELETE FROM notes WHERE kind IN ('stray', 'unreadable') AND log = ?", (log,))

    def count(self, kind: Kind) -> int:
        count: int = self._run("SELECT count(*) FROM notes WHERE kind = ?", (kind,)).fetchone()[0]
        return count

    def notes(self, kind: Kind) -> Iterator[LogMessage]:
        rows = self._run("SELECT log, line, message FROM notes WHERE kind = ? ORDER BY log, line", (kind,))
        return (LogMessage(log, line, _text(message)) for log, line, message in rows)


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _text(data: bytes) -> str:
    return data.decode(errors="surrogatepass")
