"""The readers and writers of streams, without a gateway round them."""

import copy
import json
import random

import pytest

from argrepair_server.core.providers.anthropic.request import AnthropicApi
from argrepair_server.core.providers.chat.request import ChatApi
from argrepair_server.core.providers.recognise import split_turns
from argrepair_server.core.providers.request import RawRequest
from argrepair_server.core.providers.responses.request import ResponsesApi
from argrepair_server.core.reply.events import ReplyError
from tests.support.upstream import Call, Chat, Custom, Messages, Reply, Responses, Search, Thought, as_bytes

APIS = {"chat": (ChatApi(), Chat), "responses": (ResponsesApi(), Responses), "messages": (AnthropicApi(), Messages)}
EVERYTHING = Reply(Thought("Hm."), Search("owls"), "Looking.", Call("read", '{"path": "a"}'), Custom("ls"), "Done.")
JUNK = [None, True, 7, -1, 1.5, "", "x", [], [7], [{}], {}, {"index": []}]
each_api = pytest.mark.parametrize(("api", "server"), APIS.values(), ids=APIS)


def events_of(server, reply):
    return json.loads(json.dumps(list(server().events({}, reply, server().whole({}, reply, 1)))))


def read(api, events):
    """The reader and the writer of a first try, and what has been relayed."""
    reader = api.reader(RawRequest("", {}))
    writer = api.writer(reader, None)
    return reader, writer, b"".join(writer.relay(reader.feed(as_bytes(event, "\n"))) for event in events)


def places_in(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(item)


@each_api
def test_a_field_of_any_type_gives_a_stream_or_a_reply_error(api, server):
    events, dice, finished = events_of(server, EVERYTHING), random.Random(0), 0
    for _ in range(600):
        damaged = copy.deepcopy(events)
        holder, key = dice.choice([place for event in damaged for place in places_in(event)])
        holder[key] = dice.choice(JUNK)
        try:
            reader, writer, _ = read(api, damaged)
            if reply := reader.reply():
                for turn in split_turns(reply, api.turn):
                    list(turn.events())
                finished += bool(writer.finish(reply))
        except ReplyError:
            pass
    assert finished > 200


@each_api
def test_what_is_written_reads_back_as_the_same_reply(api, server):
    reader, writer, relayed = read(api, events_of(server, EVERYTHING))
    again = api.reader(RawRequest("", {}))
    again.feed(relayed + writer.finish(reader.reply()))
    assert b"Looking." in relayed and b"path" not in relayed and again.reply() == reader.reply()


@each_api
def test_an_error_under_500_is_marked_not_to_be_retried(api, server):
    def last_event(status):
        return read(api, events_of(server, EVERYTHING))[1].error(api.error(status, "No."))

    mark = b'"invalid_prompt"' if server is Responses else b'"invalid_request_error"'
    assert mark in last_event(422) and mark not in last_event(502) and b"path" not in last_event(422)
