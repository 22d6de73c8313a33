"""What ten times the input, tools or clients costs."""

import contextlib
import json
from functools import partial

from argrepair_server import Repairer
from tests.support.client import frame, message
from tests.support.tools import EXAMPLES

from . import samples
from .round_trips import check_ours, side
from .servers import TOOLS, Server, call, check, serve, workspace
from .tables import Figure, durations
from .timing import medians, one_core, timed

GOAL = 15
CALLS_PER_CLIENT = 10


def compare(work, size, unit, prepare, rounds):
    """`prepare(size)` is a context that gives one side, with a server of its own."""
    with one_core(), prepare(size) as small, prepare(size * 10) as big:
        times = medians({f"{size:,} {unit}": small, f"{size * 10:,} {unit}": big}, rounds)
    less, more = times.values()
    return Figure(work, durations(times), f"{more / less:.2f} times the time", f"At most {GOAL}", more / less <= GOAL)


@contextlib.contextmanager
def sized_calls(make, size):
    with workspace() as root, Server(serve(root)) as server:
        server.register(TOOLS)
        yield side(server.exchange, check_ours, partial(make, size=size), calls=1)


@contextlib.contextmanager
def many_tools(count):
    """Each tool is also called, so that work put off until its first use is counted."""

    def run_round(number):
        definitions = [samples.tool(index, number) for index in range(count)]
        requests = [frame(message("repair/registerTools", {"tools": definitions}, 0))]
        requests += [call(tool["name"], f'{{"query": "{number}"}}') for tool in definitions]
        requests.append(call("SearchTable7", f'{{"query": "{number}"}}'))
        seconds, (_, *answers, misspelt) = timed(list, map(server.exchange, requests))
        for answer in answers:
            check(answer, "clean", {"query": str(number)})
        assert check(misspelt, "repaired", {"query": str(number)})["name"] == "search_table_7"
        return [seconds]

    with workspace() as root, Server(serve(root)) as server:
        yield run_round


@contextlib.contextmanager
def many_clients(count):
    def all_at_once(request):
        for relay in relays:
            relay.send(request)
        return [relay.receive() for relay in relays]

    def run_round(number):
        batch = [samples.faulty(number * CALLS_PER_CLIENT + index) for index in range(CALLS_PER_CLIENT)]
        requests = [call(sample.name, sample.text) for sample in batch]
        seconds, waves = timed(list, map(all_at_once, requests))
        for sample, answers in zip(batch, waves, strict=True):
            for answer in answers:
                check(answer, sample.status, sample.meant)
        return [seconds]

    with workspace(shared=True) as root, contextlib.ExitStack() as stack:
        relays = []
        for _ in range(count):
            relay = stack.enter_context(Server(serve(root, "--shared")))
            assert relay.request("repair/info", {})["shared"]
            relay.register(TOOLS)
            relays.append(relay)
        yield run_round


def string(cases):
    return compare("Ten times the input: a long string", 100_000, "bytes", partial(sized_calls, samples.long_write), 15)


def members(cases):
    return compare("Ten times the input: many members", 100, "members", partial(sized_calls, samples.many_edits), 9)


def tools(cases):
    return compare("Ten times the tools", 100, "tools", many_tools, 5)


def clients(cases):
    return compare("Ten times the clients", 5, "clients", many_clients, 41)


def _strict(make):
    return lambda size: json.dumps(make(size))


_EDIT = {"oldText": "a", "newText": "b"}
WORDY = {
    "keys left over": _strict(lambda n: {"query": 1, **{f"k{i}": i for i in range(n)}}),
    "keys beside an invalid value": _strict(lambda n: {"query": [], **{f"k{i}": {"a": i} for i in range(n)}}),
    "a comment": lambda n: '{"query": "a" /*' + " the query" * n + "*/}",
    "backslashes": lambda n: "{'query': '" + r"a:\\b\r\n" * n + "'}",
    "closers": _strict(lambda n: {"query": "</parameter> <parameter" * n + "=a>"}),
    "a key in every item": _strict(lambda n: {"edits": [{**_EDIT, "encoding": "a"}] * n}),
    "surplus braces": _strict(lambda n: {"encoding": "a", "edits": json.dumps([_EDIT] * n).replace("}", "}}")}),
    "a run-on array": _strict(lambda n: {"edits": json.dumps([_EDIT] * n)[:-2] + ', "encoding>\na'}),
}


def rules(cases):
    """In process, and the worst of several shapes that only one rule each has to read."""
    repairer = Repairer(json.loads(EXAMPLES.read_text()))

    def sized(make, size):
        text = make(size)
        run = partial(repairer.repair, "apply_edits" if "edits" in text else "search", finish_reason="stop")
        return lambda _: [timed(run, text)[0]]

    ratios = {}
    for shape, make in WORDY.items():
        with one_core():
            less, more = medians({size: sized(make, size) for size in (1000, 10_000)}, 7).values()
        ratios[shape] = more / less
    shown, worst = ", ".join(f"{shape} {ratio:.1f}" for shape, ratio in ratios.items()), max(ratios.values())
    return Figure(
        "Ten times the input: by rule", shown, f"{worst:.2f} times the time", f"At most {GOAL}", worst <= GOAL
    )
