"""`argrepair run`, with real processes, a real SDK and a real terminal."""

import contextlib
import json
import os
import resource
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from yarl import URL

from argrepair_server.cli import UsageError
from argrepair_server.cli.base_urls import PROVIDERS, past_the_proxy, stand_in, upstream_of
from tests.bench.real_upstream import serving
from tests.support.client import COMMAND, TIMEOUT, eventually, run
from tests.support.raw_http import closed_port
from tests.support.tools import STRING, obj
from tests.support.upstream import Call, Reply, Upstream

VARIABLES = [provider.variable for provider in PROVIDERS.values()]
TOOL = {"type": "function", "function": {"name": "edit", "parameters": obj("path", path=STRING)}}
# Asks as often as its argument says, and prints the arguments of each call, or the error.
ASKER = f"""
import json, os, sys, urllib.request
body = json.dumps({{"model": "m", "messages": [{{"role": "user", "content": "Go."}}], "tools": [{TOOL!r}]}}).encode()
for _ in range(int(sys.argv[1])):
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)
    try:
        message = json.load(urllib.request.urlopen(request))["choices"][0]["message"]
        print(*[call["function"]["arguments"] for call in message["tool_calls"]])
    except urllib.error.HTTPError as error:
        print(error.code)
"""
WAITER = "import time; print('ready', flush=True); time.sleep(600)"


def python(script, *arguments):
    return [sys.executable, "-c", script, *map(str, arguments)]


@pytest.fixture(autouse=True)
def upstream(monkeypatch, root):
    """Every API leads here, so that no test can reach a provider."""
    with Upstream() as upstream:
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        for variable in VARIABLES:
            monkeypatch.setenv(variable, upstream.url)
        monkeypatch.chdir(root)
        yield upstream


def processes_of(state):
    """Everything that a test has started has its state folder in its environment."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if f"={state}\0".encode() in (folder / "environ").read_bytes():
                found.append(int(folder.name))
        except OSError:
            continue
    return found


@pytest.fixture
def waiting():
    """Starts an agent, and waits for its first line."""
    started = []

    def start(script=WAITER):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen([*COMMAND, "run", "--", *python(script)], **pipes, text=True, process_group=0))
        assert started[-1].stdout.readline() == "ready\n"
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate(timeout=TIMEOUT)


def test_the_agent_gets_repairs_and_the_run_is_summed_up_and_counted(upstream, state):
    upstream.play(
        Reply(Call("edit", '{"path": "a"}')),
        Reply(Call("edit", "{file: 'secret'}")),
        Reply(Call("edit", "{}")),
        Reply(Call("edit", '{"path": "c", "colour": "secret"}')),
        Reply(Call("edit", '{"path": "c", "colour": "secret"}')),
        Reply(Call("edit", '{"path": "d')),
        Reply(Call("edit", '{"path": "d"}')),
    )
    done = run("run", "--", *python(ASKER, 5))
    paths = [json.loads(text).get("path") for text in done.stdout.splitlines()]
    assert (done.returncode, paths) == (0, ["a", "secret", None, "c", "d"])
    assert done.stderr.splitlines() == [
        "argrepair: 7 calls: 3 clean, 1 repaired, 1 passed on, 1 asked about, 1 blocked.",
        "argrepair: That took 2 extra requests and 34 extra tokens. `argrepair stats` has the details.",
    ]
    assert processes_of(state) == []
    saved = json.loads(run("stats", "--json").stdout)
    assert sum(row["count"] for row in saved["counters"]) == 7
    assert {row["unit"]: row["count"] for row in saved["costs"]} == {"requests": 2, "tokens": 34}


def test_observing_changes_nothing_and_says_what_it_would(upstream):
    upstream.play(Reply(Call("edit", "{file: 'a'}")))
    done = run("run", "--observe", "--", *python(ASKER, 1))
    assert done.stdout == "{file: 'a'}\n"
    assert done.stderr.startswith("argrepair: 1 call only observed. They would have been: 0 clean, 1 repaired, ")


def test_each_key_reaches_only_its_own_upstream(monkeypatch):
    script = f"""
import os, urllib.request
for name in {VARIABLES}:
    print(urllib.request.urlopen(os.environ[name] + "/ask", name.encode()).read().decode())
