"""The tables of the counters file.

Format 2 is format 1 with two more tables. `counters` still holds every total, so a server that knows only format 1
goes on adding to it and reading it. `calls` breaks those totals down, and whatever of a total it does not account
for was counted in format 1. Nothing is ever moved between them, so nothing can be lost or counted twice.
"""

import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from .counter_key import OTHER, CallKey, FaultKey, Key, Times, overflow
from .counts import Counts

MAX_DATED = 20_000
"""In each of `calls` and `faults`."""
_HOUR, _DAY = 3600, 86400

_Row = tuple[Any, ...]

_KEY = "model, tool, status, shape"
_CALL = ", ".join(CallKey._fields)
_FAULT = ", ".join(FaultKey._fields)
_SUMMING = "DO UPDATE SET count = count + excluded.count, seen = max(seen, excluded.seen)"
_OR_ADD = {
    "counters": f"ON CONFLICT ({_KEY}) {_SUMMING}",
    "calls": f"ON CONFLICT ({_CALL}, period) {_SUMMING}",
    "faults": f"ON CONFLICT ({_FAULT}, period) {_SUMMING}, alone = alone + excluded.alone",
}
_OF_OLD = "(model, tool, status, shape) = (old.model, old.tool, old.status, old.shape)"

FORMAT_1 = """
CREATE TABLE counters (
    model TEXT NOT NULL, tool TEXT NOT NULL, status TEXT NOT NULL, shape TEXT NOT NULL,
    count INTEGER NOT NULL, seen INTEGER NOT NULL,
    PRIMARY KEY (model, tool, status, shape)
) WITHOUT ROWID
"""
_FORMAT_2 = (
    f"CREATE TABLE calls ({_CALL}, period, count, seen, PRIMARY KEY ({_CALL}, period)) WITHOUT ROWID",
    f"CREATE TABLE faults ({_FAULT}, period, count, alone, seen, PRIMARY KEY ({_FAULT}, period)) WITHOUT ROWID",
    # A trigger, because a format 1 server also folds totals into `*`, and knows nothing of `calls`.
    f"""CREATE TRIGGER fold_calls AFTER DELETE ON counters BEGIN
        INSERT INTO calls SELECT '*', '*', status, '*', '', is_observed, period, count, seen FROM calls
            WHERE {_OF_OLD} {_OR_ADD["calls"]};
        DELETE FROM calls WHERE {_OF_OLD};
    END""",
)


def is_format_2(database: sqlite3.Connection) -> bool:
    return bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = 'calls'").fetchone())


def upgrade(database: sqlite3.Connection) -> None:
    for statement in _FORMAT_2:
        database.execute(statement)


def add_totals(database: sqlite3.Connection, totals: Mapping[Key, int], now: int, limit: int) -> None:
    _add(database, "counters", [(*key, count, now) for key, count in totals.items()])
    if (excess := _size(database, "counters") - limit) > 0:
        # The stalest and rarest are folded into one row a status.
        stalest = f"SELECT {_KEY}, count FROM counters WHERE shape != ? ORDER BY seen / {_DAY}, count, seen LIMIT ?"
        stale = database.execute(stalest, (OTHER, excess + 3)).fetchall()
        _remove(database, "counters", _KEY, [row[:4] for row in stale])
        _add(database, "counters", [(*overflow(row[:4]), row[4], now) for row in stale])


def add_details(database: sqlite3.Connection, counts: Counts, now: int) -> None:
    hour = now - now % _HOUR
    _add(database, "calls", [(*key, hour, count, now) for key, count in counts.calls.items()])
    _add(database, "faults", [(*key, hour, times.calls, times.alone, now) for key, times in counts.faults.items()])
    _make_room(database, "faults", _FAULT, "count, alone, seen", now)
    if taken := _make_room(database, "calls", _CALL, "count, seen", now):
        # They lose only their date. Servers' names are the one part of a key that `counters` does not bound.
        is_full = _size(database, "calls WHERE NOT period") > MAX_DATED
        undated = [
            (*total, OTHER if server and is_full else server, is_observed, 0, count, 0)
            for *total, server, is_observed, _, count in taken
        ]
        _add(database, "calls", undated)


def _add(database: sqlite3.Connection, table: str, rows: Sequence[_Row]) -> None:
    if rows:
        database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))}) {_OR_ADD[table]}", rows)


def _remove(database: sqlite3.Connection, table: str, columns: str, keys: Sequence[_Row]) -> None:
    database.executemany(f"DELETE FROM {table} WHERE {columns.replace(',', ' = ? AND')} = ?", keys)


def _size(database: sqlite3.Connection, rows: str) -> int:
    return int(database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])


def _make_room(database: sqlite3.Connection, table: str, key: str, numbers: str, now: int) -> list[_Row]:
    """Frees a tenth of a full table. Returns the key, period and count of each row that had to go."""
    dated = f"{table} WHERE period"
    if _size(database, dated) <= MAX_DATED:
        return []
    old_hours = f"{table} WHERE period % {_DAY} AND period < {now - 2 * _DAY}"
    by_day = f"SELECT {key}, period - period % {_DAY}, {numbers} FROM {old_hours}"
    database.execute(f"INSERT INTO {table} {by_day} {_OR_ADD[table]}")
    database.execute(f"DELETE FROM {old_hours}")
    excess = max(_size(database, dated) - MAX_DATED * 9 // 10, 0)
    calls_for_its_age = f"count * 1.0 / ({_DAY} + abs({now} - seen))"
    least = f"SELECT {key}, period, count FROM {dated} ORDER BY {calls_for_its_age} LIMIT {excess}"
    rows = database.execute(least).fetchall()
    _remove(database, table, f"{key}, period", [row[:-1] for row in rows])
    return rows


def select(database: sqlite3.Connection, tool: str | None, since: int | None, with_faults: bool) -> Counts:
    """Raises ValueError for a row that no argrepair wrote."""
    counts, given = Counts(), {"tool": tool, "since": since or 0}
    of_tool = "" if tool is None else "WHERE tool = :tool"

    def rows(query: str, *types: type) -> list[_Row]:
        found = database.execute(query, given).fetchall()
        if any(tuple(map(type, row)) != types for row in found):
            raise ValueError("a row is not a counter")
        return found

    totals = rows(f"SELECT {_KEY}, count FROM counters {of_tool}", *[str] * 4, int)
    rest: Counter[Key] = Counter({row[:4]: row[4] for row in totals})
    undated: Counter[CallKey] = Counter()
    if is_format_2(database):
        sums = "sum(count), sum(count * (period = 0)), sum(count * (period > 0 AND seen >= :since))"
        query = f"SELECT {_CALL}, {sums} FROM calls {of_tool} GROUP BY {_CALL}"
        for row in rows(query, *[str] * 5, *[int] * 4):
            key = CallKey._make((*row[:5], bool(row[5])))
            rest[key.total] -= row[6]
            undated[key], counts.calls[key] = row[7:]
        sums = "sum(count * (seen >= :since)), sum(alone * (seen >= :since)), max(seen)"
        query = f"SELECT {_FAULT}, {sums} FROM faults {of_tool} GROUP BY {_FAULT}"
        for row in rows(query, str, str, str, int, *[str] * 4, int, str, str, *[int] * 4) if with_faults else ():
            cells = (bool(cell) if isinstance(cell, int) else cell for cell in row[:-3])
            counts.faults[FaultKey._make(cells)] = Times(*row[-3:])
    undated.update({CallKey(*key): count for key, count in (+rest).items()})
    if since is None:
        counts.calls += undated
    else:
        counts.calls, counts.undated = +counts.calls, +undated
    return counts
