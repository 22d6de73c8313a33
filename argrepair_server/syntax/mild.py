"""A fast path for the commonest relaxed text: strict JSON but for the keys, quotes and commas of its top level.

It gives exactly what the reader would, or nothing.
"""

from .faults import MAX_DEPTH, MAX_RELAXED_TEXT, Fault
from .patterns import regex
from .reader import Notes
from .strict import NotStrict, check_size, scan_strict
from .values import Json, is_deeper

_SPACE = r"[ \t\n\r]*+"
_MEMBER = regex(
    rf"""{_SPACE}(?:"([^"\\\x00-\x1f]*+)"|('[^'\\\x00-\x1f]*+'|[A-Za-z_][A-Za-z0-9_]*+)){_SPACE}:{_SPACE}"""
    r"""(?:('(?:[^'\\\x00-\x1f]++|\\[\\bfnrt])*+')|(True|False|None))?"""
)
_NEXT = regex(rf"{_SPACE}(?:(,){_SPACE})?(\}}{_SPACE}\Z)?")
_NOT_STRICT_START = regex(rf"\{{{_SPACE}['A-Za-z_]")
_LITERALS = {"True": True, "False": False, "None": None}


def cannot_be_strict(text: str) -> bool:
    """A hint from the two ends alone, which spares a long text a pass that must fail."""
    return _NOT_STRICT_START.match(text) is not None or text[-16:].rstrip()[:-1].rstrip().endswith(",")


def read_mild(text: str) -> tuple[dict[str, Json], Notes] | None:
    if not text.startswith("{") or len(text) > MAX_RELAXED_TEXT:
        return None
    check_size(text)
    members: dict[str, Json] = {}
    notes: Notes = {}
    at = 1
    while member := _MEMBER.match(text, at):
        key, loose_key, quoted, literal = member.groups()
        at = member.end()
        if loose_key:
            key = loose_key.strip("'")
            notes.setdefault("relaxed-json", member.start(2))
        if quoted:
            notes.setdefault("relaxed-json", member.start(3))
            value = quoted[1:-1]
            if "\\" in value:
                value = scan_strict('"' + value.replace('"', '\\"') + '"', 0)[0]
        elif literal:
            notes.setdefault("python-literal", member.start(4))
            value = _LITERALS[literal]
        else:
            try:
                value, at = scan_strict(text, at)
            except (NotStrict, Fault):
                return None
        following = _NEXT.match(text, at)
        if key in members or following is None or following.lastindex is None:
            return None
        members[key], at = value, following.end()
        if following[2]:
            if following[1]:
                notes.setdefault("relaxed-json", following.start(2))
            return None if len(text) > 2 * MAX_DEPTH and is_deeper(members) else (members, notes)
    return None
