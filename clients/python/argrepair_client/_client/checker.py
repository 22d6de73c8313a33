"""Checks replies for the dispatcher and the adapters, and applies their switches for observing and for off."""

import functools
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from .._errors import ArgrepairError
from .._json import reason_text
from .._results import Posture, ReplyResult
from .blocking import Client

# The stop reason of a reply that arrived whole from a source that gives none, such as a scripted model.
# None is different: it is the reason of a stream that broke off.
NO_REASON_GIVEN = object()


@dataclass(frozen=True)
class Ending:
    """All that shows whether a reply was cut off: its stop reason, and the tokens that it used and was allowed."""

    reason: object
    output_tokens: int | None = None
    max_tokens: int | None = None


@dataclass(frozen=True)
class Checker:
    """A client, with the switches of one dispatcher or adapter."""

    client: Client
    posture: Posture | None = None
    observe: bool = False
    is_host: bool = False
    """Whether a framework validates each call after us, so that a call need not be refused for its schema."""

    @property
    def is_off(self) -> bool:
        """Whether repair is switched off. No request may then be sent, as that would start a server."""
        return self.posture == "off" or os.environ.get("ARGREPAIR_DISABLE", "").strip().lower() in ("1", "true", "yes")

    @property
    def is_passive(self) -> bool:
        """Whether every reply must go on unchanged."""
        return self.observe or self.is_off

    @contextmanager
    def quiet_when_observing(self) -> Iterator[None]:
        """Turn an exception into a warning while observing, which must never break the program."""
        try:
            yield
        except Exception as error:
            if not self.observe:
                raise
            _warn_once(type(error).__name__)

    def check_reply(self, reply: object, **request: Any) -> ReplyResult:
        return self.client.reply(reply, posture=self.posture, observe=self.observe, host=self.is_host, **request)

    def check_calls(
        self, calls: Sequence[Mapping[str, Any]], ending: Ending, tools: list[dict[str, Any]], **request: Any
    ) -> ReplyResult:
        """Check a reply's structured calls, and give one result for each."""
        # Without a reason, the server would take the reply as cut off.
        stop = "stop" if ending.reason is NO_REASON_GIVEN else reason_text(ending.reason)
        reply = _present(calls=[_present(**call) for call in calls], finishReason=stop)
        result = self._check_neutral(reply, ending, tools, **request)
        if len(result.calls) != len(calls):
            raise ArgrepairError(f"only {len(result.calls)} of {len(calls)} calls were checked")
        return result

    def find_text_calls(
        self, content: str, reasoning: str, ending: Ending, tools: list[dict[str, Any]], **request: Any
    ) -> ReplyResult | None:
        """Find the calls in the text of a reply that has no structured one. Gives None if the text stays as it is.

        Ask even if no text may be a call, since the server learns from `messages` how the last calls fared.
        """
        if not tools:
            return None
        stop = None if ending.reason is NO_REASON_GIVEN else reason_text(ending.reason)
        reply = _present(content=content, reasoning=reasoning or None, finishReason=stop)
        try:
            result = self._check_neutral(reply, ending, tools, **request)
        except ArgrepairError as error:
            # Unchecked prose runs nothing, so an answer need not be lost with the server.
            _warn_once(type(error).__name__)
            return None
        return result if any(not call.untouched for call in result.calls) else None

    def _check_neutral(
        self, reply: dict[str, object], ending: Ending, tools: list[dict[str, Any]], **request: Any
    ) -> ReplyResult:
        usage = {"usage": {"outputTokens": ending.output_tokens}} if ending.output_tokens else {}
        tools = _tools_for(ending.reason, tools)
        return self.check_reply(reply | usage, tools=tools, max_tokens=ending.max_tokens, **request)


def _present(**fields: object) -> dict[str, object]:
    return {key: value for key, value in fields.items() if value is not None or key == "arguments"}


def _tools_for(reason: object, tools: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Disable `final-brace` for a reply with no stop reason, since that rule needs the model to have finished.

    Prose gets the same definitions as calls, because the server forgets a tool's refusals when its definition changes.
    """
    return [_without_rule(tool, "final-brace") for tool in tools] if reason is NO_REASON_GIVEN else tools


def _without_rule(tool: dict[str, Any], rule: str) -> dict[str, Any]:
    entry = tool["x-repair"]
    return {**tool, "x-repair": {**entry, "disable": list(dict.fromkeys([*entry.get("disable", ()), rule]))}}


@functools.cache
def _warn_once(kind: str) -> None:
    """Log that a reply went unchecked. It names only the kind of error, since its message could hold an argument."""
    logging.getLogger("argrepair").warning("argrepair could not check a reply, and left it as it was: %s", kind)
