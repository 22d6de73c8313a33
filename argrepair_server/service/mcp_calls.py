"""What becomes of a call to an MCP server, wherever argrepair stands: in a proxy, inside the server, or in a replay."""

import re

from msgspec.structs import replace

from ..core.cascade.base.result import Call, Outcome, Result
from ..core.cascade.queries import MAY_BE_IGNORED, is_near_a_tool
from ..core.syntax.patterns import regex
from ..core.syntax.values import Json
from ..workspace.registry import Registry
from .service import Request, Service, ToolSource, stand_in

_REJECTS_A_KEY = regex(
    r"unexpected|unrecogni[sz]ed|unknown|additional ?propert|extra (?:input|field|key)|not (?:allowed|permitted)",
    re.IGNORECASE,
)
_LACKS_A_TOOL = regex(r"unknown tool|no (?:such )?tool|tool.{0,140}(?:not found|unknown|not exist)", re.IGNORECASE)
_MAX_ERROR = 8000


class McpCall:
    """One call's life. Making it judges the call, `begin` commits to that, and `conclude` gives its result's note."""

    def __init__(self, service: Service, request: Request, tools: ToolSource) -> None:
        self._service, self._request, self._tools = service, request, tools
        name, toolbox = request.name, service.toolbox(tools)
        call = Call(name, request.arguments, None, service.profile_if_on(request.model, request.posture))
        only_looks = service.only_looks(request.model, request.posture, request.observe)
        self.outcome = self._judged = service.decide(call, toolbox, (), only_looks=only_looks)
        self._is_rejected = isinstance(tools, Registry) and name in tools.rejected
        # A server may have tools that it does not list, such as those behind a search.
        is_allowed = call.profile.tools is None or name in call.profile.tools
        self._may_be_unlisted = self.outcome.tool is None and is_allowed and not is_near_a_tool(name, toolbox)
        if self._is_rejected or self._may_be_unlisted:
            arguments = service.judge(call, stand_in(name)).result.arguments or {}
            result = Result(status="clean", name=name, arguments=arguments, repairs=(), problems=(), hints=())
            self.outcome = Outcome(result, None)
        self._keys = [item.path.rpartition("/")[2] for item in self.outcome.redacted if item.code == "passed-key"]
        strict = replace(call, profile=call.profile._replace(unknown_keys="refuse"))
        self._if_keys_fail = service.decide(strict, toolbox, (), only_looks=only_looks) if self._keys else None

        result, acts = self.outcome.result, not self.outcome.is_observed
        self.refusal = result.error if acts else None
        """The text of an error result. The server must not see the call."""
        self.repaired: Json = {"name": result.name, "arguments": result.arguments} if acts and result.repairs else None
        """What to send the server. None means the call exactly as it came."""
        self.note = _note(result.hints) if acts and result.error is None else None
        self.awaits_answer = not self._is_rejected and (self._may_be_unlisted or bool(self._keys))
        """Whether the call's count and its note depend on the server's answer."""

    @property
    def is_clean(self) -> bool:
        """Whether the call is to a listed tool, and needs no repair and no note."""
        return self.outcome.tool is not None and self.outcome.result.status == "clean" and not self.outcome.result.hints

    def begin(self) -> "McpCall":
        """Record the call, unless that awaits the answer."""
        if not (self.awaits_answer or self._is_rejected):
            self._record(self.outcome)
        return self

    def conclude(self, error: str | None) -> str | None:
        """Give the note for the result, from the server's error if it had one. It may record, so call it only once."""
        if not self.awaits_answer:
            return self.note
        outcome, error = self._judged, error and error[:_MAX_ERROR]
        note = _note(outcome.result.hints)
        if self._may_be_unlisted:
            if not (error and self._request.name in error and _LACKS_A_TOOL.search(error)):
                return None  # it was never checked, so it is not counted
        elif error and self._if_keys_fail and self._if_keys_fail.result.error and self._rejects_a_key(error):
            outcome, note = self._if_keys_fail, self._if_keys_fail.result.error
        elif error is not None and note:
            note = note.replace(MAY_BE_IGNORED, "which may be why the call failed")
        self._record(outcome)
        return None if outcome.is_observed else note

    def to_dict(self) -> dict[str, Json]:
        """The form that `repair/mcpCall` answers with."""
        said = {"refusal": self.refusal, **(self.repaired or {}), "note": self.note, "awaitsAnswer": self.awaits_answer}
        return {key: item for key, item in said.items() if item is not None}

    def _record(self, outcome: Outcome) -> None:
        if self._service.record:
            self._service.record(self._request, self._tools, replace(outcome, server=self._request.server))

    def _rejects_a_key(self, error: str) -> bool:
        names_a_key = any(key == "*" or re.search(rf"\b{re.escape(key)}\b", error) for key in self._keys)
        return names_a_key and bool(_REJECTS_A_KEY.search(error))


def _note(hints: tuple[str, ...]) -> str | None:
    return f"Note on your call: {' '.join(hints)}" if hints else None
