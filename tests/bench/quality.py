"""What argrepair and its peers would dispatch, given the same calls."""

import json
from collections import Counter
from functools import partial
from importlib.metadata import version

from jsonschema import Draft202012Validator

from . import node_peer, python_peer
from .cases import FIELD, LABELLED, LEADERBOARD, judge, read, text_of
from .servers import Server, serve, workspace
from .tables import Skipped, heading, line


def argrepair(cases):
    with workspace() as root, Server(serve(root)) as server:
        results = [server.request("repair/toolCall", {**case["call"], "tool": case["tool"]}) for case in cases]
    return f"argrepair {version('argrepair')}", [result.get("arguments") for result in results]


def would_run(case, value):
    """A host runs a peer's result only if the tool exists and the result passes its schema."""
    tool = case["tool"]
    is_known = case["call"]["name"] == tool["name"]
    return is_known and isinstance(value, dict) and Draft202012Validator(tool["inputSchema"]).is_valid(value)


def dispatched(cases, repair_all):
    values = repair_all([(text_of(case), case["tool"]["inputSchema"]) for case in cases])
    return [value if would_run(case, value) else None for case, value in zip(cases, values, strict=True)]


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


def read_strictly(text, schema):
    try:
        return json.loads(text, parse_constant=refuse_constant)
    except ValueError:
        return None


def each(repair, calls):
    return [repair(*call) for call in calls]


def no_repair(cases):
    return "No repair", dispatched(cases, partial(each, read_strictly))


def json_repair(cases, mode="standard"):
    repair = python_peer.load(mode)
    return f"json-repair {version('json-repair')} with the schema, {mode} mode", dispatched(
        cases, partial(each, repair)
    )


def jsonrepair_and_ajv(cases):
    title = "jsonrepair {jsonrepair}, then ajv {ajv}".format_map(node_peer.versions())
    return title, dispatched(cases, node_peer.repair_all)


def print_table(path, outcomes):
    cases = read(path)
    print()
    heading(f"`{path.name}`, {len(cases)} calls", *outcomes)
    for system in (argrepair, no_repair, json_repair, partial(json_repair, mode="salvage"), jsonrepair_and_ajv):
        try:
            title, values = system(cases)
        except Skipped as reason:
            line(f"Skipped: {reason}", *[""] * len(outcomes))
        else:
            counts = Counter(map(judge, cases, values))
            line(title, *(counts[outcome] for outcome in outcomes))


def print_tables(cases):
    print_table(FIELD, LABELLED)
    if cases:
        print_table(cases / "real.jsonl", LEADERBOARD)
