"""A model's special tokens inside a value: the end of its call, or what the value is about."""

import re

from . import long_text, markup
from .patterns import regex

_DSML = r"[｜|]\s?DSML\s?[｜|]"
_ANY = regex(
    rf"(?:</?)?{_DSML}|</?[|｜][^\W\d_]|<\|\"|{markup.END_TOKEN}|{markup.BRACKET_TOKEN}"
    r"|</?(?:arg_key|arg_value|tool_call|s)>|<(?:s |start_of_turn>|bos>)"
)
_CLOSING_NAMES = (
    "call|observation|end_action|python_end|tool_call_end|tool_calls_section_end|tool_call_argument_end|/tool_call"
    '|tool▁call▁end|tool▁calls▁end|"'
)
_CLOSERS = regex(
    rf"(?:(?:</{_DSML}(?:parameter|invoke|function_calls|tool_calls)(?:>|\Z)|<[|｜](?i:{_CLOSING_NAMES})[|｜]>"
    rf"|{markup.END_TOKEN}|</(?:arg_value|tool_call)>|\[/TOOL_CALLS?\])\s*+)++"
)
_LAST = regex(r"</?[|｜][^<>\s]{2,64}+>?\s*+\Z")
_OF_A_CALL = regex(
    rf"(?:</?)?{_DSML}|<[|｜](?:call|tool[_▁]call\w*+|[\w▁]*+[|｜]>\s*+<[|｜](?:start|im_start|channel))"
)
# The closers of parameter markup: whole or cut at the end of a value, or garbled before the next parameter.
_FINAL_CLOSERS = regex(
    r"\s*+</(?P<tag>parameter|function|[\w:\-]{1,64}+(?=>\s*+</[\w:]{0,16}invoke>))>"
    r"(?:\s*+</[\w:]{0,16}(?:parameter|function|invoke|function_calls|tool_call)>){0,3}+(?:\s*+</?[a-z_]{0,16}+)?\s*+\Z"
    r"|\s*+</(?:parameter|(?<=\n</)(?:par|fun)[a-z]{0,6}+)\s*+\Z"
)
_NEXT_PARAMETER = regex(r"</par[a-z]{0,8}+>?\s{0,32}+<parameter=")
_ABOUT_DSML = regex(rf"(?:</?)?{_DSML}")


def may_hold_one(text: str) -> bool:
    has_angle = "<" in text  # in a long text, far quicker to rule out than "</"
    has_tags = has_angle and ("|" in text or text[-16:].rstrip().endswith(">"))
    if (has_tags or "｜" in text or text.endswith(("]", "]\n"))) and long_text.search(_ANY, text):
        return True
    return has_angle and "</" in text and _closers_at(text) is not None


def _closers_at(text: str) -> re.Match[str] | None:
    """Closers of parameter markup that nothing before them in the value has opened."""
    found = _FINAL_CLOSERS.search(text, max(len(text) - 160, 0))
    if "<parameter=" in text:
        found = long_text.search(_NEXT_PARAMETER, text) or found
    if found is None:
        return None
    tags = ("parameter", "function", "invoke", found.groupdict().get("tag") or "parameter")
    return None if any(text.find(f"<{tag}", 0, found.start()) >= 0 for tag in tags) else found


def find_leak(text: str, *, is_command: bool) -> tuple[int, bool] | None:
    """Where leaked tokens start, and whether they are whole and end the value. None if any that it holds are data.

    The first token decides. If it opens something or is quoted, the value is about tokens.
    """
    first, closers = long_text.search(_ANY, text), _closers_at(text)
    if closers and not (first and first.start() < closers.start()) and not _is_quoted(text, closers.start()):
        return closers.start(), closers.re.pattern == _FINAL_CLOSERS.pattern
    if first is None or _is_quoted(text, first.start()):
        return None
    at = first.start()
    is_dsml = _ABOUT_DSML.match(text, at) is not None
    is_mentioned = not is_dsml and (at == 0 or text[at - 1] in " \t")
    if _CLOSERS.fullmatch(text, at):
        # "What is <|im_end|>" names the token, but in a command it would be a redirection.
        return ((at, False) if at and is_command else None) if is_mentioned else (at, at > 0)
    is_garbled = is_dsml or _LAST.match(text, at) or _OF_A_CALL.match(text, at)
    return (at, False) if is_garbled and not is_mentioned else None


def _is_quoted(text: str, at: int) -> bool:
    """Inside a fence, or between quotes on one line."""
    if text.count("```", 0, at) % 2 and "```" in text[at:]:
        return True
    before, after = text[text.rfind("\n", 0, at) + 1 : at], text[at:].partition("\n")[0]
    # The quotes of a leaked tag's own attributes come in pairs.
    return any(before.count(quote) % 2 and after.count(quote) % 2 for quote in "\"'`") or (
        before.endswith(tuple("\"'`")) and before[-1] in after and not after.endswith(">")
    )
