"""Calls as text: nothing raises, any chunking gives one answer, and prose comes back whole, and no lead-in lets
a call run unasked.
"""

import re

from argrepair_server.core.syntax.markers import THOUGHT_ENDS
from tests.fuzz.harness import fuzz, require
from tests.support.dialects import FORMS, run

_TEXTS = [form([("save", {"text": "a", "n": 1}), ("list_all", {})]) for form in FORMS.values()]
_PIECE = re.compile(r"\]<\]minimax\[>\[|<[^<>]{1,48}>|\[[A-Z_]+\]|[A-Za-z_]{6,}")
# Each byte from 128 up stands for a marker or a word.
_OTHERS = ("<think>", "</think>", "```", "Observation:", "<|end|>", "save", "<tool_call", "</_call>", "<name>")
PIECES = sorted({*_PIECE.findall("".join(_TEXTS)), *_OTHERS})
ALPHABET = [*map(chr, range(128)), *(PIECES * 128)[:128]]
SEEDS = [_PIECE.sub(lambda piece: chr(128 + PIECES.index(piece[0])), text).encode("latin-1") for text in _TEXTS]


def decode(data):
    return [ALPHABET[byte] for byte in data]


def check(pieces):
    text = "".join(pieces)
    _, content, calls = run([text], streams=False)
    require(run(pieces)[1:] == (content, calls), "chunks give another answer")
    require(text.startswith(content) if calls else content == text, "the prose has changed")
    require(run(pieces, "length")[1:] == run([text], "length", streams=False)[1:], "chunks change a cut-off reply")
    if not any(end in text for end in THOUGHT_ENDS):  # one would make the lead-in reasoning
        ran = [call for call in run(["Not this one:\n", text], streams=False)[2] if not isinstance(call[1], str)]
        require(not ran, "a call runs after a lead-in")


if __name__ == "__main__":
    fuzz(check, decode, SEEDS, max_length=160)
