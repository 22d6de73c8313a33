"""Giving each call of a log its verdict. Nothing is counted in the workspace."""

import functools
from collections.abc import Callable, Hashable

from cachetools import LRUCache
from msgspec.structs import replace

from ...core.cascade.base.result import Call, Outcome, Result
from ...core.cascade.base.toolbox import Toolbox
from ...core.policy.entry import FieldPath
from ...core.policy.policy import Configured
from ...core.policy.posture import Posture
from ...core.providers.history import with_heard
from ...core.providers.recognise import turns_of
from ...core.providers.request import allowed_by
from ...core.reply.events import MAX_CALLS, Event, OtherCall, Reasoning, Stop, StructuredCall, Text, ToolOutput
from ...core.reply.machine import Machine, ReplyContext
from ...core.reply.offer import Offer
from ...service.handling import handle
from ...service.service import Service
from ...workspace.files.settings import Settings
from ...workspace.registry import compile_tool
from ..check.calls import LoggedCall
from ..check.trials import try_call
from .ledger import Ledger
from .names import Names
from .results import Prediction, Results, prediction
from .totals import Totals, shown_name
from .turns import Lack, LoggedTurn, identity, is_new

_ANY = "tool"
_MAX_TAKEN = 1000


class _TakenKeys:
    """A host's memory, as far as a log can supply it: the undeclared keys of calls that worked."""

    def __init__(self) -> None:
        self._taken: LRUCache[Hashable, None] = LRUCache(_MAX_TAKEN)
        self._latest: dict[Hashable, None] = {}

    def was_asked(self, call: Call, question: Result) -> bool:
        return False

    def has_taken(self, tool: Configured, keys: set[FieldPath], call: Call) -> bool:
        self._latest = dict.fromkeys((tool.label, key) for key in keys)
        return all(key in self._taken for key in self._latest)

    def taking_the_latest(self) -> Callable[[], None] | None:
        """Returns what notes that the keys of the call just judged are taken, if it had any."""
        latest, self._latest = self._latest, {}
        return functools.partial(self._taken.update, latest) if latest else None


