"""What the framework adapters share. Nothing here imports a framework."""

from .client import checker_for, default_client
from .extras import needs_extra
from .requests import ANY_OBJECT, REFUSED, definition, model_id, said, tool_choice

__all__ = [
    "ANY_OBJECT",
    "REFUSED",
    "checker_for",
    "default_client",
    "definition",
    "model_id",
    "needs_extra",
    "said",
    "tool_choice",
]
