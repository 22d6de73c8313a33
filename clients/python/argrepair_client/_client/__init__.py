"""The clients that programs hold: one that blocks, and one for asyncio."""

from .asynchronous import AsyncClient
from .blocking import Client
from .checker import NO_REASON_GIVEN, Checker, Ending

__all__ = ["NO_REASON_GIVEN", "AsyncClient", "Checker", "Client", "Ending"]
