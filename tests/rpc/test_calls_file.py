"""The file of `--record` on a disk that fills up."""

import json
import sys

import pytest

from argrepair_server.rpc.calls_file import CallsFile
from argrepair_server.service.service import Request


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a limit on the size of files")
@pytest.mark.parametrize("is_restarted", [False, True])
@pytest.mark.parametrize("room", [0, 10])
def test_only_the_lines_that_did_not_fit_are_lost(tmp_path, capsys, room, is_restarted):
    import resource

    path, limits = tmp_path / "calls.jsonl", resource.getrlimit(resource.RLIMIT_FSIZE)
    file = CallsFile(str(path))
    file.add(Request("before", {}))
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + room, limits[1]))
    try:
        file.add(Request("lost", {}))
        file.add(Request("lost", {}))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    (CallsFile(str(path)) if is_restarted else file).add(Request("after", {}))
    first, *cut, last = path.read_text().splitlines()
    assert (json.loads(first)["name"], len(cut), json.loads(last)["name"]) == ("before", bool(room), "after")
    assert capsys.readouterr().err.count("--record is losing calls") == 1
