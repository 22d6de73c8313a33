import asyncio
import copy
import dataclasses
import datetime
import functools
import re
from pathlib import Path
from typing import Annotated, Literal

import pytest

from argrepair_client import ArgrepairError, Client, Dispatcher, ServerUnavailable, Tool, Turn
from tests.client.crashes import dying
from tests.support.tools import PROJECT, STRING, obj


def call(name, arguments, id="c"):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def run(dispatcher, mode, calls, **options):
    return (
        dispatcher.dispatch(calls, **options) if mode == "sync" else asyncio.run(dispatcher.adispatch(calls, **options))
    )


@pytest.mark.parametrize("mode", ["sync", "async"])
@pytest.mark.parametrize(
    ("name", "sent", "meant"),
    [
        ("task", {"Task": r"Read it.\nSay \"done\"."}, {"task": 'Read it.\nSay "done".'}),
        ("yield", {"result": '{"data": {"n": 1}}'}, {"result": {"data": {"n": 1}}}),
    ],
)
def test_everyone_sees_one_set_of_arguments(client, mode, name, sent, meant):
    seen = []

    def observer(label):
        def observe(invocation, *_):
            seen.append((label, dict(invocation.arguments)))
            invocation.arguments.clear()
            return True

        return observe

    dispatcher = Dispatcher(
        [Tool(lambda **arguments: seen.append(("tool", arguments)), name=name, schema=obj(task=STRING, result={}))],
        client=client,
        approve=observer("approval"),
        before=[observer("before")],
        after=[observer("after")],
        on_event=lambda event: observer(event.kind)(event.invocation),
    )
    history = [call(name, sent)]
    run(dispatcher, mode, history)
    assert seen == [(label, meant) for label in ("approval", "before", "start", "tool", "end", "after")]
    assert history[0]["input"] == meant


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_each_way_that_a_call_can_end(client, mode):
    ran, asked = [], []

    def divide(n: int) -> float:
        ran.append(n)
        return 1 / n

    def approve(invocation):
        asked.append(invocation.id)
        return {7: False, 8: "no"}.get(invocation.arguments["n"], True)

    calls = [call("divide", {"n": n}, str(n)) for n in (2, 0, 7, 8, "x", 4)]
    outcomes = run(Dispatcher([divide], client=client, approve=approve), mode, calls, finish_reason="max_tokens")
    assert [outcome.status for outcome in outcomes] == ["ran", "failed", "denied", "denied", "refused", "refused"]
    assert [outcome.reply["is_error"] for outcome in outcomes] == [False, *[True] * 5]
    assert (ran, asked) == ([2, 0], ["2", "0", "7", "8"])
    assert outcomes[0].reply["content"] == "0.5" and isinstance(outcomes[1].error, ZeroDivisionError)


def note(n: int = 0) -> int:
    return n


@pytest.mark.parametrize(
    ("reason", "statuses"),
    [(None, ["ran", "ran"]), ("max_tokens", ["ran", "refused"]), ("refusal", ["refused", "refused"])],
)
def test_every_call_is_told_the_stop_reason(client, reason, statuses):
    outcomes = Dispatcher([note], client=client).dispatch([call("note", {"n": "1"})] * 2, finish_reason=reason)
    assert [outcome.status for outcome in outcomes] == statuses


def test_only_a_stop_reason_earns_the_final_brace(client):
    dispatcher = Dispatcher([note], client=client, posture="lenient")
    statuses = [dispatcher.dispatch([call("note", '{"n": "1"')], finish_reason=r)[0].status for r in (None, "stop")]
    assert statuses == ["refused", "ran"]


@pytest.mark.parametrize("way", ["observe", "observe-without-a-server", "off", "variable", "entry"])
def test_observing_or_switched_off_runs_calls_as_written(client, monkeypatch, way):
    def plain(**arguments):
        return arguments

    if way == "variable":
        monkeypatch.setenv("ARGREPAIR_DISABLE", "1")
    dispatcher = Dispatcher(
        [Tool(plain, schema=obj(path=STRING), entry={"posture": "off"} if way == "entry" else {})],
        client=client if way in ("observe", "entry") else Client(command=["no-such-argrepair"]),
        observe=way.startswith("observe"),
        posture="off" if way == "off" else None,
    )
    calls = [call("plain", {"file": 1}), call("plain", "{path: 'a'}")]
    response = {"type": "message", "role": "assistant", "content": calls, "stop_reason": "max_tokens"}
    before = copy.deepcopy(response)
    turn = dispatcher.dispatch_reply(response)
    for ran, failed in (turn.outcomes, dispatcher.dispatch(calls, finish_reason="max_tokens")):
        assert (ran.reply["content"], failed.status, ran.result.untouched) == ('{"file": 1}', "failed", True)
    assert response == turn.reply == before
    text = {"content": '<tool_call>{"name": "plain", "arguments": {}}</tool_call>', "finishReason": "stop"}
    assert dispatcher.dispatch_reply(text) == Turn((), text)


