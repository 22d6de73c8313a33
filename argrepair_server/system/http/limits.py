"""How large a body may be, and what is done about the large ones that are allowed."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

import aiohttp

T = TypeVar("T")

MAX_BODY = 64 << 20
_LARGE = 32 << 10


async def read_all(body: aiohttp.StreamReader) -> bytes | None:
    """Read a whole body, or give None as soon as it is over MAX_BODY."""
    pieces, size = [], 0
    while piece := await body.readany():
        pieces.append(piece)
        if (size := size + len(piece)) > MAX_BODY:
            return None
    return b"".join(pieces)


async def off_the_loop(size: int, work: Callable[..., T], *arguments: object) -> T:
    """Do work on many bytes in a thread, so that the other streams keep moving. For few, that would cost more."""
    return await asyncio.to_thread(work, *arguments) if size > _LARGE else work(*arguments)
