"""What one call may do: the tool's entry merged with the profile of the call."""

import functools
from collections.abc import Callable, Hashable, Mapping
from typing import Literal, NamedTuple, Protocol, TypeVar, cast

from ..schema.cached import cached
from ..schema.node import Node
from ..schema.tool import Tool
from ..schema.verdict import Leeway
from ..syntax.names import fold
from .entry import BUILT_IN, INVALID, RENAMES, UNKNOWN_KEYS, Entry, entry_for, label
from .posture import Posture

T = TypeVar("T")

GENERATORS = ("zod", "arktype", "generated")

Role = Literal["gate", "host", "mcp"]
"""A gate's caller may have no other check. A host has a validator behind it, and behind MCP hooks before it too."""
_DEFAULTS = {
    "gate": Entry(unknown_keys="pass", invalid="refuse", renames="run"),
    "host": Entry(unknown_keys="ask", invalid="pass", renames="run"),
    "mcp": Entry(unknown_keys="ask", invalid="pass", renames="ask"),
}


class Profile(NamedTuple):
    """What holds for a call whatever its tool."""

    posture: Posture = Posture.STANDARD
    tools: frozenset[str] | None = None
    """The allowlist, if there is one."""
    disable: frozenset[str] = frozenset()
    unknown_keys: str | None = None
    invalid: str | None = None
    renames: str | None = None
    dialects: frozenset[str] = frozenset()
    """Those in which the model writes its calls as text, because its server has no parser for them."""
    is_posture_fixed: bool = False
    """Whether the call or the environment set the posture, so that a tool's own does not count."""
    role: Role = "gate"

    @property
    def defaults(self) -> Entry:
        """What holds where neither the model's settings nor the tool's say anything."""
        return _DEFAULTS[self.role]


class Remember(Protocol):
    def __call__(self, compute: Callable[..., T], /, *given: Hashable) -> T:
        """`compute(policy, *given)`, cached on the policy so that the answer goes when its tool does."""


def _stricter(choices: tuple[str, ...], *said: str | None) -> str | None:
    return max(filter(None, said), key=choices.index, default=None)


class Policy:
    def __init__(self, tool: Tool, entry: Entry, profile: Profile) -> None:
        self.tool = tool
        # A model that is switched off stays off, whatever its tools say.
        is_decided = entry.posture is None or profile.is_posture_fixed or not profile.posture
        self.posture = profile.posture if is_decided else cast(Posture, entry.posture)
        self.disabled = profile.disable | (entry.disable or frozenset())
        self.unknown_keys = (
            _stricter(UNKNOWN_KEYS, profile.unknown_keys, entry.unknown_keys) or profile.defaults.unknown_keys
        )
        self.invalid = _stricter(INVALID, profile.invalid, entry.invalid) or profile.defaults.invalid
        self.renames = _stricter(RENAMES, profile.renames, entry.renames) or profile.defaults.renames
        self.root = tool.root(Leeway((entry.origin or "").lower() in GENERATORS, entry.text_limits == "pass"))
        self.aliases = {fold(alias): name for alias, name in entry.aliases.items()}
        self.fields = entry.fields if self.posture else {}
        self.field_routes = frozenset(path[:length] for path in self.fields for length in range(len(path) + 1))
        """The paths at or above a listed field."""
        self.remember: Remember = functools.lru_cache(256)(lambda compute, *given: compute(self, *given))

    @cached
    def root_with_text_limits(self) -> Node:
        return self.tool.root(Leeway(self.root.graph.opened))


class Configured:
    """A tool with its entry."""

    def __init__(self, tool: Tool, entry: Entry, setting: Entry | None = None) -> None:
        self.tool = tool
        self.name, self.server = tool.name, entry.server
        self.label = label(tool.name, entry.server)
        self._own, self.setting = entry, setting
        entry = setting.over(entry) if setting else entry
        self.entry = entry.over(BUILT_IN[tool.name]) if tool.name in BUILT_IN else entry
        self.policy = functools.lru_cache(64)(functools.partial(Policy, tool, self.entry))
        """Gives the Policy for a Profile."""

    def under(self, entries: Mapping[str, Entry]) -> "Configured":
        """This tool with the settings' entry for it, which wins over its own, key by key."""
        setting = entry_for(entries, self.name, self.server)
        return self if setting == self.setting else Configured(self.tool, self._own, setting)

    @cached
    def fingerprint(self) -> int:
        """Changes with the schema or the entry, but not when the tool only moves."""
        entry = self.entry
        tables = (frozenset(entry.aliases.items()), frozenset(entry.fields.items()))
        choices = (entry.origin, entry.unknown_keys, entry.invalid, entry.renames, entry.text_limits, entry.posture)
        return hash((self.tool.fingerprint, self.tool.is_read_only, choices, entry.disable, entry.names, tables))
