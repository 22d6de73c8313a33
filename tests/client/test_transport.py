"""The client when its server dies, hangs or cannot start."""

import os
import sys
import threading

import pytest

from argrepair_client import ArgrepairError, ServerUnavailable
from tests.client.crashes import dying, kill_daemon
from tests.support.client import eventually, run
from tests.support.tools import PROJECT


def test_a_kill_between_calls_loses_nothing(connect):
    client = connect()
    refusals = client.refusals()
    for _ in range(2):
        kill_daemon()
        assert client.repair("write", {"file": "a"}).arguments == {"path": "a"}
        client.repair("write", {})
        assert next(refusals).problems[0].code == "invalid"


def test_a_listener_that_makes_no_calls_reconnects(connect):
    heard, listener = [], connect(None)
    refusals = listener.refusals()
    thread = threading.Thread(target=lambda: heard.extend(refusals))
    thread.start()
    kill_daemon()
    agent = connect()
    eventually(lambda: agent.repair("write", {}, model="m") and heard)
    listener.close()
    thread.join()
    assert (heard[0].tool, heard[0].model) == ("write", "m")


def test_a_kill_during_a_call_loses_nothing(connect, open_folder):
    client = connect(shared=False, command=dying(open_folder, 2))
    assert client.repair("write", {"file": "a"}).arguments == {"path": "a"}
    assert len(list(open_folder.iterdir())) == 2


def test_a_call_that_cannot_be_checked_raises(connect, open_folder):
    with pytest.raises(ServerUnavailable, match="ended 4 times without answering: last words"):
        connect(shared=False, command=dying(open_folder, 100)).repair("write", {})
    with pytest.raises(ServerUnavailable, match="cannot be started as no-such-program"):
        connect(command=["no-such-program"])
    deaf = connect(None, command=[sys.executable, "-c", "import time; time.sleep(600)"], timeout=0.2)
    with pytest.raises(ServerUnavailable, match="did not answer within"):
        deaf.repair("write", {"path": "a" * 1_000_000})
    client = connect(shared=False)
    with pytest.raises(ArgrepairError, match="a bytes is no JSON value"):
        client.repair("write", {"path": b"a"})
    with pytest.raises(ArgrepairError, match="posture must be"):
        client.repair("write", {}, posture="loose")
    client.close()
    with pytest.raises(ArgrepairError, match="closed"):
        client.repair("write", {})


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
def test_a_fork_at_any_moment_leaves_the_child_and_the_parent_working(root, spawn):
    done = run(root, command=[sys.executable, "-m", "tests.client.forking"], cwd=PROJECT)
    assert done.stdout == "all worked\n", done.stderr
