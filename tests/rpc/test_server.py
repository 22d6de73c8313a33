"""The real process, through a raw client."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support.client import COMMAND, TIMEOUT, frame, message, patched
from tests.support.tools import INTEGER, NUMBER, STRING, WRITE, obj, tool


@pytest.fixture(params=[False, True], ids=["headers", "lines"])
def either(spawn, request):
    return spawn(lines=request.param)


def test_register_list_call_and_unregister(either):
    info = either.request("repair/info")
    assert (info["name"], info["protocol"], info["shared"]) == ("argrepair", 1, False)
    answer = either.request("repair/registerTools", {"tools": [tool(STRING, "bad"), WRITE, 5]})
    assert answer["registered"] == ["write"]
    assert [item["name"] for item in answer["rejected"]] == ["bad", "tools[2]"]
    assert either.request("repair/listTools", {}) == {"tools": [WRITE]}
    assert either.call("write", "{filepath: 'a'}")["arguments"] == {"path": "a"}
    either.register(tool(obj(n=INTEGER), "write"))
    assert either.call("write", {"n": "1"})["arguments"] == {"n": 1}
    assert either.request("repair/unregisterTools", {"names": ["write", "other"]}) is None
    assert either.call("write", {})["problems"][0]["code"] == "unknown-tool"
    assert either.finish() == 0


def test_an_inline_tool_is_used_in_place_of_the_registry(server):
    server.register(WRITE)
    assert server.call("write", {"n": "1"}, tool=tool(obj(n=INTEGER), "write"))["arguments"] == {"n": 1}
    assert server.call("write", {}, tool=tool(obj()))["problems"][0]["code"] == "unknown-tool"
    assert server.request("repair/listTools") == {"tools": [WRITE]}


def test_an_editor_gets_a_tried_call_as_text_with_every_digit(server):
    def tried(arguments):
        return server.request("$/argrepair/tryCall", {"name": "t", "arguments": arguments})

    server.register(tool(obj(n=NUMBER, s=STRING)))
    for number in ("9007199254740993", "0.1234567890123456789012"):
        assert tried(f'{{"n": {number}}}') == [f'clean: t {{"n": {number}}}']
    first, repair, *_ = tried('{"n": "9007199254740993"}')
    assert first == 'repaired: t {"n": 9007199254740993}' and repair.startswith("  ")
    assert tried(r'{"s": "é\n\u202e\ud83d"}')[0].endswith(r'{"s": "é\n\u202e\ud83d"}')
    refusal = server.call("t", '{"n": "x"}')["error"]
    assert tried('{"n": "x"}') == f"unrepairable: {refusal}".split("\n")


def call_with(arguments):
    return b'{"jsonrpc":"2.0","id":"x","method":"repair/toolCall","params":{"name":"t","arguments":%s}}' % arguments


@pytest.mark.parametrize(
    "arguments",
    [
        b'{"n":0.1234567890123456789012}',
        b'{"n":123456789012345678901234567890}',
        b'{"n":-0}',
        b'{"s": "a\\ud83d", "n": 0.1234567890123456789012}',
        b'{"o":{"jsonrpc":"2.0","id":1,"method":"exit"}}',
    ],
)
def test_values_come_back_as_they_were_written(server, arguments):
    server.register(tool(obj(n=NUMBER, s=STRING, o={})))
    server.send(call_with(arguments))
    assert server.answer_to("x")["result"]["status"] == "clean"
    assert arguments in server.bodies[-1]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (b'{"n": 1, "n": 2}', "ambiguous-parse"),
        (b'{"n": NaN}', "unparseable"),
        (b'{"n": 1e999}', "unparseable"),
        (b'{"n": %s}' % (b"9" * 5000), "too-large"),
        (b'{"n": %s%s}' % (b"[" * 100_000, b"]" * 100_000), "too-large"),
        (b"[1]", "not-an-object"),
    ],
    ids=range(6),
)
def test_arguments_sent_as_a_value_are_judged_as_written(server, arguments, code):
    server.register(tool(obj(n={})))
    server.send(call_with(arguments))
    assert server.answer_to("x")["result"]["problems"][0]["code"] == code


BAD_REQUESTS = [
    (b"{not json", None, -32700, "not valid JSON"),
    (b'{"jsonrpc":"2.0","id":7,"method":"repair/info","params":{"a":"\xff"}}', 7, -32700, "UTF-8"),
    (b'[{"jsonrpc":"2.0","id":1,"method":"repair/info"}]', None, -32600, "Batches"),
    (b'{"id":7,"method":"repair/info"}', 7, -32600, "jsonrpc"),
    (b'{"jsonrpc":"2.0","id":7}', 7, -32600, "method"),
    (b'{"jsonrpc":"2.0","id":{},"method":"repair/info"}', None, -32600, "id"),
    (message("repair/nothing", {}, 7), 7, -32601, "repair/toolCall"),
    (message("nothing", {}, 7), 7, -32601, "nothing"),
    (message("repair/toolCall", None, 7), 7, -32602, "name is missing"),
    (message("repair/toolCall", [1], 7), 7, -32602, "params must be an object"),
    (message("repair/toolCall", {"name": 5}, 7), 7, -32602, "name must be a string"),
    (message("repair/toolCall", {"name": "t", "posture": "loose"}, 7), 7, -32602, "off, minimal"),
    (message("repair/toolCall", {"name": "t", "finish_reason": "length"}, 7), 7, -32602, "finishReason"),
    (message("repair/toolCall", {"name": "t", "input": {}}, 7), 7, -32602, "arguments"),
    (message("repair/toolCall", {"name": "t", "tool": tool(STRING)}, 7), 7, -32602, "root must accept"),
    (message("repair/registerTools", {}, 7), 7, -32602, "tools is missing"),
    (message("repair/unregisterTools", {"names": "t"}, 7), 7, -32602, "list of strings"),
    (message("textDocument/hover", {}, 7), 7, -32002, "initialize"),
    (message("initialize", {"capabilities": {}, "workspaceFolders": 5}, 7), 7, -32602, "initialize"),
]


def test_a_bad_request_gets_an_error_and_the_server_goes_on(either):
    for body, id, code, words in BAD_REQUESTS:
        either.send(body)
        error = either.answer_to(id)["error"]
        assert error["code"] == code and words in error["message"], body
        assert either.request("repair/info")["protocol"] == 1
    assert either.unclaimed == []


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"hello\n", "Content-Length"),
        (b"Content-Length: many\r\n\r\n{}", "Content-Length"),
        (b"Content-Type: a/b\r\n\r\n{}", "Content-Length"),
        (b"Content-Length: 999999999999\r\n\r\n", "64 MiB"),
    ],
)
def test_a_bad_frame_gets_an_error_and_the_server_goes_on(server, data, words):
    server.write(data)
    assert words in server.answer_to(None)["error"]["message"]
    assert server.request("repair/info")["protocol"] == 1


def test_a_message_over_the_limit_is_refused_by_id(either):
    either.send(call_with(b'"%s"' % (b"a" * (64 << 20))))
    assert "64 MiB" in either.wait_for(lambda found: "error" in found)["error"]["message"]
    assert either.request("repair/info")["protocol"] == 1


def test_a_client_may_write_everything_before_it_reads(spawn):
    client = spawn(reading=False)
    params = {"name": "write", "arguments": {"path": "a" * 500}, "tool": WRITE}
    client.write(b"".join(frame(message("repair/toolCall", params, id)) for id in range(5000)))
    client.start_reading()
    assert client.finish() == 0
    assert all(client.answer_to(id)["result"]["status"] == "clean" for id in range(5000))


def test_input_and_output_may_be_files(root):
    (root / "in").write_bytes(message("repair/info", {}, 1))
    with (root / "in").open() as source, (root / "out").open("w") as sink:
        subprocess.run([*COMMAND, "serve"], stdin=source, stdout=sink, cwd=root, check=True, timeout=TIMEOUT)
    assert json.loads((root / "out").read_text())["result"]["name"] == "argrepair"


def test_the_server_ends_when_its_output_closes(spawn):
    client = spawn(reading=False)
    client.process.stdout.close()
    client.send(message("repair/info", {}, 1))
    assert client.process.wait(TIMEOUT) == 0


@pytest.mark.skipif(sys.platform == "win32", reason="no SIGINT for one process")
def test_the_server_ends_quietly_on_an_interrupt(spawn):
    server = spawn(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    server.request("repair/info")
    server.process.send_signal(signal.SIGINT)
    assert (server.process.wait(TIMEOUT), server.process.stderr.read()) == (130, b"")


@pytest.mark.parametrize(("value", "status"), [("1", "unrepairable"), ("Yes", "unrepairable"), ("0", "repaired")])
def test_the_environment_wins_over_the_calls_posture(spawn, value, status):
    client = spawn(env={**os.environ, "ARGREPAIR_DISABLE": value})
    assert client.call("write", {"file": "a"}, tool=WRITE, posture="lenient")["status"] == status


def test_a_rule_that_prints_and_raises_costs_one_call_and_logs_no_value(spawn, state):
    code = """
