"""The requests that we make of a server ourselves."""

import asyncio
import itertools
import os

from ..core.syntax.values import Json
from ..rpc.messages import INVALID_PARAMS, INVALID_REQUEST, encode
from .message import Message
from .server import Deliver, OwnRequestFailed, ServerConnection, ServerEnded, ServerError, ask

ANSWER_SECONDS = 60.0
# A header, a capability or a version that the server will not take. These would fail the client's request too.
_ABOUT_THE_CLIENT = (INVALID_REQUEST, INVALID_PARAMS, -32020, -32021, -32022)


class OwnRequests:
    def __init__(self, server: ServerConnection, deliver: Deliver) -> None:
        """`deliver` gets whatever comes before an answer, such as a request of the server's."""
        self._server, self._deliver = server, deliver
        # No client can have chosen an id that starts like this.
        self._prefix = f"argrepair-{os.urandom(8).hex()}-"
        self._numbers = itertools.count()

    def was_answered_by(self, message: Message) -> bool:
        return message.is_answer and (message.string("id") or "").startswith(self._prefix)

    async def request(self, method: str, params: dict[str, Json], seconds: float = ANSWER_SECONDS) -> Message:
        """Sends a request and returns its answer, which has a result. Raises ServerError."""
        id = f"{self._prefix}{next(self._numbers)}"
        request = Message.of(encode({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
        try:
            async with asyncio.timeout(seconds):
                answer = await ask(self._server, request, self._deliver)
        except TimeoutError:
            raise OwnRequestFailed(f"the server did not answer {method} within {seconds:g} seconds") from None
        except ServerEnded as error:
            raise OwnRequestFailed(str(error)) from None
        assert answer
        if bytes(answer.raw("result") or b"").startswith(b"{"):
            return answer
        is_about_the_client = answer.status >= 400 or answer.value("error", "code") in _ABOUT_THE_CLIENT
        text = f"the server refused {method}: {answer.string('error', 'message')!s}"
        raise (ServerError if is_about_the_client else OwnRequestFailed)(text, answer=answer, status=answer.status)
