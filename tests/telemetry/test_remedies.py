import pytest

from argrepair_server.service.service import Request, Service
from argrepair_server.telemetry import remedies
from argrepair_server.telemetry.feed import Feed
from argrepair_server.telemetry.sighting import sighting_of
from argrepair_server.workspace.files.settings import Settings
from argrepair_server.workspace.registry import Registry
from tests.support.tools import BOOLEAN, INTEGER, STRING, obj, tool

NOTES = obj(closed=True, folder=STRING, dry_run=BOOLEAN, force=BOOLEAN, sync=BOOLEAN, timeout=INTEGER, min_age=INTEGER)
ISSUE = obj("title", closed=True, title=STRING, body=STRING, milestone=INTEGER)


def offered(schema, *calls):
    feed, tools = Feed(), Registry()
    tools.register(tool(schema, "create_issue"))
    service = Service(Settings, lambda _request, _tools, outcome: feed.report(sighting_of(outcome, None), None))
    for call in calls:
        service.repair(Request("create_issue", call), tools)
    return {tuple(alias) for item in feed.tallies() for alias in remedies.aliases(item)}


@pytest.mark.parametrize(
    ("schema", "call", "alias"),
    [
        (NOTES, {"preview": True}, ("preview", "dry_run")),
        (NOTES, {"is_dry_run": True}, ("is_dry_run", "dry_run")),
        (NOTES, {"timeuot": 5}, ("timeuot", "timeout")),
        (ISSUE, {"title": "a", "description": "b"}, ("description", "body")),
        (ISSUE, {"issue_title": "a"}, ("issue_title", "title")),
    ],
)
def test_the_one_property_that_fits_is_offered(schema, call, alias):
    assert offered(schema, call) == {alias}


@pytest.mark.parametrize(
    ("schema", "call"),
    [
        (NOTES, {"no_dry_run": True}),
        (NOTES, {"skip_force": True}),
        (NOTES, {"async": True}),
        (NOTES, {"max_age": 5}),
        (NOTES, {"timeout_ms": 5}),
        (NOTES, {"preview": 5}),
        (NOTES, {"preview": None}),
        (ISSUE, {"assignee": "ana"}),
        (ISSUE, {"title": "a", "body": "b", "description": "c"}),
        (obj(closed=True, body=STRING, message=STRING), {"description": "a"}),
    ],
)
def test_nothing_is_offered_across_a_negation_a_unit_or_a_type_or_between_equals(schema, call):
    assert offered(schema, call) == set()


def test_every_type_that_the_key_has_had_must_fit():
    assert offered(NOTES, {"preview": True}, {"preview": "first"}) == set()
