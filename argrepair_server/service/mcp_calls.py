"""What becomes of a call to an MCP server, wherever argrepair stands: in a proxy, inside the server, or in a replay."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from ..core.cascade.base.result import Call, Outcome, Result
from ..core.cascade.queries import MAY_BE_IGNORED, is_near_a_tool
from ..core.syntax.patterns import regex
from ..core.syntax.values import Json
from ..workspace.registry import Registry
from .service import Request, Service, Tools, stand_in

_REJECTS_A_KEY = regex(
    r"unexpected|unrecogni[sz]ed|unknown|additional ?propert|extra (?:input|field|key)|not (?:allowed|permitted)",
    re.IGNORECASE,
)
_LACKS_A_TOOL = regex(r"unknown tool|no (?:such )?tool|tool.{0,140}(?:not found|unknown|not exist)", re.IGNORECASE)
_MAX_ERROR = 8000


class Decision(NamedTuple):
    outcome: Outcome
    refusal: str | None = None
    """The text of an error result. The server must not see the call."""
    name: str | None = None
    arguments: dict[str, Json] | None = None
    """With `name`, what to send the server. None means the call exactly as it came."""
    note: str | None = None
    """To add to the server's result."""
    awaits_answer: bool = False
    """How the call counts, and its note, depend on the server's answer: `conclude` it."""

    def to_dict(self) -> dict[str, Json]:
        said = {"refusal": self.refusal, "name": self.name, "arguments": self.arguments, "note": self.note}
        return {key: item for key, item in said.items() if item is not None} | {"awaitsAnswer": self.awaits_answer}


class McpCall:
    def __init__(self, service: Service, request: Request, tools: Tools) -> None:
        self._service, self._request, self._tools = service, request, tools
        profile = service.profile_if_on(request.model, request.posture)
        call = Call(request.name, request.arguments, None, profile)
        if tool_is_off := service.is_off(call, tools):
            call = replace(call, profile=profile._replace(is_posture_fixed=True))
        self._call = call
        self._only_looks = request.observe or tool_is_off or not service.profile(request.model, request.posture).posture
        self._outcome = self._judge(self._call)

    def decide(self) -> Decision:
        """Records the call, unless the decision awaits the answer."""
        outcome, name = self._outcome, self._request.name
        if isinstance(self._tools, Registry) and name in self._tools.rejected:
            return Decision(self._unchecked())
        if self._may_be_unlisted():
            return Decision(self._unchecked(), awaits_answer=True)
        result, awaits_answer = outcome.result, bool(self._passed_keys())
        if not awaits_answer:
            self._service.record(self._request, self._tools, outcome)
        if self._only_looks:
            return Decision(outcome, awaits_answer=awaits_answer)
        if result.arguments is None:
            return Decision(outcome, refusal=result.error)
        decision = Decision(outcome, note=_note(result.hints), awaits_answer=awaits_answer)
        return decision if result.status == "clean" else decision._replace(name=result.name, arguments=result.arguments)

    def conclude(self, error: str | None) -> str | None:
        """Records the call, given the server's error if it had one, and returns the note for its result."""
        outcome, error = self._outcome, error and error[:_MAX_ERROR]
        note = _note(outcome.result.hints)
        if self._may_be_unlisted():
            if not (error and self._request.name in error and _LACKS_A_TOOL.search(error)):
                return None  # it was never checked, so it is not counted
        elif error and (rejected := self._as_rejected(error)):
            outcome, note = rejected, rejected.result.error
        elif error is not None and note:
            note = note.replace(MAY_BE_IGNORED, "which may be why the call failed")
        self._service.record(self._request, self._tools, outcome)
        return None if self._only_looks else note

    def _judge(self, call: Call) -> Outcome:
        outcome = self._service.judge(call, self._tools)
        return replace(outcome, server=self._request.server, is_observed=self._only_looks)

    def _may_be_unlisted(self) -> bool:
        """A server may have tools that it does not list, such as those behind a search."""
        name, allowed = self._request.name, self._call.profile.tools
        is_allowed = allowed is None or name in allowed
        return (
            self._outcome.tool is None and is_allowed and not is_near_a_tool(name, self._service.toolbox(self._tools))
        )

    def _unchecked(self) -> Outcome:
        name = self._request.name
        arguments = self._service.judge(self._call, stand_in(name)).result.arguments
        result = Result(status="clean", name=name, arguments=arguments or {}, repairs=(), problems=(), hints=())
        return Outcome(result, None, server=self._request.server)

    def _passed_keys(self) -> list[str]:
        return [item.path.rpartition("/")[2] for item in self._outcome.redacted if item.code == "passed-key"]

    def _as_rejected(self, error: str) -> Outcome | None:
        """The refusal that agrees with a server whose error is about a passed key."""
        names_a_key = any(key == "*" or re.search(rf"\b{re.escape(key)}\b", error) for key in self._passed_keys())
        if not (names_a_key and _REJECTS_A_KEY.search(error)):
            return None
        strict = self._judge(replace(self._call, profile=self._call.profile._replace(unknown_keys="refuse")))
        return strict if strict.result.arguments is None else None


def _note(hints: tuple[str, ...]) -> str | None:
    return f"Note on your call: {' '.join(hints)}" if hints else None
