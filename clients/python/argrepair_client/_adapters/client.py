"""The client of an adapter that was given none."""

import functools

from .._client import Client


@functools.cache
def default_client() -> Client:
    """One for the process, since some programs build an agent for every request."""
    return Client()
