"""The Python client, with the real server."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from openai.types.chat import ChatCompletion

from argrepair_client import ArgrepairError, AsyncClient, Dispatcher, Tool, ToolRejected
from tests.client.crashes import kill_daemon
from tests.support.tools import INTEGER, STRING, WRITE, obj, tool


def test_by_default_an_editor_sees_the_refusal(connect, spawn):
    editor = spawn("--shared")
    editor.initialize()
    client = connect()
    assert client.repair("Write", "{file: 'a'}").arguments == {"path": "a"}
    refused = client.repair("write", {"path": "a"}, model="p/m", finish_reason="length")
    assert (refused.arguments, refused.problems[0].code) == (None, "truncated") and "cut off" in refused.error
    assert editor.diagnostics(bool)["diagnostics"][0]["data"]["models"] == ["p/m"]


def test_which_tools_a_call_is_checked_against(connect, root):
    (root / "tools.json").write_text(json.dumps(tool(obj(), "in_file")))
    client, other = connect(None, shared=False), tool(obj(n=INTEGER), "other")
    assert client.repair("OTHER", {"n": "1"}, tools=[other]).arguments == {"n": 1}
    assert [item["name"] for item in client.list_tools()] == ["in_file"]
    client.set_tools([WRITE])
    with pytest.raises(ToolRejected, match="the tool bad is rejected: the schema's root"):
        client.set_tools([other, tool(STRING, "bad")])
    assert client.list_tools() == [WRITE]
    assert client.repair("write", {"path": "a"}, tools=[WRITE, tool(STRING, "bad")]).status == "clean"
    with pytest.raises(ToolRejected):
        client.repair("bad", {}, tools=[WRITE, tool(STRING, "bad")])


def test_threads_with_different_tools_share_a_client(connect):
    client = connect(shared=False)

    def work(index):
        return client.repair("t", {"n": "1"}, tools=tool(obj(n=INTEGER if index % 2 else STRING))).arguments["n"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(100))) == ["1", 1] * 50


def test_async(root, spawn):
    async def main():
        async with AsyncClient(WRITE, root=root) as client:
            refusals = await client.refusals()
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(refusals), 0.01)
            kill_daemon()
            results = await asyncio.gather(*(client.repair("write", {"file": str(n)}) for n in range(20)))
            assert [result.arguments for result in results] == [{"path": str(n)} for n in range(20)]
            await client.repair("write", {})
            assert (await anext(refusals)).tool == "write" and await client.list_tools() == [WRITE]
        assert [refusal async for refusal in refusals] == []

    asyncio.run(main())


def test_a_reply_in_each_form(client):
    function = {"name": "Write", "arguments": "{file: 'a'}"}
    message = {"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": function}]}
    whole = {"id": "r", "object": "chat.completion", "created": 1, "model": "m"}
    whole["choices"] = [{"index": 0, "message": message, "finish_reason": "tool_calls"}]
    for reply in ({"calls": [{"id": "c", **function}], "finishReason": "stop"}, whole, ChatCompletion(**whole)):
        result = client.reply(reply, tools=[WRITE])
        (call,) = result.calls
        assert (call.id, call.arguments, call.dialect, call.untouched) == ("c", {"path": "a"}, None, False)
    assert ChatCompletion(**result.reply).choices[0].message.tool_calls[0].function.name == "write"
    assert client.reply(whole, tools=[WRITE], observe=True).calls[0].untouched


def test_a_reply_that_cannot_be_checked(client):
    with pytest.raises(ArgrepairError, match="colour"):
        client.reply({"content": "a", "colour": 1}, tools=[WRITE])
    with pytest.raises(ToolRejected, match="the tool bad is rejected"):
        client.reply({"calls": [{"name": "bad", "arguments": "{}"}]}, tools=[WRITE, tool(STRING, "bad")])


def test_an_async_reply_with_a_call_in_its_text(root):
    text = '<tool_call>{"name": "write", "arguments": {"path": "a"}}</tool_call>'
    reply = {"content": f"Sure.\n{text}", "finishReason": "stop"}

    async def main():
        async with AsyncClient(WRITE, root=root, shared=False) as client:
            echoed = [{"role": "user", "content": [{"image": {"bytes": b"\xff"}}, {"text": text}]}]
            options = ({}, {"messages": echoed}, {"tool_choice": "none"})
            return [await client.reply(reply, **more) for more in options]

    found, echo, forbidden = asyncio.run(main())
    assert (found.content.strip(), found.calls[0].arguments) == ("Sure.", {"path": "a"}) and found.calls[0].dialect
    assert echo.calls == forbidden.calls == ()


def test_a_refusal_has_its_handling_and_a_confirmed_call_is_not_asked_about(root):
    sent = {"path": "a<|im_end|>"}

    async def main():
        async with AsyncClient(WRITE, root=root, shared=False) as client:
            refusals = await client.refusals()
            return [await client.repair("write", sent, confirmed=one) for one in (False, True)], await anext(refusals)

    (asked, confirmed), refusal = asyncio.run(main())
    assert asked.handling == asked.problems[0].handling == refusal.problems[0].handling == "ask"
    assert (confirmed.arguments, confirmed.handling) == (sent, None)


BARE = '{"name": "write", "arguments": {"path": "a"}}'
NARRATED = f"I will write it.\n<tool_call>{BARE}</tool_call>"


@pytest.mark.parametrize(
    ("content", "keywords", "expected"),
    [
        (NARRATED, {}, ["ask"]),
        (NARRATED, {"confirmed": True}, ["runs"]),
        (NARRATED, {"dialects": ["hermes"]}, ["runs"]),
        (NARRATED, {"confirmed": True, "max_tokens": 50}, ["block"]),
        (BARE, {"max_tokens": 51}, ["runs"]),
        (BARE, {"response_format": {"type": "json_object"}}, []),
        (BARE, {"response_format": ChatCompletion}, []),
    ],
)
def test_every_reply_method_takes_the_requests_keywords(client, content, keywords, expected):
    reply = {"content": content, "finishReason": "stop", "usage": {"outputTokens": 50}}
    first, second = (Dispatcher([Tool(lambda path: path, name="write")], client=client) for _ in "ab")
    asynchronous = AsyncClient()
    asynchronous._client = client
    turns = first.dispatch_reply(reply, **keywords), asyncio.run(second.adispatch_reply(reply, **keywords))
    for results in (
        client.reply(reply, tools=[WRITE], **keywords).calls,
        asyncio.run(asynchronous.reply(reply, tools=[WRITE], **keywords)).calls,
        *([outcome.result for outcome in turn.outcomes] for turn in turns),
    ):
        assert [result.handling or (result.arguments and "runs") for result in results] == expected
