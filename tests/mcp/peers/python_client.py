"""The official Python client. A step is a tool, its arguments and maybe `cancel` or `change`."""

import asyncio
import contextlib
import os

import anyio
import mcp_types as types
from mcp import Client, StdioServerParameters

from tests.support.client import TIMEOUT


def take_steps(target, steps, mode):
    return asyncio.run(asyncio.wait_for(_session(target, steps, mode), 2 * TIMEOUT))


async def _session(target, steps, mode):
    changed = asyncio.Event()

    async def elicit(_context, _params):
        return types.ElicitResult(action="accept", content={"value": "Ada", "name": "Ada"})

    async def hear(message):
        if isinstance(message, types.ToolListChangedNotification):
            changed.set()

    if not isinstance(target, str):
        target = StdioServerParameters(command=target[0], args=target[1:], env=dict(os.environ))
    async with Client(target, mode=mode, elicitation_callback=elicit, message_handler=hear) as client:
        is_new = client.protocol_version >= "2026"
        async with client.listen(tools_list_changed=True) if is_new else contextlib.nullcontext() as news:
            report = []
            for name, arguments, *how in steps:
                report.append(await _call(client, name, arguments, cancels=how == ["cancel"]))
                if how == ["change"]:
                    await (anext(aiter(news)) if is_new else changed.wait())
            return report


async def _call(client, name, arguments, *, cancels):
    progress = []

    async def note(done, _total, _message):
        progress.append(done)
        if cancels:
            scope.cancel()

    with anyio.CancelScope() as scope:
        result = await client.call_tool(name, arguments, progress_callback=note)
        return {"texts": [item.text for item in result.content], "isError": result.is_error, "progress": progress}
    return "cancelled"
