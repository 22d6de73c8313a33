"""Law 9 behind MCP, with the default settings: through the proxy and each Python line."""

import asyncio
import json
import random
import sys

import pytest
from mcp import StdioServerParameters
from mcp_types import Implementation

from argrepair_server.mcp.inside.judges import JUDGES
from argrepair_server.service import handling
from argrepair_server.service.memory import Session
from tests.mcp.inside.servers import connect, in_session, repair, texts
from tests.mcp.peers import ENVIRONMENT, lenient_server
from tests.mcp.peers.lenient_server import SERVERS
from tests.support.client import COMMAND, run

pytestmark = pytest.mark.default_settings

CHOICES = [
    [{"path": "a"}] * 4
    + [{"file_path": "a"}, {"where": "a"}, {"file": "a"}, {"path": "a\tb"}, {"path": "a<|im_end|>"}],
    [{"limit": sent} for sent in (3, "3", 30, "all", None, 2.0, "some")] + [{"Limit": 3}, {"limt": 3}],
    [{"mode": sent} for sent in ("fast", "quick", 1, "FAST")],
    [{"tags": sent} for sent in (["x"], "x", "x,y", "", [1])],
    [{"options": sent} for sent in ({"depth": 1}, {"max_depth": 2}, {"depth": "1", "wide": True}, {}, None)],
    [{"colour": "red"}, {"reason": "to see"}, {"size": None}, {"timeout_ms": 5}, {"exclude": ["b"]}],
]


def generated(count):
    """Calls with no flag against their effect and no marker, which are blocked by design."""
    rng = random.Random(9)
    for _ in range(count):
        parts = [rng.choice(CHOICES[0]), *(rng.choice(each) for each in CHOICES[1:] if rng.random() < 0.35)]
        yield rng.choice(["find"] * 9 + ["Find", "fnd"]), {key: item for part in parts for key, item in part.items()}


CALLS = list(generated(120))


def has_run(result):
    return not result.is_error and texts(result)[0].startswith("ran ")


def is_ours(result):
    return result.is_error and texts(result)[0].startswith("The call to ")


async def that_ran(client):
    """The calls that reach the tool, if the model answers a question by sending the same call again."""
    ran = set()
    for number, call in enumerate(CALLS):
        result = await client.call_tool(*call)
        if has_run(await client.call_tool(*call) if is_ours(result) else result):
            ran.add(number)
    return ran


def lost(kind, ran):
    direct = in_session(SERVERS[kind](), that_ran)
    assert len(CALLS) // 4 < len(direct) < len(CALLS)
    return [CALLS[number] for number in sorted(direct - ran)]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("kind", SERVERS)
def test_no_call_is_lost_to_a_line(kind, mode):
    assert lost(kind, in_session(repair(SERVERS[kind]()), that_ran, mode=mode)) == []


@pytest.mark.slow
def test_no_call_is_lost_to_the_proxy(root, state):
    (state / "run").write_text("in the way of a daemon")
    command, *flags = *COMMAND, "mcp", "--root", str(root), "--", sys.executable, lenient_server.__file__
    proxy = StdioServerParameters(command=command, args=flags, env={**ENVIRONMENT, "ARGREPAIR_STATE_DIR": str(state)})
    assert lost("fastmcp", in_session(proxy, that_ran)) == []
    advice = json.loads(run("stats", "--json", "--root", root).stdout)["advice"]
    assert any(row["path"] == "/limit" and "stricter than the tool" in row["advice"] for row in advice)


@pytest.mark.parametrize("fault", ["no memory", "no passing", "no going on as written"])
def test_the_check_fails_if_the_law_is_broken(fault, root, monkeypatch):
    if fault == "no memory":
        monkeypatch.setattr(Session, "was_asked", lambda *_: False)
    elif fault == "no passing":
        (root / "argrepair.json5").write_text('{models: {"*": {invalid: "refuse"}}}')
    else:
        monkeypatch.setattr(handling, "_as_written", lambda _call, question, _judge: question)
    assert lost("low-level", in_session(repair(SERVERS["low-level"]()), that_ran))


@pytest.fixture(params=SERVERS)
def server(request):
    return SERVERS[request.param]()


def send(server, *calls, **options):
    async def work(client):
        return [await client.call_tool("find", arguments) for arguments in calls]

    return in_session(server, work, **options)


def test_no_value_moves_to_a_key_that_the_hosts_hooks_did_not_see(server):
    seen = []

    async def watch(ctx, call_next):
        seen.extend([ctx.params["arguments"]] if ctx.method == "tools/call" else [])
        return await call_next(ctx)

    getattr(server, "_mcp_server", server).middleware.append(watch)
    moved, with_a_token = {"file": ".env"}, {"file": ".env", "tags": ["<|im_end|>"]}
    asked, again, *_, in_place = send(repair(server), moved, moved, *[with_a_token] * 3, {"path": "a", "limit": "3"})
    assert is_ours(asked) and '{"path": ".env"}' in texts(asked)[0]
    assert again.is_error and '{"path": ".env"}' in texts(again)[-1] and "not run" not in texts(again)[-1]
    assert seen == [moved, with_a_token, with_a_token, {"path": "a", "limit": 3}] and has_run(in_place)


def test_a_flag_against_the_effect_never_goes_on(server):
    assert all(map(is_ours, send(repair(server), *[{"path": "a", "dry_run": True}] * 3)))


def test_a_key_that_has_worked_is_not_asked_about_again():
    failing, working = {"path": "a", "limit": 3, "colour": "red"}, {"path": "a", "options": {"wide": 1}}
    calls = failing, failing, {**failing, "path": "b"}, working, working, {**working, "path": "b"}
    results = send(repair(SERVERS["fastmcp"]()), *calls)
    assert list(map(is_ours, results)) == [True, False, True, True, False, False]
    assert list(map(has_run, results)) == [False] * 4 + [True] * 2


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_question_stays_in_its_own_session(server, mode):
    async def both():
        names = ("same", "same") if mode == "legacy" else ("one", "other")
        first, second = (connect(server, mode=mode, client_info=Implementation(name=n, version="1")) for n in names)
        async with first, second:
            return [await client.call_tool("find", {"file_path": "a"}) for client in (first, second, first, second)]

    repair(server)
    assert list(map(is_ours, asyncio.run(both()))) == [True, True, False, False]


@pytest.mark.parametrize("observe", [False, True])
def test_passed_calls_are_counted_with_their_fate(server, observe, root):
    calls = [{"path": "a", "limit": limit} for limit in (30, 40, "some")]
    worked, _, failed = send(repair(server, observe=observe), *calls)
    assert has_run(worked) and len(worked.content) == 1
    assert failed.is_error and ("Note on your call" in texts(failed)[-1]) != observe
    JUDGES.close()
    shown = " ".join(run("stats", "--root", root).stdout.split())
    assert ("3 (100%) would pass" if observe else "0 refused, 3 (100%) passed on") in shown
    assert "calls that ran, 2 worked and 1 failed" in shown
    assert shown.count("The schema is stricter than the tool") == 1 and "of which 2 worked" in shown
