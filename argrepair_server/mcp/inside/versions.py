"""Errors that name the versions of FastMCP and of the official SDK that `repair_tool_calls` supports."""

import contextlib
from collections.abc import Iterator
from importlib import metadata

SUPPORTED = {"fastmcp": ">=4.2,<5", "mcp": ">=2.4,<3"}
"""By package, which is also the name of argrepair's extra for it."""


@contextlib.contextmanager
def importing(package: str) -> Iterator[None]:
    """Adds the supported versions to an ImportError."""
    try:
        yield
    except ImportError as error:
        raise type(error)(_unsupported(package, str(error)), name=error.name) from error


def require(package: str, owner: object, *names: str) -> None:
    """Raises ImportError unless an object of the package has these attributes, or a class declares them."""
    for name in names:
        if not hasattr(owner, name) and name not in getattr(owner, "__annotations__", ()):
            kind = owner if isinstance(owner, type) else type(owner)
            raise ImportError(_unsupported(package, f"{kind.__name__} has no {name}"), name=package)


def _unsupported(package: str, cause: str) -> str:
    try:
        installed = metadata.version(package)
    except metadata.PackageNotFoundError:
        installed = "none"
    return (
        f"argrepair's repair_tool_calls supports {package}{SUPPORTED[package]}, and {installed} is installed "
        f"({cause}). Install argrepair with its {package} extra, or put `argrepair mcp` in front of the server."
    )
