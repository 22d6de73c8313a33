"""A process forks while another thread is inside Repairer."""

import os
import sys

import pytest

from tests.support.client import run
from tests.support.tools import PROJECT

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")

PROGRAM = """
import os, signal, sys, threading, time
from argrepair_server import Repairer
from tests.support.tools import obj, tool

repairer = Repairer(tool(obj(content={"type": "string", "pattern": "a(?=b)"}, n={"type": "number"})))
is_importing = threading.Event()


def linger(event, arguments):
    if event == "exec" and "rapidfuzz" in getattr(arguments[0], "co_filename", "") and not is_importing.is_set():
        is_importing.set()
        time.sleep(0.2)


def work():
    texts = ('{"contnet": "ab"}', "{content: 'ab', n: 0x1F}")
    content = '<tool_call>{"name": "t", "arguments": {"content": "ab"}}</tool_call>'
    results = [*(repairer.repair("t", text) for text in texts), *repairer.reply({"content": content}).calls]
    return [result.name for result in results]


sys.addaudithook(linger)
thread = threading.Thread(target=work)
thread.start()
assert is_importing.wait(30)
if not (child := os.fork()):
    signal.alarm(20)
    loaded = set(sys.modules)
    print(work(), sorted(set(sys.modules) - loaded), flush=True)
    os._exit(0)
os.waitpid(child, 0)
"""


def test_the_child_repairs_and_has_nothing_left_to_import():
    done = run(command=[sys.executable, "-c", PROGRAM], cwd=PROJECT)
    assert done.stdout == "['t', 't', 't'] []\n", done.stderr
