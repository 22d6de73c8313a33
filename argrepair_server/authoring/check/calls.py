"""A calls file: one call a line, as `repair/toolCall`'s params or in a provider's form."""

from collections.abc import Iterable
from typing import NamedTuple

from ...core.cascade.base.result import Encoded
from ...core.policy.posture import read_posture
from ...core.schema.formats import name_of, snapshot_of
from ...core.syntax.members import members
from ...core.syntax.values import Json, dumps
from ...service.service import Request
from ...workspace.files.document import DocumentError, read_document

_WRAPPERS = ("call", "function", "functionCall", "function_call", "toolUse", "params")
_ARGUMENT_KEYS = ("arguments", "input", "args", "parameters")
_EXPECT_KEYS = {"status", "arguments", "code", "why"}
_REASON_KEYS = ("finishReason", "finish_reason", "stopReason", "stop_reason", "done_reason")


class LoggedCall(NamedTuple):
    request: Request
    tool: Json
    expect: Json
    is_of_a_host: bool = False
    """Whether a `--record` wrote it, so that a missing `tool` means that there was none."""
    dialect: str | None = None
    error: str | None = None
    """What the MCP server answered, if the call failed."""


def read_call(line: str) -> LoggedCall:
    """Raises ValueError."""
    line = line.strip().lstrip("\ufeff").removesuffix(",")
    if line.startswith("["):
        raise ValueError("the line starts a JSON array, but a calls file has one call a line")
    try:
        layers = _layers(read_document(line))
    except DocumentError as error:
        # What is wrong may lie in the arguments alone, and then it is the cascade's to judge.
        layers = _layers_with_raw_arguments(line)
        if not layers:
            raise ValueError(f"column {error.column}: {error.reason}") from None

    def find(*keys: str) -> Json:
        return next((layer[key] for layer in layers[::-1] for key in keys if layer.get(key) is not None), None)

    name, model, reason, posture = find("name"), find("model"), find(*_REASON_KEYS), find("posture")
    if not isinstance(name, str):
        raise ValueError("the line is not a call: it has no tool name")
    for key, value in (("model", model), ("finishReason", reason)):
        if not isinstance(value, str | None):
            raise ValueError(f"{key} must be a string")
    expect = find("expect")
    if expect is not None and not (isinstance(expect, dict) and "status" in expect and expect.keys() <= _EXPECT_KEYS):
        raise ValueError("expect must be {status, arguments?, code?, why?}")
    posture = None if posture is None else read_posture(posture)
    server = server if isinstance(server := find("server"), str) and server else None
    if not isinstance(confirmed := find("confirmed") or False, bool):
        raise ValueError("confirmed must be true or false")
    request = Request(name, _as_sent(find(*_ARGUMENT_KEYS)), reason, model, posture, server, confirmed=confirmed)
    dialect = dialect if isinstance(dialect := find("dialect"), str) and dialect else None
    said = answer.get("error") if isinstance(answer := find("answer"), dict) else None
    return LoggedCall(
        request, find("tool"), expect, find("host") is True, dialect, said if isinstance(said, str) else None
    )


def recorded_tools(lines: Iterable[bytes]) -> list[bytes]:
    """Makes a tool file for each server from the latest definitions that a calls file's lines carry."""
    servers: dict[str | None, dict[str | None, Json]] = {}
    for line in lines:
        try:
            call = read_call(line.decode()) if line.startswith(b"{") and b'"arguments"' in line else None
        except ValueError:
            continue  # `replay` and `check` name such lines
        if call and isinstance(call.tool, dict):
            servers.setdefault(call.request.server, {})[name_of(call.tool)] = call.tool
    files = [
        snapshot_of(server, [*tools.values()]) if server else [*tools.values()] for server, tools in servers.items()
    ]
    return [dumps(file, ensure_ascii=True).encode() for file in files]


def _as_sent(arguments: Json) -> object:
    return arguments if isinstance(arguments, str | Encoded | None) else Encoded(dumps(arguments))


def _layers(value: Json) -> list[dict[str, Json]]:
    """The line's object, and each object that it wraps the call in."""
    if not isinstance(value, dict):
        raise ValueError("the line is not a call: it is not a JSON object")
    inner = next((value[key] for key in _WRAPPERS if isinstance(value.get(key), dict)), None)
    return [value] if inner is None or "name" in value else [value, *_layers(inner)]


def _layers_with_raw_arguments(text: str) -> list[dict[str, Json]]:
    layer: dict[str, Json] = {}
    try:
        found = members(text)
        for key, raw in found.items():
            if key in _WRAPPERS and "name" not in found and raw.startswith("{"):
                continue
            layer[key] = Encoded(raw) if key in _ARGUMENT_KEYS and raw.startswith("{") else read_document(raw)
    except ValueError:
        return []
    inner = next((found[key] for key in _WRAPPERS if key in found and key not in layer), None)
    return [layer, *(_layers_with_raw_arguments(inner) if inner else ())]
