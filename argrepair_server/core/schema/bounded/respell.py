"""A pattern as jsonschema-rs reads it, respelt so that the `regex` package reads the same."""

import re

from ...syntax.patterns import regex
from .pattern_shape import TOKEN

_RANGES = {
    "d": [(0x30, 0x39)],
    "w": [(0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)],
    "s": [
        *((0x09, 0x0D), (0x20, 0x20), (0xA0, 0xA0), (0x1680, 0x1680), (0x2000, 0x200A), (0x2028, 0x2029)),
        *((0x202F, 0x202F), (0x205F, 0x205F), (0x3000, 0x3000), (0xFEFF, 0xFEFF)),
    ],
}
_PLAIN = {".": r"[^\n\r\u2028\u2029]", "{": r"\{", "}": r"\}", r"\z": r"\Z", "(?U)": ""}
# As in JavaScript, the first ] ends a set, so a set may be empty.
_PLAIN |= {"[]": r"[^\x00-\U0010ffff]", "[^]": r"[\x00-\U0010ffff]"}
_IN_SET = regex(r"\\[ux]\{[0-9a-fA-F]+\}|\\c[a-zA-Z]|\\.|\[", re.DOTALL)
_FLAGS = regex(r"\(\?([imsuxU]*)(?:-([imsuxU]*))?[:)]")
_CAPTURE = regex(r"\((?:\?P?<(\w+)>)?")


def _members(letter: str) -> str:
    r"""What `\d`, `\W` and the like stand for in a set. The package's own take in all of Unicode."""
    ranges = _RANGES[letter.lower()]
    if letter.isupper():
        starts, ends = [0, *(high + 1 for _, high in ranges)], [*(low - 1 for low, _ in ranges), 0x10FFFF]
        ranges = list(zip(starts, ends, strict=True))
    return "".join(f"\\U{low:08x}-\\U{high:08x}" for low, high in ranges)


def _in_set(token: re.Match[str]) -> str:
    text = token[0]
    if text == "[":
        return r"\["
    if text[1] in "dDwWsS":
        return _members(text[1])
    if len(text) > 2:
        return f"\\U{ord(text[2]) % 32 if text[1] == 'c' else int(text[3:-1], 16):08x}"
    return text


def _escape(text: str, closed: dict[str, int]) -> str:
    if text[1] in "123456789k":
        # A reference to a group that has matched nothing matches the empty string.
        number = closed.get(text[3:-1] if text[1] == "k" else text[1:])
        return f"(?({number})\\g<{number}>)" if number else "(?:)"
    if text[1] in "dDwWsS":
        return f"[{'^' * text[1].isupper()}{_members(text[1].lower())}]"
    return _IN_SET.sub(_in_set, text)


def respell(pattern: str) -> str:
    written: list[str] = []
    groups: list[tuple[int, set[str], list[str]]] = []  # where each open one starts, the flags round it, its names
    closed: dict[str, int] = {}
    flags: set[str] = set()
    captures = last_atom = 0
    is_repeated = is_comment = False
    for token in TOKEN.finditer(pattern):
        text, kind, start = token[0], token.lastgroup, len(written)
        if "x" in flags and (is_comment or text == "#" or text.isspace()):
            is_comment = (is_comment or text == "#") and text != "\n"
            continue
        if kind == "open":
            capture = _CAPTURE.fullmatch(text)
            captures += capture is not None
            groups.append((start, flags, [str(captures), capture[1] or ""] if capture else []))
        if text in _PLAIN:
            text = _PLAIN[text]
        elif kind in ("open", "flags") and (change := _FLAGS.fullmatch(text)):
            flags = (flags | set(change[1])) - set(change[2] or "")
            text = f"(?{'i' if 'i' in flags else '-i'}{text[-1]}"
        elif text == ")" and groups:
            start, flags, names = groups.pop()
            closed |= {name: int(names[0]) for name in names}
        elif text in "^$":
            text = f"(?m:{text})" if "m" in flags else r"\A" if text == "^" else r"\Z"
        elif kind == "set":
            text = "[" + _IN_SET.sub(_in_set, text[1:])
        elif kind == "escape":
            text = _escape(text, closed)
        elif kind == "repeat":
            start, text = last_atom, text.replace(" ", "")
            if is_repeated and text[0] == "{":  # as in a{2}{3}
                written[start], text = "(?:" + written[start], ")" + text
        written.append(text)
        last_atom, is_repeated = start, kind == "repeat"
    return "".join(written)
