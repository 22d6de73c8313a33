"""A call that was passed on and then failed: the model is told why, and the author how often."""

import json

import pytest

from tests.support import native_agents
from tests.support.client import run
from tests.support.sdk_agents import CLEAN, PASSED, SCHEMA, MessagesAgent, rig_in
from tests.support.upstream import Error, Reply

NOTE = "it was sent as you wrote it"
each_form = pytest.mark.parametrize("streams", [False, True], ids=["whole", "streamed"])


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rig_in(tmp_path_factory.mktemp("results")) as rig:
        yield rig


def fail(agent, said):
    for result in agent.history[-1]["content"]:
        result |= {"is_error": True, "content": said}


@each_form
@pytest.mark.parametrize("said", ["No path.", [{"type": "text", "text": "No path."}]], ids=["text", "blocks"])
def test_our_message_follows_the_tools_error_in_every_later_request(rig, streams, said):
    agent = MessagesAgent(rig, streams)
    rig.upstream.play(Reply(CLEAN, PASSED), Reply(PASSED), Reply("Hm."), Reply("Done."))
    agent.ask()
    fail(agent, said)
    assert [agent.ask().text for _ in range(3)] == ["", "Hm.", "Done."]
    histories = [rig.upstream.request(at)["messages"] for at in (1, 2, 3)]
    assert histories[2][:3] == histories[1][:3] == histories[0] and histories[2][:5] == histories[1]
    clean, passed = histories[0][2]["content"]
    text = json.dumps(passed["content"])
    assert clean["content"] == said and text.index("No path.") < text.index(NOTE) and "path" in text.split(NOTE)[1]
    assert rig.upstream.bodies[3].decode().count(NOTE) == 1


def test_thinking_that_was_signed_without_the_note_gets_the_agents_own_history(rig):
    agent = MessagesAgent(rig, streams=False)
    rig.upstream.play(Reply(PASSED), Error(400, "Invalid `signature` in `thinking` block"), Reply("Done."))
    agent.ask()
    fail(agent, "No path.")
    assert agent.ask().text == "Done." and rig.upstream.request(2) == json.loads(rig.wire.asked)


@pytest.mark.parametrize("flags", [[], ["--observe"]], ids=["on", "observing"])
def test_the_fate_of_a_passed_call_is_counted_once(tmp_path, flags):
    with rig_in(tmp_path, *flags) as rig:
        agent = MessagesAgent(rig, streams=False)
        rig.upstream.play(Reply(PASSED), Reply(PASSED, PASSED), Reply("Hm."), Reply("Done."))
        agent.ask()
        fail(agent, "No path.")
        assert [agent.ask().text for _ in range(3)] == ["", "Hm.", "Done."]
        assert (rig.upstream.bodies[-1] == rig.wire.asked) == bool(flags)
    fates = json.loads(run("stats", "--json", "--root", rig.gateway.root, env=rig.gateway.env).stdout)["fates"]
    assert {row["fate"]: row["count"] for row in fates} == {"passed": 3, "failed": 1, "worked": 2}


def test_geminis_error_gets_the_note_beside_it(tmp_path):
    call = {"functionCall": {"name": "read_file", "args": {"limit": 5}}, "thoughtSignature": "sig00001"}
    result = {"functionResponse": {"name": "read_file", "response": {"error": "No path."}}}
    turns = [("user", {"text": "Go."}), ("model", call), ("model", {"text": ""}), ("user", result)]
    tools = [{"functionDeclarations": [{"name": "read_file", "parametersJsonSchema": SCHEMA}]}]
    contents = [{"role": role, "parts": [part]} for role, part in turns]
    with native_agents.rig_in(tmp_path) as rig:
        rig.upstream.play(Reply("Done."))
        native_agents.post(rig, "/v1beta/models/m:generateContent", {"contents": contents, "tools": tools})
        *same, last = rig.upstream.request(0)["contents"]
    response = last["parts"][0]["functionResponse"]["response"]
    assert same == contents[:-1] and response["error"] == "No path." and NOTE in response["argrepair"]
