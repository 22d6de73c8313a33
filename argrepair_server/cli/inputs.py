"""The files that commands are given."""

import sys
from pathlib import Path

from ..syntax.document import DocumentError, read_document
from ..workspace.registry import Registration, Registry
from ..workspace.text import TextError, decode
from . import UsageError


def load_tools(path: str) -> tuple[Registry, Registration]:
    """Warns of each tool that is rejected."""
    try:
        tools = read_document(decode(Path(path).read_bytes()))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except (TextError, DocumentError) as error:
        raise UsageError(f"{path}: {error}") from None
    registry = Registry()
    registration = registry.register(tools)
    for name, message in registration.rejected:
        print(f"argrepair: {path}: {name} is rejected: {message}", file=sys.stderr)
    if not registration.registered:
        raise UsageError(f"{path}: it holds no usable tool")
    return registry, registration
