"""The run's items, as the model is sent them and as argrepair reads them."""

from collections import OrderedDict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from agents import TResponseInputItem
from openai.types.responses import ResponseFunctionToolCall

from .._adapters import REFUSED, history_message, history_reply, history_result
from .._json import as_object
from .._providers import qualified
from .._results import with_hints

History = str | list[TResponseInputItem]

_MAX_NOTED_CALLS = 1000
# The SDK does not mark a result as an error. Its default error function writes this.
FAILED = "An error occurred while running the tool."


class Note(NamedTuple):
    """What is to follow a call's result."""

    hints: tuple[str, ...] = ()
    on_failure: str | None = None


class Notes:
    """The notes of the latest calls. The SDK's items have no place for them."""

    def __init__(self) -> None:
        self._by_call: OrderedDict[tuple[str, int], Note] = OrderedDict()

    def remember(self, call: ResponseFunctionToolCall, note: Note) -> None:
        key = self._key(call.call_id, call.name, call.arguments)
        self._by_call.pop(key, None)
        if any(note):
            self._by_call[key] = note
        if len(self._by_call) > _MAX_NOTED_CALLS:
            self._by_call.popitem(last=False)

    def of(self, call: dict[str, Any]) -> Note | None:
        return self._by_call.get(self._key(call["call_id"], call["name"], call["arguments"]))

    @staticmethod
    def _key(call_id: str, name: str, arguments: str) -> tuple[str, int]:
        """Identify a call by its id and a hash, since arguments can be long."""
        return call_id, hash((name, arguments))


def items_of(history: History) -> list[Any]:
    return [{"role": "user", "content": history}] if isinstance(history, str) else history


def for_model(history: History, notes: Notes) -> History:
    """Add the notes to the history, and give refused calls the names that the model used."""
    if isinstance(history, str):
        return history
    shown: list[Any] = list(history)
    waiting: dict[object, Note | None] = {}
    for place, item in enumerate(shown):
        kind = item.get("type") if isinstance(item, dict) else None
        if kind == "function_call" and item["name"].startswith(REFUSED):
            shown[place] = as_sent(item)
        elif kind == "function_call":
            waiting[item["call_id"]] = notes.of(item)
        elif kind == "function_call_output" and (note := waiting.pop(item.get("call_id"), None)):
            shown[place] = {**item, "output": _noted(item["output"], note)}
    return shown


def as_sent(call: dict[str, Any]) -> dict[str, Any]:
    """Give a refused call its own name back. Arguments that are no object become {}, as some servers reject them."""
    arguments = "{}" if as_object(call["arguments"]) is None else call["arguments"]
    return call | {"name": call["name"].removeprefix(REFUSED), "arguments": arguments}


def _noted(output: Any, note: Note) -> Any:
    if note.on_failure:
        return f"{output}\n\n{note.on_failure}" if _has_failed(output) else output
    if isinstance(output, str):
        return with_hints(output, note.hints)
    return [*output, {"type": "input_text", "text": with_hints("", note.hints)}]


def _has_failed(output: object) -> bool:
    return isinstance(output, str) and output.startswith(FAILED)


def messages(instructions: str | None, history: History, plain_tools: Collection[str]) -> Iterator[dict[str, Any]]:
    """Give the text and the calls of all that the model was sent, with its instructions.

    Only `plain_tools` are known to fail in the SDK's own words, so only their other results count as having worked.
    """
    if instructions:
        yield history_message("system", instructions)
    names: dict[object, str] = {}
    for item in filter(lambda item: isinstance(item, dict), items_of(history)):
        if item.get("type") == "function_call":
            name = names[item["call_id"]] = qualified(item["name"], item.get("namespace"))
            yield history_reply(None, [(item["call_id"], name, item["arguments"])])
        elif item.get("type") == "function_call_output":
            has_failed = _has_failed(item["output"])
            is_known = has_failed or names.get(item.get("call_id")) in plain_tools
            yield history_result(item.get("call_id"), item["output"], is_error=has_failed if is_known else None)
        elif "output" in item:
            yield history_message("user", item["output"])
        elif "role" in item:
            yield history_message(item["role"], item.get("content"))