from argrepair_server.core.cascade.steps.s5_values import scalars
def broken(site):
    print("noise", flush=True)
    raise ValueError(site.value)
scalars.NumberFromText.readings = broken"""
    client = spawn(command=patched(code))
    client.register(tool(obj(n=INTEGER)))
    assert client.call("t", {"n": "s3cr3t"})["problems"][0]["code"] == "internal-error"
    assert client.call("t", {"n": 1})["status"] == "clean"
    assert client.finish() == 0
    log = (state / "argrepair.log").read_text()
    assert "ValueError" in log and "s3cr3t" not in log


def test_an_agent_never_loads_the_slow_libraries(spawn, root):
    slow = {"pygls", "lsprotocol", "json5", "jsonschema", "rich", "asyncio", "pathspec", "opentelemetry", "filelock"}
    slow |= {"aiohttp", "argrepair_server.core.reply.machine"}
    code = f"import atexit; atexit.register(lambda: sys.stderr.write(str({slow} & set(sys.modules))))"
    (root / "argrepair.json5").write_text("{tools: {write: {disable: ['key-alias']}}} // the usual JSON5")
    client = spawn(command=patched(code))
    client.request("repair/subscribe")
    assert client.call("write", "{mode: 'a',}", tool=WRITE)["status"] == "unrepairable"
    assert (client.finish(), client.process.stderr.read()) == (0, b"set()")


@pytest.mark.parametrize("lines", [False, True], ids=["headers", "lines"])
def test_a_long_string_comes_back_whole_and_changed_only_by_a_repair(spawn, lines):
    server, code = spawn(lines=lines), 'print("é😀", end="\\n")\n' * 2000
    server.register(tool(obj(content=STRING, path=STRING)))
    leaked = f'{code}</parameter><parameter name="path">a'
    for sent, meant in [
        ({"content": code}, {"content": code}),
        ({"text": code, "path": "\ud800"}, {"content": code, "path": "\ud800"}),
        ({"content": leaked}, {"content": code, "path": "a"}),
    ]:
        for ascii_only in (True, False):
            text = json.dumps(sent, ensure_ascii=ascii_only)[:-1] + ",}"
            assert server.call("t", text)["arguments"] == meant


def test_a_failure_while_a_message_is_read_is_answered(spawn):
    code = """
from argrepair_server.rpc import connection
read = connection.read_message
connection.read_message = lambda body: 1 / 0 if b"boom" in body else read(body)
"""
    server = spawn(command=patched(code))
    server.send(message("repair/info", {"boom": 1}, "failing"))
    assert server.request("repair/info")["protocol"] == 1
    assert server.answer_to("failing")["error"]["code"] == -32603