"""

    def upstream_for(variable):
        return serving(lambda path, body: (200, "text/plain", f"{variable} {path} {body.decode()}".encode()))

    with contextlib.ExitStack() as stack:
        for variable in VARIABLES:
            monkeypatch.setenv(variable, f"{stack.enter_context(upstream_for(variable))}/{variable.lower()}/")
        given = stack.enter_context(upstream_for("given"))
        done = run("run", "--upstream", given, "--api", "ollama", "--", *python(script))
    assert done.stdout.splitlines() == [
        "given /ask OLLAMA_HOST" if name == "OLLAMA_HOST" else f"{name} /{name.lower()}/ask {name}"
        for name in VARIABLES
    ]
    assert done.stderr == "argrepair: 4 requests came through, and no tool call was checked.\n"


def test_nothing_is_contacted_unless_the_agent_asks_and_then_it_says_how_to_point_it(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for variable in VARIABLES:
            monkeypatch.setenv(variable, f"http://127.0.0.1:{listener.getsockname()[1]}/v1")
        port = closed_port()
        plain, with_port = run("run", "--", "true"), run("run", "--port", port, "--", "printenv", "OPENAI_BASE_URL")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert "No request came through" in plain.stderr and "--port N" in plain.stderr
    assert with_port.stdout == f"http://127.0.0.1:{port}/v1\n"
    assert f"put http://127.0.0.1:{port}/v1 there" in with_port.stderr


@pytest.mark.parametrize(
    ("api", "value", "expected"),
    [
        ("openai", "", "https://api.openai.com/v1"),
        ("anthropic", "https://relay.example/claude", "https://relay.example/claude"),
        ("ollama", "", "http://127.0.0.1:11434"),
        ("ollama", "box", "http://box:11434"),
        ("ollama", ":5000", "http://127.0.0.1:5000"),
        ("ollama", "[::1]/o", "http://[::1]:11434/o"),
        ("ollama", "https://box", "https://box"),
    ],
)
def test_a_variable_stands_for_what_it_held(api, value, expected, root):
    assert upstream_of(api, {PROVIDERS[api].variable: value}, root) == URL(expected)


def test_a_client_that_adds_v1_only_to_anthropics_own_url_still_arrives(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    ask = """import os, urllib.request
print(urllib.request.urlopen(os.environ["ANTHROPIC_BASE_URL"] + "/messages?a", b"{}").read())"""
    with serving(lambda path, _: (200, "text/plain", path.encode())) as url:
        with_default_here = f"""
