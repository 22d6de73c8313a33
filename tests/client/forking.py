"""A program that forks while other threads are in the client: python -m tests.client.forking ROOT"""

import asyncio
import os
import select
import signal
import subprocess
import sys
import threading
import time

from argrepair_client import AsyncClient, Client, Dispatcher
from argrepair_client._adapters import default_client
from tests.support.tools import WRITE


def write(path: str) -> str:
    return path


def in_child(work):
    """Returns what lets it end. Until then it keeps all that it inherited."""
    (done, tell), (released, release) = os.pipe(), os.pipe()
    if not (child := os.fork()):
        signal.alarm(40)
        work()
        os.write(tell, b"worked")
        os.read(released, 1)
        sys.exit(0)  # with the handlers at exit, which close the clients
    os.close(tell)
    assert os.read(done, 6) == b"worked"

    def end():
        os.write(release, b".")
        assert os.waitpid(child, 0)[1] == 0

    return end


def fork_during_calls():
    client = default_client()
    client.set_tools(WRITE)
    refusals, dispatcher, waiter = client.refusals(), Dispatcher([write], client=client), AsyncClient(WRITE)
    ways = [
        lambda path: client.repair("write", {"file": path}).arguments["path"],
        lambda path: dispatcher.dispatch([{"name": "write", "arguments": {"file": path}}])[0].value,
        lambda path: asyncio.run(waiter.repair("write", {"file": path})).arguments["path"],
    ]
    ways[2]("first")
    # With their servers stopped, the calls are sure to be under way, and too long to have been written whole.
    servers = [each._session._process._popen for each in (client, waiter._client)]
    for server in servers:
        server.send_signal(signal.SIGSTOP)
    answers, long = [], "p" * 200_000
    threads = [threading.Thread(target=lambda way=way: answers.append(way(long)), daemon=True) for way in ways]
    for thread in threads:
        thread.start()
    while any(select.select([], [server.stdin], [], 0)[1] for server in servers):
        time.sleep(0.01)

    def work():
        assert [way("child") for way in ways] == ["child"] * 3
        client.repair("write", {}, model="child")
        assert next(refusals).model == "child"

    try:
        end = in_child(work)
    finally:
        for server in servers:
            server.send_signal(signal.SIGCONT)
    for thread in threads:
        thread.join()
    assert answers == [long] * 3
    client.close()
    assert servers[0].returncode == 0, "the child kept the server's input open"
    end()
    assert ways[2]("last") == "last" and servers[1].poll() is None


def fork_while_the_server_starts():
    client, is_starting, start = Client(), threading.Event(), subprocess._fork_exec

    def slowly(*arguments):
        subprocess._fork_exec = start
        is_starting.set()
        time.sleep(0.2)
        return start(*arguments)

    subprocess._fork_exec = slowly
    thread = threading.Thread(target=client.set_tools, args=(WRITE,), daemon=True)
    thread.start()
    is_starting.wait()
    end = in_child(lambda: None)
    thread.join(30)
    assert not thread.is_alive()
    end()


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    fork_during_calls()
    fork_while_the_server_starts()
    print("all worked")
