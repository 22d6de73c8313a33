"""The one way into the cascade: it decides whether to repair, observe or stay off, and has each call recorded."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ..core.cascade.base.result import Call, Outcome
from ..core.cascade.base.toolbox import Toolbox
from ..core.cascade.engine.run import repair
from ..core.cascade.order import MAY_BE_DISABLED
from ..core.cascade.queries import is_near_a_tool, tool_for
from ..core.policy.policy import Profile, Role
from ..core.policy.posture import Posture
from ..core.providers.request import allowed_by, sets_a_format, token_limit
from ..core.syntax.values import Json
from ..system.log import log_bug
from ..workspace.files.settings import Settings
from ..workspace.registry import Registry, compile_tool
from .handling import handle

if TYPE_CHECKING:
    from ..core.providers.history import PastCall
    from ..core.providers.whole import Repaired
    from ..core.reply.machine import ReplyContext
    from .memory import Memory, Session


class Request(Struct, frozen=True):
    """A call as it reaches a front, such as the server, the proxy or a command."""

    name: str
    arguments: object
    """Text, an Encoded value, a Python value, or None."""
    finish_reason: str | None = None
    model: str | None = None
    posture: Posture | None = None
    server: str | None = None
    """The MCP server that the call is to."""
    observe: bool = False
    confirmed: bool = False
    session: "Session | None" = None
    """Where a question is remembered, so that it is asked only once."""


class ReplyRequest(Struct, frozen=True):
    """A whole reply, with what its request said."""

    reply: Json
    messages: Json = None
    tool_choice: Json = None
    model: str | None = None
    posture: Posture | None = None
    observe: bool = False
    confirmed: bool = False
    max_tokens: Json = None
    response_format: Json = None
    dialects: Json = None
    """A list of names, in addition to the model's own."""
    role: Role = "gate"
    session: "Session | None" = None
    """For a caller whose `messages` do not show what the model was asked."""
    may_ask: bool = True
    """False once a host has no question left. A structured call then goes on as written instead."""


ToolSource = Registry | Toolbox
"""A client's registered tools, or tools from files, to which the settings have already been applied."""

Recorder = Callable[[Request, ToolSource, Outcome], None]


def stand_in(name: str) -> Toolbox:
    """A tool that takes any object, and whose calls are not repaired."""
    entry = {"disable": [rule for rule in MAY_BE_DISABLED if rule != "empty-arguments"]}
    return Toolbox([compile_tool({"name": name, "inputSchema": {"type": "object"}, "x-repair": entry})])


