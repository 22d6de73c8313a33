"""The one way into the cascade: it decides whether to repair, observe or stay off, and has each call recorded."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ..core.cascade.base.result import Call, Outcome
from ..core.cascade.base.toolbox import Toolbox
from ..core.cascade.engine.run import repair
from ..core.cascade.order import MAY_BE_DISABLED
from ..core.cascade.queries import tools_named
from ..core.policy.policy import Profile
from ..core.policy.posture import Posture
from ..core.providers.request import allowed_by, sets_a_format, token_limit
from ..core.syntax.values import Json
from ..system.log import log_bug
from ..workspace.files.settings import Settings
from ..workspace.registry import Registry, compile_tool

if TYPE_CHECKING:
    from ..core.providers.whole import Repaired
    from ..core.reply.machine import ReplyContext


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

    def decide(self, call: Call, toolbox: Toolbox, *, only_looks: bool) -> Outcome:
        """Judge a call that could go on untouched. It does if we only look or its tool is off, and is then observed."""
        if _is_off(call, toolbox):
            only_looks, call = True, replace(call, profile=call.profile._replace(is_posture_fixed=True))
        outcome = self.judge(call, toolbox)
        return replace(outcome, is_observed=True) if only_looks else outcome

    def repair(self, request: Request, tools: ToolSource) -> Outcome:
        """Judge and record one call."""
        profile = self.profile(request.model, request.posture)
        call = Call(request.name, request.arguments, request.finish_reason, profile, confirmed=request.confirmed)
        outcome = self.judge(call, self.toolbox(tools))
        if self.record:
            self.record(request, tools, outcome)
        return outcome

    def reply(self, request: ReplyRequest, tools: ToolSource) -> "Repaired":
        """Judge and record each call of `request.reply`, and repair it in place. Raises ReplyError."""
        from ..core.providers.whole import repair_reply  # a server that sees only single calls never needs it

        service = self
        if self.record and not request.observe and self.only_looks(request.model, request.posture):
            # Switched off, it is counted as if it were observed.
            self.reply(replace(request, observe=True), tools)
            service = Service(self._settings, disabled=self._disabled, on_bug=self._on_bug)
        others = tools.others if isinstance(tools, Registry) else frozenset()
        return repair_reply(request.reply, service.context(request, tools, lambda: request.messages), others)

    def context(
        self,
        request: ReplyRequest,
        tools: ToolSource,
        messages: Callable[[], Json],
        is_unchecked: Callable[[str], bool] = lambda _: False,
    ) -> "ReplyContext":
        """Make what a reply machine needs. A structured call whose name `is_unchecked` need only be whole.

        Raises ReplyError.
        """
        from ..core.reply.dialects import read_dialects
        from ..core.reply.machine import ReplyContext

        toolbox, only_looks = self.toolbox(tools), self.only_looks(request.model, request.posture, request.observe)

        def judge(call: Call) -> Outcome:
            is_whole_enough = call.name.strip() and call.dialect is None and is_unchecked(call.name)
            used = stand_in(call.name) if is_whole_enough else toolbox
            outcome = self.decide(call, used, only_looks=only_looks)
            if self.record:
                single = Request(call.name, call.arguments, call.finish_reason, request.model)
                self.record(single, used if is_whole_enough else tools, outcome)
            # Unless the caller asked what would have come of it, a call that is switched off shows no repairs.
            is_off = outcome.is_observed and not request.observe
            return replace(self.judge(call, used), is_observed=True) if is_off else outcome

        profile = (self.profile_if_on if request.observe else self.profile)(request.model, request.posture)
        if request.dialects is not None:
            profile = profile._replace(dialects=profile.dialects | read_dialects(request.dialects))
        return ReplyContext(
            toolbox,
            profile,
            judge,
            allowed_by(request.tool_choice),
            messages,
            request.observe,
            request.confirmed,
            token_limit(request.max_tokens),
            sets_a_format(request.response_format),
        )


def _is_off(call: Call, toolbox: Toolbox) -> bool:
    """Whether the tool that the call is for has posture `off`, even if its name is misspelt."""
    names = [call.name] if call.name in toolbox.by_name else list(tools_named(call.name, toolbox))
    return len(names) == 1 and not toolbox.by_name[names[0]].policy(call.profile).posture
