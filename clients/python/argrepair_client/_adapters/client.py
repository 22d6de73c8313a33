"""The client of an adapter that was given none."""

import functools

from .._client import Checker, Client
from .._results import Posture


@functools.cache
def default_client() -> Client:
    """Shared by the whole process, or a program that builds an agent per request would start a server for each."""
    return Client()


def checker_for(client: Client | None, posture: Posture | None, observe: bool) -> Checker:
    return Checker(client or default_client(), posture, observe)
