"""What a request says of its tools and its output, in any provider's shape."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Raw

from ..reply.events import ReplyError
from ..schema.formats import SCHEMA_KEYS, name_of, split_definitions
from ..syntax.names import fold
from ..syntax.values import Json, loads_exactly

_PLAIN_TEXT = ("", "text", "text/plain")
# Of OpenAI's `text`, Anthropic's `output_config`, Bedrock's `outputConfig` and Gemini's `generationConfig`.
_FORMAT_KEYS = ("format", "textformat", "responsemimetype", "responseschema", "responsejsonschema")
_SCHEMA_WORDS = ("properties", "items", "enum", "anyOf", "oneOf", "allOf", "$ref")
_ANY_TOOL = ("auto", "any", "required", "validated", "mode_unspecified")


class RawRequest:
    """An agent's request. Its members stay as bytes until one is needed, so a long history costs next to nothing."""

    def __init__(self, path: str, members: Mapping[str, Raw], query: Mapping[str, str] | None = None) -> None:
        self.path, self._members = path, members
        self.query = query or {}
        """It may hold a credential."""

    def raw(self, name: str) -> bytes:
        return bytes(self._members.get(name, b"null"))

    def value(self, name: str) -> Json:
        return loads_exactly(self.raw(name)) if name in self._members else None

    def whole(self) -> dict[str, Json]:
        return {name: self.value(name) for name in self._members}

    def with_member(self, name: str, raw: bytes) -> "RawRequest":
        return RawRequest(self.path, {**self._members, name: Raw(raw)}, self.query)

    def members(self) -> dict[str, Raw]:
        return dict(self._members)


class Offered(NamedTuple):
    functions: list[Json]
    others: frozenset[str]
    """The names of the provider's own tools and of free-text ones, which have no schema to check against."""


def sort_tools(tools: Json) -> Offered:
    if isinstance(tools, dict) and isinstance(tools.get("tools"), list):
        tools = tools["tools"]
    if isinstance(tools, list):
        tools = [tool for tool in tools if not isinstance(tool, dict) or tool.get("type") != "namespace"]
    functions, others = [], set()
    for tool in split_definitions(tools):
        if _is_function(tool):
            functions.append(tool)
        elif name := name_of(tool):
            others.add(name)
    return Offered(functions, frozenset(others))


def _is_function(tool: Json) -> bool:
    """Whether it is a function, or something broken that registration will name."""
    if not isinstance(tool, dict) or not tool.keys().isdisjoint(SCHEMA_KEYS):
        return True
    # Gemini's own tools have neither a type nor a name, as in {"googleSearch": {}}.
    return tool.get("type") == "function" or (tool.get("type") is None and name_of(tool) is not None)


def sets_a_format(given: Json) -> bool:
    """Whether a request's output format asks for anything but plain text. Raises ReplyError."""
    if given is None or isinstance(given, bool):
        return bool(given)
    if isinstance(given, str):
        return given.lower() not in _PLAIN_TEXT
    if not isinstance(given, dict):
        raise ReplyError("responseFormat must be true, false or a provider's own form")
    if "type" in given:
        return given["type"] not in _PLAIN_TEXT
    # Ollama's format is a bare schema, which need not have a type.
    return any(key in _SCHEMA_WORDS or (fold(key) in _FORMAT_KEYS and sets_a_format(given[key])) for key in given)


def token_limit(given: Json) -> int | None:
    """A request's limit on its output. Servers take zero or less for none. Raises ReplyError."""
    if given is not None and type(given) is not int:
        raise ReplyError("maxTokens must be an integer")
    return given if given is not None and given > 0 else None


def allowed_by(choice: Json) -> frozenset[str] | None:
    """The tools that a tool choice leaves, or None for all. Raises ReplyError."""
    if choice is None:
        return None
    if isinstance(choice, str) and choice.lower() in (*_ANY_TOOL, "none"):
        return frozenset() if choice.lower() == "none" else None
    if isinstance(choice, dict):
        for key in ("functionCallingConfig", "function_calling_config", "allowed_tools", "tool"):
            if isinstance(choice.get(key), dict):
                return allowed_by(choice[key])
        listed = choice.get("allowedFunctionNames") or choice.get("allowed_function_names") or choice.get("tools")
        if isinstance(listed, list):
            return frozenset(filter(None, (item if isinstance(item, str) else name_of(item) for item in listed)))
        if name := name_of(choice):
            return frozenset([name])
        mode = choice.get("mode") or choice.get("type") or next(iter(choice), "auto")
        if isinstance(mode, str):
            # Any other type forces one of the provider's own tools.
            return None if mode.lower() in _ANY_TOOL else frozenset()
    raise ReplyError('toolChoice must be "auto", "required", "none", {name} or a provider\'s own form')
