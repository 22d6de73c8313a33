"""What authors are told of a problem, and which changes to a tool take it back."""

import pytest

from argrepair_server.core.policy.entry import Entry
from argrepair_server.service.service import Request, Service
from argrepair_server.telemetry.feed import Feed, describe
from argrepair_server.telemetry.sighting import sighting_of
from argrepair_server.workspace.files.settings import Settings
from argrepair_server.workspace.registry import Registry
from tests.support.tools import BOOLEAN, INTEGER, STRING, array, obj, tool

PROPERTIES = {
    "path": STRING,
    "mode": {"enum": ["read", "write"]},
    "limit": {**INTEGER, "maximum": 9},
    "dryRun": BOOLEAN,
    "steps": array(obj(n=INTEGER)),
}
TOLD = {
    "{}": "/path is required but missing.",
    '{"path": "a", "mode": "x"}': '/mode fails the keyword "enum".',
    '{"path": "a", "limit": 10}': '/limit fails the keyword "maximum".',
    '{"path": "a", "steps": [{"n": "x"}]}': '/steps/*/n fails the keyword "type".',
    '{"path": "a", "dryRum": true}': "The unknown key /dryRum is close to a property. It may mean dryRun.",
    '{"path": "a", "colour": 1}': "The key /colour is not a parameter, and was passed through.",
}
OWNER = object()


@pytest.fixture
def feed():
    feed, tools = Feed(), Registry()
    tools.register(tool(obj("path", **PROPERTIES), server="a"))
    service = Service(Settings, lambda _, __, outcome: feed.report(sighting_of(outcome, None), OWNER))
    for text in (*TOLD, '{"path": "a'):
        service.repair(Request("t", text), tools)
    return feed


def gone(feed):
    return {"", "/path", "/mode", "/limit", "/steps/*/n", "/dryRum", "/colour"} - {
        item.problem.path for item in feed.tallies()
    }


def test_a_problem_names_its_keyword_or_the_property_meant(feed):
    assert [describe(item.problem) for item in feed.tallies()][:-1] == list(TOLD.values())


@pytest.mark.parametrize(
    ("schema", "mended"),
    [
        (obj(**PROPERTIES), {"/path"}),
        (obj("path", **PROPERTIES | {"mode": STRING}), {"/mode"}),
        (obj("path", **PROPERTIES | {"limit": {**PROPERTIES["limit"], "description": "At most 9."}}), {"/limit"}),
        (obj("path", **PROPERTIES | {"steps": array(obj(n=STRING))}), {"/steps/*/n"}),
        (obj("path", **PROPERTIES, colour={}), {"/colour"}),
        (obj("path", **PROPERTIES, other={}), set()),
    ],
)
def test_a_change_to_the_schema_withdraws_only_what_it_touches(feed, schema, mended):
    feed.defined(Registry().register(tool(schema, server="b")).registered, OWNER)
    assert gone(feed) == set()
    feed.defined(Registry().register(tool(schema, server="a")).registered, OWNER)
    assert gone(feed) == mended


@pytest.mark.parametrize(
    ("entries", "mended"),
    [
        ({"a/t": Entry(aliases={"dryRum": "dryRun"})}, {"/dryRum"}),
        ({"t": Entry(aliases={"target": "path"})}, {"/path"}),
        ({"a/t": Entry(unknown_keys="refuse")}, {"/colour"}),
        ({"b/t": Entry(unknown_keys="refuse")}, set()),
    ],
)
def test_a_change_to_the_settings_withdraws_only_what_it_touches(feed, entries, mended):
    feed.settings_changed(entries)
    assert gone(feed) == mended