from argrepair_server.cli import base_urls, main
base_urls.PROVIDERS["anthropic"] = base_urls.Provider("ANTHROPIC_BASE_URL", {url!r})
main()"""
        assert run("run", "--", *python(ask), command=python(with_default_here)).stdout == "b'/v1/messages?a'\n"


def test_a_stand_in_keeps_all_but_the_origin():
    assert stand_in(URL("https://me:key@relay.example/v1?a=b"), 9) == "http://me:key@127.0.0.1:9/v1?a=b"


def test_a_variable_that_would_outrank_the_agents_own_url_is_not_set(root, monkeypatch, upstream):
    with pytest.raises(UsageError, match="OPENAI_API_BASE is set"):
        upstream_of("openai", {"OPENAI_API_BASE": upstream.url}, root)
    (root / ".env").write_text(f"KEY=secret\nexport OPENAI_BASE_URL={upstream.url}\n")
    monkeypatch.delenv("OPENAI_BASE_URL")
    done = run("run", "--", "printenv", "OPENAI_BASE_URL")
    assert done.stdout == "" and f"OPENAI_BASE_URL was left as it was, since {root / '.env'} has" in done.stderr


def test_the_agent_reaches_the_gateway_past_a_proxy():
    assert past_the_proxy({"NO_PROXY": "a"}) == past_the_proxy({"http_proxy": "p", "no_proxy": "*"}) == {}
    assert past_the_proxy({"HTTP_PROXY": "p", "NO_PROXY": "a"}) == dict.fromkeys(
        ["no_proxy", "NO_PROXY"], "a,127.0.0.1"
    )


def test_a_missing_program_a_port_in_use_and_a_bad_option_each_get_one_line(root):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        for arguments, status, message in [
            (["--", "no-such-agent"], 127, "cannot run no-such-agent: no such program"),
            (["--", root], 126, f"cannot run {root}: Permission denied"),
            (["--port", port, "--", "touch", "ran"], 2, f"cannot listen on 127.0.0.1 port {port}: Address already in"),
            (["--dialect", "none", "--", "touch", "ran"], 2, "--dialect: "),
            (["--allow-host", "a:1", "--", "touch", "ran"], 2, "--allow-host takes"),
            (["--upstream", "box", "--", "touch", "ran"], 2, "--upstream must be a URL"),
            ([], 2, "give the agent's command"),
        ]:
            done = run("run", *arguments)
            [line] = done.stderr.splitlines()
            assert done.returncode == status and line.startswith(f"argrepair: {message}")
    assert not (root / "ran").exists()


def test_an_upstream_that_is_down_is_named_once():
    url = f"http://127.0.0.1:{closed_port()}"
    done = run("run", "--upstream", url, "--", *python(ASKER, 3))
    assert done.stdout == "502\n" * 3
    assert done.stderr == f"argrepair: error 502: the upstream {url} cannot be reached: Connection refused (3 times)\n"


def test_the_agent_starts_and_ends_as_it_would_alone():
    script = "cat; ulimit -n; ls /proc/self/fd; grep SigBlk /proc/self/status; yes | head -1; exit 7"
    limits = (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    options = {"stdin": "typed\n", "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limits)}
    alone, under = run("-c", script, command=["sh"], **options), run("run", "--", "sh", "-c", script, **options)
    assert (under.returncode, under.stdout) == (7, alone.stdout)
    assert "Broken pipe" not in under.stderr


def test_it_serves_when_standard_input_is_closed(upstream):
    upstream.play(Reply(Call("edit", "{file: 'a'}")))
    done = run("run", "--", *python(ASKER, 1), command=["sh", "-c", 'exec "$@" <&-', "sh", *COMMAND])
    assert json.loads(done.stdout) == {"path": "a"}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_ends_the_agent_and_leaves_nothing(number, waiting, state):
    process = waiting()
    process.send_signal(number)
    assert process.wait(TIMEOUT) == -number
    eventually(lambda: not processes_of(state))


@pytest.mark.parametrize("victim", ["agent", "gateway"])
def test_killing_a_child_leaves_nothing(victim, waiting, state):
    process = waiting()
    gateways = eventually(lambda: [pid for pid in processes_of(state) if os.getsid(pid) == pid])
    [pid] = gateways if victim == "gateway" else set(processes_of(state)) - {process.pid, *gateways}
    os.kill(pid, signal.SIGKILL)
    _, said = process.communicate(timeout=TIMEOUT)
    assert process.returncode == (1 if victim == "gateway" else -signal.SIGKILL)
    assert ("The gateway died" in said) == (victim == "gateway")
    assert processes_of(state) == []


FULL_SCREEN = """
import curses, os, signal
def main(screen):
    interrupts = []
    signal.signal(signal.SIGINT, lambda *_: interrupts.append(1))
    screen.timeout(50)
    while (key := screen.getch()) != ord("q"):
        if key == ord("z"):  # as an agent in raw mode suspends itself
            os.kill(os.getpid(), signal.SIGTSTP)
        screen.erase()
        screen.addstr(0, 0, f"{screen.getmaxyx()[1]} wide, {len(interrupts)} interrupts")
curses.wrapper(main)
raise SystemExit(3)
"""


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_a_full_screen_agent_keeps_its_terminal(root):
    def tmux(*arguments):
        return run("-S", "tmux.socket", "-f", os.devnull, *arguments, command=["tmux"], check=True).stdout.strip()

    def screen():
        return tmux("capture-pane", "-p", "-J")

    (root / "agent.py").write_text(FULL_SCREEN)
    # pytest's readline exports a size, which curses would keep to.
    tmux("new-session", "-d", "-x", 80, "-y", 24, "env -u COLUMNS -u LINES bash --norc --noprofile +o history")
    try:
        tmux("send-keys", shlex.join([*COMMAND, "run", "--", sys.executable, "agent.py"]), "Enter")
        eventually(lambda: screen() == "80 wide, 0 interrupts")
        tmux("send-keys", "C-c")
        eventually(lambda: screen() == "80 wide, 1 interrupts")
        for stops, key in enumerate(["C-z", "z"], 1):
            tmux("send-keys", key)
            eventually(lambda stops=stops: screen().count("Stopped") == stops)
            tmux("send-keys", "fg", "Enter")
            eventually(lambda: screen() == "80 wide, 1 interrupts")
        tmux("resize-window", "-x", 100, "-y", 40)
        eventually(lambda: screen() == "100 wide, 1 interrupts")
        tmux("send-keys", "q")
        eventually(lambda: "No request came through" in screen())
        tmux("send-keys", "echo status $?", "Enter")
        eventually(lambda: "status 3" in screen())
    finally:
        tmux("kill-server")