class Judge:
    def __init__(
        self, files: Toolbox, settings: Settings, model: str | None, posture: Posture | None, *, disabled: bool
    ) -> None:
        """`model` and `posture` are for calls that name none."""
        self.ledger, self.totals, self.settings = Ledger(), Totals(), settings
        self.results, self.mentions, self._taken = Results(), 0, _TakenKeys()
        self._files, self._names = files, Names(files, settings)
        self._model, self._posture, self._disabled = model, posture, disabled
        self._service = Service(lambda: settings, disabled=disabled)

    def start_log(self) -> None:
        """Forgets the undeclared keys that tools have taken, as a host does with each conversation."""
        self._taken = _TakenKeys()

    def call(self, call: LoggedCall) -> Outcome:
        """A line of a calls file. Raises ValueError."""
        request = call.request
        if call.tool is None and not (self._files.by_name or call.is_of_a_host):
            raise ValueError("the call carries no tool, and the workspace has none; give a tool file with --tools")
        posture = self._posture if request.posture is None else request.posture
        request = replace(request, model=request.model or self._model, posture=posture)
        # A line with `expect` is a test, and must fare as it does under `check`.
        is_open = not (
            call.tool or call.expect or call.is_of_a_host or request.server or request.name in self._files.by_name
        )
        if is_open and (tool := self._names.after_prefix(request.name)):
            outcome = self._service.repair(replace(request, name=tool.name), Toolbox([tool]))
        else:
            outcome = try_call(call._replace(request=request), self._files, self.settings, disabled=self._disabled)
        if outcome.tool is None and outcome.result.status == "clean":
            self.totals.pass_over(Lack.SCHEMA, request.name)  # the proxy would forward it unchecked
        else:
            self.totals.add(outcome, request.model)
        self.results.settle(Prediction(outcome.tool.label if outcome.tool else shown_name(request.name)), None)
        return outcome

    def turn(self, turn: LoggedTurn) -> None:
        """Raises ReplyError."""
        for choice in turns_of(turn.reply):
            *events, stop = choice.events()
            events = self._new(turn._replace(id=choice.label if turn.reply.get("id") else None), events)
            if events and isinstance(stop, Stop):
                self._run(turn, events, stop.reason)

    def _new(self, turn: LoggedTurn, events: list[Event]) -> list[Event]:
        """With each call that is not to be judged as one that the machine leaves alone. Empty if nothing is left."""
        if all(isinstance(event, Text | Reasoning | ToolOutput) for event in events):
            said = "".join(event.text for event in events if isinstance(event, Text))
            said = said or "".join(event.text for event in events if isinstance(event, Reasoning))
            return events if said and is_new(self.ledger, turn, StructuredCall(0, name=said)) else []
        kept: list[Event] = []
        mentioned = []
        for index, event in enumerate(events):
            call = StructuredCall(MAX_CALLS + index, arguments=Lack.SCHEMA) if isinstance(event, OtherCall) else event
            if isinstance(call, StructuredCall):
                mentioned.append((call.id or call.name, identity(call)))
                kept.append(call if is_new(self.ledger, turn, call) and self._can_judge(call) else OtherCall())
        self.results.mention(mentioned)
        self.mentions += len(mentioned)
        return kept if any(isinstance(event, StructuredCall) for event in kept) else []

    def _can_judge(self, call: StructuredCall) -> bool:
        if isinstance(call.arguments, Lack):
            self.totals.pass_over(call.arguments, call.name)
            self.results.expect(identity(call), Prediction(shown_name(call.name)))
        return not isinstance(call.arguments, Lack)

    def _run(self, turn: LoggedTurn, events: list[Event], reason: str | None) -> None:
        model, toolbox = turn.model or self._model, self._names.for_text(turn.setting)
        # The machine judges them in this order, before any call in text.
        identities = iter([identity(event) for event in events if isinstance(event, StructuredCall)])

        def judge(call: Call) -> Outcome:
            # That a log has no stop reason is no sign of a cut.
            call = call if reason else replace(call, finish_reason=None)
            outcome = self._with_its_tool(call, turn, toolbox)
            if outcome:
                self.totals.add(outcome, model)
            else:
                self.totals.pass_over(Lack.SCHEMA, call.name)
            judged = outcome or self._service.judge(replace(call, name=_ANY), _any_tool())
            name = outcome.tool.label if outcome and outcome.tool else shown_name(call.name)
            predicted = prediction(name, judged, has_schema=outcome is not None)
            predicted = predicted._replace(if_it_works=self._taken.taking_the_latest())
            if call.dialect:
                self.results.left_as_text(predicted)
            else:
                self.results.expect(next(identities), predicted)
            return judged

        profile = self._service.profile(model, self._posture)._replace(role="host")
        context = ReplyContext(toolbox, profile, judge, allowed_by(turn.tool_choice), lambda: with_heard(turn.heard))
        Machine(context).judge([*events, Stop(reason or "stop")])

    def _with_its_tool(self, call: Call, turn: LoggedTurn, offered: Toolbox) -> Outcome | None:
        """Judges a call, or returns None if its schema is not known."""
        match = self._names.match(call.name, turn.setting)
        # Values in markup have no types until a tool gives them some.
        is_untyped = call.dialect and call.arguments is None and not Offer(offered).tool(call.name)
        if match is None or (match.tool and is_untyped and not call.unreadable):
            return None
        if match.tool and not match.among:
            call, toolbox = replace(call, name=match.tool.name), Toolbox([match.tool])
        else:
            toolbox = match.among or Toolbox()
        outcome = handle(call, lambda call: self._service.judge(call, toolbox), [self._taken])
        tool = outcome.tool and (match.tool or outcome.tool)
        return replace(outcome, tool=tool, server=tool.server) if tool else outcome


@functools.cache
def _any_tool() -> Toolbox:
    """Returns a tool that takes any object, by which a call's text can still be judged."""
    schema = {"type": "object", "additionalProperties": True}
    return Toolbox([compile_tool({"name": _ANY, "inputSchema": schema})])
