"""The asyncio client. It runs the blocking client in a thread, so it works with any event loop."""

import asyncio
import contextlib
import os
from collections.abc import Mapping, Sequence
from typing import Any, Self

from .._results import Posture, Refusal, ReplyResult, Result
from .blocking import Client, Refusals


class AsyncClient:
    """Checks calls as Client does, awaited. Its `tools` are checked by the first call, or on entering `async with`."""

    def __init__(
        self,
        tools: object = None,
        *,
        root: str | os.PathLike[str] | None = None,
        shared: bool = True,
        timeout: float = 30.0,
        command: Sequence[str] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self._client = Client(root=root, shared=shared, timeout=timeout, command=command, env=env)
        self._unchecked = tools

    async def _ready(self) -> Client:
        if self._unchecked is not None:
            await self.set_tools(self._unchecked)
        return self._client

    async def set_tools(self, tools: object) -> None:
        await asyncio.to_thread(self._client.set_tools, tools)
        self._unchecked = None

    async def list_tools(self, *, model: str | None = None) -> list[dict[str, Any]]:
        return await asyncio.to_thread((await self._ready()).list_tools, model=model)

    async def repair(
        self,
        call: object,
        arguments: object = None,
        *,
        model: str | None = None,
        finish_reason: object = None,
        posture: Posture | None = None,
        tools: object = None,
        confirmed: bool = False,
        session: str | None = None,
    ) -> Result:
        repair = (await self._ready()).repair
        return await asyncio.to_thread(
            repair,
            call,
            arguments,
            model=model,
            finish_reason=finish_reason,
            posture=posture,
            tools=tools,
            confirmed=confirmed,
            session=session,
        )

    async def reply(
        self,
        reply: object,
        *,
        tools: object = None,
        messages: object = None,
        tool_choice: object = None,
        model: str | None = None,
        posture: Posture | None = None,
        observe: bool = False,
        confirmed: bool = False,
        max_tokens: int | None = None,
        response_format: object = None,
        dialects: Sequence[str] | None = None,
        session: str | None = None,
        host: bool = False,
    ) -> ReplyResult:
        return await asyncio.to_thread(
            (await self._ready()).reply,
            reply,
            tools=tools,
            messages=messages,
            tool_choice=tool_choice,
            model=model,
            posture=posture,
            observe=observe,
            confirmed=confirmed,
            max_tokens=max_tokens,
            response_format=response_format,
            dialects=dialects,
            session=session,
            host=host,
        )

    async def refusals(self) -> "AsyncRefusals":
        return AsyncRefusals(await asyncio.to_thread((await self._ready()).refusals))

    async def close(self) -> None:
        await asyncio.to_thread(self._client.close)

    async def __aenter__(self) -> Self:
        await self._ready()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncRefusals:
    """Yields each refusal. It waits on the event loop, so cancelling a task loses none and never delays exit."""

    def __init__(self, refusals: Refusals) -> None:
        self._refusals = refusals
        self._news = asyncio.Event()
        loop = asyncio.get_running_loop()

        def wake() -> None:
            with contextlib.suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self._news.set)

        refusals._wake = wake

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Refusal:
        refusals = self._refusals
        while not refusals._unread:
            if refusals._has_ended():
                raise StopAsyncIteration
            if refusals._is_lost:
                await asyncio.to_thread(refusals._recover)
            else:
                await self._news.wait()
                self._news.clear()
        return refusals._unread.popleft()

    def close(self) -> None:
        self._refusals.close()
