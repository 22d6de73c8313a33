"""The gateway's part in a workspace: settings, the editor, counters, the terminal, and what none of them may hold."""

import json
import stat

import pytest

from tests.support.client import Client, eventually, patched, run
from tests.support.gateway import Gateway
from tests.support.raw_http import CHAT, RawUpstream, answer_of, asking, call, chunk, completion, send, streamed

CLEAN, NEARLY, REFUSED = (call("read", value) for value in ({"path": "a"}, {"file": "a"}, {"path": "a", "file": "b"}))
AS_TEXT = {"content": '<tool_call>\n{"name": "read", "arguments": {"path": "a"}}\n</tool_call>'}


@pytest.fixture(scope="module")
def upstream():
    with RawUpstream() as upstream:
        yield upstream


@pytest.fixture
def ask(upstream):
    """One request, to whose tries the upstream gives `messages` in turn. Returns the body that the agent gets."""

    def ask(gateway, *messages, stream=False, path=CHAT, headers=None, **more):
        agent = send(gateway, path, asking(stream=stream, **more), headers)
        for message in messages:
            if stream:
                upstream.take().answer(streamed(message), kind="text/event-stream")
            else:
                upstream.take().answer(completion(message, usage={"completion_tokens": 5}))
        status, body = answer_of(agent)
        assert status == 200 and upstream.waiting.empty()
        return body

    return ask


def is_untouched(ask, gateway, message, **more):
    whole = ask(gateway, message, **more) == completion(message, usage={"completion_tokens": 5})
    # Where only the tool is switched off, a stream's call is still written afresh, with the same name and text.
    said = message["tool_calls"][0]["function"] if "tool_calls" in message else message
    assert (json.dumps(said).encode()[1:-1] in ask(gateway, message, stream=True, **more)) == whole
    return whole


def counted(gateway):
    """Only once the gateway and its daemon have ended."""
    rows = json.loads(run("stats", "--json", "--root", gateway.root, env=gateway.env).stdout)["counters"]
    return {(row["model"], row["status"], row["shape"]): row["count"] for row in rows}


def test_settings_apply_by_model_and_by_tool_as_they_change(upstream, ask, tmp_path):
    with Gateway(upstream.url, tmp_path) as gateway:
        assert not is_untouched(ask, gateway, NEARLY, model="big-1")
        (gateway.root / "argrepair.json5").write_text("""{
            models: {"big-*": {posture: "off"}, reader: {tools: ["read"]}},
            tools: {write: {posture: "off"}, read: {aliases: {spot: "path"}}},
        }""")
        eventually(lambda: b"file" in ask(gateway, NEARLY, model="big-1"))
        assert all(is_untouched(ask, gateway, message, model="big-1") for message in (NEARLY, REFUSED, AS_TEXT))
        assert all(is_untouched(ask, gateway, call("write", value)) for value in ({"file": "a"}, "{"))
        assert b"spot" not in ask(gateway, call("read", {"spot": "a"}))
        more = {"model": "reader", "names": ("read", "list")}
        assert b"list" not in ask(gateway, call("list", {"path": "a"}), CLEAN, **more)


@pytest.mark.parametrize(("flags", "posture"), [(["--observe"], "standard"), ([], "off")])
def test_observing_and_posture_off_count_alike(upstream, ask, tmp_path, flags, posture):
    (tmp_path / "root").mkdir()
    (tmp_path / "root" / "argrepair.json5").write_text(json.dumps({"models": {"m": {"posture": posture}}}))
    with Gateway(upstream.url, tmp_path, *flags) as gateway:
        assert all(is_untouched(ask, gateway, message) for message in (NEARLY, REFUSED, AS_TEXT))
    rows = json.loads(run("stats", "--json", "--root", gateway.root, env=gateway.env).stdout)["counters"]
    shapes = ("call-in-text,dialect:hermes", "key-alias", "ambiguous-alias")
    assert [(row["shape"], row["count"], row["observed"]) for row in rows] == [(shape, 2, 2) for shape in shapes]


