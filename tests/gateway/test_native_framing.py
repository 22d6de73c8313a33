"""However Ollama or Gemini frames a stream, the agent gets each call that may run once and no byte of any other."""

import copy
import json
import random

import pytest

from tests.support.native_agents import ERRORS, STREAMS, rig_in
from tests.support.upstream import Call, Reply, Thought

SEEDS = 100
AGAIN = Call("read_file", '{"path": "again"}')


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rig_in(tmp_path_factory.mktemp("framing"), "--retries", 1) as rig:
        yield rig


class Framed:
    """A stream in three parts: the chunks before the calls, one for each call, and the last."""

    def __init__(self, api, chunks, dice):
        self.is_ollama, self.dice = api == "ollama", dice
        self.calls = [chunk for chunk in chunks if "read_file" in str(chunk).lower()]
        self.before, self.after = chunks[: chunks.index(self.calls[0])], chunks[-1:]
        for at, call in enumerate(self.holders()):
            call["id"] = f"id{at}"

    def listed(self, chunk):
        """The list that has a chunk's calls."""
        if self.is_ollama:
            return chunk["message"].setdefault("tool_calls", [])
        return chunk["candidates"][0]["content"]["parts"]

    def holders(self):
        """The objects that have the ids."""
        return [each.get("functionCall", each) for chunk in self.calls for each in self.listed(chunk)]

    def functions(self):
        return [holder.get("function", holder) for holder in self.holders()]


def no_ids(stream):
    for holder in stream.holders():
        holder.pop("id", None)


def one_id(stream):
    for holder in stream.holders():
        holder["id"] = "same"


def odd_indexes(stream):
    for function in stream.functions() if stream.is_ollama else ():
        function["index"] = stream.dice.choice([None, 0, 7])


def arguments_as_text(stream):
    for function in stream.functions():
        function |= {key: json.dumps(function[key]) for key in ("arguments", "args") if key in function}


def in_pieces(stream):
    """As Vertex streams a call."""
    for chunk in () if stream.is_ollama else stream.calls:
        (part,) = parts = stream.listed(chunk)
        if isinstance(arguments := part["functionCall"]["args"], dict):
            path, at = part["functionCall"].pop("args").pop("path"), stream.dice.randint(1, 7)
            values = [{"jsonPath": f"$.{key}", "boolValue": flag} for key, flag in arguments.items()]
            values += [{"jsonPath": "$.path", "stringValue": path[:at], "willContinue": True}]
            values += [{"jsonPath": "$.path", "stringValue": path[at:]}]
            part["functionCall"]["willContinue"] = True
            parts += [{"functionCall": {"partialArgs": [value], "willContinue": True}} for value in values]
            parts.append({"functionCall": {}})


def a_call_twice(stream):
    # Without an id, it would be a second call.
    if all("id" in holder for holder in stream.holders() if holder.keys() & {"name", "function"}):
        stream.calls.append(copy.deepcopy(stream.dice.choice(stream.calls)))


def a_name_missing(stream):
    stream.dice.choice([function for function in stream.functions() if "name" in function]).pop("name")


def an_end_missing(stream):
    parts = stream.listed(stream.dice.choice(stream.calls))
    if len(parts) > 1:
        del parts[stream.dice.choice([-1, -2])]


def with_the_chunk_before(stream):
    if stream.before and stream.calls:
        stream.listed(stream.before[-1]).extend(stream.listed(stream.calls.pop(0)))


def in_the_last_chunk(stream):
    stream.listed(stream.after[0])[:0] = [each for chunk in stream.calls for each in stream.listed(chunk)]
    stream.calls = []


def a_torn_chunk(stream):
    text = json.dumps(chunk := stream.dice.choice(stream.calls + stream.after))
    torn = text[: stream.dice.randint(1, len(text) - 1)].encode()
    stream.before.append(torn + b"\n" if stream.is_ollama else b"data: %b\n\n" % torn)
    stream.calls = [other for other in stream.calls if other is not chunk]


def no_end(stream):
    stream.after.clear()


# In the order that they are applied. The mild ones, in any number, leave one reading of a stream.
DAMAGES = [
    *(no_ids, one_id, odd_indexes, arguments_as_text, in_pieces, a_call_twice, a_name_missing, an_end_missing),
    *(with_the_chunk_before, in_the_last_chunk, a_torn_chunk, no_end),
]
HARSH = [a_name_missing, an_end_missing, a_torn_chunk, no_end]


@pytest.mark.parametrize("api", STREAMS)
def test_any_damage_gives_the_right_calls_or_an_error(rig, api):
    for seed in range(SEEDS):
        play(rig, api, seed)


def play(rig, api, seed):
    dice, good, marks = random.Random(seed), [], []
    parts = dice.choice([[], ["Looking."], [Thought("Hm.")], [Thought("Hm."), "Looking."]])
    for letter in "QXZ"[: dice.randint(1, 3)]:
        arguments, kind = {"path": letter * dice.randint(8, 40)}, dice.choice(["clean", "repairable"] * 2 + ["blocked"])
        flag = {"dry_run": True} if kind == "blocked" else {}
        parts.append(Call("Read_File" if kind == "repairable" else "read_file", json.dumps(arguments | flag)))
        good += [] if flag else [("read_file", arguments)]
        marks.append(letter * 2)
    damages = [each for each in DAMAGES if dice.random() < (0.08 if each in HARSH else 0.25)]

    def damage(chunks):
        stream = Framed(api, chunks, dice)
        for each in damages:
            each(stream)
        return [*stream.before, *stream.calls, *stream.after]

    reply = Reply(*parts, edit=damage, step=dice.choice([None, 13, 200]), newline=dice.choice(["\n", "\r\n"]))
    rig.upstream.play(reply, Reply(AGAIN))
    about, is_mild = (seed, [each.__name__ for each in damages], parts), not set(damages) & set(HARSH)
    try:
        got = STREAMS[api](rig, streams=True).ask().calls
    except ERRORS as error:
        assert "argrepair: " in str(error) and b"read_file" not in rig.wire.got.lower() and not is_mild, about
        got = []
    else:
        if len(rig.upstream.bodies) == 1:
            assert got == good and len(good) == len(marks), about
        else:
            # Calls before the one that was held may be kept.
            assert got[-1] == ("read_file", {"path": "again"}) and got[:-1] == good[: len(got) - 1], about
            assert len(good) < len(marks) or not is_mild, about
    assert all(mark in str(got) or mark.encode() not in rig.wire.got for mark in marks), about
