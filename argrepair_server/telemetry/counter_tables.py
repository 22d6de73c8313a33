"""The tables of the counters file: `root`, and four with a row for a key and an hour."""

import os
import sqlite3
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .counter_key import OTHER, CallKey, CostKey, FateKey, FaultKey, Times
from .counts import Counts

MAX_DATED = 20_000
"""The rows with a date, in each table."""
MAX_UNDATED = 10_000
"""The rows of `calls` whose `period` is 0."""
_HOUR, _DAY = 3600, 86400

_Row = tuple[Any, ...]

_CALL = ", ".join(CallKey._fields)
_FATE = ", ".join(FateKey._fields)
_FAULT = ", ".join(FaultKey._fields)
_COST = ", ".join(CostKey._fields)
_KEYS = {
    table: f"{key}, period" for table, key in {"calls": _CALL, "fates": _FATE, "faults": _FAULT, "costs": _COST}.items()
}
_SUMMING = "DO UPDATE SET count = count + excluded.count, seen = max(seen, excluded.seen)"
_OR_ADD = {
    "calls": f"ON CONFLICT ({_KEYS['calls']}) {_SUMMING}",
    "fates": f"ON CONFLICT ({_KEYS['fates']}) {_SUMMING}",
    "costs": f"ON CONFLICT ({_KEYS['costs']}) {_SUMMING}",
    "faults": f"ON CONFLICT ({_KEYS['faults']}) {_SUMMING}, alone = alone + excluded.alone",
}


def create(database: sqlite3.Connection) -> None:
    """Makes the tables that the file lacks."""
    database.execute("CREATE TABLE IF NOT EXISTS root (path PRIMARY KEY) WITHOUT ROWID")
    for table in _KEYS:
        numbers = "count, alone, seen" if table == "faults" else "count, seen"
        columns = f"{_KEYS[table]}, {numbers}, PRIMARY KEY ({_KEYS[table]})"
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns}) WITHOUT ROWID")


def name_root(database: sqlite3.Connection, root: Path) -> None:
    database.execute("INSERT OR IGNORE INTO root VALUES (?)", [os.fsencode(root)])


def roots(database: sqlite3.Connection) -> list[Path]:
    return [Path(os.fsdecode(path)) for (path,) in _rows(database, "SELECT path FROM root", (bytes,))]


def migrate(database: sqlite3.Connection) -> None:
    """Moves the totals of formats 1 and 2 into `calls`. Raises ValueError for a row that no argrepair wrote.

    Both have every total in a table `counters`. Format 2 also has some of the same calls in `calls`.
    """
    key, types = "model, tool, status, shape", (str, str, str, str, int)
    in_calls = {
        row[:4]: row[4] for row in _rows(database, f"SELECT {key}, sum(count) FROM calls GROUP BY {key}", types)
    }
    for *total, count, seen in _rows(database, f"SELECT {key}, count, seen FROM counters", (*types, int)):
        if (rest := count - in_calls.get(tuple(total), 0)) > 0:
            _add(database, "calls", [(*CallKey(*total), 0, rest, seen)])
    database.execute("DROP TABLE counters")


def add(database: sqlite3.Connection, counts: Counts, now: int) -> None:
    """Adds to this hour's rows, and keeps the tables within their limits."""
    hour = now - now % _HOUR
    _add(database, "calls", [(*key, hour, count, now) for key, count in counts.calls.items()])
    _add(database, "faults", [(*key, hour, times.calls, times.alone, now) for key, times in counts.faults.items()])
    _add(database, "fates", [(*key, hour, count, now) for key, count in counts.fates.items()])
    _add(database, "costs", [(*key, hour, count, now) for key, count in counts.costs.items()])
    _make_room(database, "costs", f"{_COST}, period - period % {_DAY}, count, seen", now)
    _make_room(database, "fates", f"{_FATE}, period - period % {_DAY}, count, seen", now)
    _make_room(database, "faults", f"{_FAULT}, period - period % {_DAY}, count, alone, seen", now)
    # A call is never dropped, so that each status's total stays right. It loses its date first, and then its names.
    if rare := _make_room(database, "calls", f"{_CALL}, period - period % {_DAY}, count, seen", now):
        _add(database, "calls", [(*key, 0, count, seen) for *key, _, count, seen in rare])
        rare = _take_rarest(database, "calls", f"NOT period AND shape != '{OTHER}'", MAX_UNDATED, now)
        _add(database, "calls", [(*CallKey(*key).without_names(), 0, count, seen) for *key, _, count, seen in rare])


