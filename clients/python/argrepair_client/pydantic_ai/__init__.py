"""For pydantic-ai: `Agent(..., capabilities=[RepairCapability()])`."""

from .._adapters import needs_extra

with needs_extra("pydantic-ai"):
    from ._capability import RepairCapability

__all__ = ["RepairCapability"]
