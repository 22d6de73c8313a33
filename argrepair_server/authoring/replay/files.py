"""Finding logs in folders, and opening one: plain, compressed, or opencode's database."""

import contextlib
import gzip
import io
import itertools
import os
import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .records import Record, read_record, records

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".log", ".db")
_OPENCODE = """
    SELECT message.id, message.data, part.data FROM message JOIN part ON part.message_id = message.id
    ORDER BY message.session_id, message.time_created, message.id, part.id
"""


class Log(NamedTuple):
    name: str
    size: int = 0
    is_named: bool = True
    """False for one that was found in a folder, and so need not be a log."""


def find_logs(names: list[str]) -> list[Log]:
    """Lists each named file, and the files under each folder that may be logs. Raises OSError."""
    logs: dict[str, Log] = {}
    for name in names:
        if name == "-" or not os.path.isdir(name):
            logs[name] = Log(name, 0 if name == "-" else os.stat(name).st_size)
            continue
        paths = sorted(path for path in _walk(name) if path.lower().removesuffix(".gz").endswith(_SUFFIXES))
        if not paths:
            raise OSError(0, f"it holds no file that ends in {', '.join(_SUFFIXES)}, with or without .gz", name)
        for path in paths:
            logs.setdefault(path, Log(path, os.stat(path).st_size, is_named=False))
    return list(logs.values())


def _walk(top: str) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise error

    for folder, inner, names in os.walk(top, onerror=fail):
        inner[:] = [name for name in inner if name not in ("node_modules", ".git")]
        yield from filter(os.path.isfile, (os.path.join(folder, name) for name in names))


def records_of(name: str, file: io.BufferedReader) -> Iterator[Record]:
    """Yields a log's records. Its first bytes show what kind of file it is."""
    start = file.peek(16)
    if start.startswith(b"SQLite format 3\0"):
        try:
            yield from _of_opencode(name)
        except sqlite3.Error as error:
            yield Record(1, "", fault=f"this database cannot be read as opencode's: {error}")
    elif start.startswith(b"\x1f\x8b"):
        unpacked, line = _Unpacked(file), 0
        for record in records(io.BufferedReader(unpacked)):
            line = record.line
            yield record
        if unpacked.is_damaged:
            yield Record(line + 1, "", fault="the compressed data is damaged or cut short, so the rest is not read")
    else:
        yield from records(file)


class _Unpacked(io.RawIOBase):
    """A gzip file that ends where it is damaged, so that all before that is still read."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file, self.is_damaged = gzip.GzipFile(fileobj=file), False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        try:
            return 0 if self.is_damaged else self._file.readinto1(buffer)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            self.is_damaged = True
            return 0


def _of_opencode(name: str) -> Iterator[Record]:
    """Yields each message with its parts, as `opencode export` prints them. Its number stands for a line."""
    with contextlib.closing(sqlite3.connect(f"{Path(name).absolute().as_uri()}?mode=ro", uri=True)) as database:
        messages = itertools.groupby(database.execute(_OPENCODE), lambda row: row[:2])
        for number, ((id, info), rows) in enumerate(messages, 1):
            record = read_record(number, f'{{"info": {info}, "parts": [{", ".join(str(row[2]) for row in rows)}]}}')
            if record.value and isinstance(record.value["info"], dict):
                record.value["info"]["id"] = id
            yield record
