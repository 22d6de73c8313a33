"""What each provider asks of every tool."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..schema.formats import name_of
from ..schema.parts import Part
from ..syntax.values import Where
from .base import removing, setting_to, show
from .finding import Fix
from .subject import Subject


class Breach(NamedTuple):
    where: Where
    clause: str
    """What follows the provider's name in the message."""
    on_key: bool = True
    fix: Fix | None = None


class Provider(NamedTuple):
    title: str
    name: str
    """A pattern for a tool's name."""
    name_in_words: str
    wants_object_root: bool = False
    max_tools: int | None = None


PROVIDERS = {
    "openai": Provider("OpenAI", r"[\w-]{1,64}", "up to 64 letters, digits, _ and -", max_tools=128),
    "anthropic": Provider("Anthropic", r"[\w-]{1,128}", "up to 128 letters, digits, _ and -", True),
    "gemini": Provider(
        "Gemini",
        r"[A-Za-z_][\w.:-]{0,127}",
        "up to 128 letters, digits and _.:- that start with a letter or _",
        max_tools=512,
    ),
    "bedrock": Provider("Bedrock", r"[\w-]{1,64}", "up to 64 letters, digits, _ and -", True),
    "mcp": Provider("MCP", r"[\w.-]{1,128}", "up to 128 letters, digits and _.-", True),
}
_NOT_IN_GEMINI = (
    *("$schema", "const", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "propertyNames"),
    "additionalProperties",
)


def breaches(subject: Subject, name: str) -> Iterator[Breach]:
    provider = PROVIDERS.get(name)
    if provider is None:
        return
    if (tool := name_of(subject.definition)) and not re.fullmatch(provider.name, tool, re.ASCII):
        yield Breach(subject.where_name, f"takes names of {provider.name_in_words}. Rename the tool.", False)
    if name == "bedrock" and subject.body.get("description") == "":
        where = (*subject.where_body, "description")
        yield Breach(
            where, "rejects an empty description. Write one.", False, removing("Remove the description", [where])
        )
    if subject.rejection or not subject.parts:
        return
    root = subject.parts[0]
    # Gemini's own format has its own spelling of types, and cannot go to another provider as it is.
    if provider.wants_object_root and not (subject.is_gemini_parameters and root.keywords.get("type") == "OBJECT"):
        yield from object_root(root, "")
    if name == "anthropic":
        for keyword in ("oneOf", "anyOf", "allOf"):
            if root.keywords.get(keyword):
                advice = "Merge the branches into one object, or move them under a property."
                yield Breach((*root.where, keyword), f"rejects {show(keyword)} at the root. {advice}")
    if name == "gemini":
        yield from _gemini(subject, root)


def object_root(root: Part, mode: str) -> Iterator[Breach]:
    if not isinstance(root.written, dict) or root.written.get("type") == "object":
        return
    where, clause = (*root.where, "type"), f'{mode}wants "type": "object" at the root of the schema.'
    fix = setting_to('Set "type" to "object"', where, "object")
    yield Breach(where, clause, False, fix) if "type" in root.written else Breach(root.where, clause, True, fix)


def _gemini(subject: Subject, root: Part) -> Iterator[Breach]:
    for name in root.properties:
        if not re.fullmatch(r"\w{1,64}", name, re.ASCII):
            clause = "takes parameter names of up to 64 letters, digits and _. Rename it."
            yield Breach((*root.where, "properties", name), clause)
    if not subject.is_gemini_parameters:
        return
    advice = 'under "parameters". Put the schema under "parametersJsonSchema".'
    for part in subject.parts:
        for keyword in _NOT_IN_GEMINI:
            if part.keywords.get(keyword) is not None:
                yield Breach((*part.where, keyword), f"rejects {show(keyword)} {advice}")
        if isinstance(part.keywords.get("type"), list):
            yield Breach((*part.where, "type"), f"rejects a list of types {advice}", False)


def too_many(count: int, names: tuple[str, ...]) -> Iterator[str]:
    """A message for each of the named providers that takes fewer than `count` tools in a request."""
    for provider in (PROVIDERS[name] for name in dict.fromkeys(names) if name in PROVIDERS):
        if provider.max_tools and count > provider.max_tools:
            limit = f"{provider.title} takes at most {provider.max_tools} tools in a request"
            yield f"{limit}, and there are {count:,}. Send each model only those that it needs."
