"""Reading case files, and judging what a system would dispatch."""

import json

from tests.support.tools import PROJECT

FIELD = PROJECT / "tests" / "cases" / "field.jsonl"
LABELLED = ("Valid and passed on", "Repaired right", "Refused right", "Missed", "Wrongly dispatched")
LEADERBOARD = ("Accepted", "Not accepted", "Refused")
UNCOMPARED = str.maketrans("", "", " ,./_*^-")


def read(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def text_of(case):
    arguments = case["call"]["arguments"]
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def comparable(value):
    """Python's equality would take true for 1."""
    match value:
        case bool():
            return (value,)
        case list():
            return [comparable(item) for item in value]
        case dict():
            return {key: comparable(item) for key, item in value.items()}
    return value


def is_accepted(value, truth):
    """BFCL lists the choices for each key, with "" if it may be left out, and ignores case and some punctuation."""
    match value, truth:
        case dict(), dict():
            return value.keys() <= truth.keys() and all(has_choice(value, key, truth[key]) for key in truth)
        case list(), list():
            return len(value) == len(truth) and all(is_accepted(*pair) for pair in zip(value, truth, strict=True))
        case str(), str():
            return value.translate(UNCOMPARED).lower() == truth.translate(UNCOMPARED).lower()
    return comparable(value) == comparable(truth)


def has_choice(members, key, choices):
    choices = choices if isinstance(choices, list) else [choices]
    return any(is_accepted(members[key], choice) for choice in choices) if key in members else "" in choices


def judge(case, dispatched):
    """`dispatched` is the arguments that would run, or None for a refusal."""
    if "truth" in case:
        accepted, not_accepted, refused = LEADERBOARD
        return refused if dispatched is None else accepted if is_accepted(dispatched, case["truth"]) else not_accepted
    passed, repaired, refused, missed, wrong = LABELLED
    expect = case["expect"]
    if dispatched is None:
        return refused if expect["status"] == "unrepairable" else missed
    if comparable(dispatched) != comparable(expect.get("arguments")):
        return wrong
    return passed if expect["status"] == "clean" else repaired


def is_right(case, dispatched):
    return judge(case, dispatched) in LABELLED[:3]
