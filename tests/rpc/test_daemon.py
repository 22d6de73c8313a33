"""Real relays and real daemons."""

import json
import os
import signal
import stat
import sys
import threading

import pytest

from argrepair_server.telemetry import feed
from tests.support.client import TIMEOUT, eventually, frame, message, patched, run
from tests.support.tools import INTEGER, WRITE, array, obj, tool
from tests.support.users import IS_ROOT, NOBODY

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="no Unix sockets")


@pytest.fixture
def join(spawn):
    def start(**options):
        client = spawn("--shared", **options)
        assert client.request("repair/info")["shared"] is True
        return client

    return start


def daemons(**options):
    return json.loads(run("status", "--json", **options).stdout)["daemons"]


def names(client):
    return [item["name"] for item in client.request("repair/listTools")["tools"]]


def test_an_agents_refusal_reaches_the_editor_and_the_other_agent(join, root):
    text = json.dumps([WRITE, tool(obj(), "from_file")], indent=1)
    (root / "tools.json").write_text(text)
    editor, first, second = join(), join(lines=True), join()
    editor.initialize()
    first.register(WRITE, tool(obj(), "mine"))
    second.register(tool(obj(), "theirs"))
    second.request("repair/subscribe")
    assert (names(first), names(second), names(editor)) == (["write", "mine"], ["theirs"], ["write", "from_file"])

    first.call("write", {"path": "a", "file": "b"}, model="m1")
    assert second.pushed("repair/didRefuse")["problems"][0]["code"] == "ambiguous-alias"
    (diagnostic,) = editor.diagnostics(bool, (root / "tools.json").as_uri())["diagnostics"]
    start, end = diagnostic["range"]["start"], diagnostic["range"]["end"]
    assert text.splitlines()[start["line"]][start["character"] : end["character"]] == '"path"'

    assert second.call("mine", {})["problems"][0]["code"] == "unknown-tool"
    first.call("write", {"path": "a", "file": "b"}, model="m2")
    assert first.finish() == 0
    later = join()
    later.initialize()
    (merged,) = later.diagnostics(bool, (root / "tools.json").as_uri())["diagnostics"]
    assert (merged["data"]["count"], merged["data"]["models"]) == (2, ["m1", "m2"])
    assert [(daemon["root"], daemon["connections"], daemon["editors"]) for daemon in daemons()] == [(str(root), 3, 2)]


def test_a_newcomers_tool_of_the_same_name_counts_once_the_first_agent_has_gone(join):
    editor, first, other = join(), join(), join()
    editor.initialize()
    first.register(WRITE)
    first.call("write", {})
    other.register(tool(obj(), "write"))
    other.call("nothing", {})
    editor.diagnostics(lambda found: [item["code"] for item in found] == ["unknown-tool", "invalid"])
    first.finish()
    editor.diagnostics(lambda found: [item["code"] for item in found] == ["unknown-tool"])


@pytest.mark.extended
def test_twenty_relays_share_one_daemon_and_a_killed_one_is_replaced(spawn, join, root):
    relays = [spawn("--shared") for _ in range(20)]
    assert all(relay.call("write", {"path": "a"}, tool=WRITE)["status"] == "clean" for relay in relays)
    (daemon,) = daemons()
    assert daemon["connections"] == 20
    counted = relays[0].request("repair/stats")
    assert [row["count"] for row in counted["counters"]] == [20]

    os.kill(daemon["pid"], signal.SIGKILL)
    for relay in relays:
        assert relay.process.wait(TIMEOUT) == 1
        assert f"the daemon for {root} has stopped" in relay.process.stderr.read().decode()
    assert os.path.exists(daemon["socket"]) and daemons() == []
    assert join().request("repair/stats") == counted
    assert daemons()[0]["pid"] != daemon["pid"]


def test_stop_ends_this_roots_daemon_alone_and_saves_its_counts(join, spawn, root, open_folder):
    relay, elsewhere = join(), join(cwd=open_folder)
    relay.call("write", {"path": "a"}, tool=WRITE)
    assert "0 editors, 1 agent" in run("status").stdout
    assert run("stop", cwd=root).stdout.startswith(f"Stopped the daemon for {root}")
    assert relay.process.wait(TIMEOUT) == 1 and elsewhere.request("repair/info")
    assert [daemon["root"] for daemon in daemons()] == [str(open_folder)]
    assert json.loads(run("stats", "--json", cwd=root).stdout)["counters"][0]["count"] == 1
    assert "No daemon is running" in run("stop", cwd=root).stdout


