"""One log from start to end. Each record's own keys show its format."""

import re
from collections.abc import Iterable

from ...core.reply.events import ReplyError
from ...core.syntax.values import Json, dumps
from ..check.calls import read_call
from ..check.trials import unmet
from . import agents, apis, sessions, spans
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
_SIGN_OF_A_CALL = re.compile(
    r'"(?:tool|function)[_-]?(?:calls?|uses?|invocations?)"\s*+:[\s\[]*+\{'
    r'|"(?:type|kind|part_kind)"\s*+:\s*+"(?:tool|tool-\w++|(?:tool|function)[_-]?(?:call|use|invocation))"',
    re.IGNORECASE,
)
_UNKNOWN = "is in a format that replay does not know; docs/replay.md lists those that it does"


class Reader:
    def __init__(self, judge: Judge, offers: Offers, log: int, *, is_named: bool) -> None:
        """`log` is its number, for the notes on its lines. Unless it `is_named`, it was found in a folder."""
        self._judge, self._log, self._is_named = judge, log, is_named
        self._conversation = Conversation(offers, self._turn, judge.results.hear)
        self._is_calls_file = True
        """Until a record shows otherwise. In a calls file, a line that is no call is a mistake."""
        self._has_calls = False
        """Whether any line is one of a calls file, even a faulty one."""
        self._has_faults = False
        self._first_stray = self._first_sign = 0

    def read(self, records: Iterable[Record]) -> bool:
        """Returns whether the format was known. If not, that is an error only for a file that the user named."""
        self._judge.start_log()
        mentions = self._judge.mentions
        for record in records:
            if not self._first_sign and self._judge.mentions == mentions and _SIGN_OF_A_CALL.search(record.text):
                self._first_sign = record.line
            self._conversation.reach(record)
            try:
                self._record(record)
            except ReplyError as error:
                self._is_calls_file = False
                self._note("unreadable", record.line, str(error))
            except RecursionError:
                self._note("unreadable", record.line, "it is nested too deeply")
        self._conversation.close_turn()
        ledger, is_known = self._judge.ledger, self._has_calls or not self._is_calls_file
        # Its messages may look like a provider's, though its calls do not.
        has_unread_calls = self._first_sign and self._judge.mentions == mentions and not self._has_calls
        if not (is_known or self._is_named):
            ledger.forget(self._log)
        ledger.settle_strays(are_faults=self._is_calls_file and is_known)
        if is_known and has_unread_calls and not self._conversation.setting.is_agent and not self._has_faults:
            self._note("unreadable", self._first_sign, f"it seems to hold a call, but that {_UNKNOWN}")
        elif self._is_named and not is_known and self._first_stray:
            self._note("unreadable", self._first_stray, f"the file {_UNKNOWN}")
        return is_known

    def _note(self, kind: Kind, line: int, message: str) -> None:
        self._judge.ledger.note(kind, self._log, line, message)
        self._has_faults |= kind == "unreadable"
        self._first_stray = self._first_stray or (line if kind == "stray" else 0)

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
        if sessions.read(value, conversation) or agents.read(value, conversation):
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
            self._has_calls |= self._is_call(record.value)
            return str(error)
        # Any JSON with a `name`, such as a package's manifest, reads as a call without arguments.
        self._has_calls |= self._is_named or record.fault is not None or self._is_call(record.value)
        if not self._has_calls:
            return "it is not a call"
        try:
            outcome = self._judge.call(call)
        except ValueError as error:
            self._note("unreadable", record.line, str(error))
            return None
        if call.expect and (message := unmet(call.expect, outcome.result)):
            self._note("unmet", record.line, message)
        return None
