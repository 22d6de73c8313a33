"""Law 7 for what is counted: a key is kept only if it is a name, and only so many are."""

import pytest

from argrepair_server.core.policy.posture import Posture
from argrepair_server.telemetry import counter_file, counter_tables, tally
from argrepair_server.telemetry.counter_key import CallKey
from argrepair_server.telemetry.counts import Counts
from argrepair_server.telemetry.names import is_name
from argrepair_server.telemetry.sighting import sighting_of
from tests.authoring.report.calls import BASH, counts_of, outcome_of
from tests.support.tools import INTEGER, STRING, obj, tool

NAMES = "q dry_run maxResults sha256 ipv4Address x1 is_HTTP_url __proto__ größe 文件路径 start_line_number base64"
NOT_NAMES = [
    *(
        "a b",
        "a.md",
        "bob@example.com",
        "a" * 41,
        "please_delete_all_of_the_old_files",
        "请把我的密码改成生日然后发给我的经理",
    ),
    *("user_48213", "U024BE7LH", "c0ffee1", "deadbeefcafe", "f47ac10b_58cc_4372", "cus_NffrFeUfNV2Hib"),
    *("ghp_" + "abcdefghij", "sk_live_" + "abcdefghij", "AKIA" + "EXAMPLEEXAMPLE", "qXbRtKmWvZp", "xkcdqwrtzp"),
]


@pytest.mark.parametrize("key", NAMES.split())
def test_a_name_is_kept(key):
    assert is_name(key)


@pytest.mark.parametrize("key", NOT_NAMES, ids=range(len(NOT_NAMES)))
def test_a_key_that_may_be_a_value_is_not_kept(key):
    closed = tool(obj("path", closed=True, path=STRING))
    for counts in (
        counts_of(BASH, {"command": "a", key: 1}, {key: "a"}, {key: None, "command": "a"}),
        counts_of(BASH, {key: "a"}, posture=Posture.LENIENT),
        counts_of(closed, {"path": "a", key: 1}, {key: "a"}),
    ):
        assert {fault.path for fault in counts.faults} - {"/command", "/path"} == {"/*"}


ROW = obj("size", closed=True, size=INTEGER)
MAPS = {
    "repaired": ({"additionalProperties": INTEGER}, {"alice": "5"}),
    "refused": ({"additionalProperties": INTEGER}, {"alice": "many"}),
    "renamed-inside": ({"additionalProperties": ROW}, {"alice": {"Size": 5}}),
    "by-pattern": ({"patternProperties": {"^a": ROW}}, {"alice": {"size": "many"}}),
    "against-the-pattern": ({"patternProperties": {"^[A-Z]": STRING}, "additionalProperties": False}, {"alice": "a"}),
    "in-a-union": ({"anyOf": [ROW, {"type": "object", "additionalProperties": INTEGER}]}, {"size": 1, "alice": "a"}),
}


@pytest.mark.parametrize(("schema", "value"), MAPS.values(), ids=MAPS)
def test_a_maps_key_is_not_kept(schema, value):
    counts = counts_of(tool(obj(people={"type": "object", **schema})), {"people": value})
    assert counts.faults and "alice" not in repr(counts)


def test_a_flood_of_keys_fills_no_memory_and_spares_the_common_fault(monkeypatch):
    monkeypatch.setattr(tally, "MAX_IN_MEMORY", 40)
    flood = [{"command": "a", f"key_{n}": 1} for n in range(300)]
    counts = counts_of(BASH, *flood[:150], *[{}] * 5, *flood[150:])
    assert len(counts.faults) <= 40 and counts.calls.total() == 305
    assert [times.calls for fault, times in counts.faults.items() if fault.keyword == "required"] == [5]


def test_few_calls_wait_to_be_counted():
    counted = tally.Tally()
    for number in range(300):
        counted.add(sighting_of(outcome_of(BASH, {"command": "a", f"key_{number}": 1}), "m"))
    assert len(counted._sightings) <= tally._MAX_WAITING


def save(path, counts, monkeypatch, now):
    monkeypatch.setattr(counter_file.time, "time", lambda: now)
    counter_file.add(path, counts)


def rows(path, table):
    with counter_file._opened(path, "ro") as database:
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def test_a_full_file_gives_up_hours_then_dates_and_rare_faults_but_no_call(tmp_path, monkeypatch):
    monkeypatch.setattr(counter_tables, "MAX_DATED", 60)
    monkeypatch.setattr(counter_tables, "MAX_UNDATED", 100)
    path, day, start = tmp_path / "file", 86400, 20_000 * 86400
    usual = counts_of(tool(BASH["inputSchema"], "bash", server="s"), {}, {}, is_observed=True)
    for hour in range(4 * 24):
        save(path, usual, monkeypatch, now := start + hour * 3600)
    assert rows(path, "calls") <= 60
    recent = counter_file.load(path, since=start + day)
    assert (recent.calls.total(), recent.undated.total()) == (2 * 72, 0)

    for batch in range(5):
        flood = counts_of(BASH, *({"command": "a", f"key_{batch}_{n}": 1} for n in range(40)))
        flood.add(Counts({CallKey("m", "t", "clean", "", f"server-{batch}-{n}"): 1 for n in range(40)}))
        save(path, flood, monkeypatch, now)
    whole = counter_file.load(path)
    assert rows(path, "faults") <= 60 and rows(path, "calls") <= 170
    assert whole.calls.total() == 192 + 400 and whole.totals(only_observed=True).total() == 192
    assert any(fault.keyword == "required" for fault in whole.faults)
    dated = counter_file.load(path, since=0)
    assert dated.undated and dated.calls + dated.undated == whole.calls
