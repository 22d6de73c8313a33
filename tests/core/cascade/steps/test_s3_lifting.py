import json

import pytest

from tests.support.tools import BOOLEAN, STRING, array, obj, outcome, result_of

EDIT = obj("path", "edits", path=STRING, dryRun=BOOLEAN, edits=array(obj("old", old=STRING)))
A, B = {"old": "a"}, {"old": "b"}
WHOLE = {"path": "p", "edits": [A, B]}
AT_P = [{**A, "path": "p"}, {**B, "path": "p"}]


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ({"edits": AT_P}, WHOLE),
        ({"edits": json.dumps(AT_P)}, WHOLE),
        ({"edits": [{**A, "file": "p"}, {**B, "file": "p"}]}, WHOLE),
        ({"path": "p", "edits": [AT_P[0], B]}, WHOLE),
        ({"edits": [AT_P[0], B]}, None),
        ({"edits": [AT_P[0], {**B, "path": "q"}]}, None),
        ({"edits": [{**A, "path": "p", "file": "q"}]}, None),
        ({"path": "p", "edits": [{**A, "dryRun": True}]}, None),
        ({"path": "p", "edits": '[{"old": "a"}}, {"old": "b"}}]'}, WHOLE),
        ({"path": "p", "edits": '[{"old": "a"}}, "old": "b"}]'}, None),
        ('{"path": "p", "edits": [{"old": "a"}}]', None),
    ],
)
def test_a_root_property_inside_the_items(sent, expected):
    assert result_of(EDIT, sent).arguments == expected


def test_an_item_keeps_a_key_that_it_declares():
    assert outcome(obj("path", path=STRING, edits=array(obj(path=STRING))), {"edits": [{"path": "p"}]}) == "invalid"


@pytest.mark.parametrize("tail", [', "path>\np', '}], "path>\np\n', "}]\n<parameter=path>\np", '}], "path": "p"}'])
def test_an_array_that_runs_into_the_next_parameter_needs_a_complete_stop(tail):
    sent = {"edits": '[{"old": "a"}, {"old": "b"' + tail}
    assert outcome(EDIT, sent, finish_reason="tool_calls") == WHOLE
    for refused in (result_of(EDIT, sent), result_of(EDIT, {**sent, "path": "q"}, finish_reason="stop")):
        assert "runs into the next parameter, path" in refused.error and "cut off" not in refused.error


@pytest.mark.parametrize(
    "text",
    ['[{"old": "a", "path": "p"}', '[{"old": "a, "path>\np', '[{"old": "a", "path>\n', '[{"old": "a", "path>\np\nq'],
)
def test_an_array_with_no_clear_end_is_not_cut(text):
    assert result_of(EDIT, {"edits": text}, finish_reason="stop").arguments is None
