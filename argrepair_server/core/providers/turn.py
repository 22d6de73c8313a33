"""One turn of the model in a provider's JSON, which can be read as events and then rewritten."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from ..reply.events import Event, ReplyError, StructuredCall, Text
from ..syntax.values import Json, Where, dumps, type_name, value_at

_KINDS: dict[type, str] = {dict: "an object", list: "an array", int: "an integer", str: "a string"}


class Field:
    """An object in the reply, which knows its own name for errors."""

    def __init__(self, value: Json, path: str) -> None:
        if not isinstance(value, dict):
            self.refuse(f"{path} must be an object, not of type {type_name(value)}")
            value = {}
        self.value: dict[str, Json] = value
        self.path = path

    def refuse(self, why: str) -> None:
        raise ReplyError(why)

    def _get(self, key: str, kind: type, *, is_required: bool = False) -> Json:
        value = self.value.get(key)
        if value is None and is_required:
            self.refuse(f"{self.path}.{key} is missing")
        if value is not None and not isinstance(value, kind):
            self.refuse(f"{self.path}.{key} must be {_KINDS[kind]}, not of type {type_name(value)}")
            return None
        return value

    def text(self, key: str) -> str | None:
        text: str | None = self._get(key, str)
        return text

    def number(self, key: str) -> int | None:
        number: int | None = self._get(key, int)
        return number

    def required_text(self, key: str) -> str:
        text: str = self._get(key, str, is_required=True) or ""
        return text

    def object(self, key: str) -> "Field":
        return type(self)(self._get(key, dict, is_required=True), f"{self.path}.{key}")

    def objects(self, key: str) -> list["Field"]:
        return [type(self)(item, f"{self.path}.{key}[{at}]") for at, item in enumerate(self._get(key, list) or ())]

    def has(self, key: str) -> bool:
        return self.value.get(key) is not None

    def count(self, path: str) -> int:
        """The number at a path with dots, or 0 if there is none."""
        value = value_at(self.value, tuple(path.split(".")))
        return value if type(value) is int else 0


class LooseField(Field):
    """A Field that takes whatever is malformed for absent."""

    def refuse(self, why: str) -> None:
        pass


class ToolResult(NamedTuple):
    """What a history says came of a call."""

    id: Json
    name: Json
    content: Json
    has_failed: bool | None
    """None where the API has no mark for an error."""
    holder: dict[str, Json]
    """The object that has all these."""


class NewCall(NamedTuple):
    id: str
    name: str
    arguments: dict[str, Json]


class Turn(ABC):
    """One choice of a whole reply. Its methods change that reply in place.

    The class also knows how its provider's replies, and the results of their calls, stand in a later request's history.
    """

    arguments_key: ClassVar[str] = "arguments"
    id_keys: ClassVar[tuple[str, ...]] = ("id",)
    """Where the whole reply has what tells it from other replies."""
    usage_keys: ClassVar[tuple[str, ...]] = ()
    """Where the whole reply counts the tokens that go towards the request's limit, as paths with dots."""
    choices_key: ClassVar[str] = ""
    """Where the whole reply lists its turns, if it may have several."""
    sure_sign: ClassVar[Where] = ()
    """A place that a whole reply has, and that a message or a log's record with similar keys lacks."""
    own_roles: ClassVar[tuple[str, ...]] = ("assistant",)
    """The roles of the model's messages."""
    own_items: ClassVar[tuple[str, ...]] = ()
    """The types of what the model writes that stands in a history without a role."""
    own_blocks: ClassVar[tuple[str, ...]] = ()
    """The types, or else keys, of the blocks that the model writes. Any other in its message, it may only have read."""
    blocks_key: ClassVar[str] = "content"
    """Where a message lists its blocks."""
    label = ""
    output_tokens = 0

    def __init__(self, field: Field) -> None:
        self._field = field
        self._holders: list[dict[str, Json]] = []
        self._texts: list[tuple[dict[str, Json], str]] = []

    @staticmethod
    @abstractmethod
    def recognises(reply: dict[str, Json]) -> bool:
        """Whether a whole reply has this provider's shape."""

    @staticmethod
    @abstractmethod
    def reply_of(message: dict[str, Json]) -> dict[str, Json] | None:
        """Give the reply that a message of the model's came from, as far as it shows. None if it has another shape."""

    @staticmethod
    @abstractmethod
    def result_in(item: dict[str, Json]) -> ToolResult | None:
        """Read a message, or one of its blocks, if it is a tool's result in this provider's shape."""

    @abstractmethod
    def events(self) -> Iterator[Event]:
        """Read the turn. Raises ReplyError."""

    @abstractmethod
    def add_calls(self, calls: list[NewCall]) -> None:
        """Add the calls that the model wrote as text, and drop any text block that this has left empty."""

    def end_with_calls(self) -> None:  # noqa: B027
        """Give the turn the stop reason for calls, if its API has one. Many agents run calls only then."""

    def set_call(self, index: int, name: str, arguments: dict[str, Json] | None) -> None:
        """Rewrite a structured call. None leaves its arguments as they are."""
        holder, key = self._holders[index], self.arguments_key
        holder["name"] = name
        if arguments is not None:
            holder[key] = dumps(arguments) if self._takes_text(holder.get(key)) else arguments

    def set_namespaces(self, namespaces: dict[str, str | None]) -> None:  # noqa: B027
        """Move the calls that have been written into their tools' namespaces, which are given by full name."""

    def keep_prose(self, length: int) -> None:
        for holder, key in self._texts:
            holder[key], length = holder[key][:length], max(length - len(holder[key]), 0)

    def _takes_text(self, sent: Json) -> bool:
        return False

    def _prose(self, holder: Field, key: str) -> Iterator[Text]:
        if (text := holder.text(key)) is not None:
            self._texts.append((holder.value, key))
            yield Text(text)

    def _call(
        self, call: Field, id: str | None, key: str = "", *, absent: Json = None, is_unfinished: bool = False
    ) -> StructuredCall:
        """Read a structured call, whose name and arguments may be under a `key`.

        `absent` is what no arguments mean, in an API that leaves out empty ones.
        """
        holder = call.object(key) if key else call
        self._holders.append(holder.value)
        arguments = holder.value[self.arguments_key] if holder.has(self.arguments_key) else absent
        name = holder.required_text("name")
        return StructuredCall(len(self._holders) - 1, id, name, arguments, is_unfinished, source=call.value)


