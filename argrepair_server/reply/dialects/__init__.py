"""How model families write a call as text. A dialect only finds a name and its arguments: the cascade judges them."""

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
    )
)
DIALECTS = tuple(dialect for family in FAMILIES for dialect in family.dialects)
WHOLE_ANSWER = bare.DIALECTS
OPENERS = "|".join(family.openers for family in FAMILIES if family.openers)
CLOSERS = "|".join(family.closers for family in FAMILIES if family.closers)
