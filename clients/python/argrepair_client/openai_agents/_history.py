"""The run's items, as the model is sent them and as argrepair reads them."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

from agents import TResponseInputItem
from openai.types.responses import ResponseFunctionToolCall

from .._adapters import REFUSED, history_message
from .._json import as_object
from .._results import with_hints

History = str | list[TResponseInputItem]

_MAX_HINTED_CALLS = 1000


class Hints:
    """The hints of the latest calls. The SDK's items have no place for them."""

    def __init__(self) -> None:
        self._by_call: OrderedDict[tuple[str, int], tuple[str, ...]] = OrderedDict()

    def remember(self, call: ResponseFunctionToolCall, hints: tuple[str, ...]) -> None:
        key = self._key(call.call_id, call.name, call.arguments)
        self._by_call.pop(key, None)
        if hints:
            self._by_call[key] = hints
        if len(self._by_call) > _MAX_HINTED_CALLS:
            self._by_call.popitem(last=False)

    def of(self, call: dict[str, Any]) -> tuple[str, ...]:
        return self._by_call.get(self._key(call["call_id"], call["name"], call["arguments"]), ())

    @staticmethod
    def _key(call_id: str, name: str, arguments: str) -> tuple[str, int]:
        """Identify a call by its id and a hash, since arguments can be long."""
        return call_id, hash((name, arguments))


def for_model(history: History, hints: Hints) -> History:
    """Add the hints to the history, and give refused calls the names that the model used."""
    if isinstance(history, str):
        return history
    shown: list[Any] = list(history)
    waiting: dict[object, tuple[str, ...]] = {}
    for place, item in enumerate(shown):
        kind = item.get("type") if isinstance(item, dict) else None
        if kind == "function_call" and item["name"].startswith(REFUSED):
            shown[place] = _as_sent(item)
        elif kind == "function_call":
            waiting[item["call_id"]] = hints.of(item)
        elif kind == "function_call_output" and (found := waiting.pop(item.get("call_id"), None)):
            shown[place] = {**item, "output": _hinted(item["output"], found)}
    return shown


def _as_sent(call: dict[str, Any]) -> dict[str, Any]:
    """Give a refused call its own name back. Arguments that are no object become {}, as some servers reject them."""
    arguments = "{}" if as_object(call["arguments"]) is None else call["arguments"]
    return call | {"name": call["name"].removeprefix(REFUSED), "arguments": arguments}


def _hinted(output: Any, hints: tuple[str, ...]) -> Any:
    if isinstance(output, str):
        return with_hints(output, hints)
    return [*output, {"type": "input_text", "text": with_hints("", hints)}]


def messages(instructions: str | None, history: History) -> Iterator[dict[str, str]]:
    """Give the text of all that the model was sent, with its instructions."""
    if instructions:
        yield history_message("system", instructions)
    items: list[Any] = [{"role": "user", "content": history}] if isinstance(history, str) else history
    for item in items:
        if isinstance(item, dict) and "output" in item:
            yield history_message("tool", item["output"])
        elif isinstance(item, dict) and "role" in item:
            yield history_message(item["role"], item.get("content"))
