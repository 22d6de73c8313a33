"""What the reply machine takes: a reply in no provider's shape."""

from msgspec import Struct

MAX_CALLS = 256
MAX_TEXT = 32 << 20


class ReplyError(ValueError):
    """A reply is malformed or past a limit. The message names the field, and quotes no value."""


class Text(Struct, frozen=True):
    text: str


class Reasoning(Struct, frozen=True):
    text: str


class StructuredCall(Struct, frozen=True):
    """A call in the provider's own field for calls."""

    index: int
    id: str | None = None
    name: str = ""
    arguments: object = None
    """Text, or a value."""
    is_unfinished: bool = False
    """Whether the call's own status says so."""
    namespace: str | None = None
    """The one that it names, if any. `name` then starts with it."""
    source: object = None
    """The call as the provider's reply has it."""


class OtherCall(Struct, frozen=True):
    """A call that the agent runs but we do not judge, such as one to a free-text tool."""


class ToolOutput(Struct, frozen=True):
    """What one of the provider's own tools gave in this very reply, which the text after it may echo."""

    value: object


class Stop(Struct, frozen=True):
    reason: str | None


Event = Text | Reasoning | StructuredCall | OtherCall | ToolOutput | Stop
