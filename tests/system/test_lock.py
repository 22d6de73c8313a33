import subprocess
import sys

import pytest

from argrepair_server.system import lock

HOLD = (
    "import sys; from argrepair_server.system import lock; held = lock.take(sys.argv[1], 1); print(flush=True); input()"
)


def test_a_lock_is_held_until_its_holder_dies(tmp_path):
    path = tmp_path / "a.lock"
    with subprocess.Popen([sys.executable, "-c", HOLD, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(TimeoutError, match=r"another process holds .*a\.lock"):
            lock.take(path, 0)
        holder.kill()
    with lock.held(path, 5):
        assert path.stat().st_mode & 0o077 == 0
