"""A model's stream, with each call ending as it will run."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Any

from agents.items import TResponseOutputItem, TResponseStreamEvent
from openai.types.responses import ResponseFunctionToolCall

Output = list[TResponseOutputItem]


async def checked_events(
    events: AsyncIterator[TResponseStreamEvent], check: Callable[[Output, int], Awaitable[Output]], *, may_change: bool
) -> AsyncIterator[TResponseStreamEvent]:
    """Relay the events, holding back each call's end until it is checked.

    `check` takes the reply's items and its count of tokens, and gives the items to act on.
    """
    done: Output = []
    held: list[Any] = []
    async for event in events:
        if event.type == "response.output_item.done":
            done.append(event.item)
        if event.type == "response.completed":
            # Some providers leave the output out of the last event.
            sent, usage = event.response.output or done, event.response.usage
            output = await check(sent, usage.output_tokens if usage else 0)
            if output != sent:
                held = list(_as_checked(held, output))
                event = event.model_copy(update={"response": event.response.model_copy(update={"output": output})})
        held.append(event)
        # A call cannot be checked until the stop reason is known. What follows its end waits too, to keep the order.
        if not (may_change and _ends_a_call(held[0])) or event.type in _LAST_EVENTS:
            for late in held:
                yield late
            held = []
    for late in held:
        yield late


_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed", "response.error", "error")


def _ends_a_call(event: Any) -> bool:
    return bool(event.type == "response.function_call_arguments.done" or _is_call_item(event))


def _is_call_item(event: Any) -> bool:
    return bool(event.type == "response.output_item.done" and event.item.type == "function_call")


def _as_checked(held: list[Any], output: Output) -> Iterator[Any]:
    by_id = {item.call_id: item for item in output if isinstance(item, ResponseFunctionToolCall)}
    calls = {event.output_index: by_id.get(event.item.call_id) for event in held if _is_call_item(event)}
    for event in held:
        if _ends_a_call(event) and (call := calls.get(event.output_index)):
            update = {"item": call} if _is_call_item(event) else {"name": call.name, "arguments": call.arguments}
            event = event.model_copy(update=update)
        yield event
