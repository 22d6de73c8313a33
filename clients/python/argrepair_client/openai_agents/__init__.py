"""For the OpenAI Agents SDK: `Agent(..., model=RepairModel("gpt-5"))`."""

from .._adapters import needs_extra

with needs_extra("openai-agents"):
    from ._model import RepairModel

__all__ = ["RepairModel"]
