"""Folders, compressed files, unknown formats, and records that would take too much memory."""

import gzip
import json
import sqlite3
import subprocess
import sys

import pytest

from argrepair_server.authoring.replay import records
from argrepair_server.cli import main
from tests.authoring.replay.support import ASK, CHAT_TOOL, CLEAN, as_lines, chat_message, chat_request, random_id


def request(number):
    return chat_request(ASK, chat_message((random_id(number), CLEAN)))


def log(*numbers):
    return as_lines(*map(request, numbers)).encode()


def test_a_folder_is_read_at_every_depth_and_what_is_no_log_is_named(replay, root):
    files = {"a.jsonl": log(1), "s/subagents/b.jsonl.gz": gzip.compress(log(2)), "notes.md": log(3)}
    files |= {"package.json": b'{"name": "edit"}', "debug.log": b"started\n"}
    for name, content in files.items():
        (root / "logs" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "logs" / name).write_bytes(content)
    sqlite3.connect(root / "logs/other.db").executescript("CREATE TABLE t (a)").connection.close()
    done = replay(flags=[str(root / "logs"), str(root / "logs/a.jsonl")])
    assert (done.status, done["calls"]) == (0, 2)
    assert done["passedOver"] == [str(root / "logs" / name) for name in ("debug.log", "other.db", "package.json")]


@pytest.mark.parametrize(("name", "said"), [("a.txt", "holds no file that ends in"), ("a.json", "no file is in a")])
def test_a_folder_without_a_log_is_an_error(root, capsys, name, said):
    (root / name).write_text("{}")
    assert main(["replay", "--root", str(root), str(root)]) == 2 and said in capsys.readouterr().err


def test_a_cut_archive_gives_what_it_has(replay):
    done = replay(gzip.compress(log(1)) + gzip.compress(log(2))[:-20], log(3))
    assert (done.status, done["calls"]) == (2, 2) and "compressed data is damaged" in done.stderr


@pytest.mark.parametrize(
    "record",
    [
        {"event": "step", "action": {"tool": "edit"}},
        {"role": "assistant", "content": [{"type": "tool-call", "toolName": "edit", "input": CLEAN}]},
        {"messages": [ASK, {"role": "assistant", "content": "", "toolInvocations": [{"toolName": "edit"}]}]},
    ],
)
def test_an_unknown_format_is_named_once(replay, record):
    done = replay([record] * 3)
    assert (done.status, done.damaged) == (2, [1]) and "a format that replay does not know" in done.stderr


def test_a_log_without_calls_says_so(root, capsys):
    (root / "log").write_text(as_lines(chat_request(ASK, {"role": "assistant", "content": "No.", "tool_calls": []})))
    assert main(["replay", "--root", str(root), str(root / "log")]) == 0
    assert capsys.readouterr().out == "No tool call was found in 1 log.\n"


def test_anthropics_batch_body(replay):
    body = {"requests": [{"custom_id": id, "params": request(number)} for number, id in enumerate("ab")]}
    reply = {"type": "message", "role": "assistant", "stop_reason": "tool_use"}
    reply["content"] = [{"type": "tool_use", "id": "t", "name": "edit", "input": {}}]
    done = replay(json.dumps(body, indent=2), [{"custom_id": "a", "result": {"type": "succeeded", "message": reply}}])
    assert (done.status, done.counts) == (0, (2, 0, 1))


EMPTIES = "[]," * 2000


@pytest.mark.parametrize(
    "line",
    [
        f'{{"messages": [{EMPTIES}[]]}}',
        EMPTIES,
        f'[{{"a": [{EMPTIES}[]]}}]',
        json.dumps({"request": f"[{EMPTIES}[]]"}),
        json.dumps({"context": {"span_id": "1"}, "attributes": {"gen_ai.input.messages": f"[{EMPTIES}[]]"}}),
    ],
    ids=["a record", "no JSON", "an item", "a body as text", "an attribute"],
)
def test_too_many_values_cost_only_their_record(replay, monkeypatch, line):
    monkeypatch.setattr(records, "MAX_VALUES", 1000)
    monkeypatch.setattr(records, "_PIECE", 500)
    in_a_string = chat_request({"role": "user", "content": EMPTIES}, chat_message(("c", CLEAN)))
    done = replay(f"{line}\n{as_lines(in_a_string)}", tools=[CHAT_TOOL])
    assert (done.status, done.damaged, done["calls"]) == (2, [1], 1)
    assert "values for one record" in done.stderr or "too large" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_sixty_megabytes_of_empty_arrays_are_refused_within_a_gigabyte(root):
    import resource

    (root / "log").write_text(f'{{"messages": [{"[]," * 20_000_000}[]]}}\n')
    done = subprocess.run(
        [sys.executable, "-m", "argrepair_server", "replay", "--root", root, root / "log"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2 and "line 1: it has more than the limit of 2,000,000 values" in done.stderr
