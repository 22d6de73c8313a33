"""One subschema, with what can be asked of it without looking at the subschemas that it holds."""

from collections.abc import Hashable

from ...syntax.values import Json
from ..cached import cached
from ..dialects import BOUNDS
from .cost import NS_A_PART, SLICE_NS, weigh
from .native import Verdict, compile_native
from .size import MAX_SIZE

_COUNTS: dict[type, tuple[str, str]] = {
    str: ("minLength", "maxLength"),
    list: ("minItems", "maxItems"),
    dict: ("minProperties", "maxProperties"),
}


def _identity(value: Json) -> Hashable:
    """Equal for equal JSON values. A number is spelt out, since a sender can make the hashes of numbers collide."""
    kind = type(value)
    if kind is list:
        return ("array", *map(_identity, value))
    if kind is dict:
        return frozenset(zip(value, map(_identity, value.values()), strict=True))
    if kind is str or kind is bool or value is None:
        return value  # type: ignore[no-any-return]
    return b"%x/%x" % value.as_integer_ratio()


class Piece:
    def __init__(self, schema: dict[str, Json], defs: dict[str, Json]) -> None:
        self._schema = schema
        self.parts, self._defs = weigh(schema, defs) or (0, {})
        self.most = min(SLICE_NS // (self.parts * NS_A_PART), MAX_SIZE) if self.parts else 0
        """The largest size that `accepts` and `accepts_each` may be given."""

    def _compile(self, schema: dict[str, Json]) -> Verdict:
        return compile_native({**schema, "$defs": self._defs} if self._defs else schema)

    @cached
    def accepts(self) -> Verdict:
        return self._compile(self._schema)

    @cached
    def accepts_each(self) -> Verdict:
        """Of a list of values."""
        return self._compile({"items": self._schema})

    @cached
    def _accepts_type_and_bounds(self) -> Verdict:
        return compile_native({word: self._schema[word] for word in ("type", *BOUNDS) if word in self._schema})

    @cached
    def _members(self) -> list[tuple[set[type], set[Hashable]]]:
        schema = self._schema
        lists = [schema[word] if word == "enum" else [schema[word]] for word in ("enum", "const") if word in schema]
        return [(set(map(type, members)), set(map(_identity, members))) for members in lists]

    def accepts_itself(self, value: Json) -> bool:
        """The verdict of the keywords that hold no schema, but for `pattern`. Any size will do."""
        schema, kind = self._schema, type(value)
        if not self._accepts_type_and_bounds(kind() if kind in _COUNTS else value):
            return False
        if kind in _COUNTS:
            least, most = _COUNTS[kind]
            if not schema.get(least, 0) <= len(value) <= schema.get(most, len(value)):
                return False
        for kinds, members in self._members:
            if (kind in _COUNTS and kind not in kinds) or _identity(value) not in members:
                return False
        if kind is dict:
            needs = [names for name, names in schema.get("dependentRequired", {}).items() if name in value]
            return all(name in value for names in (schema.get("required", ()), *needs) for name in names)
        return not (kind is list and schema.get("uniqueItems") and len(set(map(_identity, value))) < len(value))