def test_one_root_is_one_daemon_by_any_path_and_in_a_bare_environment(spawn, root, open_folder):
    (open_folder / "link").symlink_to(root)
    (root / "sub").mkdir()
    home = open_folder / ("long" * 30)
    bare = {"HOME": str(home)}
    clients = [
        spawn("--shared", cwd=root / "sub", env={**bare, "XDG_STATE_HOME": str(open_folder), "TMPDIR": str(root)}),
        spawn("--shared", "--root", str(open_folder / "link"), cwd="/", env=bare),
    ]
    try:
        assert all(client.request("repair/info")["shared"] for client in clients)
        assert [daemon["connections"] for daemon in daemons(env=bare)] == [2]
    finally:
        run("stop", "--all", env=bare)


def test_a_relay_passes_on_its_own_switch_and_no_other(join):
    off, on = join(env={**os.environ, "ARGREPAIR_DISABLE": "1"}), join()
    assert [client.call("write", {"file": "a"}, tool=WRITE)["status"] for client in (off, on)] == [
        "unrepairable",
        "repaired",
    ]


@pytest.mark.parametrize(("shuts_down", "status"), [(True, 0), (False, 1)])
def test_an_editors_exit_ends_only_its_own_relay(join, shuts_down, status):
    editor, agent = join(), join()
    editor.initialize()
    if shuts_down:
        editor.request("shutdown")
    editor.notify("exit")
    assert (editor.process.wait(TIMEOUT), editor.process.stderr.read()) == (status, b"")
    assert agent.request("repair/info")


def test_stuck_and_killed_clients_cost_the_others_nothing(spawn, join):
    agent, stuck, killed = join(), spawn("--shared", reading=False), join()
    big = frame(message("repair/toolCall", {"name": "write", "arguments": {"path": "a" * 100_000}, "tool": WRITE}, 1))
    stuck.write(frame(message("repair/subscribe", {}, 0)))
    stuck.write(frame(message("initialize", {"processId": None, "capabilities": {}}, 0)) + big * 100)
    killed.write(big[:5000])
    killed.kill()
    assert all(agent.call("write", {f"key{index}": 1}, tool=WRITE)["problems"] for index in range(300))
    stuck.kill()
    eventually(lambda: daemons()[0]["connections"] == 1)


def test_many_clients_may_use_one_files_tools_at_once(join, root):
    schema = obj(v={"anyOf": [obj("kind", kind={"const": f"kind{n}"}, n=array(INTEGER)) for n in range(40)]})
    (root / "tools.json").write_text(json.dumps(tool(schema, origin="zod")))
    clients, results = [join() for _ in range(6)], []

    def work(client):
        answers = [client.call("t", {"v": {"kind": f"KIND{n}", "_n": "1"}}) for n in range(40)]
        results.extend(answer["arguments"]["v"]["n"] for answer in answers)

    threads = [threading.Thread(target=work, args=(client,)) for client in clients]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [[1]] * 240


@pytest.mark.extended
def test_a_flood_is_bounded_and_coalesced(join):
    editor, agent = join(), join()
    editor.initialize()
    agent.register(WRITE, tool(obj(n=INTEGER)))
    agent.call("write", {})
    calls = [{"name": "t", "arguments": {"n": 1, f"key{index}": 1}} for index in range(3000)]
    agent.write(b"".join(frame(message("repair/toolCall", call)) for call in calls))
    last = editor.diagnostics(lambda found: any("/key2999 " in item["message"] for item in found))
    assert len(last["diagnostics"]) == feed.MAX_TALLIES
    assert [item["code"] for item in last["diagnostics"] if item["severity"] == 1] == ["invalid"]
    assert len(editor.bodies) < len(calls) / 10


