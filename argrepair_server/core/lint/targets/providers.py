"""The providers, and the targets that name them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...schema.formats import where_is_name
from ...syntax.values import Json, value_at
from ..errors.invalid_schema import unreadable
from ..subject import Subject
from . import anthropic, gemini, mcp, openai
from .breach import Breach, json_schema

Rules = Callable[[Subject], Iterator[Breach]]
"""They are given only a tool that has a schema, and is not rejected."""


class Provider(NamedTuple):
    title: str
    name: str
    """A pattern for a tool's name."""
    name_in_words: str
    always: Rules
    in_strict_mode: Rules | None = None
    max_tools: int | None = None
    max_strict_tools: int | None = None
    strict_together: Callable[[list[Subject]], Iterator[str]] | None = None


PROVIDERS = {
    "openai": Provider(
        "OpenAI", r"[\w-]{1,64}", "up to 64 letters, digits, _ and -", openai.always, openai.in_strict_mode, 128
    ),
    "anthropic": Provider(
        "Anthropic",
        r"[\w-]{1,128}",
        "up to 128 letters, digits, _ and -",
        anthropic.always,
        anthropic.in_strict_mode,
        max_strict_tools=20,
        strict_together=anthropic.together,
    ),
    "gemini": Provider(
        "Gemini",
        r"[A-Za-z_][\w.:-]{0,127}",
        "up to 128 letters, digits and _.:- that start with a letter or _",
        gemini.always,
        max_tools=512,
    ),
    "bedrock": Provider("Bedrock", r"[\w-]{1,64}", "up to 64 letters, digits, _ and -", json_schema),
    "mcp": Provider("MCP", r"[\w.-]{1,128}", "up to 128 letters, digits and _.-", mcp.always),
}
TARGETS = (*PROVIDERS, *(f"{name}-strict" for name, provider in PROVIDERS.items() if provider.in_strict_mode))


def named(targets: tuple[str, ...]) -> Iterator[tuple[str, Provider, bool]]:
    """Each provider once, and whether every tool is sent to it in strict mode."""
    for name, provider in PROVIDERS.items():
        if (is_strict := f"{name}-strict" in targets) or name in targets:
            yield name, provider, is_strict


def in_one_request(definitions: list[Json], targets: tuple[str, ...]) -> Iterator[str]:
    """Yields a message for each limit that these tools pass when they are sent together."""
    for _, provider, is_strict in named(targets):
        strict = [item for item in definitions if provider.max_strict_tools and (is_strict or _says_strict(item))]
        for count, most, what in (
            (len(definitions), provider.max_tools, "tools"),
            (len(strict), provider.max_strict_tools, "strict tools"),
        ):
            if most and count > most:
                limit = f"{provider.title} takes at most {most} {what} in a request"
                yield f"{limit}, and there are {count:,}. Send each model only those that it needs."
        if provider.strict_together:
            subjects = [Subject(item, targets, None) for item in strict if not unreadable(item)]
            usable = [subject for subject in subjects if not subject.rejection]
            yield from (f"{provider.title} in strict mode {clause}" for clause in provider.strict_together(usable))


def _says_strict(definition: Json) -> bool:
    return value_at(definition, (*where_is_name(definition)[:-1], "strict")) is True
