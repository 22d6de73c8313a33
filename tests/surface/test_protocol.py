"""The released repair/* methods, on a real server."""

from tests.support.tools import STRING, WRITE, tool
from tests.surface.compare import field_paths, missing
from tests.surface.released import RELEASED

REQUESTS = [
    ("repair/info", {}),
    ("repair/subscribe", {}),
    ("repair/registerTools", {"tools": [WRITE, tool(STRING, "rejected")]}),
    ("repair/listTools", {"model": "m"}),
    ("repair/toolCall", {"name": "write", "arguments": "{path: 'a'}"}),
    ("repair/toolCall", {"name": "write", "arguments": {}}),
    ("repair/stats", {}),
    ("repair/unregisterTools", {"names": ["write"]}),
]


def test_methods_and_the_fields_of_their_results(server):
    answers = {}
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
