"""One client's check has no end in sight, and another client is answered all the same."""

import json
import sys
import time

import pytest

from tests.support import raw_http
from tests.support.client import message, patched, run
from tests.support.gateway import Gateway
from tests.support.slow_schemas import EXPONENTIAL, PASSWORD, text
from tests.support.tools import WRITE, obj, tool

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="no Unix sockets")


def with_budget(seconds):
    return patched(f"from argrepair_server.core.schema.bounded import budget\nbudget.SECONDS = {seconds}")


def test_in_the_daemon(spawn, root):
    assert run("daemon", "--root", root, command=with_budget(600)).returncode == 0
    slow, other = spawn("--shared"), spawn("--shared")
    slow.register(tool(obj(v=text(PASSWORD))))
    other.register(WRITE)
    slow.send(message("repair/toolCall", {"name": "t", "arguments": {"v": "a" * 1_000_000}}, "slow"))
    for _ in range(20):
        assert other.call("write", {"file": "a"})["status"] == "repaired"
        time.sleep(0.01)
    assert len(slow.bodies) == 1


def test_in_the_gateway_with_more_short_replies_than_a_default_pool_has_threads(tmp_path):
    function = {"name": "t", "parameters": obj(v=text(EXPONENTIAL)), "x-repair": {"textLimits": "refuse"}}
    request = {"model": "m", "messages": [], "tools": [{"type": "function", "function": function}]}
    slow_call, quick_call = raw_http.call("t", {"v": "a" * 60 + "!"}), raw_http.call("read", {"file_path": "a"})
    with raw_http.RawUpstream() as upstream, Gateway(upstream.url, tmp_path, command=with_budget(600)) as gateway:
        waiting = []
        for streams in (False, True) * 4:
            waiting.append(raw_http.send(gateway, raw_http.CHAT, json.dumps({**request, "stream": streams})))
            if streams:
                upstream.take().stream().end(raw_http.streamed(slow_call))
            else:
                upstream.take().answer(raw_http.completion(slow_call))
        other = raw_http.send(gateway, raw_http.CHAT, raw_http.asking())
        upstream.take().answer(raw_http.completion(quick_call))
        status, body = raw_http.answer_of(other)
        gateway.process.kill()
    (call,) = json.loads(body)["choices"][0]["message"]["tool_calls"]
    assert (status, json.loads(call["function"]["arguments"])) == (200, {"path": "a"})
