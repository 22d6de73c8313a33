"""For LangChain: `create_agent(..., middleware=[RepairMiddleware()])`."""

from .._adapters import needs_extra

with needs_extra("langchain"):
    from ._middleware import RepairMiddleware

__all__ = ["RepairMiddleware"]
