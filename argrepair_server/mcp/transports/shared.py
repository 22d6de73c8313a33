"""A child process that serves many connections, in the era without sessions."""

import asyncio
import itertools

from ...rpc.messages import notification
from ..message import CANCELLED, SUBSCRIPTION_KEY, Message
from ..server import Deliver
from .child import Child

_TOKEN = ("params", "_meta", "progressToken")


class SharedChild(Child):
    """Its clients may all choose the same ids and progress tokens, so each request goes under a number of ours."""

    _numbers = itertools.count(1)

    async def send(self, message: Message, deliver: Deliver) -> None:
        if message.id is None or message.method is None:
            return await super().send(message, deliver)
        number, id, token = next(self._numbers), message.id, message.raw(*_TOKEN)
        sent = message.changed(["id"], b"%d" % number)
        sent = sent.changed(_TOKEN, b"%d" % number) if token else sent

        async def restore(message: Message) -> None:
            places: dict[tuple[str, ...], bytes] = {
                (part, "_meta", SUBSCRIPTION_KEY): id for part in ("params", "result")
            }
            places |= {("id",): id} if message.is_answer else {("params", "requestId"): id}
            places |= {("params", "progressToken"): bytes(token)} if token else {}
            for where, original in places.items():
                if message.raw(*where):
                    message = message.changed(where, original)
            await deliver(message)

        try:
            await super().send(sent, restore)
        except asyncio.CancelledError:
            # Over HTTP, a client cancels by hanging up.
            self.write(Message.of(notification(CANCELLED, {"requestId": number})))
            raise
