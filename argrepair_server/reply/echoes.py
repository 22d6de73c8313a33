"""Whether a call only repeats what a user or a tool wrote. It then looks exactly like a call, but is none."""

from collections.abc import Iterator

from ..syntax import long_text
from ..syntax.patterns import regex
from ..syntax.values import Json

_OWN_ROLES = ("assistant", "model", "system", "developer")
_OWN_ITEMS = ("function_call", "reasoning", "custom_tool_call")
# A tool's output is often JSON, in which the same markup is escaped, or a file with its lines numbered.
_ESCAPE = regex(r"(?<!\\)\\++u([0-9a-fA-F]{4})")
_LAYOUT = regex(r"(?:\A|\n|\\++n) *+\d++(?:[\t→:|]|\\++t)|\\++[nrt]?")


def _bare(text: str) -> str:
    text = long_text.sub(_ESCAPE, lambda escape: chr(int(escape[1], 16)), text)
    text = long_text.sub(_LAYOUT, lambda _: "", text)
    return "".join(["".join(piece.split()) for piece in long_text.pieces(text)])


def is_echo(texts: list[str], messages: Json) -> bool:
    """`messages` is a request's history, in any provider's shape."""
    wanted = {bare for text in texts if (bare := _bare(text))}
    shortest = min(map(len, wanted), default=0)
    for said in _said_by_others(messages) if wanted else ():
        if len(said) >= shortest:
            bare = _bare(said)
            if any(text in bare for text in wanted):
                return True
    return False


def _said_by_others(messages: Json) -> Iterator[str]:
    waiting = [
        message
        for message in (messages if isinstance(messages, list) else [messages])
        if not isinstance(message, dict) or not (message.get("role") in _OWN_ROLES or message.get("type") in _OWN_ITEMS)
    ]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, (dict, list)):
            waiting.extend(value.values() if isinstance(value, dict) else value)