def test_the_switch_makes_it_a_plain_relay(upstream, ask, tmp_path):
    with Gateway(upstream.url, tmp_path, env={"ARGREPAIR_DISABLE": "1"}) as gateway:
        assert all(is_untouched(ask, gateway, message) for message in (NEARLY, REFUSED, AS_TEXT))
        assert is_untouched(ask, gateway, NEARLY, headers={"Content-Encoding": "br"})
    assert gateway.lines == [] and not any(gateway.state.glob("*/*"))


def test_observing_changes_nothing_and_still_counts(upstream, ask, tmp_path):
    with Gateway(upstream.url, tmp_path, "--observe") as gateway:
        assert all(is_untouched(ask, gateway, message) for message in (CLEAN, NEARLY, REFUSED, AS_TEXT))
        assert is_untouched(ask, gateway, NEARLY, tool_choice=7)
        assert is_untouched(ask, gateway, NEARLY, headers={"Content-Encoding": "br"})
        for kind, body in (
            ("text/html", b"<p>"),
            ("application/json", b'{"choices": 1}'),
            ("text/event-stream", b"data: {\n\n" + streamed(NEARLY)),
            ("text/event-stream", chunk(NEARLY) + b"data: {"),
            ("text/event-stream", streamed({"content": "Hello."}) + b": more\n\n"),
        ):
            agent = send(gateway, CHAT, asking())
            upstream.take().answer(body, kind=kind)
            assert answer_of(agent) == (200, body)
    assert sum(line.startswith("read from m would be ") and "ambiguous-alias" in line for line in gateway.lines) == 2
    assert counted(gateway) == {
        ("m", "clean", ""): 2,
        ("m", "repaired", "key-alias"): 2,
        ("m", "repaired", "call-in-text,dialect:hermes"): 2,
        ("m", "unrepairable", "ambiguous-alias"): 2,
    }


def test_each_call_is_counted_once_said_in_a_line_shown_in_the_editor_and_recorded(upstream, ask, tmp_path):
    record = tmp_path / "a.calls.jsonl"
    with Gateway(upstream.url, tmp_path, "--record", record, "--retries", 1) as gateway:
        editor = Client(["serve", "--shared", "--root", str(gateway.root)], env=gateway.env)
        try:
            editor.initialize()
            for stream in (False, True):
                ask(gateway, {"content": "Hello."}, stream=stream)
                ask(gateway, CLEAN, stream=stream)
                ask(gateway, AS_TEXT, stream=stream)
                ask(gateway, REFUSED, NEARLY, stream=stream)
            ask(gateway, REFUSED, CLEAN)
            (shown,) = editor.diagnostics(lambda found: [item["data"]["count"] for item in found] == [3])["diagnostics"]
            assert (shown["code"], shown["data"]["models"]) == ("ambiguous-alias", ["m"])
        finally:
            editor.kill()
        ask(gateway, call("read", {}), max_tokens=5)
        odd = [{"type": "function", "function": {"name": "odd", "parameters": {"type": 7}}}]
        assert is_untouched(ask, gateway, call("odd", {}), tools=odd)
    text = "call-in-text,dialect:hermes"
    refused = "read from m asked about: the key /file has no single property to be renamed to [ambiguous-alias]"
    assert [line for line in gateway.lines if not line.startswith("that took 2 tries")] == [
        "first request to m, with 2 tools to check",
        *[
            f"read from m repaired: took the call out of the reply's text [{text}]",
            refused,
            "read from m repaired: renamed file to /path [key-alias]",
        ]
        * 2,
        refused,
        "read from m blocked: the call was cut off [truncated]",
        "unchecked odd: argrepair cannot use its schema",
    ]
    assert counted(gateway) == {
        ("m", "clean", ""): 3,
        ("m", "repaired", "key-alias"): 2,
        ("m", "repaired", text): 2,
        ("m", "unrepairable", "ambiguous-alias"): 3,
        ("m", "unrepairable", "truncated"): 1,
    }
    # No tool file is needed, and the verdicts are the gateway's own.
    report = json.loads(run("replay", "--json", "--root", gateway.root, record).stdout)
    assert report["byTool"]["read"] == {"calls": 11, "clean": 3, "repaired": 4, "unrepairable": 4}
    assert report["unreadable"] == [] and stat.S_IMODE(record.stat().st_mode) == 0o600


