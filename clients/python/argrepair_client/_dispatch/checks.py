"""Pairs each of a provider's calls with what argrepair says of it."""

import json
from collections.abc import Iterable
from typing import Any

from argrepair_server.core.providers.recognise import calls_in

from .._client import NO_REASON_GIVEN, Checker, Ending
from .._errors import ArgrepairError
from .._json import as_object, as_wire, dumps
from .._providers import ToolCall
from .._results import ReplyCall

Checked = list[tuple[ToolCall, ReplyCall]]
Definitions = list[dict[str, Any]]


def check_calls(
    checker: Checker, tools: Definitions, calls: Iterable[object], reason: object, **request: Any
) -> Checked:
    """Check structured calls that come without their reply."""
    read = [ToolCall.read(call) for call in calls]
    if read and not checker.is_off:
        with checker.quiet_when_observing():
            result = checker.check_calls(
                [call._neutral() for call in read], Ending(reason or NO_REASON_GIVEN), tools, **request
            )
            return list(zip(read, result.calls, strict=True))
    return [(call, as_written(call, tools)) for call in read]


def check_response(
    checker: Checker, tools: Definitions, response: object, **request: Any
) -> tuple[Checked, dict[str, Any]]:
    """Check a whole response. Gives its calls with their results, and the response for the history."""
    if not checker.is_off:
        with checker.quiet_when_observing():
            result = checker.check_reply(response, tools=tools, **request)
            calls = _plain_calls(result.reply)
            results = [call for call in result.calls if not (call.untouched and call.dialect)]  # those stay prose
            if len(calls) != len(results):
                raise ArgrepairError(f"{len(results)} calls were checked, but the reply has {len(calls)}")
            return list(zip(calls, results, strict=True)), result.reply
    plain = dict(as_wire(response))
    return [(call, as_written(call, tools)) for call in _plain_calls(plain)], plain


def _plain_calls(response: dict[str, Any]) -> list[ToolCall]:
    """Find a response's calls with the server's own reader, in process, since no server may be running."""
    return [ToolCall.read(call.source) for call in calls_in(response) if not call.namespace]


def as_written(call: ToolCall, tools: Definitions) -> ReplyCall:
    """Read the call as a program without argrepair would: by its exact name, and as plain JSON."""
    sent, name = call.arguments or {}, call._neutral()["name"]
    arguments = as_object(sent) if isinstance(sent, str) else json.loads(dumps(sent))
    error = None
    if not any(tool["name"] == name for tool in tools):
        error = f"There is no tool named {name}."
    elif not isinstance(arguments, dict):
        error = f"The arguments for {name} are not a JSON object."
    return ReplyCall(
        status="unrepairable" if error else "clean",
        name=name,
        arguments=None if error else arguments,
        repairs=(),
        problems=(),
        hints=(),
        error=error,
        id=call.id,
        untouched=True,
    )
