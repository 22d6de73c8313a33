"""The released repair/* methods, on a real server."""

import pytest

from tests.support.tools import STRING, WRITE, obj, tool
from tests.surface.compare import field_paths, missing
from tests.surface.released import RELEASED

SNAPSHOT = {"x-repair": {"server": "s"}, "tools": [WRITE]}
MCP_CALL = {"server": "s", "name": "write"}
REFUSED = {"calls": [{"name": "write", "arguments": {}}], "finishReason": "stop"}
REQUESTS = [
    ("repair/info", {}),
    ("repair/subscribe", {}),
    ("repair/registerTools", {"tools": [WRITE, tool(STRING, "rejected")]}),
    ("repair/listTools", {"model": "m"}),
    ("repair/toolCall", {"name": "write", "arguments": "{path: 'a'}"}),
    ("repair/toolCall", {"name": "write", "arguments": {}}),
    ("repair/reply", {"reply": {"content": RELEASED["dialects"]["hermes"], "finishReason": "stop"}}),
    ("repair/reply", {"reply": REFUSED, "observe": True}),
    ("repair/registerTools", {"tools": SNAPSHOT}),
    ("repair/mcpCall", {**MCP_CALL, "arguments": {"path": 1}}),
    ("repair/mcpCall", {**MCP_CALL, "arguments": '{"path": "a'}),
    ("repair/mcpCall", {**MCP_CALL, "arguments": {"path": "a", "reason": 1}}),
    ("repair/mcpCall", {**MCP_CALL, "arguments": {}}),
    ("repair/stats", {}),
    ("repair/unregisterTools", {"names": ["write"]}),
]


def test_methods_and_the_fields_of_their_results(spawn, state):
    (state / "counters").write_text("in the way, for a warning")
    server, answers = spawn(), {}
    for method, params in REQUESTS:
        answers.setdefault(method, []).append(server.request(method, params))
    answers["repair/didRefuse"] = server.pushed("repair/didRefuse")
    lost = {method: missing(fields, field_paths(answers[method])) for method, fields in RELEASED["methods"].items()}
    assert not any(lost.values()), lost


def test_each_param_of_a_call_still_has_its_effect(server):
    """An unknown param is ignored, so only its effect shows that it is still known."""
    server.request("repair/subscribe", {})
    assert server.call("write", {"path": "a"}, tool=WRITE)["status"] == "clean"
    assert server.call("write", "{path: 'a'}", tool=WRITE)["status"] == "repaired"
    assert server.call("write", "{path: 'a'}", tool=WRITE, posture="off", model="m")["status"] == "unrepairable"
    assert server.pushed("repair/didRefuse")["model"] == "m"
    assert server.call("write", {"path": "a"}, tool=WRITE, finishReason="length")["problems"][0]["code"] == "truncated"


@pytest.mark.parametrize("method", RELEASED["params"])
def test_each_param_is_taken_and_a_wrong_value_for_it_is_noticed(server, method):
    server.register(WRITE)
    server.request("repair/registerTools", {"tools": SNAPSHOT})
    params = RELEASED["params"][method]
    result = server.request(method, params)
    unnoticed = {name for name in params if server.ask(method, {**params, name: 5}).get("result", "error") == result}
    assert unnoticed <= {"messages"}  # which may have any shape


def test_messages_still_have_their_effect(server):
    server.register(WRITE)
    text = RELEASED["dialects"]["hermes"]
    reply, echoed = {"content": text, "finishReason": "stop"}, [{"role": "user", "content": text}]
    results = [server.request("repair/reply", {"reply": reply, "messages": messages}) for messages in ([], echoed)]
    assert [any("arguments" in call for call in result["calls"]) for result in results] == [True, False]


def test_the_answer_of_an_mcp_server_is_taken(server):
    server.request("repair/registerTools", {"tools": SNAPSHOT})
    params = {**MCP_CALL, "arguments": {"path": "a", "reason": 1}, "answer": {"error": "Unknown key: reason"}}
    assert "reason" in server.request("repair/mcpCall", params)["note"]


def test_a_tool_may_name_its_server(server):
    server.call("t", {"n": "1"}, tool=tool(obj(n=STRING), server="s"))
    assert [row["server"] for row in server.request("repair/stats")["calls"]] == ["s"]


def test_the_stop_reasons_that_mean_complete(server):
    reasons = RELEASED["protocol"]["complete_stop_reasons"]
    statuses = {
        reason: server.call("write", {"path": "a"}, tool=WRITE, finishReason=reason)["status"] for reason in reasons
    }
    assert statuses == dict.fromkeys(reasons, "clean")


def test_dialects(server):
    server.register(WRITE)
    for dialect, text in RELEASED["dialects"].items():
        (call,) = server.request("repair/reply", {"reply": {"content": text, "finishReason": "stop"}})["calls"]
        assert (call["dialect"], call.get("arguments")) == (dialect, {"path": "a"})


def test_error_codes(server):
    for code, text in RELEASED["errors"].items():
        server.send(text.encode())
        assert server.wait_for(lambda found: "error" in found)["error"]["code"] == int(code)


def test_what_an_editor_gets(server):
    commands = server.initialize(capabilities={"workspace": {"applyEdit": True}, "textDocument": {"codeAction": {}}})[
        "capabilities"
    ]["executeCommandProvider"]
    assert missing(RELEASED["protocol"]["editor_commands"], commands["commands"]) == []
    server.request("repair/registerTools", {"tools": SNAPSHOT})
    server.request("repair/mcpCall", {**MCP_CALL, "arguments": '{"path": "a', "observe": True})
    (refusal,) = server.diagnostics(bool)["diagnostics"]
    assert missing(RELEASED["protocol"]["diagnostic_data"], refusal["data"]) == []
