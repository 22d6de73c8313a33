"""One log from start to end. Each record's own keys show its format."""

from collections.abc import Iterable

from ...core.reply.events import ReplyError
from ...core.syntax.values import Json, dumps
from ..check.calls import read_call
from ..check.trials import unmet
from . import agents, apis, spans
from .conversation import Conversation
from .judge import Judge
from .ledger import Kind
from .offers import Offers
from .parts import field, text_of
from .records import Record
from .turns import LoggedTurn

_ARGUMENT_KEYS = ("arguments", "input", "args", "parameters", "expect")
_WRAPPERS = ("call", "function", "functionCall", "function_call", "toolUse", "params")
_OF_A_CALLS_FILE = ("expect", "tool", "server", "posture", "finishReason")


class Reader:
    def __init__(self, judge: Judge, offers: Offers, log: int) -> None:
        """`log` is its number, for the notes on its lines."""
        self._judge, self._log = judge, log
        self._conversation = Conversation(offers, self._turn)
        self._is_calls_file = True
        """Until a record shows otherwise. In a calls file, a line that is no call is a mistake."""

    def read(self, records: Iterable[Record]) -> None:
        for record in records:
            self._conversation.reach(record)
            try:
                self._record(record)
            except ReplyError as error:
                self._is_calls_file = False
                self._note("unreadable", record.line, str(error))
            except RecursionError:
                self._note("unreadable", record.line, "it is nested too deeply")
        self._conversation.close_turn()
        self._judge.ledger.settle_strays(are_faults=self._is_calls_file)

    def _note(self, kind: Kind, line: int, message: str) -> None:
        self._judge.ledger.note(kind, self._log, line, message)

    def _turn(self, turn: LoggedTurn) -> None:
        try:
            self._judge.turn(turn)
        except ReplyError as error:
            self._note("unreadable", turn.line, str(error))

    def _record(self, record: Record) -> None:
        value = record.value
        if record.fault:
            # What is wrong may lie in a call's arguments alone, and then it is the cascade's to judge.
            if not (self._is_calls_file and record.text) or self._call(record):
                self._note("unreadable", record.line, record.fault)
        elif isinstance(value, list):
            for item in value:
                self._record(Record(record.line, dumps(item), item))
        elif isinstance(value, dict) and self._is_of_a_log(value, record.line):
            self._is_calls_file = False
        elif (self._is_calls_file or self._is_call(value)) and (fault := self._call(record)):
            self._note("unreadable" if self._is_call(value) else "stray", record.line, fault)

    def _is_of_a_log(self, value: dict[str, Json], line: int) -> bool:
        """If so, it is read."""
        conversation = self._conversation
        if (found := spans.attributes_in(value)) is not None:
            for fault in dict.fromkeys(fault for span in found for fault in spans.read(span, conversation)):
                self._note("unreadable", line, fault)
            return True
        if agents.read(value, conversation):
            return True
        return not self._is_call(value) and apis.read(value, conversation, self._judge.ledger)

    def _is_call(self, value: Json) -> bool:
        """Whether it is surely a line of a calls file."""
        if not isinstance(value, dict):
            return False
        is_marked = not value.keys().isdisjoint(_OF_A_CALLS_FILE)
        # A provider's call is a calls file's line too, but among messages it is one of them.
        if value.get("type") in ("function_call", "tool_use") and not is_marked:
            return self._is_calls_file and not value.get("namespace")
        if text_of(value.get("name")):
            return value.get("type") != "custom_tool_call" and not value.keys().isdisjoint(_ARGUMENT_KEYS)
        is_wrapped = any(field(value, key, "name") or field(value, key, "function", "name") for key in _WRAPPERS)
        return "expect" in value or (is_wrapped and (is_marked or "role" not in value))

    def _call(self, record: Record) -> str | None:
        """Returns why it is no call, if it is none."""
        try:
            call = read_call(record.text)
        except ValueError as error:
            return str(error)
        try:
            outcome = self._judge.call(call)
        except ValueError as error:
            self._note("unreadable", record.line, str(error))
            return None
        if call.expect and (message := unmet(call.expect, outcome.result)):
            self._note("unmet", record.line, message)
        return None
