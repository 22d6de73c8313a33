"""Timing sides against each other, so that noise falls on all alike."""

import contextlib
import os
import statistics
import time

from .tables import Skipped


@contextlib.contextmanager
def one_core():
    """Processes started inside inherit the core."""
    if not hasattr(os, "sched_setaffinity"):
        raise Skipped("this system cannot pin a process to a core")
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def timed(work, *arguments):
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def medians(sides, rounds):
    """Each side maps the number of a round to the times that it took in it. Round 0 only warms up."""
    times = {name: [] for name in sides}
    for number in range(rounds + 1):
        for name, side in sides.items():
            taken = side(number)
            if number:
                times[name] += taken
    return {name: statistics.median(taken) for name, taken in times.items()}
