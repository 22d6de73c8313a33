"""The official clients and real servers, through each pairing of transports."""

import contextlib
import itertools
import os

import pytest

from tests.mcp.peers import EVERYTHING, EVERYTHING_ON_HTTP, LIVE, needs_node, serving, take_steps

CLIENTS = ("legacy", "auto", "typescript")
SIDES = ("stdio", "http")


def pairings(*always_run):
    for chosen in itertools.product(CLIENTS, SIDES, SIDES):
        marks = [needs_node] * (chosen[0] == "typescript") + [pytest.mark.extended] * (chosen not in always_run)
        yield pytest.param(*chosen, marks=marks)


@pytest.fixture(scope="module")
def live():
    with serving([*LIVE, "http"]) as server:
        yield server.url


@pytest.fixture(scope="module")
def everything():
    with serving(EVERYTHING_ON_HTTP) as server:
        yield server.url


@pytest.fixture
def through(proxy, request):
    def through(client, front, back, command, url_fixture, steps):
        server = ["--", *command] if back == "stdio" else ["--url", request.getfixturevalue(url_fixture)]
        listening = serving([*proxy, "--listen", "0", *server]) if front == "http" else contextlib.nullcontext()
        with listening as listener:
            return take_steps(client, listener.url if listener else [*proxy, *server], steps)

    return through


@pytest.mark.parametrize(
    ("client", "front", "back"),
    [*pairings(("auto", "http", "http"), ("auto", "stdio", "http"), ("typescript", "http", "http"))],
)
def test_fastmcp(through, client, front, back):
    own = f"tool_{os.urandom(4).hex()}"
    steps = [
        ("delete_file", {"file": "a", "dryRun": "true"}),
        ("delete_file", {"path": "a", "dry_rum": True}),
        ("delete_file", {"path": "a", "colour": "red"}),
        ("Route", {"Region": "Zürich "}),
        ("count", {"steps": "3"}),
        ("wait", {"ticket": own}, "cancel"),
        ("await_cancellation", {"ticket": own}),
        ("greet", {"times": "2"}),
        ("grow", {"name": own}, "change"),
        (own, {"Number": "21"}),
    ]
    report = through(client, front, back, LIVE, "live", steps)
    repaired, refused, rejected, routed, counted, waited, cancelled, greeted, _, doubled = report
    assert repaired["texts"][0] == "would delete a" and "Use dry_run, not dryRun" in repaired["texts"][1]
    assert refused["isError"] and "Did you mean dry_run?" in refused["texts"][0]
    assert rejected["isError"] and "colour" in rejected["texts"][1] and "ignore" not in rejected["texts"][1]
    assert routed["texts"][0] == "Zürich "
    assert (counted["texts"][0], counted["progress"]) == ("counted", [1, 2, 3])
    assert (waited, cancelled["texts"]) == ("cancelled", ["cancelled"])
    assert greeted["texts"][0] == "AdaAda"
    assert doubled["texts"][0] == "42"


@needs_node
@pytest.mark.parametrize(("client", "front", "back"), [*pairings(("typescript", "stdio", "http"))])
def test_everything(through, client, front, back):
    steps = [
        ("get_sum", {"a": "1", "b": "2"}),
        ("get-sum", {"a": "one", "b": 2}),
        ("trigger-long-running-operation", {"duration": "0.3", "steps": 3}),
        ("trigger-long-running-operation", {"duration": 2, "steps": 20}, "cancel"),
        # It adds this tool once the session is open. Over HTTP, it says so before any client can hear it.
        ("trigger_elicitation_request", {}, *["change"] * (back == "stdio")),
        *[("simulate-research-query", {"topic": ["a", "b"]}, "task")] * (client == "typescript"),
    ]
    repaired, refused, counted, waited, asked, *tasks = through(client, front, back, EVERYTHING, "everything", steps)
    assert repaired["texts"][0] == "The sum of 1 and 2 is 3." and "get-sum" in repaired["texts"][1]
    assert refused["isError"] and refused["texts"][0].startswith("The call to get-sum was not run.")
    assert counted["progress"][:2] == [1, 2] and not counted["isError"]
    assert waited == "cancelled"
    assert "Ada" in "".join(asked["texts"])
    for task in tasks:
        assert task["isError"] and task["texts"][0].startswith("The call to simulate-research-query was not run.")


@needs_node
@pytest.mark.extended
def test_a_repaired_task_has_its_note_in_the_result(proxy):
    steps = [("simulate-research-query", {"Topic": "bees"}, "task")]
    (result,) = take_steps("typescript", [*proxy, "--", *EVERYTHING], steps)
    assert "Research Report: bees" in result["texts"][0] and "Use topic, not Topic" in result["texts"][1]


def test_the_official_client_mirrors_arguments_as_the_proxy_expects(through):
    (routed,) = through("auto", "http", "stdio", LIVE, None, [("route", {"region": "Zürich "})])
    assert routed["texts"] == ["Zürich "]
