"""Asking an MCP server of either era for its name and its tools."""

import asyncio
import contextlib

from ..core.schema.formats import snapshot_of
from ..core.syntax.values import Json
from ..rpc.messages import METHOD_NOT_FOUND, notification
from ..version import __version__
from .asking import ANSWER_SECONDS, OwnRequests
from .catalogue import ToolCatalogue
from .listing import ToolListing
from .message import CLIENT_KEY, VERSION_KEY, Message
from .names import ServerNaming
from .server import OpenConnection, ServerCallbacks, ServerError

_LAST_WITH_INITIALIZE = "2025-11-25"
_FIRST_WITHOUT = "2026-07-28"
_CLIENT = {"name": "argrepair", "version": __version__}
_META = {VERSION_KEY: _FIRST_WITHOUT, CLIENT_KEY: _CLIENT, "io.modelcontextprotocol/clientCapabilities": {}}


async def take_snapshot(open: OpenConnection, naming: ServerNaming) -> dict[str, Json]:
    """Lists the server's tools, as a tool file. Raises ServerError."""

    async def tell(message: Message) -> None:
        with contextlib.suppress(ServerError, TimeoutError):  # the listing will fail too, and say why
            await asyncio.wait_for(server.send(message, answer), ANSWER_SECONDS)

    async def answer(message: Message) -> None:
        if message.is_request:
            is_ping = message.method == "ping"
            await tell(message.answer({}) if is_ping else message.error(METHOD_NOT_FOUND, "Not supported."))

    server = open(ServerCallbacks(answer, lambda: None))
    requests = OwnRequests(server, answer)
    catalogue, listing = ToolCatalogue(requests, naming), ToolListing(None)
    try:
        await server.start()
        try:
            opening = {"protocolVersion": _LAST_WITH_INITIALIZE, "capabilities": {}, "clientInfo": _CLIENT}
            catalogue.learn_name(await requests.request("initialize", opening))
            await tell(Message.of(notification("notifications/initialized", {})))
        except ServerError as refusal:
            if not refusal.answer and refusal.status != 400:
                raise
            listing = ToolListing(_FIRST_WITHOUT)
        await catalogue.fill(listing, _META if listing.version else {})
    finally:
        await server.close()
    return snapshot_of(catalogue.server, list(listing.by_name.values()))
