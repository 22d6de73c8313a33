"""What the framework adapters share. Nothing here imports a framework."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ._client import Checker, Client
from ._errors import ArgrepairError
from ._json import as_text
from ._results import Posture, ReplyCall, ReplyResult
from ._source import location_of

SUPPORTED_VERSIONS = {"langchain": "1.7", "openai-agents": "0.28 to 0.30", "pydantic-ai": "2.82 to 2.85"}

# The schema for a tool whose arguments must be left alone. Its name is still repaired, and a cut-off call refused.
ANY_OBJECT: Mapping[str, Any] = {"type": "object"}

# A refused call stays in the reply under this prefix. No tool has such a name, so it can be neither approved nor run.
REFUSED = "argrepair_refused__"

# What the providers call a request's token limit and its output format, in the settings that a framework hands on.
_LIMIT_KEYS = ("max_completion_tokens", "max_output_tokens", "max_tokens", "num_predict")
_FORMAT_KEYS = ("response_format", "format", "text", "output_config")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Name the extra to install when an adapter's framework cannot be imported."""
    try:
        yield
    except ImportError as error:
        raise ImportError(f"this adapter needs the extra argrepair[{extra}]: {error}", name=error.name) from error


def required_part(holder: object, name: str, framework: str) -> Any:
    """Get an attribute of a framework that a check depends on. Raises ArgrepairError if this version lacks it."""
    if not hasattr(holder, name):
        owner = holder if isinstance(holder, type) else type(holder)
        raise ArgrepairError(
            f"replies cannot be checked, since this version of {framework} has no {owner.__name__}.{name}. "
            f"argrepair supports {framework} {SUPPORTED_VERSIONS[framework]}."
        )
    return getattr(holder, name)


@functools.cache
def default_client() -> Client:
    """Give the process's one client, so that an agent built for each request does not start a server each time."""
    return Client()


def checker_for(client: Client | None, posture: Posture | None, observe: bool) -> Checker:
    return Checker(client or default_client(), posture, observe, is_host=True)


def definition(name: str, schema: Mapping[str, Any], source: object = None) -> dict[str, Any]:
    """Build a tool definition. `source` is the function or class behind the tool, where editors show its refusals."""
    location = None if source is None else location_of(source)
    # The framework validates the call after us, and knows its own patterns best.
    entry = {"textLimits": "pass", **({"location": location} if location else {})}
    return {"name": name, "inputSchema": schema, "x-repair": entry}


def model_id(provider: object, name: object) -> str | None:
    if not isinstance(name, str) or not name:
        return None
    return f"{provider}/{name}" if provider else name


def tool_choice(choice: object) -> object:
    """Put a framework's tool choice in the protocol's form. Frameworks give a forced tool as a bare name."""
    if choice is True or choice == "any":
        return "required"
    if isinstance(choice, str) and choice not in ("auto", "none", "required"):
        return {"name": choice}
    return choice or None


def choice_of(names: Iterable[str]) -> dict[str, Any]:
    """Build the tool choice that leaves just these tools."""
    return {"type": "allowed_tools", "tools": [{"name": name} for name in names]}


def text_calls(found: ReplyResult) -> list[tuple[ReplyCall, str]]:
    """Pair each call that was text with its arguments. A refused one keeps them, so that it is known if sent again."""
    arguments = {call["id"]: call["arguments"] for call in found.reply.get("calls", ())}
    return [(call, as_text(arguments[call.id])) for call in found.calls if not call.untouched]


def token_limit(*settings: object) -> int | None:
    """Find the request's limit on output tokens in a framework's settings, of which the first to have one wins."""
    return next((value for value in _values(settings, _LIMIT_KEYS) if type(value) is int), None)


def output_format(*settings: object) -> object:
    """Find the request's output format in a framework's settings, of which the first to have one wins."""
    return next(filter(None, _values(settings, _FORMAT_KEYS)), None)


def _values(settings: Iterable[object], keys: tuple[str, ...]) -> Iterator[object]:
    for layer in settings:
        if isinstance(layer, Mapping):
            # OpenAI's SDK lays `extra_body` over the request, and Ollama has its limit in `options`.
            yield from _values([layer.get("extra_body"), layer.get("options")], keys)
            yield from map(layer.get, keys)


def history_message(role: str, content: object) -> dict[str, Any]:
    """Build a message from the text at any depth of `content`, unescaped, as the model would repeat it."""
    return {"role": role, "content": "\n".join(_texts(content))}


def history_reply(content: object, calls: Iterable[tuple[str | None, str, object]]) -> dict[str, Any]:
    """Build the model's own message, from its text and the id, name and arguments of each call."""
    listed = [{"id": id, "name": name, "arguments": as_text(arguments or {})} for id, name, arguments in calls]
    return history_message("assistant", content) | {"calls": listed}


def history_result(call_id: str | None, content: object, *, is_error: bool | None) -> dict[str, Any]:
    """Build a call's result. `is_error` is None if the framework does not show how the tool fared."""
    return history_message("tool", content) | {"id": call_id, "isError": is_error}


def _texts(content: object) -> Iterator[str]:
    if isinstance(content, str):
        # An inline image or file is long, and the model never sees it as text.
        if not (content.startswith("data:") and ";base64," in content[:100]):
            yield content
    elif isinstance(content, Mapping):
        inline = "data" if "base64" in (content.get("type"), content.get("source_type")) else "base64"
        yield from _texts([part for key, part in content.items() if key != inline])
    elif isinstance(content, (list, tuple)):
        for part in content:
            yield from _texts(part)
