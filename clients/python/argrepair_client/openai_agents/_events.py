"""A model's stream, with each call ending as it will run."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Any

from agents.items import TResponseStreamEvent
from openai.types.responses import Response, ResponseFunctionToolCall

from ._questions import Output


async def checked_events(
    events: AsyncIterator[TResponseStreamEvent],
    check: Callable[[Response, bool], Awaitable[Response]],
    *,
    may_change: bool,
) -> AsyncIterator[TResponseStreamEvent]:
    """Relay the events, holding back each call's end until it is checked.

    `check` takes the reply and whether its stream has ended, and gives the reply to act on.
    """
    done: Output = []
    held: list[Any] = []
    following: TResponseStreamEvent | None = None
    while event := following or await anext(events, None):
        following = None
        if event.type == "response.output_item.done":
            done.append(event.item)
        if event.type == "response.completed":
            # A model may hold its connection until the stream ends, and could then take no question.
            following = await anext(events, None) if may_change else None
            sent = _whole(event.response, done)
            checked = await check(sent, following is None)
            if checked != sent:
                held = list(_as_checked(held, checked.output))
                event = event.model_copy(update={"response": checked})
        held.append(event)
        # A call cannot be checked until the stop reason is known. What follows its end waits too, to keep the order.
        if not (may_change and _ends_a_call(held[0])) or event.type in _LAST_EVENTS:
            for late in held:
                yield late
            held = []
    for late in held:
        yield late


async def completed_response(events: AsyncIterator[TResponseStreamEvent]) -> Response | None:
    """Read a stream to its end, and give its reply if it was completed."""
    done, response = [], None
    async for event in events:
        if event.type == "response.output_item.done":
            done.append(event.item)
        elif event.type == "response.completed":
            response = _whole(event.response, done)
    return response


def _whole(response: Response, done: Output) -> Response:
    """Fill in the output, which some providers leave out of the last event."""
    return response if response.output else response.model_copy(update={"output": done})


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
