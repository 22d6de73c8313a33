import contextlib
import json
import os
import signal
import sqlite3
import subprocess
import sys

import pytest

from argrepair_server.telemetry import counter_file, counter_tables, counters
from argrepair_server.telemetry.counter_key import CallKey
from argrepair_server.telemetry.counts import Counts
from tests.support.client import eventually, frame, message, patched, run
from tests.support.tools import WRITE
from tests.support.users import AS_UNPRIVILEGED

CALLS = [
    ({"path": "a"}, "big"),
    ({"path": "a"}, "big"),
    ("{file: 'a'}", "big"),
    ({"path": "a", "mode": 1}, "small"),
    ({"path": "a"}, None),
]
COUNTED = [
    {"model": None, "tool": "write", "status": "clean", "shape": "", "count": 1},
    {"model": "big", "tool": "write", "status": "clean", "shape": "", "count": 2},
    {"model": "big", "tool": "write", "status": "repaired", "shape": "key-alias,relaxed-json", "count": 1},
    {"model": "small", "tool": "write", "status": "unrepairable", "shape": "unknown-key", "count": 1},
]


def make_calls(server):
    server.register(WRITE)
    statuses = [server.call("write", arguments, model=model)["status"] for arguments, model in CALLS]
    assert statuses == ["clean", "clean", "repaired", "unrepairable", "clean"]


def saved(root):
    return json.loads(run("stats", "--json", "--root", root).stdout)["counters"]


def the_file(state):
    (path,) = state.glob("counters/*.sqlite")
    return path


def test_counts_add_up_across_servers_and_stay_in_their_workspace(spawn, root, open_folder):
    first, second = spawn(), spawn()
    make_calls(first)
    assert first.request("repair/stats")["counters"] == COUNTED
    make_calls(second)
    second.process.send_signal(signal.SIGTERM)
    assert (first.finish(), second.process.wait(60)) == (0, 143)
    assert saved(root) == [{**row, "count": 2 * row["count"]} for row in COUNTED]
    assert saved(open_folder) == []


def test_counts_are_saved_while_the_server_runs(server, root):
    make_calls(server)
    eventually(lambda: saved(root) == COUNTED)


def test_stats_shows_the_worst_first_with_rates_and_bars(server, root):
    assert "No calls" in run("stats", "--root", root).stdout
    make_calls(server)
    server.finish()
    lines = [line.split() for line in run("stats", "--root", root).stdout.splitlines() if "write" in line]
    assert lines[0] == ["write", "small", "1", "100%", "0%", "█" * 12, "unknown-key"]
    assert lines[1] == ["write", "big", "3", "0%", "33%", "▒" * 4 + "·" * 8, "key-alias"]
    assert "####" in run("stats", "--root", root, env={**os.environ, "PYTHONIOENCODING": "ascii"}).stdout


def test_telemetry_false_writes_nothing(spawn, root, state):
    (root / "argrepair.json5").write_text("{telemetry: false}")
    server = spawn()
    make_calls(server)
    assert server.request("repair/stats") == {"counters": []}
    assert server.finish() == 0 and list(state.iterdir()) == []


def test_a_file_of_format_1_opens_whole(tmp_path):
    """This is the released format: the test must pass, as it stands, in every later version."""
    with contextlib.closing(sqlite3.connect(tmp_path / "old")) as database:
        database.executescript("""
            PRAGMA application_id = 1095911250; PRAGMA user_version = 1;
            CREATE TABLE counters (model TEXT NOT NULL, tool TEXT NOT NULL, status TEXT NOT NULL, shape TEXT NOT NULL,
                count INTEGER NOT NULL, seen INTEGER NOT NULL, PRIMARY KEY (model, tool, status, shape)) WITHOUT ROWID;
            INSERT INTO counters VALUES ('m', 't', 'clean', '', 5, 1790000000);
        """)
    counter_file.add(tmp_path / "old", Counts({CallKey("m", "t", "clean", ""): 1}))
    assert counter_file.load(tmp_path / "old").totals() == {("m", "t", "clean", ""): 6}


