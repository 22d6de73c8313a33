"""What every provider's module gives: one turn of the model, which can be read as events and then rewritten."""

from collections.abc import Callable, Iterator
from typing import ClassVar, NamedTuple

from ..reply.events import Event, Fragment, ReplyError, Text
from ..syntax.values import Json, dumps, type_name

_KINDS: dict[type, str] = {dict: "an object", list: "an array", int: "an integer", str: "a string"}


class Field:
    """An object in the reply, which knows its own name for errors."""

    def __init__(self, value: Json, path: str) -> None:
        if not isinstance(value, dict):
            raise ReplyError(f"{path} must be an object, not of type {type_name(value)}")
        self.value: dict[str, Json] = value
        self.path = path

    def _get(self, key: str, kind: type, *, is_required: bool = False) -> Json:
        value = self.value.get(key)
        if value is None and is_required:
            raise ReplyError(f"{self.path}.{key} is missing")
        if value is not None and not isinstance(value, kind):
            raise ReplyError(f"{self.path}.{key} must be {_KINDS[kind]}, not of type {type_name(value)}")
        return value

    def text(self, key: str) -> str | None:
        text: str | None = self._get(key, str)
        return text

    def number(self, key: str) -> int | None:
        number: int | None = self._get(key, int)
        return number

    def required_text(self, key: str) -> str:
        text: str = self._get(key, str, is_required=True)
        return text

    def object(self, key: str) -> "Field":
        return Field(self._get(key, dict, is_required=True), f"{self.path}.{key}")

    def objects(self, key: str) -> list["Field"]:
        return [Field(item, f"{self.path}.{key}[{index}]") for index, item in enumerate(self._get(key, list) or ())]

    def has(self, key: str) -> bool:
        return self.value.get(key) is not None

    def count(self, path: str) -> int:
        """The number at a path with dots, or 0 if there is none."""
        value: Json = self.value
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else {}
        return value if type(value) is int else 0


class NewCall(NamedTuple):
    id: str
    name: str
    arguments: dict[str, Json]


class Turn:
    """It changes the JSON that it was made from."""

    arguments_key: ClassVar[str] = "arguments"
    label = ""
    """Tells it from other turns, where the provider gives ids."""
    usage_keys: ClassVar[tuple[str, ...]] = ()
    """Where the whole reply counts the tokens that go towards the request's limit, as paths with dots."""
    output_tokens = 0

    def __init__(self) -> None:
        self._holders: list[dict[str, Json]] = []
        self._texts: list[tuple[dict[str, Json], str]] = []

    def events(self) -> Iterator[Event]:
        """Raises ReplyError."""
        raise NotImplementedError

    def add_calls(self, calls: list[NewCall], *, is_complete: bool) -> None:
        """Those that were text. If the reply `is_complete`, its stop reason becomes the one for calls."""
        raise NotImplementedError

    def remove_calls(self, indexes: list[int]) -> None:
        """Only the gateway's APIs have this."""
        raise NotImplementedError

    def end_with_text(self, text: str) -> None:
        """In place of all its calls, and with a normal stop. Only the gateway's APIs have this."""
        raise NotImplementedError

    def end_with_calls(self) -> None:
        """Give a complete reply the stop reason for calls, if its API has one. Many agents run them only then."""

    def end_at_limit(self) -> None:
        """Give the reply the stop reason for a token limit. Only the gateway's APIs have this."""
        raise NotImplementedError

    def _are_among(self, indexes: list[int]) -> Callable[[Json], bool]:
        chosen = {id(self._holders[index]) for index in indexes}
        return lambda holder: id(holder) in chosen

    def set_call(self, index: int, name: str, arguments: dict[str, Json] | None) -> None:
        """None leaves the arguments as they are."""
        holder, key = self._holders[index], self.arguments_key
        holder["name"] = name
        if arguments is not None:
            holder[key] = dumps(arguments) if self._takes_text(holder.get(key)) else arguments

    def keep_prose(self, length: int) -> None:
        for holder, key in self._texts:
            holder[key], length = holder[key][:length], max(length - len(holder[key]), 0)

    def _takes_text(self, sent: Json) -> bool:
        return False

    def _prose(self, holder: Field, key: str) -> Iterator[Text]:
        if (text := holder.text(key)) is not None:
            self._texts.append((holder.value, key))
            yield Text(text)

    def _call(self, holder: Field, id: str | None, *, absent: Json = None, is_unfinished: bool = False) -> Fragment:
        """`absent` is what no arguments mean, in an API that leaves out empty ones."""
        self._holders.append(holder.value)
        arguments = holder.value[self.arguments_key] if holder.has(self.arguments_key) else absent
        return Fragment(len(self._holders) - 1, id, holder.required_text("name"), arguments, is_unfinished)


def without_empty_text(blocks: list[dict[str, Json]] | None) -> list[dict[str, Json]]:
    """Several APIs reject a history that has an empty text block."""
    return [block for block in blocks or () if block.get("text") != ""]
