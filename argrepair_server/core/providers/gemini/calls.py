"""A call's plain form, and putting together one that Vertex streams as values by their JSON paths."""

from ...reply.events import ReplyError
from ...syntax.patterns import regex
from ...syntax.values import Json
from ..deltas import UNPLACED, Buffer, built
from ..stream import Object
from ..turn import Field
from ..whole import well_formed
from .turn import CALL, member, spelt

_STEP = regex(r"""\.([^.\[\]]++)|\[(\d{1,9})\]|\['([^'\\]*+)'\]|\["([^"\\]*+)"\]""")
_MAX_STEPS = 64
_FRAMING = ("willContinue", "will_continue", "partialArgs", "partial_args")
_Path = tuple[str | int, ...]


def plain(part: Object) -> Object:
    """Give a part whose call, if it has one, is whole and has an object as its arguments."""
    if (call := member(part, CALL)) is None:
        return part
    fields = {key: item for key, item in call.items() if key not in _FRAMING}
    return {**part, spelt(part, CALL): {**fields, "args": well_formed(call.get("args")) or {}}}


class StreamedCall:
    def __init__(self, part: Object) -> None:
        """`part` is the one that names the call. It is then given to `add`, as those after it are."""
        self._key = spelt(part, CALL)
        self._part, self._call = dict(part), {key: item for key, item in part[self._key].items() if key not in _FRAMING}
        self._values: Object = {}
        self._open_strings: dict[_Path, Buffer] = {}
        self.is_open = True

    def add(self, part: Field) -> None:
        """Raises ReplyError."""
        call = part.object(spelt(part.value, CALL))
        if (id := call.text("id")) and self._call.setdefault("id", id) != id:
            raise ReplyError(UNPLACED)
        self._part = part.value | self._part
        for piece in call.objects(spelt(call.value, "partialArgs")):
            self._add_value(piece)
        # Whole arguments come with the name, and leave no room for pieces.
        if (call.value.get("args") and not call.text("name")) or (self._values and self._call.get("args")):
            raise ReplyError(UNPLACED)
        self.is_open = bool(member(call.value, "willContinue"))

    def value(self) -> Object:
        call: Object = built(self._call)
        call |= {"args": built(self._values)} if self._values else {}
        call |= {"willContinue": True} if self.is_open or self._open_strings else {}
        return {**built(self._part), self._key: call}

    def _add_value(self, piece: Field) -> None:
        path = _read_path(piece.required_text(spelt(piece.value, "jsonPath")))
        text = piece.text(spelt(piece.value, "stringValue"))
        others = [value for key in ("numberValue", "boolValue") if (value := member(piece.value, key)) is not None]
        if spelt(piece.value, "nullValue") in piece.value and text is None:
            others = others or [None]
        if others:
            self._put(path, others[0])
            return
        if (string := self._open_strings.pop(path, None)) is None:
            if text is None:
                raise ReplyError(UNPLACED)
            self._put(path, string := Buffer())
        string.add(text or "")
        if member(piece.value, "willContinue"):
            self._open_strings[path] = string

    def _put(self, path: _Path, value: Json) -> None:
        """Give a place its value. A second value, or a gap in an array, means that a piece was lost."""
        holder: Json = self._values
        for step, following in zip(path, (*path[1:], None), strict=True):
            new = value if following is None else [] if isinstance(following, int) else {}
            if not isinstance(holder, list if isinstance(step, int) else dict):
                raise ReplyError(UNPLACED)
            if isinstance(holder, list) and step == len(holder):
                holder.append(new)
            elif isinstance(holder, dict) and step not in holder:
                holder[step] = new
            elif following is None or (isinstance(step, int) and step > len(holder)):
                raise ReplyError(UNPLACED)
            holder = holder[step]


def _read_path(text: str) -> _Path:
    steps: list[str | int] = []
    at = 1
    while len(steps) < _MAX_STEPS and (step := _STEP.match(text, at)):
        steps.append(int(step[2]) if step[2] else step[1] or step[3] or step[4] or "")
        at = step.end()
    if not (text.startswith("$") and steps and at == len(text)):
        raise ReplyError(UNPLACED)
    return tuple(steps)
