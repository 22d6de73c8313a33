"""The cascade with no server, beside json-repair with the schema."""

import statistics
from functools import partial

from jsonschema import Draft202012Validator

from argrepair_server import Repairer

from . import python_peer
from .cases import FIELD, is_right, read, text_of
from .tables import faster
from .timing import medians, one_core, timed

ROUNDS, CALLS = 5, 3


def time_case(case, peer):
    call, text, schema = case["call"], text_of(case), case["tool"]["inputSchema"]
    ours = partial(Repairer(case["tool"]).repair, call["name"], text, finish_reason=call.get("finishReason"))
    theirs = partial(peer, text, schema)
    assert is_right(case, ours().arguments), case["id"]
    assert theirs() is None or Draft202012Validator(schema).is_valid(theirs()), case["id"]

    def side(work):
        return lambda _: [timed(work)[0] for _ in range(CALLS)]

    return medians({"argrepair": side(ours), "json-repair": side(theirs)}, ROUNDS)


def in_process(cases):
    peer = python_peer.load()
    with one_core():
        each = [time_case(case, peer) for case in read(FIELD)]
    times = {side: statistics.median(taken[side] for taken in each) for side in each[0]}
    return faster("In process, median over `field.jsonl`", times, "json-repair", 5)
