"""The clients that programs hold: one that blocks, and one for asyncio."""

from .asynchronous import AsyncClient
from .blocking import Client
from .checker import UNSAID, Checker

__all__ = ["UNSAID", "AsyncClient", "Checker", "Client"]
