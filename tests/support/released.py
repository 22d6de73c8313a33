"""The releases, taken from git's history, for the tests of an upgrade."""

import io
import shutil
import subprocess
import sys
import tarfile

import pytest

from tests.support.tools import PROJECT

FIRST, SECOND = "d3ea0f5", "27c39ca"


def released_command(commit, folder):
    """Unpacks the release into `folder`, and returns what runs it, as `command` for `run` and `Client`.

    It uses this environment's libraries. A daemon that it starts is the release's too.
    """
    git = ["git", "-C", str(PROJECT)]
    if not shutil.which("git") or subprocess.run([*git, "cat-file", "-e", commit], capture_output=True).returncode:
        pytest.skip(f"git's history, with {commit}, is not here")
    archive = subprocess.run([*git, "archive", commit, "argrepair_server"], capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return ["env", f"PYTHONPATH={folder}", sys.executable, "-P", "-m", "argrepair_server"]
