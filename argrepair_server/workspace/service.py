"""The one way into the cascade: it chooses a call's profile, repairs the call and has it recorded."""

from collections.abc import Callable

from msgspec import Struct

from ..cascade.core.result import Call, Outcome
from ..cascade.core.toolbox import Toolbox
from ..cascade.engine.run import repair
from ..host.log import log_bug
from ..policy.policy import Profile
from ..policy.posture import Posture
from .files.settings import Settings
from .registry import Registry


class Request(Struct, frozen=True):
    """A call as it reaches a front, such as the server, the proxy or a command."""

    name: str
    arguments: object
    """Text, an Encoded value, a Python value, or None."""
    finish_reason: str | None = None
    model: str | None = None
    posture: Posture | None = None


Tools = Registry | Toolbox
"""A client's registered tools, or tools from files, to which the settings have already been applied."""

Recorder = Callable[[Request, Tools, Outcome], None]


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
        self._record = record
        self._disabled = disabled
        self._on_bug = on_bug

    def profile(self, model: str | None, posture: Posture | None = None) -> Profile:
        return self._settings().models.profile(model, posture, disabled=self._disabled)

    def repair(self, request: Request, tools: Tools) -> Outcome:
        profile = self.profile(request.model, request.posture)
        toolbox = tools if isinstance(tools, Toolbox) else tools.follow(self._settings().tools)
        outcome = repair(Call(request.name, request.arguments, request.finish_reason, profile), toolbox)
        if outcome.bug:
            self._on_bug(outcome.bug)
        if self._record:
            self._record(request, tools, outcome)
        return outcome
