"""From format 1, with files and servers of the release that had it."""

import json
import shutil
import signal
import subprocess
import sys

import pytest

from argrepair_server.telemetry import counter_file
from argrepair_server.telemetry.counter_key import CallKey
from argrepair_server.telemetry.counts import Counts
from tests.support.client import frame, message, run
from tests.support.released import released_command
from tests.support.tools import WRITE
from tests.telemetry.test_counters import COUNTED, make_calls, the_file


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return released_command(tmp_path_factory.mktemp("released"))


def times(number):
    return [{**row, "count": number * row["count"]} for row in COUNTED]


def test_a_released_server_goes_on_counting_through_the_upgrade(spawn, root, state, released):
    old = spawn(command=released)
    make_calls(old)
    assert old.request("repair/stats") == {"counters": COUNTED}
    before = the_file(state).read_bytes()
    assert "unknown-key" in run("stats", "--root", root).stdout and the_file(state).read_bytes() == before

    make_calls(old)
    new = spawn()
    for _ in range(10):
        for server in (new, old):
            make_calls(server)
            assert "warning" not in server.request("repair/stats")
    assert old.request("repair/stats") == {"counters": times(22)}
    make_calls(old)
    assert (old.finish(), old.process.stderr.read(), new.finish()) == (0, b"", 0)
    assert not (state / "argrepair.log").exists()

    whole, dated = (
        json.loads(run("stats", "--json", "--root", root, *more).stdout) for more in ((), ("--since", "1h"))
    )
    assert whole["counters"] == times(23)
    assert (dated["counters"], dated["undated"]) == (times(10), 13 * 5)
    assert [(row["path"], row["count"]) for row in whole["advice"]] == [("/mode", 10), ("/file", 10)]


def test_what_a_released_server_folds_away_is_counted_once(spawn, state, released):
    old = spawn(command=released)
    old.register(WRITE)
    old.call("write", {})
    old.request("repair/stats")
    observed = Counts(
        {CallKey("m", f"t{n}", "unrepairable", "x", "s", True): 1 for n in range(counter_file.MAX_ROWS - 1)}
    )
    counter_file.add(the_file(state), observed.totals(), observed)
    old.write(b"".join(frame(message("repair/toolCall", {"name": f"z{n}"})) for n in range(50)))
    assert sum(row["count"] for row in old.request("repair/stats")["counters"]) == counter_file.MAX_ROWS + 50
    counts = counter_file.load(the_file(state))
    assert counts.calls.total() == counter_file.MAX_ROWS + 50
    assert counts.totals(only_observed=True).total() == counter_file.MAX_ROWS - 1
    assert counts.calls[CallKey("*", "*", "unrepairable", "*", "", True)]


# It adds one call to each file, and is killed before the first statement, then the second, until it gets through.
# With so small a cache, SQLite writes to the file before the commit.
KILLED_AT_EACH_STATEMENT = """
import itertools, os, pathlib, shutil, signal, sqlite3, sys
from argrepair_server.telemetry import counter_file
from argrepair_server.telemetry.counter_key import CallKey
from argrepair_server.telemetry.counts import Counts

def connect(*arguments, real=sqlite3.connect, **options):
    database, statements = real(*arguments, **options), itertools.count()
    database.execute("PRAGMA cache_size = 1")
    database.set_trace_callback(lambda _: next(statements) == step and os.kill(os.getpid(), signal.SIGKILL))
    return database

sqlite3.connect, counts = connect, Counts({CallKey("big", "write", "clean", ""): 1})
for step in itertools.count():
    path = pathlib.Path(shutil.copy(sys.argv[1], f"{sys.argv[1]}.{step}"))
    if not os.fork():
        counter_file.add(path, counts.totals(), counts)
        os._exit(0)
    print(path, status := os.wait()[1], flush=True)
    if status != signal.SIGKILL:
        break
"""


def test_a_kill_at_any_point_of_the_upgrade_loses_and_doubles_nothing(spawn, state, released, tmp_path):
    old = spawn(command=released)
    make_calls(old)
    old.finish()
    before, key = counter_file.read(the_file(state)), ("big", "write", "clean", "")
    command = [sys.executable, "-c", KILLED_AT_EACH_STATEMENT, shutil.copy(the_file(state), tmp_path / "old")]
    *killed, finished = map(str.split, subprocess.check_output(command, text=True).splitlines())
    assert len(killed) > 10 and {status for _, status in killed} == {str(int(signal.SIGKILL))} and finished[1] == "0"
    assert list(tmp_path.glob("*-journal"))
    assert counter_file.read(tmp_path / finished[0]) == {**before, key: 3}
    for name, _ in killed:
        assert counter_file.read(tmp_path / name) == before
        counter_file.add(tmp_path / name, {key: 1})
        assert counter_file.read(tmp_path / name) == {**before, key: 3}
