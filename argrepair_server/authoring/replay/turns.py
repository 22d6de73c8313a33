"""One turn of a model as a log has it, and whether its calls have been met before."""

import re
from collections.abc import Hashable
from enum import Enum
from typing import Literal, NamedTuple

from ...core.providers.whole import well_formed
from ...core.reply.events import StructuredCall
from ...core.syntax.values import Json, dumps
from .ledger import Ledger
from .offers import Offered

Source = Literal["reply", "history", "execution"]
"""A model's response; a message, which later requests repeat; or the record that a tool was run."""

# Some servers number each reply's calls from 0, so only a long random id is known to be one call's alone.
_RANDOM = re.compile(r"[A-Za-z0-9]{16}|[0-9a-f]{8}-[0-9a-f]{4}-")


class Lack(Enum):
    """Why a call cannot be judged. A reader may put one in place of a call's arguments."""

    SCHEMA = "noSchema"
    ARGUMENTS = "noArguments"


class Setting(NamedTuple):
    """What the log says of the tools that a model had."""

    offered: Offered | None = None
    earlier: Offered | None = None
    """The list before that one, which the turn may belong to."""
    is_whole: bool = False
    """Whether the model had no tools but these."""
    is_agent: bool = False
    """A coding agent has tools of its own, and gives each MCP tool a prefix."""


class LoggedTurn(NamedTuple):
    reply: dict[str, Json]
    """In a provider's shape."""
    source: Source
    line: int
    model: str | None
    setting: Setting
    tool_choice: Json
    heard: list[Json]
    """What users and tools said before it."""
    place: int
    """A hash of where it stands in its conversation."""
    id: str | None = None
    """The provider's."""


def identity(call: StructuredCall) -> Hashable:
    """Returns what every mention of a call has in common."""
    is_own = call.id and _RANDOM.search(call.id)
    return hash(call.id if is_own else (call.id, call.name, _spelling(call.arguments)))


def is_new(ledger: Ledger, turn: LoggedTurn, call: StructuredCall) -> bool:
    """False for each later mention of a call."""
    has_own_id = bool(call.id and _RANDOM.search(call.id))
    if has_own_id and turn.source != "reply" and ledger.has("replied", call.id):
        return False  # even if the agent has since rewritten its arguments
    what = hash((call.name, _spelling(call.arguments)))
    if turn.source == "execution" and ledger.has("made", what):
        return False
    if has_own_id:
        is_first = ledger.is_first(call.id, what)
    elif turn.source == "reply":
        is_first = turn.id is None or ledger.is_first(turn.id, call.id or call.index, what)
    else:
        # Each call of a reply accounts for one that a history has for the first time.
        is_first = ledger.is_first(turn.place, call.id or call.index, what) and not ledger.take_one("made", what)
    if is_first and turn.source == "reply":
        ledger.add_one("made", what)
        if has_own_id:
            ledger.is_first("replied", call.id)
    return is_first


def _spelling(arguments: object) -> object:
    """The same for JSON text and its value."""
    if isinstance(arguments, Lack | None):
        return arguments
    value = well_formed(arguments)
    return dumps(value) if value is not None else arguments if isinstance(arguments, str) else None