def test_async_approval_is_awaited_and_never_taken_for_a_yes(client):
    ran = []

    async def act():
        ran.append(1)

    async def approve(invocation):
        return invocation.id == "yes"

    dispatcher = Dispatcher([act], client=client, approve=approve)
    with pytest.raises(TypeError, match="use adispatch"):
        dispatcher.dispatch([call("act", {}, "no")])
    outcomes = run(dispatcher, "async", [call("act", {}, "no"), call("act", {}, "yes")])
    assert ([outcome.status for outcome in outcomes], ran) == (["denied", "ran"], [1])


def test_a_crash_runs_no_call_twice_and_a_failure_none_at_all(root, open_folder):
    ran = []

    def note(n: int):
        ran.append(n)

    calls = [call("note", {"n": str(n)}) for n in range(3)]
    with Client(root=root, shared=False, command=dying(open_folder, 6)) as client:
        with pytest.raises(ServerUnavailable):
            Dispatcher([note], client=client).dispatch(calls)
        assert ran == []
        Dispatcher([note], client=client).dispatch(calls)
    assert ran == [0, 1, 2]


def test_an_error_from_the_server_is_no_go_ahead(client):
    """The server answers a posture that it does not know with a JSON-RPC error."""
    asked, calls = [], [call("note", {"n": 1})]
    dispatcher = Dispatcher([note], client=client, posture="loose", approve=asked.append)
    response = {"type": "message", "content": calls, "stop_reason": "tool_use"}
    for attempt in (
        lambda: run(dispatcher, "sync", calls),
        lambda: run(dispatcher, "async", calls),
        lambda: dispatcher.dispatch_reply(response),
        lambda: asyncio.run(dispatcher.adispatch_reply(response)),
    ):
        with pytest.raises(ArgrepairError, match="repair/reply: posture must be"):
            attempt()
    assert asked == []


@dataclasses.dataclass
class Edit:
    old_text: str
    new_text: str = ""


@functools.cache
def decorated(path: str):
    return path


def test_type_hints_give_the_schema_and_the_types(client):
    def edit(
        path: Annotated[Path, "The file."], edits: list[Edit], on: datetime.date | None = None, mode: Literal["a"] = "a"
    ):
        return path, edits, on, mode

    dispatcher = Dispatcher([edit], client=client)
    sent = {"file": "a", "edits": {"oldString": "x"}, "on": "2026-01-02", "mode": None}
    done, unknown, bad_date = dispatcher.dispatch(
        [call("edit", sent), call("edit", {**sent, "colour": 1}), call("edit", {**sent, "on": "soon"})]
    )
    assert done.value == (Path("a"), [Edit("x")], datetime.date(2026, 1, 2), "a")
    assert (unknown.result.problems[0].code, bad_date.status) == ("unknown-key", "failed")
    assert dispatcher.definitions("mcp")[0]["inputSchema"]["properties"]["path"]["description"] == "The file."


def test_a_function_that_gives_no_schema_is_named():
    def odd(client: Client): ...

    with pytest.raises(TypeError, match=r"odd needs Tool\(function, schema"):
        Tool(odd)
    with pytest.raises(TypeError, match="has no name"):
        Tool(lambda: None)


def test_a_refusal_shows_at_the_parameter(root, spawn):
    editor = spawn("--shared")
    editor.initialize()
    with Client(root=root) as client:
        Dispatcher([decorated], client=client).dispatch([call("decorated", {})])
    (diagnostic,) = editor.diagnostics(bool, Path(__file__).resolve().as_uri())["diagnostics"]
    start, end = diagnostic["range"]["start"], diagnostic["range"]["end"]
    line = Path(__file__).read_text().splitlines()[start["line"]]
    assert (line[: start["character"]], line[start["character"] : end["character"]]) == ("def decorated(", "path")


def test_the_recipes_in_the_docs(root, spawn, monkeypatch):
    """With the real OpenAI SDK, whose transport is scripted."""
    import httpx2
    import openai

    def reply(request):
        sent.append(request.read().decode())
        function = {"name": "read_file", "arguments": "{file: 'a.md'}"}
        calls = [{"id": "c", "type": "function", "function": function}] if len(sent) == 1 else None
        message = {"role": "assistant", "content": None if calls else "done", "tool_calls": calls}
        return httpx2.Response(
            200, json={"choices": [{"message": message, "finish_reason": "tool_calls" if calls else "stop"}]}
        )

    sent, scope = [], {}
    real = openai.OpenAI
    transport = httpx2.Client(transport=httpx2.MockTransport(reply))
    monkeypatch.setattr(
        openai, "OpenAI", lambda: real(api_key="none", base_url="http://127.0.0.1/v1", http_client=transport)
    )
    monkeypatch.chdir(root)
    (root / "a.md").write_text("the notes")
    for recipe in re.findall(r"```python\n(.*?)```", (PROJECT / "docs" / "python-client.md").read_text(), re.DOTALL):
        exec(recipe, scope)
    assert "the notes" in sent[1] and "{file:" not in sent[1]
    assert scope["result"].arguments == {"path": "a.md"}


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_a_call_that_is_only_asked_about_runs_once_confirmed(client, mode):
    dispatcher, calls = Dispatcher([decorated], client=client), [call("decorated", {"path": "a<|im_end|>"})]
    (asked,), (confirmed,) = run(dispatcher, mode, calls), run(dispatcher, mode, calls, confirmed=True)
    assert (asked.status, asked.result.handling, confirmed.value) == ("refused", "ask", "a<|im_end|>")
