"""However a server frames its calls, the agent gets each that may run exactly once and no byte of any other."""

import copy
import itertools
import json
import random

import anthropic
import openai
import pytest

from tests.support.sdk_agents import AGENTS, rig_in
from tests.support.upstream import Call, Reply, Thought

SEEDS = 100
ONCE_WRONG = [76, 1192, 3068]
"""Seeds that a longer run has found."""
AGAIN = Call("read_file", '{"path": "again"}')


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rig_in(tmp_path_factory.mktemp("framing"), "--retries", 1) as rig:
        yield rig


class Framed:
    """A stream in three parts: the events before the calls, those of each call, and those after."""

    def __init__(self, api, events, dice):
        self.api, self.dice, self.is_interleaved = api, dice, False
        events, calls = json.loads(json.dumps([event for event in events if event != {"type": "ping"}])), {}
        for event in events:
            if (key := self._call_of(event, calls)) is not None:
                calls.setdefault(key, []).append(event)
        self.calls = list(calls.values())
        self.before, self.after = (
            events[: events.index(self.calls[0][0])],
            events[events.index(self.calls[-1][-1]) + 1 :],
        )
        self.index_key = "output_index" if api == "responses" else "index"

    def _call_of(self, event, calls):
        if self.api == "chat":
            return self.holder(event).get("index") if "tool_calls" in str(event).partition("finish_reason")[0] else None
        index = event.get("index", event.get("output_index"))
        return index if index in calls or "read_file" in str(event).lower() else None

    def holder(self, event):
        """The object that has the index."""
        return event["choices"][0]["delta"]["tool_calls"][0] if self.api == "chat" else event

    def holders(self):
        return [self.holder(event) for call in self.calls for event in call]

    def listed(self):
        output = self.after[-1]["response"]["output"] if self.api == "responses" else []
        return [item for item in output if item["type"] == "function_call"]

    def ids(self):
        """Each object that has an id of a call, with its key."""
        inner = [holder.get(key, {}) for holder in self.holders() for key in ("item", "content_block")]
        every = [*self.holders(), *inner, *self.listed()]
        return [(each, key) for each in every for key in ("id", "item_id", "call_id") if key in each]

    def frames(self):
        """Each event that carries no piece of the arguments, with its call."""
        if self.api == "chat":
            return [(call, call[0]) for call in self.calls if call and "id" in self.holder(call[0])]
        return [(call, event) for call in self.calls for event in call if "delta" not in event]

    def events(self):
        rows = itertools.zip_longest(*self.calls) if self.is_interleaved else self.calls
        return [*self.before, *(event for row in rows for event in row if event), *self.after]


def no_indexes(stream):
    for holder in stream.holders():
        holder.pop(stream.index_key, None)


def one_index(stream):
    for holder in stream.holders():
        holder[stream.index_key] = 0


def indexes_with_gaps(stream):
    for holder in stream.holders():
        holder[stream.index_key] = holder.get(stream.index_key, 0) * 2 + 1


def no_ids(stream):
    for holder, key in stream.ids():
        del holder[key]


def one_id(stream):
    for holder, key in stream.ids():
        holder[key] = "same"


def ever_new_item_ids(stream):
    for holder, key in stream.ids():
        if key != "call_id":
            holder[key] = f"id{stream.dice.random()}"


def interleaved(stream):
    stream.is_interleaved = True


def nothing_closed(stream):
    for call in stream.calls:
        call[:] = [event for event in call if not event.get("type", "").endswith(("stop", "done"))]


def nothing_listed(stream):
    if stream.api == "responses":
        stream.after[-1]["response"]["output"] = []


def listed_backwards(stream):
    if stream.api == "responses":
        stream.after[-1]["response"]["output"].reverse()


def a_frame_twice(stream):
    for call, event in stream.dice.sample(frames := stream.frames(), min(len(frames), 1)):
        call.insert(call.index(event), copy.deepcopy(event))


def a_frame_missing(stream):
    for call, event in stream.dice.sample(frames := stream.frames(), min(len(frames), 1)):
        call.remove(event)


def a_frame_moved(stream):
    for call, event in stream.dice.sample(frames := stream.frames(), min(len(frames), 1)):
        call.remove(event)
        call.insert(stream.dice.randint(0, len(call)), event)


def no_end(stream):
    stream.after.clear()


MILD = [
    *(no_indexes, one_index, indexes_with_gaps, no_ids, one_id, ever_new_item_ids),
    *(interleaved, nothing_closed, nothing_listed, listed_backwards, a_frame_twice),
]
"""Each of these alone leaves one reading of a stream."""
HARSH = [a_frame_missing, a_frame_moved]


def play(rig, api, seed, choose):
    """Check one damaged reply, and tell whether the agent got its calls at the first try."""
    dice, parts, good, marks = random.Random(seed), [], [], []
    parts += dice.choice([[], ["Looking."], [Thought("Hm.")], [Thought("Hm."), "Looking."]])
    for letter in "QXZ"[: dice.randint(1, 3)]:
        path = letter * dice.randint(8, 40)
        whole, kind = json.dumps({"path": path}), dice.choice(["clean", "clean", "repairable", "repairable", "cut"])
        parts.append(Call("Read_File" if kind == "repairable" else "read_file", whole[:-4] if kind == "cut" else whole))
        good += [] if kind == "cut" else [("read_file", {"path": path})]
        marks.append(letter * 2)
    damages = choose(dice)

    def damage(events):
        stream = Framed(api, events, dice)
        for each in damages:
            each(stream)
        return stream.events()

    rig.upstream.play(Reply(*parts, size=dice.choice([2, 5, 11, 99]), edit=damage), Reply(AGAIN))
    about = seed, [each.__name__ for each in damages], parts
    try:
        got = AGENTS[api](rig, streams=True).ask().calls
    except (openai.APIError, anthropic.APIError, RuntimeError):
        assert b"argrepair: " in rig.wire.got and b"read_file" not in rig.wire.got.lower(), about
        got = None
    if got is not None and len(rig.upstream.bodies) == 1:
        assert sorted(got, key=str) == good and len(good) == len(marks), about
    elif got is not None:
        # Calls before the one that was refused may be kept.
        assert got[-1] == ("read_file", {"path": "again"}), about
        assert all(call in good and got.count(call) == 1 for call in got[:-1]), about
    assert all(mark in str(got) or mark.encode() not in rig.wire.got for mark in marks), about
    return got == good or (got is not None and len(good) < len(marks))


@pytest.mark.parametrize("api", AGENTS)
@pytest.mark.parametrize("damage", MILD)
def test_one_oddity_costs_no_call_and_no_retry(rig, api, damage):
    assert [seed for seed in range(8) if not play(rig, api, seed, lambda _: [damage])] == []


@pytest.mark.parametrize("api", AGENTS)
def test_any_damage_gives_the_right_calls_or_an_error(rig, api):
    def choose(dice):
        return dice.sample(MILD + HARSH * 2, dice.randint(1, 4)) + [no_end] * (dice.random() < 0.05)

    assert sum(play(rig, api, seed, choose) for seed in [*range(SEEDS), *ONCE_WRONG]) > SEEDS // 3
