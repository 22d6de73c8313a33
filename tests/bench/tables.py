"""Figures, and the Markdown that shows them."""

import statistics
from typing import NamedTuple


class Figure(NamedTuple):
    work: str
    measured: str
    ratio: str
    goal: str
    reached: bool


class Skipped(Exception):
    """A peer or a system feature is missing. The message says which."""


def duration(seconds):
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms")
    return f"{seconds * scale:,.{1 if seconds * scale < 100 else 0}f} {unit}"


def durations(times):
    return ", ".join(f"{side} {duration(seconds)}" for side, seconds in times.items())


def spread(times):
    return f"median {duration(statistics.median(times))}, slowest {duration(max(times))}"


def faster(work, times, baseline, goal):
    ratio = times[baseline] / times["argrepair"]
    return Figure(
        work, durations(times), f"{ratio:.2f} times faster than {baseline}", f"At least {goal}", ratio >= goal
    )


def line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    line(*cells)
    line(*["---"] * len(cells))
