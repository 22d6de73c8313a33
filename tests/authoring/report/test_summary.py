import json

import pytest

from argrepair_server.core.policy.entry import Entry
from argrepair_server.telemetry.counter_key import FaultKey, Times
from argrepair_server.telemetry.counts import Counts
from argrepair_server.workspace.files.settings import Settings
from tests.authoring.report.calls import BASH, counts_of, report_of
from tests.support.tools import STRING, array, obj, tool

CLOSED = tool({**BASH["inputSchema"], "additionalProperties": False}, "bash")
EDIT = tool(obj(edits=array(obj("oldText", oldText=STRING))))

SAID = {
    "missing": (BASH, {}, "command is missing (required): 1 refused, from m. Say in the description that it is req"),
    "type": (BASH, {"command": ["a", "b"]}, "command has the wrong type (type): 1 refused"),
    "enum": (BASH, {"command": "", "level": "mid"}, "level is not an allowed value (enum): 1 refused, from m. List"),
    "maximum": (BASH, {"command": "", "timeout": 601}, "timeout is out of range (maximum): 1 refused, from m. State"),
    "near-miss": (BASH, {"command": "", "dryRum": True}, "dryRum is a near miss of dryRun (near-miss-key): 1 refused"),
    "stray": (BASH, {"command": "", "timeout_ms": 5}, "timeout_ms may mean timeout (stray-key): 1 refused"),
    "closed": (CLOSED, {"command": "", "colour": 1}, "colour is not a parameter (unknown-key): 1 refused"),
    "passed": (BASH, {"command": "", "colour": 1}, "colour is not a parameter (passed-key): 1 passed"),
    "renamed": (BASH, {"cmd": ""}, "cmd is sent for command (key-alias): 1 repaired"),
    "retyped": (BASH, {"command": "", "timeout": "5"}, "timeout needs a repair (number-from-text): 1 repaired"),
    "cut-off": (BASH, '{"command": "l', "The call was cut off (truncated): 1 refused"),
    "every-item-once": (EDIT, {"edits": [{}, {}]}, "edits[].oldText is missing (required): 1 refused"),
    "renamed-inside": (EDIT, {"edits": [{"old_text": "a"}] * 2}, "edits[].old_text is sent for oldText (key-spel"),
}


@pytest.mark.parametrize(("definition", "arguments", "said"), SAID.values(), ids=SAID)
def test_a_fault_is_named(definition, arguments, said):
    (fault,) = report_of(counts_of(definition, arguments)).faults
    assert str(fault).startswith(said)


@pytest.mark.parametrize("definition", [BASH, CLOSED], ids=["open", "closed"])
def test_a_key_in_place_of_a_property_is_one_fix(definition):
    report = report_of(counts_of(definition, {"script": "a"}, {"script": "b"}, {"script": "c", "timeout": 601}))
    assert [(fix.place, fix.count, fix.alone) for fix in report.fixes()] == [("script", 3, 2), ("timeout", 1, 0)]
    assert report.fixes()[0].advice == 'Add "script" as an alias of "command".'
    assert [fault.place for fault in report.faults_of("bash", path="/command")] == ["script"]


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(
    ("name", "key", "advice"),
    [
        ("paths", "files", 'Add "files" as an alias of "paths".'),
        ("queries", "search_terms", 'Add "search_terms" as an alias of "queries".'),
        ("paths", "owners", 'Name "paths" in the description, and say how it differs from "owners".'),
    ],
)
def test_one_mistake_is_one_line(closed, name, key, advice):
    report = report_of(counts_of(tool(obj(name, closed=closed, **{name: array(STRING)})), {key: ["a"]}, {key: ["b"]}))
    assert [str(fault) for fault in report.faults] == [
        f"{key} is sent while {name} is missing: 2 refused, from m. {advice}"
    ]
    assert report.fixes() == report.faults == report.faults_of("t", path=f"/{name}")


def test_two_mistakes_in_different_calls_stay_two():
    assert len(report_of(counts_of(CLOSED, {}, {"command": "a", "colour": 1})).faults) == 2


