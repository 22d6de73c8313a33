"""OpenTelemetry's GenAI spans and log events, as OTLP JSON or as the Python SDK's console exporters print them."""

import re
from collections.abc import Iterator

from ...core.syntax.values import Json, loads_exactly
from .answers import answer
from .conversation import Conversation
from .parts import field, objects, text_of
from .records import TOO_MANY, has_too_many_values
from .turns import Lack

Attributes = dict[str, Json]
_OF_A_MESSAGE = re.compile(r"gen_ai\.(?:(\w+)\.message|choice)")
_INDEXED = re.compile(r"(\d{1,6})\.(.+)")


def attributes_in(record: dict[str, Json]) -> Iterator[Attributes] | None:
    """Those of each span or log event. None if it is not an exporter's record."""
    if "resourceSpans" in record:
        scopes = (scope for item in objects(record["resourceSpans"]) for scope in objects(item.get("scopeSpans")))
        return (_attributes(span) for scope in scopes for span in objects(scope.get("spans")))
    if "resourceLogs" in record:
        scopes = (scope for item in objects(record["resourceLogs"]) for scope in objects(item.get("scopeLogs")))
        events = (event for scope in scopes for event in objects(scope.get("logRecords")))
        return (_of_event(event, event.get("eventName"), _plain(event.get("body"))) for event in events)
    if record.keys() >= {"body", "attributes", "severity_number"}:
        return iter([_of_event(record, record.get("event_name"), record["body"])])
    return iter([_attributes(record)]) if "attributes" in record and field(record, "context", "span_id") else None


def _attributes(span: dict[str, Json]) -> Attributes:
    found: Attributes = {}
    for holder in (*objects(span.get("events")), span):
        given = holder.get("attributes")
        found |= given if isinstance(given, dict) else _pairs(given)
    if (field(span, "status", "code") or field(span, "status", "status_code")) in (2, "STATUS_CODE_ERROR", "ERROR"):
        found.setdefault("error.type", "_OTHER")
        found.setdefault("exception.message", field(span, "status", "message") or field(span, "status", "description"))
    return found


def _of_event(event: dict[str, Json], name: Json, body: Json) -> Attributes:
    found = {**(body if isinstance(body, dict) else {}), **_attributes(event)}
    return {**found, "event.name": name or found.get("event.name")}


def _pairs(pairs: Json) -> Attributes:
    return {str(pair.get("key")): _plain(pair.get("value")) for pair in objects(pairs)}


def _plain(value: Json) -> Json:
    """An AnyValue of OTLP, which writes integers as text."""
    kind, inner = next(iter(value.items()), (None, None)) if isinstance(value, dict) else (None, None)
    if kind == "arrayValue":
        return list(map(_plain, objects(field(inner, "values"))))
    if kind == "kvlistValue":
        return _pairs(field(inner, "values"))
    return int(str(inner)) if kind == "intValue" and re.fullmatch(r"-?[0-9]{1,19}", str(inner)) else inner


def read(span: Attributes, conversation: Conversation) -> list[str]:
    """Returns what is wrong with it. The rest of it is still used."""
    faults = []

    def listed(key: str) -> list[dict[str, Json]]:
        value = span.get(key)
        if isinstance(value, str) and has_too_many_values(value):
            faults.append(TOO_MANY)
            return []
        try:
            return objects(loads_exactly(value) if isinstance(value, str) and value else value)
        except (ValueError, RecursionError):
            faults.append(f"a span's {key} is not JSON; a limit on the length of attributes may have cut it")
            return []

    if event := _OF_A_MESSAGE.fullmatch(text_of(span.get("event.name")) or ""):
        _older_event(span, event[1], conversation)
        return []
    operation = span.get("gen_ai.operation.name")
    if operation == "execute_tool" and text_of(span.get("gen_ai.tool.name")):
        arguments = span.get("gen_ai.tool.call.arguments", Lack.ARGUMENTS)
        call = {"id": span.get("gen_ai.tool.call.id"), "name": span["gen_ai.tool.name"], "arguments": arguments}
        conversation.turn({"calls": [call]}, "execution")
        said = span.get("exception.message") or span.get("gen_ai.tool.call.result")
        conversation.answer(answer(call["id"] or call["name"], said, True if "error.type" in span else None))
        return []
    model = text_of(span.get("gen_ai.response.model")) or text_of(span.get("gen_ai.request.model"))
    tools = listed("gen_ai.tool.definitions") or _older_tools(span)
    history = listed("gen_ai.input.messages") or _older_messages(span, "gen_ai.prompt.")
    replies = listed("gen_ai.output.messages") or _older_messages(span, "gen_ai.completion.")
    if not (model or tools or history or replies):
        return faults
    # An instrumentation may record only the names of tools.
    usable = [tool for tool in tools if tool.keys() - {"type", "name", "description"}]
    conversation.request(conversation.offers.of(usable), model, is_whole=len(usable) == len(tools))
    # An agent's span repeats what the spans of its requests hold.
    is_summary = operation in ("invoke_agent", "invoke_workflow")
    for message in history + replies if is_summary else history:
        if message.get("role") == "assistant":
            conversation.turn(_reply(message), "execution" if is_summary else "history")
        else:
            _hear(message, conversation)
    reasons = span.get("gen_ai.response.finish_reasons")
    for index, message in enumerate(() if is_summary else replies):
        reason = reasons[index] if isinstance(reasons, list) and index < len(reasons) else None
        conversation.turn({**_reply(message, reason), "id": text_of(span.get("gen_ai.response.id"))}, "reply")
    return faults


