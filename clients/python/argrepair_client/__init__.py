"""A client for argrepair. Its public API is the names in `__all__` here and in each module without an underscore."""

from ._client import AsyncClient, Client
from ._dispatch import Dispatcher, Event, Invocation, Outcome, Tool, Turn
from ._errors import ArgrepairError, ServerUnavailable, ToolRejected
from ._providers import ToolCall
from ._results import Problem, Refusal, Repair, ReplyCall, ReplyResult, Result

__all__ = [
    "ArgrepairError",
    "AsyncClient",
    "Client",
    "Dispatcher",
    "Event",
    "Invocation",
    "Outcome",
    "Problem",
    "Refusal",
    "Repair",
    "ReplyCall",
    "ReplyResult",
    "Result",
    "ServerUnavailable",
    "Tool",
    "ToolCall",
    "ToolRejected",
    "Turn",
]
