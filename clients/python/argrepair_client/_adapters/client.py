"""The client of an adapter that was given none."""

import functools

from .._client import Client


@functools.cache
def default_client() -> Client:
    """Shared by the whole process, or a program that builds an agent per request would start a server for each."""
    return Client()
