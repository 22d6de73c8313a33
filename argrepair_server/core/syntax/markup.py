"""The parameter markup that models write calls in, in its several dialects."""

import re
from itertools import islice
from typing import NamedTuple

from . import long_text
from .errors import ReadError
from .markers import END_TOKENS, one_of
from .patterns import regex
from .strict import NotStrict, read_strict
from .values import Json

_PREFIX = r"(?:[｜|]DSML[｜|]|[A-Za-z]{1,16}:)?"
_NAME = r"""[^"'<>\n]{1,128}+"""
_OPENER = regex(
    rf"""<{_PREFIX}parameter\s++name\s*+=\s*+["'](?P<attribute>{_NAME})["']"""
    r"""(?:\s++string="(?P<string>true|false)")?\s*+>"""
    rf"|<parameter=(?P<padded>{_NAME})>"
    rf"|<arg_key>(?P<element>{_NAME})</arg_key>\s*+<arg_value>"
)
_CLOSER = regex(rf"</(?:{_PREFIX}parameter|arg_value)>\Z")
_WRAPPER = rf"{_PREFIX}(?:tool_call|tool_calls|function_calls|function|invoke)"
_WRAPPER_OPENER = regex(rf"""<(?P<tag>{_WRAPPER})(?:=(?P<bare>{_NAME})|\s++name=["'](?P<quoted>{_NAME})["'])?\s*+>""")
_WRAPPER_CLOSER = regex(rf"</({_WRAPPER})>\Z")
_SPACE = regex(r"\s*+")
_BARE_TOOL_NAME = regex(r"\s*+([\w.\-]++)\s*+(?=<arg_key>)")
_STUCK = regex(
    rf"""\s*+(?:<?/?(?:arg_key|arg_value|tool_call|{_PREFIX}parameter)>\s*+)*+"""
    rf"""(?:<?{_PREFIX}parameter(?:\s++name)?\s*+=\s*+["']?)?(?P<key>{_NAME})["']?(?:\s++string="true")?>?"""
    r"""(?:\s*+</?(?:arg_key|arg_value)>?)*+\s*+"""
)
TAG = regex(rf"</?{_PREFIX}(?:parameter|invoke|arg_key|arg_value)\b|[｜|]DSML[｜|]")
"""Any piece of parameter markup."""
OPENING_TAG = regex(rf"<{_PREFIX}(?:parameter|arg_key|arg_value)\b")
BRACKET_TOKEN = r"\[/?(?:TOOL_CALLS?|TOOL_REQUEST|END_TOOL_REQUEST|ARGS|CALL_ID|INST|END|EOS)\]"
SPECIAL_TOKEN = regex(rf"<[|｜][^<>\"\s]{{1,64}}[|｜]>|{BRACKET_TOKEN}")
END_TOKEN = rf"(?:{one_of(END_TOKENS)}|<(?:end_function_call|\|tool_call|tool_call\|)>)"
"""Those of a turn, and those round a call that have no bars, or only one."""
_CALL_MARKUP = regex(rf"</?{_WRAPPER}>|<function=|<[|｜][^<>]{{1,64}}[|｜]>|</(?:pa|par|para|param|paramet?e?)\Z")
_ANY_CLOSER = regex(rf"</({_NAME})>")
_CALLED = regex(
    r"\b(?:to=(?:functions\.)?|functions\.)([\w\-]++(?:\.[\w\-]++)*+)(?::\d{1,4}+|\(\s*+\Z)?"
    r"|\[TOOL_CALLS\]\s*+([\w.\-]++)|\A\s*+([\w.\-]++)\(\s*+\Z"
)


class Split(NamedTuple):
    head: str
    leaked: list[tuple[str, Json]]


class Block(NamedTuple):
    tool: str | None
    pairs: list[tuple[str, Json]]
    is_closed: bool
    """Whether a tag ends the whole call, so that no further parameter can have been cut off."""


def _name(opener: re.Match[str]) -> str:
    return (opener["attribute"] or opener["padded"] or opener["element"]).strip()


def _without_padding(text: str) -> str:
    text = text[2:] if text.startswith("\r\n") else text.removeprefix("\n")
    return text[:-2] if text.endswith("\r\n") else text.removesuffix("\n")


def _value(opener: re.Match[str], text: str) -> Json:
    if opener["padded"]:
        # This dialect puts each tag on a line of its own.
        return _without_padding(text)
    if opener["string"] == "false":
        try:
            return read_strict(text)
        except (NotStrict, ReadError):
            pass
    return text