def test_no_value_reaches_a_counter_a_log_or_another_client(join, state):
    editor, listener, agent = join(), join(), join()
    editor.initialize()
    listener.request("repair/subscribe")
    mark = "s3cr3t"
    schema = obj("path", path={"enum": ["a"]}, n=INTEGER, env={"additionalProperties": INTEGER}, tags=array(INTEGER))
    agent.register(tool(schema))
    for name, arguments in [
        ("t", {"path": mark, "n": mark, "env": {mark: mark}, "tags": [mark], f"{mark}!": mark}),
        ("t", {"path": "a", "other": mark, f"a {mark}": 1}),
        ("t", {"path": mark, "file": mark}),
        ("t", f'{{"path": "{mark}'),
        ("t", f'{{"{mark}": 1, "{mark}": 2}}'),
        ("t", f'{{"path": {mark}}}'),
        (f"t<arg_key>{mark}</arg_key>", {}),
        (f"rm -r {mark}", {}),
        ("last", {}),
    ]:
        agent.call(name, arguments, model="m")
    agent.notify("textDocument/didOpen", {"textDocument": mark})
    listener.pushed("repair/didRefuse", lambda params: params["tool"] == "last")
    editor.diagnostics(lambda found: any(item["data"]["tool"] == "last" for item in found))
    assert sum(row["count"] for row in listener.request("repair/stats")["counters"]) == 9
    run("stop", "--all")
    kept = [path.read_bytes() for path in state.rglob("*") if path.is_file()]
    assert not any(mark.encode() in data for data in (*kept, *editor.bodies, *listener.bodies))


def test_only_the_owner_can_connect(join, open_folder):
    env = {**os.environ, "ARGREPAIR_STATE_DIR": str(open_folder)}
    (open_folder / "run").mkdir(mode=0o755)
    join(env=env)
    try:
        path = daemons(env=env)[0]["socket"]
        assert [stat.S_IMODE(os.stat(item).st_mode) for item in (open_folder / "run", path)] == [0o700, 0o600]
        if IS_ROOT:
            request = message("repair/info", {}, 1) + b"\n"
            code = f"""
import os, socket
os.setuid({NOBODY})
try:
    peer = socket.socket(socket.AF_UNIX)
    peer.connect({path!r})
    peer.send({request!r})
    print("answered" if peer.recv(1) else "closed")
except ConnectionError:
    print("closed")
except PermissionError:
    print("denied")"""
            assert run(command=[sys.executable, "-c", code]).stdout == "denied\n"
            if sys.platform == "linux":
                os.chmod(open_folder / "run", 0o755)
                os.chmod(path, 0o666)
                assert run(command=[sys.executable, "-c", code]).stdout == "closed\n"
    finally:
        run("stop", "--all", env=env)


@pytest.mark.extended
def test_a_daemon_ends_when_idle_but_not_while_it_has_a_client(join, root, state):
    assert run("daemon", "--root", root, "--idle", "3").returncode == 0
    client = join()
    (daemon,) = daemons()
    os.unlink(daemon["socket"])
    eventually(lambda: [(found["pid"], found["uptime"] > 3) for found in daemons()] == [(daemon["pid"], True)])
    assert client.finish() == 0
    eventually(lambda: not os.path.exists(daemon["socket"]))


def test_a_daemon_whose_folder_is_deleted_puts_it_back(join, state):
    client = join()
    (daemon,) = daemons()
    (state / "run").rename(state / "moved")
    eventually(lambda: [found["pid"] for found in daemons()] == [daemon["pid"]])
    assert client.request("repair/info")


def test_editors_may_connect_at_once_with_values_that_lsp_does_not_have_yet(join):
    editors = [join() for _ in range(4)]
    params = {"trace": "compact", "capabilities": {"textDocument": {"hover": {"contentFormat": ["new"]}}}}
    for editor in editors:
        editor.send(message("initialize", params, "i"))
    assert all("capabilities" in editor.answer_to("i")["result"] for editor in editors)


def test_an_agent_is_told_of_wrong_settings(join, root):
    (root / "argrepair.json5").write_text("{telemetri: true}")
    agent = join()
    assert "not being counted" in agent.request("repair/stats")["warning"]
    assert agent.finish() == 0 and b"did you mean telemetry?" in agent.process.stderr.read()


def test_without_unix_sockets_a_relay_serves_by_itself_and_says_so(spawn):
    client = spawn("--shared", command=patched("import socket; del socket.AF_UNIX"))
    assert client.request("repair/info")["shared"] is False
    assert client.call("write", {"file": "a"}, tool=WRITE)["status"] == "repaired"
    assert client.finish() == 0 and b"no Unix sockets; serving in this process" in client.process.stderr.read()


def test_a_relay_loads_none_of_the_server_and_the_daemon_nothing_of_the_workspace(spawn, root):
    (root / "msgspec.py").write_text("raise SystemExit('imported from the workspace')")
    code = (
        "import atexit; atexit.register(lambda: sys.stderr.write(str({'msgspec', 'jsonschema_rs'} & set(sys.modules))))"
    )
    client = spawn("--shared", command=patched(code), cwd=root)
    assert client.request("repair/info")["shared"] is True
    assert (client.finish(), client.process.stderr.read()) == (0, b"set()")
