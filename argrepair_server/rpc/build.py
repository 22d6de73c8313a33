"""Which code this is. The version alone does not say, since most commits leave it as it is."""

import contextlib
import functools
import os
import zlib
from pathlib import Path

from ..version import __version__

PACKAGE = Path(__file__).parents[1]


def installed() -> str:
    """The version and a checksum of the files as they are now, such as `0.3.0+1a2b3c4d`.

    Neither places nor times count, so the same code has the same name in every environment.
    """
    return f"{__version__}+{_checksum(str(PACKAGE), PACKAGE.name, 0):08x}"


running = functools.cache(installed)
"""Gives the build that this process has. A daemon asks before it imports the server, whose files may change later."""


def _checksum(path: str, name: str, so_far: int) -> int:
    """Sums the source under `path`, less an editor's own files and whatever an upgrade removes meanwhile."""
    with contextlib.suppress(OSError):
        if name.endswith((".py", ".json")) and not name.startswith("."):
            with open(path, "rb", buffering=0) as file:
                return zlib.crc32(os.fsencode(name) + file.read(), so_far)
        if name.isidentifier() and name != "__pycache__":
            for inner in sorted(os.listdir(path)):
                so_far = _checksum(f"{path}/{inner}", inner, so_far)
    return so_far