def later_format(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA user_version = {counter_file.FORMAT + 1}")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda path: path.write_bytes(b"not a database" * 100), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:4096] + b"\xff" * 4096), "is damaged"),
        (later_format, "needs a later argrepair"),
    ],
    ids=["junk", "bad-page", "later-format"],
)
def test_a_file_that_cannot_be_used_is_left_alone_and_stops_no_repair(spawn, root, state, damage, words):
    earlier = spawn()
    make_calls(earlier)
    earlier.finish()
    damage(path := the_file(state))
    before = path.read_bytes()
    server = spawn()
    make_calls(server)
    report = server.request("repair/stats")
    assert report["counters"] == COUNTED and words in report["warning"]
    done = run("stats", "--root", root)
    assert done.returncode == 1 and words in done.stderr
    assert path.read_bytes() == before
    path.unlink()
    eventually(lambda: saved(root) == COUNTED)


@pytest.mark.parametrize("flags", [(), ("--shared",)])
@pytest.mark.extended
def test_a_read_only_state_folder_stops_no_repair(spawn, open_folder, flags):
    (open_folder / "state").mkdir(mode=0o555)
    env = {**os.environ, "ARGREPAIR_STATE_DIR": str(open_folder / "state")}
    server = spawn(*flags, "--root", str(open_folder), command=patched(AS_UNPRIVILEGED), env=env, cwd="/")
    make_calls(server)
    report = server.request("repair/stats")
    assert report["counters"] == COUNTED and "in memory only" in report["warning"]
    assert server.finish() == 0
    said = server.process.stderr.read().decode()
    assert "Permission denied" in said and ("serving in this process" in said) == bool(flags)


@pytest.mark.extended
def test_ever_new_names_fill_neither_memory_nor_the_file_and_the_total_stays_right(tmp_path, spawn, monkeypatch):
    server, calls = spawn(), 3 * counters.MAX_IN_MEMORY
    params = ({"name": f"tool{index}", "model": f"m{index}\ud83d"} for index in range(calls))
    server.write(b"".join(frame(message("repair/toolCall", call)) for call in params))
    assert sum(row["count"] for row in server.request("repair/stats")["counters"]) == calls

    monkeypatch.setattr(counter_tables, "MAX_DATED", 30)
    monkeypatch.setattr(counter_tables, "MAX_UNDATED", 19)
    counter_file.add(tmp_path / "file", Counts({CallKey("m", "usual", "clean", ""): 1000}))
    for batch in range(5):
        rare = {CallKey("m", f"t{n}", "unrepairable", "x", f"s{batch}"): 1 for n in range(40)}
        counter_file.add(tmp_path / "file", Counts(rare))
    counts = counter_file.load(tmp_path / "file").calls
    assert len(counts) <= 50 and counts.total() == 1200 and counts[CallKey("m", "usual", "clean", "")] == 1000


def test_the_file_survives_kills_in_the_middle_of_writing(tmp_path):
    code = """
import pathlib, sys
from argrepair_server.telemetry import counter_file, counter_key, counts
calls = {counter_key.CallKey("m", str(n), "clean", ""): 1 for n in range(2000)}
for _ in range(10_000):
    counter_file.add(pathlib.Path(sys.argv[1]), counts.Counts(calls))
    print(flush=True)"""
    for writes in range(1, 6):
        with subprocess.Popen([sys.executable, "-c", code, tmp_path / "file"], stdout=subprocess.PIPE) as writer:
            writer.stdout.read(writes)
            eventually(lambda: (tmp_path / "file-journal").exists())
            writer.kill()
        counts = counter_file.load(tmp_path / "file").totals()
        assert len(counts) == 2000 and len(set(counts.values())) == 1
