"""What holds in every framework, however it is run."""

import json

import pytest

from argrepair_client import ArgrepairError, Client
from tests.client.adapters.hosts import ANNOUNCING_MODES, Reply, Script

pytestmark = pytest.mark.filterwarnings("ignore:`stream_events")

GOOD = ("write", '{"path": "a.md", "content": "hello", "dry_run": true}')
WRITTEN = ("write", {"path": "a.md", "content": "hello", "dry_run": True})


def test_a_clean_call_is_left_alone(host, tools):
    script = Script(Reply(GOOD))
    seen = host(script, tools.all)
    assert (tools.ran, script.told, seen.output) == ([WRITTEN], {"c0": "written"}, "done")


def test_optional_parameters_may_be_left_out(host, tools):
    host(Script(Reply(("clean", "{}"))), tools.all)
    assert tools.ran == [("clean", {"folder": "everything"})]


@pytest.mark.parametrize(
    "call",
    [
        ("write", '{"path": "a.md", "content": "hello", "dryRun": true}'),
        ("write", "{'path': 'a.md', 'content': 'hello', 'dry_run': True,}"),
        ("write", '{"path": "a.md", "content": "hello", dry_run: true}'),
        ("functions.write", GOOD[1]),
    ],
    ids=["misspelt-key", "broken-json", "broken-after-a-valid-start", "tool-name"],
)
@pytest.mark.parametrize("approve", [False, True])
def test_everything_sees_the_repaired_call(host, tools, call, approve):
    seen = host(Script(Reply(call)), tools.all, approve)
    assert tools.ran == [WRITTEN]
    assert seen.approved == [WRITTEN] * approve
    assert seen.history == {"c0": WRITTEN}
    assert all(event == WRITTEN for event in seen.events)
    assert seen.events or host.mode not in ANNOUNCING_MODES


@pytest.mark.parametrize("approve", [False, True])
def test_the_model_gets_the_hints(host, tools, approve):
    script = Script(Reply(("write", '{"path": "a.md", "dryRun": true}')))
    host(script, tools.all, approve)
    assert script.told == {"c0": "written\n\nNote on your call: Use dry_run, not dryRun."}


@pytest.mark.parametrize(
    "reply",
    [
        Reply(("write", '{"path": "a.md", "content": "hel'), is_cut_off=True),
        Reply(("write", '{"path": "a.md", "content": "hel')),
        Reply(("clean", ""), is_cut_off=True),
    ],
    ids=["in-a-string", "with-a-wrong-reason", "before-the-arguments"],
)
@pytest.mark.parametrize("approve", [False, True])
def test_a_cut_off_call_never_runs(host, tools, reply, approve):
    script = Script(reply, Reply(GOOD))
    seen = host(script, tools.all, approve)
    assert (tools.ran, seen.approved, seen.output) == ([WRITTEN], [WRITTEN] * approve, "done")
    assert "cut off" in script.told["c0"]


def test_only_the_last_call_is_cut_off(host, tools):
    script = Script(Reply(("write", GOOD[1].replace("dry_run", "dryRun")), ("write", '{"path": "b'), is_cut_off=True))
    host(script, tools.all)
    assert tools.ran == [WRITTEN]
    assert "cut off" in script.told["c1"]


@pytest.mark.parametrize("approve", [False, True])
def test_the_model_gets_the_refusal_and_retries(host, tools, approve):
    script = Script(Reply(("write", "{content: 'hello'}")), Reply(GOOD))
    seen = host(script, tools.all, approve)
    assert (tools.ran, seen.approved, seen.output) == ([WRITTEN], [WRITTEN] * approve, "done")
    assert script.told["c0"].startswith("The call to write was not run.\n- path is required")


@pytest.mark.parametrize("approve", [False, True])
def test_one_of_two_calls_is_refused(host, tools, approve):
    script = Script(Reply(("write", '{"path": "b.md", "dry_rum": true}'), GOOD))
    seen = host(script, tools.all, approve)
    assert (tools.ran, seen.approved) == ([WRITTEN], [WRITTEN] * approve)
    assert "was not run" in script.told["c0"]
    assert script.told["c1"] == "written"


def test_an_unknown_tool_is_answered(host, tools):
    script = Script(Reply(("launch", "{}")), Reply(GOOD))
    host(script, tools.all)
    assert tools.ran == [WRITTEN]
    assert "write" in script.told["c0"]


def test_the_task_and_yield_repairs_are_one_set(host, tools):
    brief = 'Fix "a".\nThen test it.\nThen stop.'
    calls = ("task", json.dumps({"task": json.dumps(brief)[1:-1]})), ("yield", json.dumps({"result": '{"ok": true}'}))
    seen = host(Script(*map(Reply, calls)), tools.all, True)
    assert tools.ran == [("task", {"task": brief}), ("yield", {"result": {"ok": True}})]
    assert seen.approved == list(seen.history.values()) == tools.ran
    assert all(event in tools.ran for event in seen.events)


def test_an_unchecked_call_does_not_run(host, tools):
    closed = Client(shared=False)
    closed.close()
    with pytest.raises(ArgrepairError):
        host(Script(Reply(GOOD)), tools.all, client=closed)
    assert tools.ran == []


def test_an_error_from_the_server_is_no_go_ahead(host, tools):
    """The server answers a posture that it does not know with a JSON-RPC error."""
    with pytest.raises(ArgrepairError, match="repair/reply: posture must be"):
        host(Script(Reply(GOOD)), tools.all, posture="loose")
    assert tools.ran == []
