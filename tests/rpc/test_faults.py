"""What goes wrong round a real daemon, and who else pays for it: nobody."""

import contextlib
import errno
import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from argrepair_server.telemetry import counter_file
from tests.support.client import TIMEOUT, eventually, frame, message, patched, run
from tests.support.tools import INTEGER, STRING, obj, tool

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="no Unix sockets")

TOOL = tool(obj(closed=True, n=INTEGER, text=STRING))
BROKEN_RULE = """
from argrepair_server.core.cascade.steps.s5_values import scalars
def broken(*arguments):
    raise ValueError("s3cr3t")
scalars.NumberFromText.readings = broken"""


@pytest.fixture
def join(spawn, root):
    (root / "tools.json").write_text(json.dumps(TOOL))
    return lambda **options: spawn("--shared", **options)


def daemon():
    (found,) = json.loads(run("status", "--json").stdout)["daemons"]
    return found


def start_daemon(root, code):
    """The one that relays will find, with `code` run first."""
    assert run("daemon", "--root", root, command=patched(code)).returncode == 0


def call(id, **arguments):
    return frame(message("repair/toolCall", {"name": "t", "arguments": arguments}, id))


def counted(client):
    return sum(counter["count"] for counter in client.request("repair/stats")["counters"])


def is_served(client):
    return client.request("repair/info")["shared"] and client.call("t", {"n": "1"})["arguments"] == {"n": 1}


def test_a_client_that_never_reads_is_made_to_wait_alone_and_loses_nothing(join, root):
    start_daemon(root, "from argrepair_server.rpc import outbox\noutbox.MAX_BACKLOG = 4 << 20")
    other, deaf = join(), join(reading=False)
    requests = b"".join(call(id, text="a" * (1 << 20)) for id in range(24))
    writer = threading.Thread(target=deaf.write, args=(requests,), daemon=True)
    writer.start()
    eventually(lambda: counted(other) >= 4)
    assert all(is_served(other) for _ in range(200))
    assert writer.is_alive() and counted(other) < 200 + 12
    deaf.start_reading()
    assert all(deaf.answer_to(id)["result"]["status"] == "clean" for id in range(24))


@pytest.mark.parametrize("reading", [False, True], ids=["waiting", "reading"])
def test_a_client_killed_with_answers_on_their_way_is_let_go(join, root, reading):
    start_daemon(root, "from argrepair_server.rpc import outbox\noutbox.MAX_BACKLOG = 1 << 20")
    other, killed = join(), join(reading=False)
    killed.write(call(1, text="a" * (8 << 20)))
    eventually(lambda: counted(other) == 1)
    killed.process.stdout.read(100_000 if reading else 0)
    killed.kill()
    eventually(lambda: daemon()["connections"] == 1)
    assert is_served(other)


def test_ten_thousand_pipelined_requests_are_answered_in_order(join):
    other, eager = join(), join(reading=False)
    eager.write(b"".join(call(id, n=str(id) if id % 2 else id) for id in range(10_000)))
    assert is_served(other)
    eager.start_reading()
    answers = [eager.wait_for(lambda _: True) for _ in range(10_000)]
    assert [(found["id"], found["result"]["arguments"]["n"]) for found in answers] == [(n, n) for n in range(10_000)]
    assert eager.finish() == 0


def test_a_client_killed_anywhere_in_a_frame_leaves_no_call_behind(join):
    other, whole = join(), call(2, text="a" * 500_000)
    assert is_served(other)
    pid = daemon()["pid"]
    for cut in (9, whole.index(b"{") - 1, 250_000, len(whole) - 1):
        killed = join()
        killed.request("repair/info")
        killed.write(whole[:cut])
        killed.kill()
    eventually(lambda: daemon()["connections"] == 1)
    assert counted(other) == 1 and is_served(other) and daemon()["pid"] == pid


@pytest.mark.extended
def test_fifty_clients_at_once_each_get_their_own_answers(join):
    clients = [join() for _ in range(50)]

    def work(number):
        clients[number].register(tool(obj(**{f"key{number}": INTEGER})))
        return [clients[number].call("t", {f"KEY{number}": str(n)})["arguments"] for n in range(20)]

    with ThreadPoolExecutor(50) as pool:
        results = list(pool.map(work, range(50)))
    assert results == [[{f"key{number}": n} for n in range(20)] for number in range(50)]
    assert daemon()["connections"] == 50 and counted(clients[0]) == 1000


@pytest.fixture
def small_disk(tmp_path_factory, monkeypatch):
    """A state folder that is a file system of its own."""
    folder = tmp_path_factory.mktemp("disk")
    mount = ["mount", "-t", "tmpfs", "-o", "size=256k,mode=700", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True, timeout=TIMEOUT).returncode:
        pytest.skip("this user cannot mount a tmpfs")
    monkeypatch.setenv("ARGREPAIR_STATE_DIR", str(folder))
    yield folder
    run("stop", "--all")
    subprocess.run(["umount", "--lazy", folder], check=True, timeout=TIMEOUT)


def fill(path):
    with pytest.raises(OSError) as failure:
        path.write_bytes(bytes(1 << 20))
    assert failure.value.errno == errno.ENOSPC


def saved(folder):
    with contextlib.suppress(counter_file.CounterError):
        return sum(counter_file.load(path).calls.total() for path in (folder / "counters").glob("*.sqlite"))


@pytest.mark.parametrize("earlier_calls", [0, 1], ids=["from-the-start", "later"])
@pytest.mark.extended
def test_a_full_disk_stops_no_repair_and_loses_no_count(join, small_disk, earlier_calls):
    if earlier_calls:
        assert is_served(join())
        eventually(lambda: saved(small_disk) == 1)
    fill(small_disk / "filler")
    client = join()
    assert is_served(client)
    assert "full" in eventually(lambda: client.request("repair/stats").get("warning"))
    assert is_served(client) and counted(client) == earlier_calls + 2
    (small_disk / "filler").unlink()
    eventually(lambda: saved(small_disk) == earlier_calls + 2)
    eventually(lambda: "warning" not in client.request("repair/stats"))


def test_a_daemon_that_may_write_no_byte_still_repairs(join, root):
    """A full disk as anyone can have it, without a mount."""
    start_daemon(root, "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))")
    client = join()
    assert is_served(client)
    eventually(lambda: client.request("repair/stats").get("warning"))
    assert is_served(client) and counted(client) == 2


def test_a_rule_that_raises_costs_one_call_and_the_daemon_lives(join, root, state):
    start_daemon(root, BROKEN_RULE)
    unlucky, other = join(), join()
    other.request("repair/subscribe")
    pid = daemon()["pid"]
    result = unlucky.call("t", {"n": "s3cr3t"})
    assert (result["status"], result["problems"][0]["code"]) == ("unrepairable", "internal-error")
    assert other.pushed("repair/didRefuse")["problems"][0]["code"] == "internal-error"
    assert [client.call("t", {"n": 1})["status"] for client in (unlucky, other)] == ["clean", "clean"]
    log = (state / "argrepair.log").read_text()
    assert daemon()["pid"] == pid and "ValueError" in log and "s3cr3t" not in log