def _add(database: sqlite3.Connection, table: str, rows: Sequence[_Row]) -> None:
    if rows:
        database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))}) {_OR_ADD[table]}", rows)


def _size(database: sqlite3.Connection, table: str, where: str) -> int:
    return int(database.execute(f"SELECT count(*) FROM {table} WHERE {where}").fetchone()[0])


def _make_room(database: sqlite3.Connection, table: str, row_by_day: str, now: int) -> list[_Row]:
    """Frees a tenth of a full table, first by merging old hours into days. Returns the rows that had to go."""
    if _size(database, table, "period") <= MAX_DATED:
        return []
    old_hours = f"{table} WHERE period % {_DAY} AND period < {now - 2 * _DAY}"
    database.execute(f"INSERT INTO {table} SELECT {row_by_day} FROM {old_hours} {_OR_ADD[table]}")
    database.execute(f"DELETE FROM {old_hours}")
    return _take_rarest(database, table, "period", MAX_DATED * 9 // 10, now)


def _take_rarest(database: sqlite3.Connection, table: str, where: str, keep: int, now: int) -> list[_Row]:
    """Removes all but `keep` of these rows, the rarest for their age first. Returns their keys, `count` and `seen`."""
    excess, key = max(_size(database, table, where) - keep, 0), _KEYS[table]
    order = f"count * 1.0 / ({_DAY} + abs({now} - seen))"
    rows = database.execute(f"SELECT {key}, count, seen FROM {table} WHERE {where} ORDER BY {order} LIMIT {excess}")
    taken = rows.fetchall()
    database.executemany(f"DELETE FROM {table} WHERE {key.replace(',', ' = ? AND')} = ?", [row[:-2] for row in taken])
    return taken


def _rows(database: sqlite3.Connection, query: str, types: tuple[type, ...], **given: object) -> list[_Row]:
    found = database.execute(query, given).fetchall()
    if any(tuple(map(type, row)) != types for row in found):
        raise ValueError("a row is not a counter")
    return found


def select(database: sqlite3.Connection, tool: str | None, since: int | None, with_faults: bool) -> Counts:
    """Sums each key's rows. Raises ValueError for a row that no argrepair wrote."""
    counts, given = Counts(), {"tool": tool, "since": since or 0}
    of_tool = "" if tool is None else "WHERE tool = :tool"
    undated: Counter[CallKey] = Counter()
    sums = "sum(count * (period = 0)), sum(count * (period > 0 AND seen >= :since))"
    query = f"SELECT {_CALL}, {sums} FROM calls {of_tool} GROUP BY {_CALL}"
    for row in _rows(database, query, (str,) * 5 + (int,) * 3, **given):
        key = CallKey._make((*row[:5], bool(row[5])))
        undated[key], counts.calls[key] = row[6:]
    if since is None:
        counts.calls += undated
    else:
        counts.calls, counts.undated = +counts.calls, +undated
    query = f"SELECT {_FATE}, sum(count * (seen >= :since)) FROM fates {of_tool} GROUP BY {_FATE}"
    for row in _rows(database, query, (str, str, str, int, str, int), **given):
        counts.fates[FateKey._make((*row[:3], bool(row[3]), row[4]))] = row[5]
    counts.fates = +counts.fates
    if tool is None:
        query = f"SELECT {_COST}, sum(count * (seen >= :since)) FROM costs GROUP BY {_COST}"
        rows = _rows(database, query, (str, str, int), **given)
        counts.costs = Counter({CostKey(model, unit): count for model, unit, count in rows if count})
    if with_faults:
        sums = "sum(count * (seen >= :since)), sum(alone * (seen >= :since)), max(seen)"
        query = f"SELECT {_FAULT}, {sums} FROM faults {of_tool} GROUP BY {_FAULT}"
        for row in _rows(database, query, (str, str, str, int, *[str] * 4, int, str, str, *[int] * 4), **given):
            cells = (bool(cell) if isinstance(cell, int) else cell for cell in row[:-3])
            counts.faults[FaultKey._make(cells)] = Times(*row[-3:])
    return counts
