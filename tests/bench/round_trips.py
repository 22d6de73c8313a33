"""A call's round trip, beside a stock pygls server that only echoes and the floor."""

import json
from functools import partial

from tests.support.client import frame

from . import samples
from .servers import ECHO, FLOOR, TOOLS, Server, call, check, serve, workspace
from .tables import Figure, durations, faster
from .timing import medians, one_core, timed


def check_ours(sample, request, body):
    check(body, sample.status, sample.meant)


def check_echo(sample, request, body):
    assert json.loads(body)["result"]["arguments"] == sample.text


def check_floor(sample, request, body):
    assert frame(body) == request


def side(exchange, verify, make, calls):
    """Requests are built before a round and answers checked after it, to keep both out of the times."""

    def run_round(number):
        batch = [make(number * calls + index) for index in range(calls)]
        requests = [call(sample.name, sample.text) for sample in batch]
        answers = [timed(exchange, request) for request in requests]
        for sample, request, (_, body) in zip(batch, requests, answers, strict=True):
            verify(sample, request, body)
        return [seconds for seconds, _ in answers]

    return run_round


def round_trips(make, rounds, calls):
    with one_core(), workspace() as root, Server(serve(root)) as ours, Server(ECHO) as echo, Server(FLOOR) as floor:
        ours.register(TOOLS)
        sides = {
            "argrepair": side(ours.exchange, check_ours, make, calls),
            "pygls echo": side(echo.exchange, check_echo, make, calls),
            "floor": side(floor.exchange, check_floor, make, calls),
        }
        times = medians(sides, rounds)
        assert ours.counted() == (rounds + 1) * calls
    return times


def clean(cases):
    return faster("Clean call, round trip", round_trips(samples.clean, 30, 100), "pygls echo", 8)


def repaired(cases):
    return faster(
        "Call that needs syntax, key and value repairs", round_trips(samples.faulty, 30, 100), "pygls echo", 4
    )


def large(cases):
    times = round_trips(partial(samples.long_write, size=1 << 20), 15, 2)
    ratio = times["argrepair"] / times["floor"]
    work = "1 MiB write with a trailing comma"
    return Figure(work, durations(times), f"{ratio:.2f} times the floor", "At most 3", ratio <= 3)


def first_answer(command, verify):
    def run_round(number):
        sample = samples.clean(number)
        request = call(sample.name, sample.text, tool=TOOLS[0])
        launching, server = timed(Server, command)
        with server:
            answering, body = timed(server.exchange, request)
        verify(sample, request, body)
        return [launching + answering]

    return run_round


def start(cases):
    with one_core(), workspace() as root:
        sides = {
            "argrepair": first_answer(serve(root), check_ours),
            "pygls echo": first_answer(ECHO, check_echo),
            "floor": first_answer(FLOOR, check_floor),
        }
        return faster("Start to first answer", medians(sides, 25), "pygls echo", 3.5)