def test_no_credential_or_value_is_in_a_log_counter_diagnostic_or_terminal_line(upstream, ask, tmp_path):
    secret = "s3cr3t-v4lu3"
    buggy = patched("""
from argrepair_server.gateway import routes
routes.split = lambda body, real=routes.split: {}[body] if b"crash" in body else real(body)
routes.Journal.note = lambda *given, real=routes.Journal.note: {}[str(given)] if "late" in str(given) else real(*given)
""")
    headers = {"Authorization": f"Bearer {secret}", "x-api-key": secret, "Cookie": secret}
    sent = {"path": f"{CHAT}?key={secret}", "headers": headers, "user": secret}
    (tmp_path / "root").mkdir()
    (tmp_path / "root/argrepair.json5").write_text('{models: {"*": {invalid: "refuse"}}}')
    with Gateway(upstream.url, tmp_path, command=buggy) as gateway:
        editor = Client(["serve", "--shared", "--root", str(gateway.root)], env=gateway.env)
        try:
            editor.initialize()
            editor.request("repair/subscribe")
            for stream in (False, True):
                ask(gateway, call("read", {"path": f"late {secret}"}), stream=stream, **sent)
                for wrong in (
                    call("read", {"path": "a", "n": secret}),
                    call("read", {secret: secret}),
                    call("read", f'{{"path": "{secret}" {secret} ]['),
                    call(f"find('{secret}')", {}),
                    {"content": f'<tool_call>{{"name": "read", "arguments": {{"n": "{secret}"}}}}</tool_call>'},
                ):
                    ask(gateway, wrong, call("read", {"file": secret}), stream=stream, **sent)
            ask(gateway, call("write", {"path": secret, "file": f"{secret}2"}), CLEAN, **sent)
            editor.diagnostics(lambda found: "ambiguous-alias" in [item["code"] for item in found])
        finally:
            editor.kill()
        for body, status, kind in (
            (secret.encode(), 200, "text/html"),
            (secret.encode(), 200, "application/json"),
            (b'{"choices": "%b"}' % secret.encode(), 200, "application/json"),
            (b"data: {%b\n\n" % secret.encode(), 200, "text/event-stream"),
            (b"", secret, "text/plain"),
        ):
            agent = send(gateway, sent["path"], asking(), headers)
            upstream.take().answer(body, status=status, kind=kind)
            assert b"argrepair: " in answer_of(agent)[1]
        agent = send(gateway, CHAT, asking(stream=True), headers)
        upstream.take().stream().end(streamed(call("read", {})))
        upstream.take().answer(f"Wrong key {secret}".encode(), status=401)
        assert secret.encode() in answer_of(agent)[1]
        assert answer_of(send(gateway, CHAT, asking(crash=secret), headers))[0] == 500
        assert answer_of(send(gateway, CHAT, asking(tool_choice=[secret]), headers))[0] == 400
        assert answer_of(send(gateway, CHAT, None, {"Origin": secret, **headers}))[0] == 403
        assert answer_of(send(gateway, CHAT, None, {"Content-Length": secret, **headers}))[0] == 400
        gateway.process.terminate()
        assert gateway.wait() == 0 and gateway.process.stdout.read() == ""
    assert (gateway.state / "argrepair.log").read_text().count("KeyError") == 3
    assert len(gateway.lines) > 20 and len(counted(gateway)) > 4
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    for kept in (*files, *editor.bodies, "\n".join(gateway.lines).encode()):
        assert b"s3cr3t" not in kept and b"v4lu3" not in kept
