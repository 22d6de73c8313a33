"""What the gateway must know of each API besides its replies: its requests, its errors and how to ask again."""

from .anthropic import Messages
from .api import Api
from .chat import ChatCompletions
from .responses import Responses

__all__ = ["Api", "api_for", "error_api_for"]

_BY_ENDING: dict[str, Api] = {
    "/chat/completions": ChatCompletions(),
    "/responses": Responses(),
    "/messages": Messages(),
}


def api_for(path: str) -> Api | None:
    """Servers put these routes under many prefixes."""
    return next((api for ending, api in _BY_ENDING.items() if path.rstrip("/").endswith(ending)), None)


def error_api_for(path: str) -> Api:
    """The one whose form of error a client of `path` expects."""
    return _BY_ENDING["/messages" if "/messages" in path else "/chat/completions"]
