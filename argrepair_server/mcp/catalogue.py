"""The server's name and tools: from the client's own listing, or from ours, since a client may call before it lists."""

import asyncio
import contextlib
import time

from ..core.syntax.values import Json
from .asking import OwnRequests
from .listing import ToolListing
from .message import Message
from .names import ServerNaming, name_in
from .server import OwnRequestFailed, ServerError

_PATIENCE_SECONDS = 0.5
"""How long a listing may hold up the calls to tools that we already know."""
_DISCOVER_SECONDS = 5.0
_BACKGROUND_SECONDS = 1.0


class ToolCatalogue:
    """Keeps one client's list of the server's tools up to date."""

    def __init__(self, requests: OwnRequests, naming: ServerNaming) -> None:
        self._requests, self._naming = requests, naming
        self._name, self._is_named = naming.chosen, bool(naming.chosen)
        self._changes = 0
        self._listing: ToolListing | None = None
        self._clients: ToolListing | None = None
        """The pages that the client has got so far."""
        self._latest: tuple[ToolListing, asyncio.Task[ServerError | None]] | None = None
        self._tasks: set[asyncio.Task[ServerError | None]] = set()
        self._turn = asyncio.Lock()

    @property
    def server(self) -> str:
        return self._name or self._naming.fallback

    def expire(self) -> None:
        self._changes += 1

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    def learn_name(self, answer: Message, *, is_introduction: bool = True) -> None:
        self._name = self._name or name_in(answer)
        self._is_named = self._is_named or bool(self._name) or (is_introduction and "result" in answer.members)

    def begin_page(self, request: Message) -> ToolListing | None:
        """Gives the listing that the answer to the client's own `tools/list` will belong to."""
        cursor = request.string("params", "cursor")
        if cursor is None:
            self._clients = ToolListing(request.version, self._changes)
        return self._clients if self._clients and self._clients.cursor == cursor else None

    def learn_page(self, listing: ToolListing | None, answer: Message) -> None:
        self.learn_name(answer, is_introduction=False)
        with contextlib.suppress(OwnRequestFailed):
            if listing:
                listing.add(answer)
                if listing.cursor is None and (self._is_named or listing.version is None):
                    self._keep(listing)
                    return
        if self._listing:
            self._listing.good_until = 0  # the model may be about to see newer tools than ours

    def only_aged(self, call: Message, name: str) -> ToolListing | None:
        """Gives the listing, if it has this tool and nothing but its `ttlMs` speaks against it."""
        listing = self._at_hand(call)
        is_aged = listing and listing.changes == self._changes and listing.good_until < time.monotonic()
        return listing if listing and is_aged and name in listing.by_name else None

    def renew_in_background(self, call: Message) -> None:
        if not self._latest or time.monotonic() > self._latest[0].began + _BACKGROUND_SECONDS:
            self._relist(call)

    async def listing_for(self, call: Message, name: str) -> ToolListing:
        """Gives the listing to judge a call by. Raises ServerError only if there is no earlier one."""
        came = time.monotonic()
        async with self._turn:  # so that calls go on in the order that they came
            listing = self._at_hand(call)
            if listing is None:
                listing, task = self._relist(call)
                if error := await asyncio.shield(task):
                    raise error
            elif name in listing.by_name and (listing.changes != self._changes or listing.good_until < came):
                newer, task = self._relist(call)
                if (seconds := newer.began + _PATIENCE_SECONDS - time.monotonic()) > 0:
                    await asyncio.wait([task], timeout=seconds)
                listing = self._at_hand(call) or listing
        # A server may add a tool and not say so.
        if name not in listing.by_name and listing.ended < came:
            await asyncio.wait([self._relist(call)[1]])
            listing = self._at_hand(call) or listing
        return listing

    async def fill(self, listing: ToolListing, meta: dict[str, Json]) -> None:
        """Fetches every page, and the server's name. Raises ServerError."""
        params: dict[str, Json] = {"_meta": meta} if meta else {}
        while True:
            more = {} if listing.cursor is None else {"cursor": listing.cursor}
            answer = await self._requests.request("tools/list", params | more)
            self.learn_name(answer, is_introduction=False)
            listing.add(answer)
            if listing.cursor is None:
                break
        if listing.version and not self._is_named:
            with contextlib.suppress(ServerError):
                self.learn_name(await self._requests.request("server/discover", params, _DISCOVER_SECONDS))
            self._is_named = True

    def _at_hand(self, call: Message) -> ToolListing | None:
        """Gives the kept listing, unless the call is in another protocol version, which the server may not have."""
        return self._listing if self._listing and self._listing.version == call.version else None

    def _relist(self, call: Message) -> tuple[ToolListing, "asyncio.Task[ServerError | None]"]:
        """Joins the listing that is under way, unless a change has been announced since it began."""
        if self._latest:
            listing, task = self._latest
            if not task.done() and (listing.version, listing.changes) == (call.version, self._changes):
                return self._latest
        meta = call.value("params", "_meta")
        meta = {key: item for key, item in meta.items() if key != "progressToken"} if isinstance(meta, dict) else {}
        listing = ToolListing(call.version, self._changes)
        task = asyncio.create_task(self._list(listing, meta))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        self._latest = listing, task
        return self._latest

    async def _list(self, listing: ToolListing, meta: dict[str, Json]) -> ServerError | None:
        try:
            await self.fill(listing, meta)
        except ServerError as error:
            return error
        self._keep(listing)
        return None

    def _keep(self, listing: ToolListing) -> None:
        if self._listing is None or self._listing.began <= listing.began:
            self._listing = listing
