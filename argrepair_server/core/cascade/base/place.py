"""Where a value stands in the arguments, spelt for each reader."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Literal

from ...policy.entry import ITEM, FieldPath
from ...schema.cached import cached
from ...schema.node import Node
from ...schema.references import escape
from ...syntax.values import dumps
from ...syntax.words import clip

Kind = Literal["declared", "unknown", "data"]
"""A property, a key that the schema does not declare, or an index or a map's key."""


def public_name(name: str) -> str:
    """An undeclared key or tool name may be a value in disguise, so only a short identifier leaves the call."""
    return name if len(name) <= 64 and name.isidentifier() else "*"


def spell(key: str) -> str:
    """A key for a message: bare if it is a plain word, else quoted."""
    plain = len(key) <= 64 and (key.isidentifier() or key.replace("-", "_").lstrip("$@").isidentifier())
    return key if plain else dumps(clip(key, 64))


class Place:
    def __init__(self, parent: Place | None = None, key: str | int = "", kind: Kind = "data") -> None:
        self.parent = parent
        self.key = key
        self.kind = kind
        self.depth: int = parent.depth + 1 if parent else 0

    def inside(self, key: str, node: Node) -> Place:
        """The place of a key of the object that stands here, whose schema is `node`."""
        if key in node.properties:
            return Place(self, key, "declared") if self.parent else _top_level(key)
        return Place(self, key, "unknown" if node.unknown_keys({key: None}) else "data")

    def _steps(self) -> Iterator[Place]:
        steps, place = [], self
        while place.parent:
            steps.append(place)
            place = place.parent
        return reversed(steps)

    @cached
    def pointer(self) -> str:
        return f"{self.parent.pointer}/{escape(self.key)}" if self.parent else ""

    @cached
    def schema_path(self) -> str:
        """The pointer with `*` for whatever the model chose freely: indexes, a map's keys, odd unknown keys."""
        if self.parent is None:
            return ""
        if self.kind == "data":
            return f"{self.parent.schema_path}/*"
        step = escape(self.key) if self.kind == "declared" else public_name(str(self.key))
        return f"{self.parent.schema_path}/{step}"

    @cached
    def label(self) -> str:
        """Such as `edits[0].oldText`."""
        words = [f"[{s.key}]" if isinstance(s.key, int) else f".{spell(s.key)}" for s in self._steps()]
        return clip("".join(words).removeprefix("."), 200) or "The arguments"

    @cached
    def general_label(self) -> str:
        """Such as `edits[].oldText`."""
        words = [ITEM if isinstance(s.key, int) else f".{spell(s.key)}" for s in self._steps()]
        return clip("".join(words).removeprefix("."), 200)

    @cached
    def field(self) -> FieldPath:
        return tuple([ITEM if isinstance(step.key, int) else step.key for step in self._steps()])


ROOT = Place()


@functools.lru_cache(maxsize=1024)
def _top_level(name: str) -> Place:
    """Most repairs are of a top-level property, so each one's place is spelt only once."""
    return Place(ROOT, name, "declared")
