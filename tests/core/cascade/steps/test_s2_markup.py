import pytest

from tests.support.tools import BOOLEAN, STRING, array, obj, outcome

SCHEMA = obj(path=STRING, content=STRING, dryRun=BOOLEAN, edits=array(obj(old=STRING, new=STRING)))
AS_SENT, ASKED = None, "ambiguous-parse"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"content": "hi</parameter>\n</invoke>"}, ASKED),
        ({"content": "hi</content>\n</invoke>\n"}, ASKED),
        ({"path": "a\n</parameter>\n<parameter=dryRun>\ntrue\n"}, {"path": "a", "dryRun": True}),
        ({"edits": [{"old": 'a</parameter><parameter name="new">b'}]}, {"edits": [{"old": "a", "new": "b"}]}),
        ({"file": 'a</parameter><parameter name="content">b'}, {"path": "a", "content": "b"}),
        ({"path": 'a</parameter><parameter name="dryRun">true', "dryRun": None}, {"path": "a", "dryRun": True}),
        ({"<tool_call>path": "a"}, {"path": "a"}),
        *(
            ({"content": f"hi\n{end}"}, ASKED)
            for end in ("</parameter>", "</param", "</parameter>\n</func", "</function>")
        ),
        ({"content": "<parameter>\nhi\n</parameter>"}, AS_SENT),
        ({"content": "a\n</p"}, AS_SENT),
        ({"dryRun": "true\n</parameter>\n</function>"}, {"dryRun": True}),
        ({"text": "a<|im_end|>"}, ASKED),
        *(
            ({"content": f'x</parameter><parameter name="path">a{tail}'}, AS_SENT)
            for tail in ("</path><dryRun>true</dryRun>", "</tool_call><tool_call>ls", "</param")
        ),
        ({"content": 'x</parameter><parameter name="path">a<|im_end|>'}, ASKED),
        ({"dryRun": "true</｜DSML｜parameter>\n</｜DSML｜invoke>"}, {"dryRun": True}),
        ({"content": "hi\n</arg_value></tool_call>"}, ASKED),
        ({"edits": [{"old": "a<|eot_id|>"}]}, ASKED),
        ({"content": "<s>old</s>"}, AS_SENT),
        ({"content": "<|im_end|>"}, AS_SENT),
        ({"content": "It ends in `</｜DSML｜parameter>` there."}, AS_SENT),
        ({"content": "f <|x|> y"}, AS_SENT),
        ({"content": "hi<|unheard_of|>"}, "ambiguous-parse"),
        ({"content": "</｜DSML｜parameter>"}, "ambiguous-parse"),
        ({"content": "<content>hi</content></invoke>"}, AS_SENT),
        ({"content": '<invoke name="x"><parameter name="path">a</parameter></invoke>'}, AS_SENT),
        (dict.fromkeys(("path", "content"), 'a</parameter><parameter name="dryRun">true'), AS_SENT),
        ({"dry_run</arg_key>": True}, "near-miss-key"),
        ({"dryRun</arg_key><arg_value>true</arg_value><arg_key>path": "a"}, "near-miss-key"),
    ],
)
def test_markup(arguments, expected):
    assert outcome(SCHEMA, arguments) == (expected or arguments)
