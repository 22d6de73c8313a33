"""`invoke` and `parameter` elements: Anthropic's style, MiniMax M2, Muse's `atem` and DeepSeek's DSML."""

import re

from ...syntax.patterns import regex
from ..bodies.tagged import Tags, read_tagged
from ..cursor import GAP, NAME, Dialect, Family, Raw

_DSML = r"[｜|‖]{1,2}DSML[｜|‖]{1,2} ?"
_SECTION = "(?:function_calls|tool_calls?|calls)"


def _flagged(opener: re.Match[str], text: str) -> Raw:
    return Raw(text, None if opener["string"] is None else "string" if opener["string"] == "true" else "json")


def _dialect(name: str, start: str, close: str, starts: tuple[str, ...]) -> Dialect:
    """Make a dialect of these tags. `start` and `close` are what stands before a tag's name."""
    tags = Tags(
        opener=regex(
            rf"""{start}parameter name=["'](?P<key>[^"'<>\n]{{1,128}}+)["'](?: string="(?P<string>\w+)")? ?>"""
        ),
        closer=regex(f"{close}parameter>"),
        end=regex(f"{close}invoke>"),
        foreign=regex(f"{start}parameter name="),
        value=_flagged,
    )
    head = regex(rf"""{start}invoke name=["'](?P<name>{NAME})["'] ?>(?={GAP}(?:{start}param|{close}invoke))""")
    return Dialect(name, head, lambda cursor, _: read_tagged(cursor, tags), starts)


FAMILY = Family(
    (
        _dialect("dsml", f"<{_DSML}", f"</{_DSML}", ("<｜", "<|", "<‖")),
        _dialect("atem", "<atem:", "</atem:", ("<atem:",)),
        _dialect("invoke", "<", "</", ("<invoke", "<function_calls>", "<minimax:")),
        _dialect("invoke", "", "", ("invoke name=", "minimax:tool_call>")),  # some servers lose every < and </
    ),
    openers=rf"<{_DSML}{_SECTION}>|<(?:atem:)?function_calls>|<?minimax:tool_call>",
    closers=rf"</(?:{_DSML}|minimax:|atem:)?{_SECTION}>|minimax:tool_call>",
)