def _without_closer(text: str, key: str) -> str | None:
    """`text` less the tag that closes `key`, or None if it ends in no such tag."""
    text = text.rstrip()
    if closer := _CLOSER.search(text, max(len(text) - 64, 0)):
        return text[: closer.start()]
    body = text.removesuffix(f"</{key}>")
    # With an opener of the same name, the closer belongs to a document that the value holds.
    if body == text or f"</{key}>" in body or re.search(f"<{re.escape(key)}[\\s>]", body):
        return None
    return body


def _without_wrapper_closers(text: str) -> tuple[str, list[str]]:
    tags: list[str] = []
    while len(tags) < 4 and (closer := _WRAPPER_CLOSER.search(text := text.rstrip(), max(len(text) - 64, 0))):
        tags.append(closer[1])
        text = text[: closer.start()]
    return text, tags


def _holds_markup(part: str, names: list[str]) -> bool:
    closers = {closer[1] for closer in islice(long_text.finditer(_ANY_CLOSER, part), 64)}
    return bool(long_text.search(TAG, part) or long_text.search(_CALL_MARKUP, part)) or any(
        name in names and f"<{name}" not in part for name in closers
    )


def split_value(key: str, text: str) -> Split | None:
    """Cut the value of `key` at the markup that leaked into it. None if it holds none, or any that is out of place."""
    openers = list(long_text.finditer(_OPENER, text))
    names = [key, *map(_name, openers)]
    starts = [0, *(opener.end() for opener in openers)]
    parts = [_without_closer(text[starts[i] : opener.start()], names[i]) for i, opener in enumerate(openers)]
    last = text[starts[-1] :]
    inner, tags = _without_wrapper_closers(last)
    if any(tag.endswith("invoke") for tag in tags):
        parts.append(_without_closer(inner, names[-1]))
    elif openers and not tags and not last.rstrip().endswith(f"</{names[-1]}>"):
        parts.append(last)
    else:
        return None
    bodies = [part for part in parts if part is not None and not _holds_markup(part, names)]
    if len(bodies) < len(parts):
        return None
    head = bodies[0].removesuffix("\n").removesuffix("\r") if openers and openers[0]["padded"] else bodies[0]
    return Split(
        head, [(_name(opener), _value(opener, body)) for opener, body in zip(openers, bodies[1:], strict=True)]
    )


def unstick(key: str) -> str | None:
    """The key inside the tags that are stuck to it, or None if there are none."""
    has_tag = "arg_" in key or "parameter" in key or "tool_call" in key or key.endswith(">")
    match = _STUCK.fullmatch(key) if has_tag else None
    return match["key"].strip() if match and match["key"] != key else None


def called_tools(text: str) -> set[str]:
    """The tools that `text` calls, as in <function=name>, functions.name or name(."""
    names = {opener["bare"] or opener["quoted"] for opener in _WRAPPER_OPENER.finditer(text)}
    return {name for name in names.union(*_CALLED.findall(text)) if name}


def without_wrappers(text: str) -> str:
    """`text` less the opening tags of a call, and less the syntax in which `called_tools` finds a name."""
    return _CALLED.sub(" ", _WRAPPER_OPENER.sub(" ", text))


def read_block(text: str) -> Block | None:
    """Read a text that is wholly markup. None if it does not start as such; a ReadError if it does not end as such."""
    at, tool, opened = 0, None, []
    while wrapper := _WRAPPER_OPENER.match(text, _SPACE.match(text, at).end()):  # type: ignore[union-attr]
        opened.append(wrapper["tag"])
        tool = wrapper["bare"] or wrapper["quoted"] or tool
        at = wrapper.end()
    if bare := _BARE_TOOL_NAME.match(text, at):
        tool, at = bare[1], bare.end()
    body, closed = _without_wrapper_closers(text[at:].strip())
    if not OPENING_TAG.match(body) and not (tool and not body):
        return None
    if any(tag not in closed for tag in opened):
        raise ReadError("truncated", "its markup is not closed", len(text))
    openers = list(long_text.finditer(_OPENER, body))
    if body and (not openers or openers[0].start()):
        if ">" not in body:
            raise ReadError("truncated", "it ends inside a tag", len(text))
        raise ReadError("unparseable", "its markup is malformed", at)
    pairs = []
    for opener, following in zip(openers, [*openers[1:], None], strict=False):
        part = _without_closer(body[opener.end() : following.start() if following else None], _name(opener))
        if part is None and following is None:
            raise ReadError("truncated", "its markup does not end with a closing tag", len(text))
        if part is None or long_text.search(TAG, part):
            raise ReadError("ambiguous-parse", "a value holds markup, so it is not clear where the value ends")
        pairs.append((_name(opener), _value(opener, part)))
    return Block(tool, pairs, bool(closed))