@pytest.mark.parametrize(
    ("name", "schema", "value", "is_advised"),
    [
        ("body", STRING, {"a": 1, "b": 2}, True),
        ("rows", {"type": "string", "description": "As JSON."}, [1, 2], True),
        ("rows", STRING, [1, 2], False),
        ("path", STRING, {"a": 1, "b": 2}, False),
        ("mode", {"type": "string", "enum": ["a"]}, {"a": 1, "b": 2}, False),
        ("count", {"type": "integer"}, {"a": 1, "b": 2}, False),
    ],
)
def test_json_for_a_string_is_advice_for_stringify(name, schema, value, is_advised):
    counts = counts_of(tool(obj(steps=array(obj(**{name: schema})))), {"steps": [{name: value}]})
    (fault,) = report_of(counts).faults
    assert fault.setting == f'tools: {{"t": {{fields: {{"steps[].{name}": "stringify"}}}}}}' * is_advised
    settings = Settings(tools={"t": Entry(fields={("steps", "[]", name): "stringify"})})
    assert bool(report_of(counts, settings=settings).fixes()) != is_advised


UNSAFE = {
    "another-meaning": [{"description": "a"}],
    "another-type": [{"script": 5}],
    "another-type-once": [{"script": "a"}, {"script": "a"}, {"script": ["a"]}],
    "once-beside-the-property": [{"script": "a"}, {"script": "a", "command": "b"}],
    "another-unit": [{"command": "a", "timeout_ms": 5}],
    "an-opposite": [{"command": "a", "no_dry_run": True}],
}


@pytest.mark.parametrize("definition", [BASH, CLOSED], ids=["open", "closed"])
@pytest.mark.parametrize("calls", UNSAFE.values(), ids=UNSAFE)
def test_an_alias_that_could_be_wrong_is_never_advised(definition, calls):
    report = report_of(counts_of(definition, *calls))
    assert any(fault.is_key for fault in report.faults) and report.fixes()
    assert not any("alias" in fault.advice or fault.setting or fault.alias for fault in report.faults)


def test_an_alias_that_has_been_added_is_not_advised_again():
    settings = Settings(tools={"bash": Entry(aliases={"Script": "command"})})
    report = report_of(counts_of(BASH, {"script": "a"}), settings=settings)
    assert report.fixes() == [] and all(fault.advice.startswith("Nothing more") for fault in report.faults)


def test_two_servers_tools_are_apart_and_share_a_released_row():
    one, two = (tool(BASH["inputSchema"], "bash", server=name) for name in ("one", "two"))
    report = report_of(counts_of(one, {}, {}), counts_of(two, {}, {"command": "a", "colour": 1}))
    assert [(fault.label, fault.place, fault.count) for fault in report.faults] == [
        ("one/bash", "command", 2),
        ("two/bash", "command", 1),
        ("two/bash", "colour", 1),
    ]
    assert [str(report.outcomes_of("bash", server)) for server in ("one", "two", None)] == [
        "0 clean, 0 repaired, 2 refused",
        "1 clean, 0 repaired, 1 refused",
        "1 clean, 0 repaired, 3 refused",
    ]
    assert [(row["status"], row["count"]) for row in report.to_json()["counters"]] == [
        ("clean", 1),
        ("unrepairable", 3),
    ]


def test_observed_calls_are_not_among_the_refused():
    report = report_of(counts_of(BASH, {}), counts_of(BASH, {}, {}, model="n", is_observed=True))
    assert str(report.total) == "0 clean, 0 repaired, 1 refused, 2 only observed"
    assert ": 1 refused, 2 would be refused (observed), from n (2), m (1)." in str(report.faults[0])
    assert [row.get("observed") for row in report.to_json()["counters"]] == [None, 2]


def test_a_daemons_answer_gives_the_same_counts():
    report = report_of(
        counts_of(CLOSED, {"script": "a"}, {"cmd": "a"}, model=None), counts_of(BASH, {}, is_observed=True)
    )
    assert Counts.from_json(json.loads(json.dumps(report.counts.to_json()))) == report.counts


def test_a_passed_calls_results_stay_with_it_when_its_alias_is_ruled_out():
    key = FaultKey("bash", "", "m", False, "passed", "unknown-key", "/script", is_key=True, alias="command")
    counts = Counts()
    counts.faults.update(
        {key: Times(3), key._replace(fate="worked"): Times(3), key._replace(model="other", alias=""): Times(1)}
    )
    (fault,) = report_of(counts).faults
    assert "4 passed, of which 3 worked" in str(fault)
