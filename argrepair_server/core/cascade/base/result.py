"""What a call comes in as, and what it leaves as."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

from msgspec import Struct
from msgspec.structs import asdict

from ...policy.policy import Configured, Profile
from ...syntax.errors import ReadError
from ...syntax.strict import LongString
from ...syntax.values import Json
from .effects import Change
from .rule import Handling

Status = Literal["clean", "repaired", "unrepairable"]
STATUSES: tuple[Status, ...] = get_args(Status)
CallFate = Literal["", "asked", "passed", "worked", "failed"]
"""What a host did with a refusal other than block it, and then what the tool made of a call that was passed."""


class Encoded(Struct, frozen=True):
    """Arguments that were sent as a JSON value, not as text, and are still in the JSON that carried them."""

    text: str


class Call(Struct, frozen=True):
    name: str
    arguments: object
    """Text, an Encoded value, a Python value, or None."""
    finish_reason: str | None = None
    profile: Profile = Profile()
    dialect: str | None = None
    """For a call that was written as text."""
    unreadable: ReadError | None = None
    """Why the reply shows that the call cannot run, whatever its arguments."""
    confirmed: bool = False
    """The model was asked about the call and has sent it again, so the checks that only ask are skipped."""
    is_unconfirmed: bool = False
    """It was written as text, in a way that may as well be a quotation or a proposal."""
    lead_in: str = ""
    """The words before such a call, unless they are known to change nothing."""


class Repair(Struct, frozen=True):
    """One change. `path` is a JSON Pointer into the arguments."""

    rule: str
    path: str
    message: str


class Problem(Struct, frozen=True):
    """One reason for a refusal. `path` is a JSON Pointer into the arguments."""

    code: str
    path: str
    message: str
    handling: Handling = "block"


class Result(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The one set of `arguments` to validate, approve and run, or else the `error` to hand to the model."""

    status: Status
    name: str
    arguments: dict[str, Json] | None = None
    repairs: tuple[Repair, ...]
    problems: tuple[Problem, ...]
    hints: tuple[str, ...]
    error: str | None = None
    handling: Handling | None = None
    """Of a refusal: the weightiest of its problems'."""

    def to_dict(self) -> dict[str, Any]:
        """The form that `repair/toolCall` answers with."""
        return {
            "status": self.status,
            "name": self.name,
            **({} if self.arguments is None else {"arguments": self.arguments}),
            "repairs": [{"rule": r.rule, "path": r.path, "message": r.message} for r in self.repairs],
            "problems": [asdict(problem) for problem in self.problems],
            "hints": list(self.hints),
            **({} if self.error is None else {"error": self.error, "handling": self.handling}),
        }


class RedactedProblem(Struct, frozen=True, order=True):
    """A problem or a warning as the tool's author may see it: a code and a schema path, and none of the call."""

    code: str
    path: str
    near: tuple[str, ...] = ()
    """Identifiers: the unknown keys beside a missing property, or the missing properties beside an unknown key."""
    sent: tuple[tuple[str, str], ...] = ()
    """The keys of the object that are identifiers, each with its value's JSON type."""
    keyword: str = ""
    """The one of the schema that a value fails."""
    meant: str = ""
    """The property that an unknown key is close to."""
    handling: Handling = "block"


class Outcome(Struct, frozen=True):
    """A result, with what the server needs to count and report it."""

    result: Result
    tool: Configured | None
    redacted: tuple[RedactedProblem, ...] = ()
    """The problems of a refusal, or the warnings on a call that runs."""
    bug: Exception | None = None
    long_string: LongString | None = None
    """A long string of the call with its JSON, which spares encoding it again if no rule changed it."""
    dialect: str | None = None
    server: str | None = None
    """The MCP server that was called."""
    is_observed: bool = False
    """The call went on untouched, and this is only what would have become of it."""
    changes: Sequence[Change] = ()
    """The repairs, with their places. They are not redacted."""
    fate: CallFate = ""

    @property
    def is_untouched(self) -> bool:
        """Whether the call must reach the tool as it was written, whatever its status."""
        return self.is_observed or self.fate == "passed"

    @property
    def failure_note(self) -> str | None:
        """What to add to the tool's error, if the call was passed and then fails."""
        if self.is_observed or self.fate != "passed":
            return None
        # The refusal's first and last lines speak of a call that did not run.
        reasons = (self.result.error or "").split("\n")[1:-1]
        return "\n".join(["Note on your call: it was sent as you wrote it, and may have failed for this.", *reasons])

    def marks(self) -> dict[str, Any]:
        """The fields that an answer has beside those of the result."""
        marks = {"dialect": self.dialect, "untouched": self.is_untouched, "failureNote": self.failure_note}
        return {name: mark for name, mark in marks.items() if mark}
