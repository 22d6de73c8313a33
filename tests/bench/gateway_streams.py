"""What long streams cost the gateway beside a plain relay, on Linux: `python -m tests.bench.gateway_streams`."""

import contextlib
import statistics
import tempfile
from pathlib import Path

from tests.support.gateway import Gateway
from tests.support.raw_http import CHAT, MESSAGES, RESPONSES, answer_of, asking, send

from .gateway import Side, peak_megabytes, peer, processor_seconds, verdict
from .tables import duration, heading, line

PATHS = {"chat": CHAT, "responses": RESPONSES, "messages": MESSAGES}
GOAL_MEGABYTES = {200_000: 25, 2_000_000: 100}
EVENTS, ROUNDS = 1000, 11


@contextlib.contextmanager
def sides_before(origin):
    with tempfile.TemporaryDirectory() as folder, peer(origin) as relay, Gateway(origin, Path(folder)) as gateway:
        yield relay, Side(gateway.port, gateway.process.pid)


def seconds_of(side, kind, size, more=""):
    """The processor time that one stream takes of `side`."""
    path, before = PATHS[kind.partition("-")[0]], processor_seconds(side)
    status, body = answer_of(send(side, f"{path}?kind={kind}&size={size}{more}", asking(path, ["tool_0"], stream=True)))
    assert status == 200 and len(body) > size * 0.9 and b"argrepair: " not in body, body[-300:]
    return processor_seconds(side) - before


def events(origin):
    heading("Processor time of one event", "Plain relay", "Gateway", "Goal")
    with sides_before(origin) as sides:
        for kind in (f"{api}-{what}" for api in PATHS for what in ("prose", "call")):
            rounds = [[seconds_of(side, kind, 4 * EVENTS, "&paced") / EVENTS for side in sides] for _ in range(ROUNDS)]
            relay, gateway = map(statistics.median, zip(*rounds, strict=True))
            line(kind, duration(relay), duration(gateway), verdict("At most twice", gateway <= 2 * relay))
        print()
        heading("40 kB, sent at once", "Plain relay", "Gateway")
        for kind in ("chat-prose", "chat-loop"):
            line(kind, *(duration(seconds_of(side, kind, 40_000)) for side in sides))


def memory(origin):
    heading("Peak memory added", "Plain relay", "Gateway", "Goal")
    for size, goal in GOAL_MEGABYTES.items():
        for kind in (*(f"{api}-call" for api in PATHS), "chat-text", "chat-prose"):
            with sides_before(origin) as sides:
                added = []
                for side in sides:
                    seconds_of(side, kind, 100)  # the first request loads code
                    before = peak_megabytes(side)
                    seconds_of(side, kind, size)
                    added.append(peak_megabytes(side) - before)
            cells = [f"{megabytes:.0f} MB" for megabytes in added]
            line(f"{kind}, {size // 1000} kB", *cells, verdict(f"At most {goal} MB", added[1] <= goal))


def main():
    with peer() as upstream:
        for table in (events, memory):
            table(f"http://127.0.0.1:{upstream.port}")
            print()


if __name__ == "__main__":
    main()
