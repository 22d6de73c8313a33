"""Running plain functions as tools, for programs that use no agent framework."""

from .dispatcher import Dispatcher, Event, Invocation, Outcome, Turn
from .functions import Tool

__all__ = ["Dispatcher", "Event", "Invocation", "Outcome", "Tool", "Turn"]
