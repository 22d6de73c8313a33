"""The clients that programs hold: one that blocks, and one for asyncio."""

from .asynchronous import AsyncClient
from .blocking import Client

__all__ = ["AsyncClient", "Client"]
