"""A call counts once, however often a log repeats it."""

import pytest

from tests.authoring.replay.support import (
    ASK,
    CHAT_TOOL,
    CLEAN,
    REPAIRED,
    chat_message,
    chat_reply,
    chat_request,
    random_id,
    tool_use,
)

IDS = {"random": random_id, "reused": lambda _: "call_0", "none": lambda _: None}
RESULT = {"role": "tool", "content": "ok"}


@pytest.mark.parametrize("id", IDS.values(), ids=IDS)
@pytest.mark.parametrize("has_replies", [True, False])
def test_a_loop_that_sends_one_call_thrice_counts_three(replay, id, has_replies):
    log, history = [], [ASK]
    for number in range(3):
        message = chat_message((id(number), REPAIRED))
        log += [chat_request(*history), *([chat_reply(message, id=f"r{number}")] if has_replies else [])]
        history += [message, RESULT]
    assert replay([*log, chat_request(*history)]).counts == (0, 3, 0)


@pytest.mark.parametrize("id", IDS.values(), ids=IDS)
def test_a_history_that_drops_its_start_repeats_nothing(replay, id):
    rounds = [[{"role": "user", "content": f"Task {n}"}, chat_message((id(n), CLEAN)), RESULT] for n in range(4)]
    assert replay([chat_request(*rounds[n], *rounds[n + 1]) for n in range(3)])["calls"] == 4


def test_conversations_that_share_an_id_and_a_call_each_count(replay):
    log = [chat_request({"role": "user", "content": task}, chat_message(("call_1", CLEAN))) for task in "abc"]
    assert replay(log)["calls"] == 3


def test_a_history_with_rewritten_arguments_is_still_the_replys_call(replay):
    sent, kept = chat_message((random_id(1), "{path: 'a'}")), chat_message((random_id(1), CLEAN))
    assert replay([chat_request(ASK), chat_reply(sent), chat_request(ASK, kept)]).counts == (0, 1, 0)


def test_a_reply_in_two_logs_counts_once_and_each_of_its_choices_counts(replay):
    reply = chat_reply(chat_message(("call_0", CLEAN)), id="r1")
    reply["choices"] *= 2
    assert replay([reply], [reply], tools=[CHAT_TOOL])["calls"] == 2


def test_every_line_of_a_calls_file_counts(replay):
    assert replay([tool_use(random_id(1), CLEAN)] * 3, tools=[CHAT_TOOL])["calls"] == 3
