"""`stats`, on what real servers counted."""

import json
import os
import sys
import time

import pytest

from argrepair_server.authoring.report.summary import saved_report
from argrepair_server.cli import stats as command
from argrepair_server.cli.parser import make_parser
from argrepair_server.system.environment import Root
from argrepair_server.telemetry import counter_file
from argrepair_server.workspace.workspace import Workspace
from tests.authoring.report.calls import BASH, counts_of
from tests.support.client import Client, run
from tests.support.released import FIRST, released_command
from tests.support.tools import PROJECT, tool
from tests.telemetry.test_counters import make_calls

SECRET = "hunter2"


@pytest.fixture
def stats(root, capsys):
    """In this process, which saves starting one for each question."""

    def stats(*flags):
        assert command.run(make_parser().parse_args(["stats", "--root", str(root), *flags])) == 0
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in flags else " ".join(printed.split())

    return stats


@pytest.fixture
def save(root, monkeypatch):
    def save(counts, seconds_ago=0):
        then = time.time() - seconds_ago
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: then)
            counter_file.add(Workspace(Root(root)).counters.path, counts)

    return save


def test_it_names_keywords_and_keys_and_its_alias_repairs_the_call(spawn, root, state, stats):
    server = spawn("--shared")
    server.register(BASH)
    for wrong in ({"level": SECRET}, {"timeout": 601}, {"dryRum": True}, {"colour": SECRET}, {f"{SECRET}_4711": 1}):
        server.call("bash", {"command": SECRET, **wrong}, model="small")
    for arguments in ({}, {"cmd": SECRET}, {"script": SECRET}):
        server.call("bash", arguments, model="big")
    text = stats("--tool", "bash")
    for said in (
        "command is missing (required): 1 refused, from big",
        "level is not an allowed value (enum): 1 refused, from small",
        "timeout is out of range (maximum): 1 refused, from small",
        "dryRum is a near miss of dryRun",
        "colour is not a parameter (passed-key): 1 passed",
        "cmd is sent for command (key-alias): 1 repaired",
        "invalid: required",
    ):
        assert said in text
    assert not any(SECRET.encode() in path.read_bytes() for path in state.glob("counters/*"))

    (root / "argrepair.json5").write_text("{" + text.split("In argrepair.json5: ")[1].split("}}}")[0] + "}}}}")
    later = spawn()
    later.register(BASH)
    assert later.call("bash", {"script": "ls"})["arguments"] == {"command": "ls"}
    assert "Add " not in stats()


def test_it_opens_with_what_was_saved_and_what_it_cost_by_model(root, spawn, stats):
    server = spawn("--shared")
    server.register(BASH)
    for arguments, model in (({"cmd": "a"}, "small"), ({"command": "a"}, "small"), ({"command": "a"}, "big")):
        server.call("bash", arguments, model=model)
    gateway = Workspace(Root(root))
    for tokens in (700, 800):
        gateway.record_retry("small", tokens)
    gateway.close()
    assert stats().startswith("Model Calls Saved by a repair Extra requests Extra tokens")
    assert "small 2 1 (50%) 2 1,500 big 1 0 0 0 3 calls:" in stats()
    assert stats("--json")["costs"][1] == {"model": "small", "unit": "tokens", "count": 1500}
    assert "costs" not in stats("--json", "--model", "big")


def test_a_root_without_counts_names_those_that_have_some(root, spawn, state):
    server = spawn("--shared")
    server.register(BASH)
    server.call("bash", {"command": "a"})
    run("stats", "--root", root)  # which makes the daemon save
    (state / "counters" / "damaged.sqlite").write_text("no database")
    (root / "other").mkdir()
    assert run("stats", "--root", root / "other").stdout.splitlines()[1:] == [
        "These roots have counts. Give one as --root:",
        f"  {root}",
    ]


