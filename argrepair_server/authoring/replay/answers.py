"""What a log says came of a call: the tool's result, or the host's refusal. None of its text is kept."""

import re
from typing import Literal, NamedTuple

from ...core.syntax.values import Json
from ...telemetry.names import is_name
from .parts import field, objects, text_of

Ending = Literal["worked", "rejected", "complained", "failed"]
"""`rejected` is a host's own validation error, `complained` another error about arguments, and `failed` any other."""

_MAX_READ = 1000
# How Claude Code, pi, opencode, Gemini CLI, Codex, the MCP SDKs and pydantic begin. A command's output may quote one.
_REJECTION = re.compile(
    r"params\b.{0,200} must |.{0,80}?(?:input ?validation ?error|validation failed for tool"
    r"|validation errors?(?: for|:)|called with invalid arguments|invalid (?:arguments|input|parameters) for tool"
    r"|error -32602|failed to parse function arguments|(?:no such|unknown|unavailable) tool|\btool \S+ not found)",
    re.IGNORECASE,
)
_COMPLAINT = re.compile(
    r"valid|required|missing|expected|unknown|unrecogni|must (?:be|have)|param|\barg|schema|json|(?:type|key)error",
    re.IGNORECASE,
)
_ERROR = re.compile(r"\W*+(?:tool_use_)?(?:error|exception|traceback)\b", re.IGNORECASE)
_KEYS = {
    "missing": re.compile(
        r"""required (?:parameter|propert(?:y|ies)) [`']?(\w+)|Missing key\s+at \["(\w+)"\]"""
        r"|^(\w+)\n +(?:Field required|Missing required)|'(\w+)' is a required",
        re.MULTILINE,
    ),
    "unexpected": re.compile(r"unexpected parameter `(\w+)`|^(\w+)\n +Unexpected keyword", re.MULTILINE),
    "of the wrong type": re.compile(r"parameter `(\w+)` type is|params/(\w+) must be (?:int|str|num|bool|arr|obj)"),
}
_NO_TOOL = re.compile(r"(?:no such|unknown|unavailable) tool|\btool \S+ not found", re.IGNORECASE)


class Answer(NamedTuple):
    call: str
    """The call's id, or else its tool's name."""
    ending: Ending
    fault: str = ""
    """What a rejection says is wrong, in our words."""


def answer(call: Json, content: Json, is_error: bool | None) -> Answer:
    """Classifies one result. Where a format has no flag, `is_error` is None, and only the text's start can tell."""
    text, id = _text(content)[:_MAX_READ], text_of(call) or ""
    if is_error is not False and _REJECTION.match(text):
        return Answer(id, "rejected", _fault(text))
    if is_error or (is_error is None and _ERROR.match(text)):
        return Answer(id, "complained" if _COMPLAINT.search(text) else "failed")
    return Answer(id, "worked")


def _text(content: Json) -> str:
    first = next(iter(objects(content)), content)
    return text_of(first) or text_of(field(first, "text")) or text_of(field(first, "message")) or ""


def _fault(text: str) -> str:
    # pi quotes the arguments after its reasons.
    text = text.partition("\nReceived arguments")[0]
    named = [
        f"{key} is {fault}"
        for fault, pattern in _KEYS.items()
        for match in pattern.finditer(text)
        if is_name(key := match[match.lastindex or 0])
    ]
    return ", ".join(list(dict.fromkeys(named))[:3]) or ("no such tool" if _NO_TOOL.search(text) else "")
