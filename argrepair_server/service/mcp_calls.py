"""What becomes of a call to an MCP server, wherever argrepair stands: in a proxy, inside the server, or in a replay."""

import re

from msgspec.structs import replace

from ..core.cascade.base.result import Call, Encoded, Outcome, Result
from ..core.cascade.engine.run import undeclared_keys
from ..core.cascade.queries import is_near_a_tool
from ..core.syntax.patterns import regex
from ..core.syntax.values import Json, dumps
from ..workspace.registry import Registry
from .service import Request, Service, ToolSource, stand_in

_REJECTS_A_KEY = regex(
    r"unexpected|unrecogni[sz]ed|unknown|additional ?propert|extra (?:input|field|key)|not (?:allowed|permitted)",
    re.IGNORECASE,
)
_LACKS_A_TOOL = regex(r"unknown tool|no (?:such )?tool|tool.{0,140}(?:not found|unknown|not exist)", re.IGNORECASE)
_MAX_ERROR = 8000


def as_a_value(arguments: object) -> object:
    """Take a client's `arguments` for the JSON value that it is, even a string.

    A host's hooks cannot see the keys inside a string, so reading one must count as a move.
    """
    return Encoded(dumps(arguments, ensure_ascii=True)) if isinstance(arguments, str) else arguments


class McpCall:
    """One call's life. Making it judges the call, `begin` commits to that, and `conclude` gives its result's note."""

    def __init__(self, service: Service, request: Request, tools: ToolSource, *, has_run: bool = False) -> None:
        """`has_run` is for a call that is made again only to be concluded."""
        self._service, self._request, self._tools = service, request, tools
        name, toolbox, session = request.name, service.toolbox(tools), request.session
        profile = service.profile_if_on(request.model, request.posture)._replace(role="mcp")
        call = self._call = Call(name, request.arguments, None, profile)
        only_looks = service.only_looks(request.model, request.posture, request.observe)
        if session:
            session.turn += 1
        memories, may_ask = [session] if session else [], only_looks or not has_run
        self.outcome = self._judged = service.decide(call, toolbox, memories, only_looks=only_looks, may_ask=may_ask)
        self._is_rejected = isinstance(tools, Registry) and name in tools.rejected
        # A server may have tools that it does not list, such as those behind a search.
        is_allowed = profile.tools is None or name in profile.tools
        self._may_be_unlisted = self.outcome.tool is None and is_allowed and not is_near_a_tool(name, toolbox)
        if self._is_rejected or self._may_be_unlisted:
            arguments = service.judge(call, stand_in(name)).result.arguments or {}
            result = Result(status="clean", name=name, arguments=arguments, repairs=(), problems=(), hints=())
            self.outcome = Outcome(result, None)
        outcome, result = self.outcome, self.outcome.result

        # These are found now, since the tool may change the arguments.
        self._keys = [item.path.rpartition("/")[2] for item in outcome.redacted if item.code == "passed-key"]
        strict = replace(call, profile=profile._replace(unknown_keys="refuse"))
        self._if_keys_fail = service.decide(strict, toolbox, (), only_looks=only_looks) if self._keys else None
        is_on_trial = bool(self._keys or (outcome.fate and outcome.is_untouched))
        self._to_learn = undeclared_keys(call, outcome.tool) if is_on_trial and outcome.tool else {}
        self._is_counted, self._is_over = has_run and bool(outcome.fate), False

        acts = not outcome.is_untouched
        self.refusal = result.error if acts else None
        """The text of an error result. The server must not see the call."""
        self.repaired: Json = {"name": result.name, "arguments": result.arguments} if acts and result.repairs else None
        """What to send the server. None means the call exactly as it came."""
        self.note = _note(result.hints) if acts and result.error is None else None
        self.awaits_answer = not self._is_rejected and (self._may_be_unlisted or is_on_trial)
        """Whether the call's fate and its note depend on the server's answer."""

    @property
    def is_clean(self) -> bool:
        """Whether the call is to a listed tool, and needs no repair and no note."""
        return self.outcome.tool is not None and self.outcome.result.status == "clean" and not self.outcome.result.hints

    def begin(self) -> "McpCall":
        """Remember a question, and record the call unless the answer may change how it counts."""
        if self.refusal and self._request.session:
            self._request.session.remember(self._call, self.outcome)
        if not (self._keys or self._may_be_unlisted or self._is_rejected):
            self._record(self.outcome)
            self._is_counted = True
        return self

    def conclude(self, error: str | None, *, is_over: bool = True) -> str | None:
        """Give the note for the result, from the server's error if it had one, and record the call and its fate once.

        Unless it `is_over`, the tool has given no result: the call was cancelled, is a task, or needs more input.
        """
        if not self.awaits_answer:
            return self.note
        outcome, note = self._given(error and error[:_MAX_ERROR])
        if outcome is None:
            return None  # it was never checked, so it is not counted
        if not self._is_counted:
            self._record(outcome)
        if is_over and not self._is_over:
            if outcome.fate:
                self._record(replace(outcome, fate="worked" if error is None else "failed"))
            if error is None and outcome.tool and outcome.tool.name == self._call.name and self._request.session:
                self._request.session.take(outcome.tool, self._to_learn)
        self._is_counted, self._is_over = True, self._is_over or is_over
        return None if outcome.is_observed else note

    def _given(self, error: str | None) -> tuple[Outcome | None, str | None]:
        """The outcome and the note that agree with the server's answer."""
        outcome, strict = self._judged, self._if_keys_fail
        if self._may_be_unlisted:
            is_unknown = error and self._request.name in error and _LACKS_A_TOOL.search(error)
            return (replace(outcome, fate="passed"), _note(outcome.result.hints)) if is_unknown else (None, None)
        if outcome.fate:
            return outcome, None if error is None else outcome.failure_note
        if error is None or not (strict and strict.result.error):
            return outcome, _note(outcome.result.hints)
        rejected = replace(strict, fate="passed")
        return (rejected, strict.result.error) if self._rejects_a_key(error) else (outcome, rejected.failure_note)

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