def _hear(message: dict[str, Json], conversation: Conversation) -> None:
    """Hands on a user's or a tool's message, in our own shape."""
    said = []
    for part in objects(message.get("parts")):
        if part.get("type") == "tool_call_response":
            result = part.get("response") or part.get("result")
            conversation.hear({"role": "tool", "id": part.get("id"), "content": result})
        else:
            said.append({"text": part.get("content")})
    conversation.hear({**message, "content": said or message.get("content"), "parts": None})


def _reply(message: dict[str, Json], reason: Json = None) -> dict[str, Json]:
    """In our own shape."""
    parts = objects(message.get("parts"))

    def joined(kind: str) -> str:
        return "".join(text_of(part.get("content")) or "" for part in parts if part.get("type") == kind)

    calls = [
        {"id": part.get("id"), "name": part.get("name"), "arguments": part.get("arguments", Lack.ARGUMENTS)}
        for part in parts
        if part.get("type") == "tool_call" and not part.get("builtin")
    ]
    reason = message.get("finish_reason") or reason
    return {"content": joined("text"), "reasoning": joined("reasoning"), "calls": calls, "finishReason": reason}


def _older_event(event: Attributes, role: str | None, conversation: Conversation) -> None:
    """Reads one message of a request, or without a `role` a choice of its reply. Older conventions log each apart."""
    if role not in (None, "assistant"):
        conversation.hear({"role": role, "content": event.get("content"), "id": event.get("id")})
        return
    message = event if role else event.get("message")
    calls = [
        {**call["function"], "type": "tool_call", "id": call.get("id")}
        for call in objects(field(message, "tool_calls"))
        if isinstance(call.get("function"), dict)
    ]
    parts = [{"type": "text", "content": field(message, "content")}, *calls]
    conversation.turn(_reply({"parts": parts}, event.get("finish_reason")), "history" if role else "reply")
    if not role:
        conversation.restart()


def _indexed(attributes: Attributes, prefix: str) -> list[Attributes]:
    """Older instrumentations spell a list as `prefix.0.key`, `prefix.1.key` and so on."""
    items: dict[int, Attributes] = {}
    for key, value in attributes.items():
        if key.startswith(prefix) and (match := _INDEXED.fullmatch(key, len(prefix))):
            items.setdefault(int(match[1]), {})[match[2]] = value
    return [items[index] for index in sorted(items)]


def _older_messages(span: Attributes, prefix: str) -> list[dict[str, Json]]:
    messages = _indexed(span, prefix)
    for message in messages:
        calls = [{**call, "type": "tool_call"} for call in _indexed(message, "tool_calls.")]
        message["parts"] = [{"type": "text", "content": message.get("content")}, *calls]
    return messages


def _older_tools(span: Attributes) -> list[dict[str, Json]]:
    tools = []
    for tool in _indexed(span, "llm.request.functions."):
        try:
            schema = loads_exactly(str(tool.get("parameters") or tool.get("input_schema")))
            tools.append({"type": "function", "name": tool.get("name"), "parameters": schema})
        except (ValueError, RecursionError):
            tools.append({"name": tool.get("name")})
    return tools
