"""An object's members as text, so that each can be judged by itself."""

import json
import re

from .patterns import regex

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_KEY = regex(rf"\s*+({_STRING})\s*+:\s*+", re.DOTALL)
_TOKEN = regex(rf"{_STRING}|[\[{{]++|[\]}},]", re.DOTALL)


class NotAnObject(ValueError):
    pass


def members(text: str) -> dict[str, str]:
    """Raises ValueError unless `text` is a JSON object. NaN, lone surrogates and any depth or size are let through."""
    try:
        is_object = isinstance(json.loads(text, parse_int=len, parse_float=len), dict)
    except RecursionError:
        is_object = text.lstrip().startswith("{")
    if not is_object:
        raise NotAnObject("it is not an object")
    found = {}
    at = text.index("{") + 1
    while key := _KEY.match(text, at):
        depth = 0
        for token in _TOKEN.finditer(text, key.end()):
            char = text[token.start()]
            if depth == 0 and char in ",}":
                break
            depth += len(token[0]) if char in "[{" else -1 if char in "]}" else 0
        else:
            raise ValueError("it ends before its object does")
        found[json.loads(key[1])] = text[key.end() : token.start()].rstrip()
        at = token.end()
    return found
