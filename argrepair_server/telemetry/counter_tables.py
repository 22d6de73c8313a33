"""The tables of the counters file.

Format 2 is format 1 with two more tables. `counters` still holds every total, so a server that knows only format 1
goes on adding to it and reading it. `calls` breaks those totals down, and whatever of a total it does not account
for was counted in format 1. Nothing is ever moved between them, so nothing can be lost or counted twice.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping

from .counter_key import OTHER, CallKey, FaultKey, Key, Times, overflow
from .counts import Counts

MAX_DATED = 20_000
"""In each of `calls` and `faults`."""
_HOUR, _DAY = 3600, 86400

_KEY = "model, tool, status, shape"
_IS_KEY = "model = ? AND tool = ? AND status = ? AND shape = ?"
_CALL = ", ".join(CallKey._fields)
_FAULT = ", ".join(FaultKey._fields)
_ADDING = "ON CONFLICT DO UPDATE SET count = count + excluded.count, seen = max(seen, excluded.seen)"
_ADDING_FAULTS = f"{_ADDING}, alone = alone + excluded.alone"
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
            WHERE {_OF_OLD} {_ADDING};
        DELETE FROM calls WHERE {_OF_OLD};
    END""",
)


def is_format_2(database: sqlite3.Connection) -> bool:
    return bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = 'calls'").fetchone())


def upgrade(database: sqlite3.Connection) -> None:
    for statement in _FORMAT_2:
        database.execute(statement)


def add_totals(database: sqlite3.Connection, totals: Mapping[Key, int], now: int, limit: int) -> None:
    add = f"INSERT INTO counters VALUES (?, ?, ?, ?, ?, ?) {_ADDING}"
    database.executemany(add, [(*key, count, now) for key, count in totals.items()])
    if (excess := _size(database, "counters") - limit) > 0:
        # The stalest and rarest are folded into one row a status.
        stalest = f"SELECT {_KEY}, count FROM counters WHERE shape != ? ORDER BY seen / {_DAY}, count, seen LIMIT ?"
        stale = database.execute(stalest, (OTHER, excess + 3)).fetchall()
        database.executemany(f"DELETE FROM counters WHERE {_IS_KEY}", [row[:4] for row in stale])
        database.executemany(add, [(*overflow(row[:4]), row[4], now) for row in stale])


def add_details(database: sqlite3.Connection, counts: Counts, now: int) -> None:
    hour = now - now % _HOUR
    _add_calls(database, [(*key, hour, count, now) for key, count in counts.calls.items()])
    marks = ", ".join("?" * (len(FaultKey._fields) + 4))
    rows = [(*key, hour, times.calls, times.alone, now) for key, times in counts.faults.items()]
    database.executemany(f"INSERT INTO faults VALUES ({marks}) {_ADDING_FAULTS}", rows)
    if _size(database, "calls WHERE period") > MAX_DATED:
        _merge_hours(database, "calls", f"{_CALL}, period - period % {_DAY}, count, seen", _ADDING, now)
        undated = _take_least(database, "calls", _CALL, now)
        # Servers' names are the one part of a key that `counters` does not bound.
        is_full = _size(database, "calls WHERE NOT period") > MAX_DATED
        _add_calls(
            database, [(*row[:4], row[4] and (OTHER if is_full else row[4]), row[5], 0, row[7], 0) for row in undated]
        )
    if _size(database, "faults") > MAX_DATED:
        _merge_hours(database, "faults", f"{_FAULT}, period - period % {_DAY}, count, alone, seen", _ADDING_FAULTS, now)
        _take_least(database, "faults", _FAULT, now)


def _add_calls(database: sqlite3.Connection, rows: Iterable[tuple[object, ...]]) -> None:
    database.executemany(f"INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) {_ADDING}", rows)


def _size(database: sqlite3.Connection, rows: str) -> int:
    return int(database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])


def _merge_hours(database: sqlite3.Connection, table: str, by_day: str, adding: str, now: int) -> None:
    """Those more than two days old, into days."""
    old = f"{table} WHERE period % {_DAY} AND period < {now - 2 * _DAY}"
    database.execute(f"INSERT INTO {table} SELECT {by_day} FROM {old} {adding}")
    database.execute(f"DELETE FROM {old}")


def _take_least(database: sqlite3.Connection, table: str, key: str, now: int) -> list[tuple[object, ...]]:
    """Removes dated rows until a tenth of the room is free, those with the fewest calls for their age first."""
    excess = max(_size(database, f"{table} WHERE period") - MAX_DATED * 9 // 10, 0)
    weight = f"count * 1.0 / ({_DAY} + abs({now} - seen))"
    least = f"SELECT {key}, period FROM {table} WHERE period ORDER BY {weight} LIMIT {excess}"
    return database.execute(f"DELETE FROM {table} WHERE ({key}, period) IN ({least}) RETURNING *").fetchall()


def select(database: sqlite3.Connection, tool: str | None, since: int | None) -> Counts:
    """Raises ValueError for a row that no argrepair wrote."""
    counts, given = Counts(), {"tool": tool, "since": since or 0}
    of_tool = "" if tool is None else "WHERE tool = :tool"

    def rows(query: str, *types: type) -> list[tuple]:  # type: ignore[type-arg]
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
        for row in rows(query, str, str, str, int, *[str] * 4, int, str, str, *[int] * 4):
            cells = (bool(cell) if isinstance(cell, int) else cell for cell in row[:-3])
            counts.faults[FaultKey._make(cells)] = Times(*row[-3:])
    undated.update({CallKey(*key): count for key, count in (+rest).items()})
    if since is None:
        counts.calls += undated
    else:
        counts.calls, counts.undated = +counts.calls, +undated
    return counts