class GatewayTurn(Turn):
    """A turn of an API that the gateway serves, which must also be able to keep calls from the agent."""

    input_keys: ClassVar[tuple[str, ...]]
    """Where the whole reply has the counts that add up to its input, as paths with dots."""
    input_detail_keys: ClassVar[tuple[str, ...]] = ()
    """Where it says more of its input, such as how much was cached."""
    total_key: ClassVar[str] = "usage.total_tokens"

    @property
    def value(self) -> dict[str, Json]:
        return self._field.value

    @abstractmethod
    def calls(self) -> list[dict[str, Json]]:
        """List the calls that the agent is to run, of any kind, as the reply has them."""

    @abstractmethod
    def keep_calls(self, calls: list[dict[str, Json]]) -> None:
        """Take out all the `calls()` but these."""

    @abstractmethod
    def parts_of(self, call: dict[str, Json]) -> tuple[Json, Json]:
        """Give what one of the `calls()` is to, and what it sends."""

    def may_wait(self, call: dict[str, Json]) -> bool:
        """Whether the model can be told that a call will run, and be given its result later."""
        return True

    def place_of(self, index: int) -> int:
        """Find a structured call among the `calls()`, by the index that `events` gave it."""
        holder = self._holders[index]
        return next(at for at, call in enumerate(self.calls()) if is_among(holder, [call, *call.values()]))

    @abstractmethod
    def add_text(self, text: str) -> None:
        """Add to the prose."""

    @abstractmethod
    def is_blank(self) -> bool:
        """Whether the turn holds nothing but reasoning and white space."""

    @abstractmethod
    def end_at_limit(self) -> None:
        """Give the turn the stop reason for a token limit."""

    def lacks_its_calls(self) -> bool:
        """Whether the stop reason is the one for calls, and the turn has none."""
        return False


def objects(value: Json) -> list[dict[str, Json]]:
    """The objects in a value that should be a list of them, but may be anything."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def is_among(item: Json, items: list[Json]) -> bool:
    """Whether it is one of them itself, since two calls may be equal."""
    return any(item is other for other in items)


def without_empty_text(blocks: list[dict[str, Json]] | None) -> list[dict[str, Json]]:
    """Drop empty text blocks, which several APIs reject in a history."""
    return [block for block in blocks or () if block.get("text") != ""]
