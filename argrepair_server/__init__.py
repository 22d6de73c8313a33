"""Repair a model's nearly right tool calls, in process. The names in `__all__` are the whole public API."""

from typing import TYPE_CHECKING

from .version import __version__

if TYPE_CHECKING:
    from .api import Problem, Repair, Repairer, ReplyCall, ReplyResult, Result, ToolError
else:

    def __getattr__(name: str) -> object:
        # Loaded on first use, so that a command pays only for what it imports.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import api

        return getattr(api, name)


__all__ = ["Problem", "Repair", "Repairer", "ReplyCall", "ReplyResult", "Result", "ToolError", "__version__"]
