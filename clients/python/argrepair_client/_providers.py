"""Each provider's calls, results and definitions. Its SDK's objects are read by their fields, so none is imported."""

import contextlib
import copy
import json
from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ._json import as_wire
from ._results import Result

Provider = Literal["openai", "openai-responses", "anthropic", "gemini", "bedrock", "mcp"]


def _get(holder: object, *keys: str) -> Any:
    values = (holder.get(key) if isinstance(holder, Mapping) else getattr(holder, key, None) for key in keys)
    return next((value for value in values if value is not None), None)


def _has(holder: object, key: str) -> bool:
    return key in holder if isinstance(holder, Mapping) else hasattr(holder, key)


def is_from_program(call: object) -> bool:
    """Whether code that the model wrote made this call. That code parses the result, so no hint may be added."""
    return _get(_get(call, "caller"), "type") not in (None, "direct")


def status_of(call: object) -> str | None:
    """Give the neutral `status` for a provider's call that is sent to the server without its reply."""
    return "incomplete" if _get(call, "incomplete", "will_continue", "willContinue") else _get(call, "status")


def qualified(name: str, namespace: str | None) -> str:
    return name if namespace in (None, "", name) else f"{namespace}.{name}"


def _namespace(call: object) -> str | None:
    return _get(call, "namespace", "toolset_name") or None


@dataclass(frozen=True)
class ToolCall:
    """One provider's call. Make it with `read`."""

    provider: Provider
    id: str | None
    name: str
    arguments: object
    _holder: object = field(default=None, repr=False, compare=False)
    _key: str = field(default="arguments", repr=False, compare=False)
    _is_legacy: bool = field(default=False, repr=False, compare=False)
    """Whether it is the `function_call` of a chat message, which came before `tool_calls`."""

    @classmethod
    def read(cls, call: object) -> "ToolCall":
        """Read a call from an SDK's object or its JSON. Raises TypeError if it is not a known provider's call."""
        if isinstance(call, ToolCall):
            return call
        provider: Provider
        body = _get(call, "function", "function_call", "functionCall", "toolUse") or call
        is_legacy = _has(_get(call, "function_call"), "arguments")  # Gemini's key of that name holds `args`
        if is_legacy:
            provider, id, key = "openai", None, "arguments"
        elif _get(call, "function") is not None:
            provider, id, key = "openai", _get(call, "id"), "arguments"
        elif _has(body, "toolUseId"):
            provider, id, key = "bedrock", _get(body, "toolUseId"), "input"
        elif _get(call, "type") == "function_call":
            provider, id, key = "openai-responses", _get(call, "call_id"), "arguments"
        elif _get(call, "type") == "tool_use":
            provider, id, key = "anthropic", _get(call, "id"), "input"
        elif _has(body, "args") or (body is not call and not _has(body, "arguments")):
            provider, id, key = "gemini", _get(body, "id"), "args"
        else:
            provider, id, key = "mcp", None, "arguments"
        name = _get(body, "name")
        # MCP is the fallback. A call in an unknown format must not pass for one, as its arguments would be lost.
        if not isinstance(name, str) or (provider == "mcp" and _get(call, "type", "input", "parameters") is not None):
            raise TypeError(f"this {type(call).__name__} is not a function call of a known provider")
        arguments = _get(body, key)
        # Gemini and MCP leave out empty arguments. That is not a mistake, so it must not count as a repair.
        if arguments is None and provider in ("gemini", "mcp"):
            arguments = {}
        return cls(provider, id, name, arguments, body, key, is_legacy)

    def _neutral(self) -> dict[str, Any]:
        """Give the call as `repair/reply` takes it. One in a namespace is no call to the plain tool of that name."""
        name = qualified(self.name, _namespace(self._holder))
        return {"id": self.id, "name": name, "arguments": self.arguments, "status": status_of(self._holder)}

    def rewrite(self, result: Result) -> None:
        """Put the repaired name and arguments into the SDK's own object, so that the history shows what ran."""
        if result.status != "repaired":
            return
        is_text = isinstance(self.arguments, str) and self.provider.startswith("openai")
        arguments = json.dumps(result.arguments) if is_text else copy.deepcopy(result.arguments)
        for key, value in (("name", result.name), (self._key, arguments)):
            if isinstance(self._holder, MutableMapping):
                self._holder[key] = value
            else:
                with contextlib.suppress(AttributeError, TypeError, ValueError):  # it is frozen
                    setattr(self._holder, key, value)

    def reply(self, text: str, *, is_error: bool = False) -> dict[str, Any]:
        """Build the provider's tool result for this call: a message, a block, a part or an item."""
        # Some APIs pair a result with its call by name, which `rewrite` may have changed.
        name = _get(self._holder, "name") or self.name
        if self._is_legacy:
            return {"role": "function", "name": name, "content": text}
        if self.provider == "openai":
            owner = {"tool_name": name} if self.id is None else {"tool_call_id": self.id}  # Ollama has no ids
            return {"role": "tool", **owner, "content": text}
        if self.provider == "openai-responses":
            return {"type": "function_call_output", "call_id": self.id, "output": text, **self._echo("caller")}
        if self.provider == "anthropic":
            result = {"type": "tool_result", "tool_use_id": self.id, "content": text, "is_error": is_error}
            return result | self._echo("toolset_name")
        if self.provider == "gemini":
            named = {"name": name, **({} if self.id is None else {"id": self.id})}
            return {"function_response": {**named, "response": {"error" if is_error else "output": text}}}
        if self.provider == "bedrock":
            # Only some of Bedrock's models take a status, so a success has none.
            status = {"status": "error"} if is_error else {}
            return {"toolResult": {"toolUseId": self.id, "content": [{"text": text}], **status}}
        return {"content": [{"type": "text", "text": text}], "isError": is_error}

    def _echo(self, key: str) -> dict[str, Any]:
        """Copy a field of the call that its result must repeat."""
        value = _get(self._holder, key)
        return {} if value is None else {key: as_wire(value)}


def define(provider: Provider, tools: list[tuple[str, str, dict[str, Any]]]) -> list[dict[str, Any]]:
    """Turn names, descriptions and schemas into the list of tools that `provider` takes."""
    found = []
    for name, description, schema in tools:
        head = {"name": name, **({"description": description} if description else {})}
        forms: dict[str, dict[str, Any]] = {
            "openai": {"type": "function", "function": {**head, "parameters": schema}},
            "openai-responses": {"type": "function", **head, "parameters": schema, "strict": False},
            "anthropic": {**head, "input_schema": schema},
            "gemini": {**head, "parameters_json_schema": schema},
            "bedrock": {"toolSpec": {**head, "inputSchema": {"json": schema}}},
            "mcp": {**head, "inputSchema": schema},
        }
        if provider not in forms:
            raise ValueError(f"provider must be one of {', '.join(forms)}")
        found.append(copy.deepcopy(forms[provider]))
    return [{"function_declarations": found}] if provider == "gemini" and found else found
