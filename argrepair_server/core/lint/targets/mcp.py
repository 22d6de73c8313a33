import re
from collections.abc import Iterator

from ...schema.parts import reached_from
from ..base import show
from ..subject import Subject
from .breach import Breach, json_schema

_HEADER = "x-mcp-header"
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def always(subject: Subject) -> Iterator[Breach]:
    yield from json_schema(subject)
    properties = {part.where for part in reached_from(subject.parts[:1], ("properties",))[1:]}
    seen: set[str] = set()
    for part in {part.where: part for part in subject.parts if _HEADER in part.keywords}.values():
        header = part.keywords[_HEADER]
        if part.where not in properties:
            why = 'not on a property that "properties" alone lead to. Move or remove it'
        elif not isinstance(header, str) or not _TOKEN.fullmatch(header):
            why = "no name of an HTTP header. Use letters, digits and -"
        elif part.keywords.get("type") not in ("string", "integer", "boolean"):
            why = "not on a string, an integer or a boolean. Change the type, or remove it"
        elif header.lower() in seen:
            why = "used twice. Rename one"
        else:
            seen.add(header.lower())
            continue
        yield Breach((*part.where, _HEADER), f"has HTTP clients drop the tool, since this {show(_HEADER)} is {why}.")
