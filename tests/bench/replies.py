"""Whole replies in process: plain prose, and how the time grows with the text."""

from argrepair_server import Repairer
from tests.support.dialects import MARKED, TOOLS, run

from .tables import Figure
from .timing import medians, one_core, timed

PROSE = "The quick brown fox (see [1]) jumps over the lazy dog, and `code` follows it.\n\n"
OPENERS = "<tool_call><function=[TOOL_CALLS]<|channel|><think>\nAction: <invoke "
REPAIRER = Repairer(TOOLS)


def repeated(text, size):
    return (text * (size // len(text) + 1))[:size]


def whole(text, messages=None):
    return REPAIRER.reply({"content": text, "finishReason": "stop"}, messages=messages, confirmed=True)


def prose(cases):
    text = repeated(PROSE, 2048)
    assert whole(text).content == text
    with one_core():
        seconds = medians({"prose": lambda _: [timed(whole, text)[0] for _ in range(200)]}, 20)["prose"]
    return Figure("2 KB of plain prose, in process", f"{seconds * 1e6:.0f} µs", "", "Under 100 µs", seconds < 100e-6)


def growth(work, read, make, size):
    texts = {"small": make(size // 10), "large": make(size)}
    with one_core():
        times = medians({name: lambda _, text=text: [timed(read, text)[0]] for name, text in texts.items()}, 2)
    ratio = times["large"] / times["small"]
    measured = f"{times['small'] * 1e3:.0f} ms, then {times['large'] * 1e3:.0f} ms"
    return Figure(f"Ten times the {work}", measured, f"{ratio:.1f}", "At most 15", ratio <= 15)


def long_reply(cases):
    def make(size):
        text = repeated(PROSE, size // 2)
        return f"{text}\n\n{MARKED['qwen-xml']([('save', {'text': text})])}"

    assert whole(make(10 * len(PROSE))).calls[0].arguments
    return growth("prose and call, to 10 MB", whole, make, 10_000_000)


def openers(cases):
    return growth("openers, to 10 MB", whole, lambda size: repeated(OPENERS, size), 10_000_000)


def echoes(cases):
    call = MARKED["hermes"]([("save", {"text": "said nowhere"})])

    def read(text):
        return whole(call, [{"role": "user", "content": text}])

    return growth("history to search for an echo, to 10 MB", read, lambda size: repeated(f"save {PROSE}", size), 10**7)


def streamed(cases):
    def read(text):
        return run([text[start : start + 16] for start in range(0, len(text), 16)])

    return growth("stream of prose and openers, to 100 KB", read, lambda size: repeated(PROSE + OPENERS, size), 100_000)
