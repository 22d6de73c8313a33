"""How model families write a call as text. A dialect only finds a name and its arguments: the cascade judges them."""

from ..events import ReplyError
from . import (
    bare,
    cohere,
    deepseek,
    gemma,
    glm,
    harmony,
    hermes,
    invoke,
    kimi,
    llama,
    minicpm,
    minimax,
    mistral,
    qwen,
    react,
    tool_tag,
)

FAMILIES = tuple(
    module.FAMILY
    for module in (
        hermes,
        qwen,
        glm,
        invoke,
        minicpm,
        minimax,
        kimi,
        deepseek,
        mistral,
        llama,
        harmony,
        gemma,
        cohere,
        react,
        tool_tag,
        bare,
    )
)
DIALECTS = tuple(dialect for family in FAMILIES for dialect in family.dialects)
WHOLE_ANSWER = bare.WHOLE_ANSWER
IN_A_SENTENCE = bare.IN_A_SENTENCE
OPENERS = "|".join(family.openers for family in FAMILIES if family.openers)
CLOSERS = "|".join(family.closers for family in FAMILIES if family.closers)
DIALECT_NAMES = tuple(sorted({dialect.name for dialect in (*DIALECTS, *WHOLE_ANSWER)}))


def read_dialects(names: object) -> frozenset[str]:
    """Check the names that a user gave. Raises ReplyError."""
    if not isinstance(names, list | tuple | set | frozenset):
        raise ReplyError("dialects must be a list of names")
    for name in names:
        if name not in DIALECT_NAMES:
            raise ReplyError(f"no dialect is named {str(name)[:64]!r}; they are {', '.join(DIALECT_NAMES)}")
    return frozenset(names)
