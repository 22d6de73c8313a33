"""Starting the server, and exchanging JSON-RPC messages with it."""

from .forks import INHERITED
from .session import Session

__all__ = ["INHERITED", "Session"]
