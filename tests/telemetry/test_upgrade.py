"""Counters that the releases wrote, in format 1, in format 2, or in both by turns."""

import contextlib
import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from collections import Counter

import pytest

from argrepair_server.telemetry import counter_file
from argrepair_server.telemetry.counter_key import CallKey
from argrepair_server.telemetry.counts import Counts
from tests.support.client import frame, message, run
from tests.support.released import FIRST, SECOND, released_command
from tests.telemetry.test_counters import COUNTED, make_calls, the_file

ONE_MORE = Counts({CallKey("big", "write", "clean", ""): 1})


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    return {commit: released_command(commit, tmp_path_factory.mktemp("released")) for commit in (FIRST, SECOND)}


@pytest.fixture(params=[[FIRST], [SECOND], [FIRST, SECOND, FIRST, SECOND]], ids="+".join)
def writers(request, spawn, releases):
    """The releases that have written the workspace's file, in turn."""
    for commit in request.param:
        server = spawn(command=releases[commit])
        make_calls(server)
        assert server.finish() == 0
    return request.param


def times(number):
    return [{**row, "count": number * row["count"]} for row in COUNTED]


def stats(root, *flags, **options):
    return json.loads(run("stats", "--json", "--root", root, *flags, **options).stdout)


def plus(counts, more):
    """What is expected of a file with `counts` once `more` calls have been added."""
    return Counts(counts.calls + Counter(dict.fromkeys(ONE_MORE.calls, more)), counts.faults)


def test_an_old_file_reads_as_the_last_release_read_it_before_and_after_its_migration(writers, root, state, releases):
    views = [(), ("--since", "1h")]
    expected = [stats(root, *flags, command=releases[SECOND]) for flags in views]
    assert expected[0]["counters"] == times(len(writers)) and ("faults" in expected[0]) == (SECOND in writers)
    assert expected[1].get("undated", 0) == 5 * writers.count(FIRST)
    before = the_file(state).read_bytes()
    assert [stats(root, *flags) for flags in views] == expected
    assert the_file(state).read_bytes() == before

    counter_file.add(the_file(state), Counts())
    assert [stats(root, *flags) for flags in views] == expected
    with contextlib.closing(sqlite3.connect(the_file(state))) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        assert tables == {"calls", "costs", "fates", "faults", "root"}


@pytest.mark.parametrize("commit", [FIRST, SECOND])
def test_a_release_that_still_runs_leaves_a_migrated_file_alone(spawn, root, state, releases, commit):
    old, new = spawn(command=releases[commit]), spawn()
    make_calls(old)
    assert old.request("repair/stats")["counters"] == times(1)
    make_calls(new)
    assert new.request("repair/stats")["counters"] == times(2)
    migrated = the_file(state).read_bytes()
    make_calls(old)
    assert "needs a later argrepair" in old.request("repair/stats")["warning"]
    assert (old.finish(), new.finish()) == (0, 0)
    assert the_file(state).read_bytes() == migrated and stats(root)["counters"] == times(2)


@pytest.mark.extended
def test_a_full_file_whose_rows_both_releases_folded_opens_whole(spawn, root, state, releases):
    for batch, commit in enumerate([SECOND, FIRST] * 4):
        server, names = spawn(command=releases[commit]), [f"t{batch}x{n}" for n in range(1500)]
        server.write(b"".join(frame(message("repair/toolCall", {"name": name})) for name in names))
        assert server.finish() == 0
    expected = stats(root, command=releases[SECOND])
    assert sum(row["count"] for row in expected["counters"]) == 12_000
    assert any(row["tool"] == "*" for row in expected["counters"])
    counter_file.add(the_file(state), Counts())
    assert stats(root) == expected


def test_a_row_that_no_release_wrote_stops_the_migration(spawn, state, releases):
    old = spawn(command=releases[FIRST])
    make_calls(old)
    old.finish()
    with contextlib.closing(sqlite3.connect(the_file(state))) as database, database:
        database.execute("UPDATE counters SET count = 'many' WHERE model = 'small'")
    before = the_file(state).read_bytes()
    with pytest.raises(counter_file.CounterError, match="is damaged"):
        counter_file.add(the_file(state), ONE_MORE)
    assert the_file(state).read_bytes() == before


PRELUDE = """
import itertools, os, pathlib, shutil, signal, sqlite3, sys
from argrepair_server.telemetry import counter_file
from argrepair_server.telemetry.counter_key import CallKey
from argrepair_server.telemetry.counts import Counts

counts = Counts({CallKey("big", "write", "clean", ""): 1})
"""

# It adds one call to each copy, and is killed before the first statement, then the second, until it gets through.
# With so small a cache, SQLite writes to the file before the commit.
KILLED_AT_EACH_STATEMENT = """
def connect(*arguments, real=sqlite3.connect, **options):
    database, statements = real(*arguments, **options), itertools.count()
    database.execute("PRAGMA cache_size = 1")
    database.set_trace_callback(lambda _: next(statements) == step and os.kill(os.getpid(), signal.SIGKILL))
    return database

sqlite3.connect = connect
for step in itertools.count():
    path = pathlib.Path(shutil.copy(sys.argv[1], f"{sys.argv[1]}.{step}"))
    if not os.fork():
        counter_file.add(path, counts)
        os._exit(0)
    print(path, status := os.wait()[1], flush=True)
    if status != signal.SIGKILL:
        break
"""

# For each copy, four processes wait at a pipe, then all read it and add one call.
ALL_AT_ONCE = """
counter_file._BUSY_SECONDS = 60
for step in range(5):
    path, (gate, opener) = pathlib.Path(shutil.copy(sys.argv[1], f"{sys.argv[1]}.{step}")), os.pipe()
    before = counter_file.load(path).calls.total()
    for _ in range(4):
        if not os.fork():
            os.read(gate, 1)
            assert 0 <= counter_file.load(path).calls.total() - before < 4
            counter_file.add(path, counts)
            os._exit(0)
    os.write(opener, b"open")
    print(path, sum(os.wait()[1] for _ in range(4)), flush=True)
"""


def copies_after(script, path, folder):
    """Runs the script, and gives each copy of the file that it made, with the status of the processes that used it."""
    output = subprocess.check_output([sys.executable, "-c", PRELUDE + script, shutil.copy(path, folder)], text=True)
    return [(folder / name, int(status)) for name, status in map(str.split, output.splitlines())]


def test_a_kill_at_any_point_of_the_migration_loses_and_doubles_nothing(writers, state, tmp_path):
    before = counter_file.load(the_file(state))
    *killed, (finished, status) = copies_after(KILLED_AT_EACH_STATEMENT, the_file(state), tmp_path)
    assert len(killed) > 10 and {status for _, status in killed} == {signal.SIGKILL} and status == 0
    assert list(tmp_path.glob("*-journal"))
    assert counter_file.load(finished) == plus(before, 1)
    for path, _ in killed:
        assert counter_file.load(path) == before
        counter_file.add(path, ONE_MORE)
        assert counter_file.load(path) == plus(before, 1)


def test_processes_that_open_an_old_file_at_once_migrate_it_once(writers, state, tmp_path):
    expected = plus(counter_file.load(the_file(state)), 4)
    copies = copies_after(ALL_AT_ONCE, the_file(state), tmp_path)
    assert [(counter_file.load(path), status) for path, status in copies] == [(expected, 0)] * 5