def test_observe_and_posture_off_give_the_same_counts_marked_as_observed(root, spawn, stats):
    upstream = [sys.executable, str(PROJECT / "tests/mcp/scripted_server.py"), "{}"]
    for model, flags in (("model-a", ["--observe"]), ("model-b", ["--posture", "off"])):
        proxy = Client(["mcp", "--root", str(root), "--model", model, *flags, "--", *upstream], lines=True)
        for arguments in ({"path": "a"}, {"file": "a"}, {"path": "a", "n": "many"}):
            assert not proxy.request("tools/call", {"name": "second", "arguments": arguments}).get("isError")
        assert proxy.finish() == 0
        proxy.kill()
    watched, off = (stats("--model", model).replace(f" {model} ", " ") for model in ("model-a", "model-b"))
    assert watched == off and off.startswith("3 calls only observed")
    assert "n has the wrong type (type): 1 passed (observed), of which 1 worked" in off
    assert [row["observed"] for row in stats("--json")["counters"]] == [1] * 6


def test_filters(save, stats):
    one, two = (tool(BASH["inputSchema"], "search", server=name) for name in ("one", "two"))
    save(counts_of(one, {}, model="a"), 10 * 86400)
    save(counts_of(two, {}, {}, model="a"), 3 * 3600)
    save(counts_of(BASH, {}, {}, {}, {}, model="b"))
    week_ago = time.strftime("%Y-%m-%d", time.localtime(time.time() - 7 * 86400))
    for flags, calls in {
        "": 7,
        "--tool search": 3,
        "--tool two/search": 2,
        "--model b": 4,
        "--since 2w": 7,
        "--since 7d": 6,
        f"--since {week_ago}": 6,
        "--since 90m": 4,
        "--since 999999999999d": 7,
        "--since 2999-01-01T00:00Z": 0,
        "--since 7d --model a --tool search": 2,
    }.items():
        report = stats("--json", *flags.split())
        for field in ("counters", "calls", "faults", "advice"):
            assert sum(row["count"] for row in report.get(field, ())) == calls, (flags, field)
    assert stats("--tool", "serch").startswith("No calls to serch") and "Did you mean search?" in stats(
        "--tool", "serch"
    )


def test_a_filter_does_not_hide_why_an_alias_is_unsafe(save, stats):
    save(counts_of(BASH, {"script": "a", "command": "b"}, model="old"), 86400)
    save(counts_of(BASH, {"script": "a"}, model="new"))
    for text in (stats("--model", "new"), stats("--since", "1h")):
        assert "script" in text and "alias" not in text


def test_since_says_how_many_calls_have_no_date(spawn, stats, tmp_path_factory):
    first_release = spawn(command=released_command(FIRST, tmp_path_factory.mktemp("released")))
    make_calls(first_release)
    first_release.finish()
    assert "5 calls: " in stats() and "leaves out 5 calls with no date" in stats("--since", "1d")


def test_it_shows_what_a_daemon_cannot_save(spawn, root, stats):
    path = Workspace(Root(root)).counters.path
    path.parent.mkdir()
    path.write_bytes(b"not a database" * 100)
    server = spawn("--shared")
    server.register(BASH)
    server.call("bash", {"script": "a"})
    assert 'Add "script" as an alias' in stats() and "is damaged" in stats("--json")["warning"]
    assert "leaves out 1 call with no date" in stats("--since", "1h")


def test_an_editor_reads_one_tools_saved_faults(root, save):
    save(counts_of(BASH, {"script": "a"}))
    save(counts_of(tool(BASH["inputSchema"], "other"), {}))
    report = saved_report(Workspace(Root(root)), "bash")
    assert [fault.place for fault in report.faults] == ["script"] and report.total.refused == 1
    for_lenses = saved_report(Workspace(Root(root)), with_faults=False)
    assert (for_lenses.faults, for_lenses.outcomes_of("other").refused) == ([], 1)


def test_the_page_is_utf_8_wherever_it_goes(root, save, stats):
    save(counts_of(BASH, {}, model="modèle"))
    assert stats("--html", str(root / "page.html")).startswith("Wrote")
    printed = run("stats", "--root", root, "--html", env={**os.environ, "PYTHONIOENCODING": "ascii"}).stdout
    for text in (printed, (root / "page.html").read_text("utf-8")):
        assert text.startswith("<!doctype html>") and "modèle" in text


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--since", "soon"], "--since soon: give a date"),
        (["--since", "2026-02-30"], "give a date"),
        (["--since", "7"], "give a date"),
        (["--html", "/dev/null/page.html"], "Not a directory"),
        (["--json", "--html"], "give --html a file"),
    ],
)
def test_a_wrong_flag_is_explained(stats, flags, words):
    with pytest.raises(command.UsageError, match=words):
        stats(*flags)
