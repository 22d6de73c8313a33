"""Taking over standard input and output for the protocol."""

import json
import os
import sys
from pathlib import Path

from .framing import Framer
from .outbox import read

INPUT = 0


def take_output() -> int:
    """A descriptor for the real output. Descriptor 1 then goes nowhere, so a stray `print` cannot corrupt a frame."""
    output = os.dup(1)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.close(nowhere)
    if sys.platform == "win32":
        import msvcrt

        for fd in (INPUT, output):
            msvcrt.setmode(fd, os.O_BINARY)
    return output


def peek_editor_folder() -> tuple[bytes, Path | None]:
    """Read up to the first message. Returns the bytes read, and the workspace folder if it is an `initialize`."""
    framer, chunks = Framer(), []
    while True:
        chunks.append(read(INPUT))
        messages = framer.feed(chunks[-1])
        if messages or not chunks[-1]:
            first = messages[0] if messages else None
            return b"".join(chunks), _folder(first) if isinstance(first, bytes) and b'"initialize"' in first else None


def _folder(body: bytes) -> Path | None:
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    try:
        message = json.loads(body)
        if message["method"] != "initialize":
            return None
        params = message["params"]
        uri = params["workspaceFolders"][0]["uri"] if params.get("workspaceFolders") else params.get("rootUri")
        if uri and urlsplit(uri).scheme != "file":
            return None
        folder = Path(url2pathname(urlsplit(uri).path) if uri else params["rootPath"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return folder if os.path.isdir(folder) else None
