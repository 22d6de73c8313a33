"""A schema in normal form, applied one level at a time until what is left is quick enough for jsonschema-rs."""

from ...syntax.values import Json
from ..errors import TooSlow
from .applicators import STRICT, YES, Answer, Context, Mode, Steps, apply
from .budget import Budget
from .piece import Piece

_Key = tuple[int, int, Mode]


class Stepwise:
    def __init__(self, document: dict[str, Json]) -> None:
        self._document, self._defs = document, document.get("$defs", {})
        self._pieces: dict[int, Piece] = {}

    def piece(self, schema: dict[str, Json]) -> Piece:
        if id(schema) not in self._pieces:
            self._pieces[id(schema)] = Piece(schema, self._defs)
        return self._pieces[id(schema)]

    def accepts(self, value: Json, budget: Budget) -> bool:
        """Raises TooSlow."""
        tools = Context(self._defs, self.piece, budget)
        known: dict[_Key, Answer] = {}
        # A stack, innermost last. Each has the count of loops when it began.
        under_way: dict[_Key, tuple[Steps, int]] = {}
        loops = 0
        schema: Json = self._document
        mode = STRICT
        while True:
            if budget.left() <= 0:
                raise TooSlow(value)
            answer: Answer = None
            key = (id(schema), id(value), mode)
            if type(schema) is not dict or not schema:
                answer = None if schema is False else YES
            elif key in known:
                answer = known[key]
            elif key in under_way:  # a schema that includes itself asks nothing more by that
                answer, loops = YES, loops + 1
            elif budget.size_of(value) <= (piece := self.piece(schema)).most and not mode.wants_evaluated:
                answer = YES if piece.accepts(value) else None
            elif piece.accepts_itself(value):
                under_way[key] = (apply(schema, value, mode, tools), loops)
            while under_way:
                key, (steps, loops_before) = next(reversed(under_way.items()))
                try:
                    schema, value, mode = steps.send(answer)
                    break
                except StopIteration as end:
                    answer = end.value
                under_way.popitem()
                if loops == loops_before:  # else it rests on an answer that was only assumed
                    known[key] = answer
            else:
                return answer is not None