class Service:
    def __init__(
        self,
        settings: Callable[[], Settings],
        record: Recorder | None = None,
        *,
        disabled: bool = False,
        on_bug: Callable[[Exception], None] = log_bug,
    ) -> None:
        """`settings` is asked for each call, since they change. Without `record`, calls leave no trace."""
        self._settings = settings
        self.record = record
        self._disabled = disabled
        self._on_bug = on_bug

    def profile(self, model: str | None, posture: Posture | None = None) -> Profile:
        return self._settings().models.profile(model, posture, disabled=self._disabled)

    def only_looks(self, model: str | None, posture: Posture | None = None, observe: bool = False) -> bool:
        """Whether every call goes on untouched, and is judged only to be counted."""
        return observe or not self.profile(model, posture).posture

    def profile_if_on(self, model: str | None, posture: Posture | None) -> Profile:
        """The profile as if nothing had switched repairs off."""
        profile = self._settings().models.profile(model, posture or None)
        return profile if profile.posture else profile._replace(posture=Posture.STANDARD)

    def toolbox(self, tools: ToolSource) -> Toolbox:
        return tools if isinstance(tools, Toolbox) else tools.follow(self._settings().tools)

    def judge(self, call: Call, toolbox: Toolbox) -> Outcome:
        """Run the cascade, and record nothing."""
        outcome = repair(call, toolbox)
        if outcome.bug:
            self._on_bug(outcome.bug)
        return outcome

    def decide(
        self, call: Call, toolbox: Toolbox, memories: "Sequence[Memory]", *, only_looks: bool, may_ask: bool = True
    ) -> Outcome:
        """Judge a call and handle its refusal. If we only look or its tool is off, that is only observed."""
        if _is_off(call, toolbox):
            only_looks, call = True, replace(call, profile=call.profile._replace(is_posture_fixed=True))
        outcome = handle(call, lambda call: self.judge(call, toolbox), memories, may_ask=may_ask)
        return replace(outcome, is_observed=True) if only_looks else outcome

    def repair(self, request: Request, tools: ToolSource) -> Outcome:
        """Judge and record one call."""
        settings, session = self._settings(), request.session
        profile = settings.models.profile(request.model, request.posture, disabled=self._disabled)
        toolbox = tools if isinstance(tools, Toolbox) else tools.follow(settings.tools)
        call = Call(request.name, request.arguments, request.finish_reason, profile, None, None, request.confirmed)
        if session:
            session.turn += 1
            outcome = handle(call, lambda call: self.judge(call, toolbox), [session])
            session.remember(call, outcome)
        else:
            outcome = self.judge(call, toolbox)
        if self.record:
            self.record(request, tools, outcome)
        return outcome

    def reply(self, request: ReplyRequest, tools: ToolSource) -> "Repaired":
        """Judge and record each call of `request.reply`, and repair it in place. Raises ReplyError."""
        from ..core.providers.whole import repair_reply  # a server that sees only single calls never needs it

        service = self
        if self.record and not request.observe and self.only_looks(request.model, request.posture):
            # Switched off, it is counted as if it were observed.
            self.reply(replace(request, observe=True, session=None), tools)
            service = Service(self._settings, disabled=self._disabled, on_bug=self._on_bug)
        others, rejected = (tools.others, tools.rejected) if isinstance(tools, Registry) else (frozenset(), {})
        is_host = request.role != "gate"
        context = service.context(request, tools, lambda: request.messages, lambda name: is_host and name in rejected)
        if is_host:
            service.count_results(request, tools, request.messages)
        return repair_reply(request.reply, context, others)

    def count_results(self, request: ReplyRequest, tools: ToolSource, messages: Json) -> None:
        """Record how the passed calls of the model's last reply fared, where the history's API says so."""
        from .memory import History

        marked = [past for past in History(lambda: messages).latest_results() if past.result.has_failed is not None]
        for past, outcome in self._passed(request, tools, marked):
            if self.record:
                fared = replace(outcome, fate="failed" if past.result.has_failed else "worked")
                self.record(Request(past.name, past.arguments, None, request.model), tools, fared)

    def failure_notes(self, request: ReplyRequest, tools: ToolSource, messages: Json) -> "list[tuple[PastCall, str]]":
        """Find each passed call in a history that failed, with the note that is to follow its error."""
        from .memory import History

        passed = self._passed(request, tools, History(lambda: messages).failures())
        return [(past, outcome.failure_note) for past, outcome in passed if outcome.failure_note]

    def _passed(
        self, request: ReplyRequest, tools: ToolSource, calls: "list[PastCall]"
    ) -> "Iterator[tuple[PastCall, Outcome]]":
        """Of calls that ran, those that a host passes or only observes. An unknown name may be that of a past tool."""
        profile = self.profile_if_on(request.model, request.posture)._replace(role=request.role)
        toolbox, only_looks = self.toolbox(tools), self.only_looks(request.model, request.posture, request.observe)
        for past in calls:
            call = Call(past.name, past.arguments, None, profile)
            outcome = self.decide(call, toolbox, (), only_looks=only_looks, may_ask=only_looks)
            if outcome.fate and outcome.is_untouched and (outcome.tool or is_near_a_tool(past.name, toolbox)):
                yield past, outcome

    def context(
        self,
        request: ReplyRequest,
        tools: ToolSource,
        messages: Callable[[], Json],
        is_unchecked: Callable[[str], bool] = lambda _: False,
    ) -> "ReplyContext":
        """Make what the machine needs for one reply. A structured call whose name `is_unchecked` need only be whole.

        Raises ReplyError.
        """
        from ..core.providers.history import with_heard
        from ..core.reply.dialects import read_dialects
        from ..core.reply.machine import ReplyContext
        from .memory import History

        session, history = request.session, History(messages)
        memories: list[Memory] = [session, history] if session else [history]
        if session:
            session.turn += 1
        toolbox, only_looks = self.toolbox(tools), self.only_looks(request.model, request.posture, request.observe)

        def judge(call: Call) -> Outcome:
            is_whole_enough = call.name.strip() and call.dialect is None and is_unchecked(call.name)
            used = stand_in(call.name) if is_whole_enough else toolbox
            outcome = self.decide(call, used, memories, only_looks=only_looks, may_ask=request.may_ask)
            if session:
                session.remember(call, outcome)
            if self.record:
                single = Request(call.name, call.arguments, call.finish_reason, request.model)
                self.record(single, used if is_whole_enough else tools, outcome)
            # Unless the caller asked what would have come of it, a call that is switched off shows no repairs.
            is_off = outcome.is_observed and not request.observe
            return replace(self.judge(call, used), is_observed=True) if is_off else outcome

        profile = (self.profile_if_on if request.observe else self.profile)(request.model, request.posture)
        profile = profile._replace(role=request.role)
        if request.dialects is not None:
            profile = profile._replace(dialects=profile.dialects | read_dialects(request.dialects))
        return ReplyContext(
            toolbox,
            profile,
            judge,
            allowed_by(request.tool_choice),
            lambda: with_heard(messages()),
            request.observe,
            request.confirmed,
            token_limit(request.max_tokens),
            sets_a_format(request.response_format),
        )


def _is_off(call: Call, toolbox: Toolbox) -> bool:
    """Whether the tool that the call is for has posture `off`, even if its name is misspelt."""
    tool = tool_for(call.name, toolbox)
    return tool is not None and not tool.policy(call.profile).posture
