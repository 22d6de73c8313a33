"""Starting the server, and exchanging JSON-RPC messages with it."""

from .session import Session

__all__ = ["Session"]
