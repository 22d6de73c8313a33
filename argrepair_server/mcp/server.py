"""What the proxy needs of an MCP server, however it is reached."""

from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple, Protocol

from ..rpc.messages import INTERNAL_ERROR
from .message import Message

Deliver = Callable[[Message], Awaitable[None]]


class ServerCallbacks(NamedTuple):
    """What a connection calls when the server acts by itself."""

    deliver: Deliver
    """Takes what the server sends that belongs to no open request."""
    doubt: Callable[[], None]
    """Hears that the server may have restarted, or that its news may have been missed."""


class ServerConnection(Protocol):
    is_lost: bool
    """Whether it has ended, or has forgotten the session."""

    async def start(self) -> None:
        """Starts or reaches the server. Raises ServerError."""

    async def send(self, message: Message, deliver: Deliver) -> None:
        """Sends a message. `deliver` gets all that belongs to a request, and last its answer. Raises ServerError."""

    async def close(self) -> None: ...


OpenConnection = Callable[[ServerCallbacks], ServerConnection]


async def ask(server: ServerConnection, request: Message, deliver: Deliver) -> Message | None:
    """Sends a request and returns its answer. `deliver` gets only what comes before that. Raises ServerError."""
    answers: list[Message] = []

    async def take(message: Message) -> None:
        answers.append(message) if message.is_answer else await deliver(message)

    await server.send(request, take)
    return answers[0] if answers else None


class ServerError(Exception):
    """A request has no result. The text holds no header, and no more of a URL than its origin."""

    def __init__(
        self, text: str, *, answer: Message | None = None, status: int = 200, headers: Mapping[str, str] | None = None
    ) -> None:
        """`answer` is the server's own error, if it gave one."""
        super().__init__(text)
        self.answer, self.status, self.headers = answer, status, headers

    def answer_to(self, request: Message) -> Message:
        if self.answer:
            return self.answer.changed(["id"], request.id or b"null")
        answer = request.error(INTERNAL_ERROR, f"argrepair: {self}.")
        answer.status, answer.headers = self.status, self.headers
        return answer


class OwnRequestFailed(ServerError):
    """A request of ours failed, where the client's own might not."""


class ServerEnded(ServerError):
    """The server's process ended before it answered."""


class TurnedAway(ServerError):
    """The server did not act on the message, and is likely to take it now."""
