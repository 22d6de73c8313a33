"""Newer code is installed while a daemon runs."""

import json
import os
import shutil
import sys

import pytest

from argrepair_server.rpc import address, build
from tests.support.client import TIMEOUT, eventually, run
from tests.support.released import SECOND, released_command
from tests.support.tools import WRITE

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="no Unix sockets")

OURS = [sys.executable, "-m", "argrepair_server"]


def install(folder):
    """This code, somewhere else. Returns what runs it there, as from a checkout."""
    shutil.copytree(build.PACKAGE, folder / "argrepair_server")
    return ["sh", "-c", 'cd "$0" && exec "$@"', str(folder), *OURS]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def daemons(command=OURS):
    return json.loads(run("status", "--json", command=command).stdout)["daemons"]


@pytest.mark.extended
def test_the_same_code_shares_a_daemon_and_changed_code_gets_a_new_one(spawn, tmp_path):
    here, there = install(tmp_path / "here"), install(tmp_path / "there")
    package = tmp_path / "there" / "argrepair_server"
    for stray in (".#api.py", "api.py~", "__pycache__/api.cpython-399.pyc", "notes"):
        (package / stray).parent.mkdir(exist_ok=True)
        (package / stray).write_text("1")
    os.utime(package / "api.py", (1, 1))
    editor = spawn("--shared", command=here)
    editor.initialize()
    before = spawn("--shared", command=there)
    assert before.request("repair/info")["name"] == "argrepair"
    (old,) = daemons()
    assert old["connections"] == 2

    edit(package / "rpc" / "methods.py", '"name": "argrepair"', '"name": "upgraded"')
    info = spawn("--shared", command=there).request("repair/info")
    assert (info["name"], info["shared"]) == ("upgraded", True)
    assert before.request("repair/info")["name"] == "argrepair"
    (new,) = [daemon for daemon in daemons() if daemon["pid"] != old["pid"]]
    assert new["version"] == old["version"] and new["build"] != old["build"]
    notice = f"argrepair {new['build']} also serves this workspace, and this editor uses {old['build']}."
    assert editor.pushed("window/showMessage")["message"].startswith(notice)
    assert run("status", command=there).stdout.count(f"which is {new['build']}, do not use it") == 1


@pytest.mark.extended
def test_a_daemon_without_clients_ends_when_its_files_change_and_leaves_nothing(root, state, tmp_path, spawn):
    command = install(tmp_path / "here")
    package = tmp_path / "here" / "argrepair_server"
    edit(package / "rpc" / "daemon.py", "OUTDATED_SECONDS = 5.0", "OUTDATED_SECONDS = 0.1")
    assert run("daemon", "--root", root, command=command).returncode == 0
    assert len(daemons()) == 1
    edit(package / "rpc" / "methods.py", '"name": "argrepair"', '"name": "upgraded"')
    eventually(lambda: not any((state / "run").iterdir()))


@pytest.mark.extended
def test_an_upgrade_from_the_last_release(spawn, root, tmp_path):
    released = released_command(SECOND, tmp_path / "released")
    old = spawn("--shared", command=released)
    assert old.call("write", {"file": "a"}, tool=WRITE)["status"] == "repaired"
    editor = spawn("--shared")
    editor.initialize()
    assert [client.request("repair/info")["shared"] for client in (old, editor)] == [True, True]
    builds = {daemon["build"] for daemon in daemons()}
    assert builds == {daemon["build"] for daemon in daemons(released)}
    (earlier,) = builds - {build.installed()}
    assert f"argrepair {earlier} also serves this workspace" in editor.pushed("window/showMessage")["message"]

    assert len(json.loads(run("stop", "--json", "--root", root).stdout)["stopped"]) == 2
    assert [client.process.wait(TIMEOUT) for client in (old, editor)] == [1, 1]
    new = spawn("--shared")
    assert [row["count"] for row in new.request("repair/stats")["counters"]] == [1]
    assert len(json.loads(run("stop", "--json", "--root", root, command=released).stdout)["stopped"]) == 1
    assert new.process.wait(TIMEOUT) == 1


def test_a_daemon_that_is_only_left_over_is_not_worth_a_notice(spawn, root, tmp_path):
    def version(number):
        command = install(tmp_path / number)
        (tmp_path / number / "argrepair_server" / "version.py").write_text(f"__version__ = {number!r}")
        return command

    assert run("daemon", "--root", root, command=version("0.0.1")).returncode == 0
    editor = spawn("--shared")
    editor.initialize()
    spawn("--shared", command=version("0.0.2"))
    assert editor.pushed("window/showMessage")["message"].startswith("argrepair 0.0.2+")


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc")
def test_a_long_path_is_reached_without_moving_the_process(tmp_path):
    path, here = tmp_path / ("long" * 30) / "a.sock", os.getcwd()
    path.parent.mkdir()
    path.touch()
    with address.short_name(path) as name:
        assert len(name) < 100 and os.path.samefile(name, path) and os.getcwd() == here
