"""The tokens with which models begin and end a thought, and end their turn. Arguments and replies share them."""

import re

THOUGHTS = (
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<mm:think>", "</mm:think>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel>thought", "<channel|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel|>analysis<|message|>", "<|end|>"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
)
THOUGHT_STARTS = tuple(start for start, _ in THOUGHTS)
THOUGHT_ENDS = tuple(end for _, end in THOUGHTS)

END_TOKENS = (
    *("<|im_end|>", "<|endoftext|>", "<|end_of_text|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>", "<|eom|>", "<|end|>"),
    *("<|return|>", "<|user|>", "<|end_of_turn|>", "<|END_OF_TURN_TOKEN|>", "<|eos|>", "<｜end▁of▁sentence｜>"),
    *("</s>", "<eos>", "<end_of_turn>", "<turn|>"),
)
"""Of a whole turn. Those that close one call are in `markup` and in each dialect."""


def one_of(texts: tuple[str, ...]) -> str:
    """A pattern that matches any of these texts."""
    return "|".join(map(re.escape, texts))
