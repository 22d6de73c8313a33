"""What the framework adapters share."""

import functools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ._client import Client
from ._source import location_of

# For a tool whose arguments are not ours to judge. Its name is still resolved, and a cut-off call still refused.
ANY_OBJECT: Mapping[str, Any] = {"type": "object"}


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(f"this adapter needs the extra argrepair[{extra}]: {error}", name=error.name) from error


@functools.cache
def default_client() -> Client:
    """One for the process, since some programs build an agent for every request."""
    return Client()


def definition(name: str, schema: Mapping[str, Any], source: object = None) -> dict[str, Any]:
    """`source` is the function or class behind the tool, if it is known."""
    location = None if source is None else location_of(source)
    return {"name": name, "inputSchema": schema, **({"x-repair": {"location": location}} if location else {})}


def model_id(provider: object, name: object) -> str | None:
    if not isinstance(name, str) or not name:
        return None
    return f"{provider}/{name}" if provider else name
