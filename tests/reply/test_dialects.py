"""Each dialect's breakages, and what makes a call no call."""

import pytest

from argrepair_server import Repairer
from tests.support.dialects import TOOLS, run
from tests.support.tools import INTEGER, STRING, obj, tool

A = [("save", {"text": "a"})]
ENVELOPE = '{"name": "save", "arguments": {"text": "a"}}'
HERMES = f"<tool_call>{ENVELOPE}</tool_call>"
PROSE = []
DOUBTED = [("save", "ambiguous-parse")]
UNREAD = [("save", "unparseable")]

TEXTS = {
    # Breakages
    f"On it.\n{ENVELOPE}\n</tool_call>": A,
    f"<tool_call>```json\n{ENVELOPE}\n```</tool_call><|im_end|>": A,
    f"<tool_call>{ENVELOPE[:-1]}</tool_call>": A,
    '<tool_call>{"name": "save", "arguments": {"text": "a", "at": {"x": 1, "n": 2}}</tool_call>': UNREAD,
    f'{{"type": "function", "function": {ENVELOPE}}}': A,
    'minimax:tool_call>\ninvoke name="save">\nparameter name="text">aparameter>\ninvoke>\nminimax:tool_call>': A,
    '<‖DSML‖invoke name="save"><‖DSML‖parameter name="text" string="true">a</‖DSML‖parameter></‖DSML‖invoke>': A,
    'save[ARGS]{"text": "a"}': A,
    'save{"text": "a"}': A,
    ' to=functions.save<|channel|>commentary json<|message|>{"text": "a"}': A,
    'call:save{text: "a"}': A,
    '<|tool_call>call:save{text:<|"|>a<|"|>,at:{y z:1}}<tool_call|>': [("save", {"text": "a", "at": {"y z": 1}})],
    'Action: ```json\n[{"tool_name": "save", "parameters": {"text": "a"}}]\n```': A,
    '<|START_ACTION|>{"tool_name": "save", "parameters": {"text": "a"}}<|END_ACTION|>': A,
    'Action: save\nAction Input: {"text": "a"}\nObservation:': A,
    '<save>{"text": "a"}</save>': A,
    "[('save', {'text': 'a'})]": A,
    "[save(text=r'a', _note='''b\n''')]": [("save", {"text": "a", "note": "b\n"})],
    "<tool_call>save<arg_key>text</arg_key><arg_value>a</tool_call>": A,
    "<tool_call>save</arg_key><arg_key>text</arg_key><arg_value>a</arg_value></tool_call>": A,
    '<|open|>call tool="save"<|sep|><|open|>json<|sep|>{"text":"a"}<|close|>json<|sep|><|close|>call<|sep|>': A,
    **{f"{thought}</think>{HERMES}": A for thought in ("```\nx\n```", "> q", "a `b")},
    f"- a\n    - b{HERMES}": A,
    # Refusals
    f"{HERMES}\n<output>a</output>": DOUBTED,
    f"So:\n{HERMES}\nIt gave a.\n<think>Good.</think>\n{HERMES}": DOUBTED * 2,
    "<save><text>a</text></save>\nIt gave a.\n<save><text>b</text></save>": DOUBTED * 2,
    '<invoke name="save"><parameter name="text">a</parameter></parameter></invoke>': DOUBTED,
    "<function=save><parameter=text>a</parameter>\nparameter=n>1</parameter></function>": DOUBTED,
    "<save><text><![CDATA[a]]></text></save>": DOUBTED,
    "[save(text='a'), save(text='b": [*A, ("save", "truncated")],
    f'{HERMES}\n<tool_response>{{"ok": true}}</tool_response>': DOUBTED,
    f"[TOOL_CALLS][{ENVELOPE}]\n\nIt is saved.": DOUBTED,
    f"First:\n{HERMES}\nThen:\n{HERMES}": DOUBTED * 2,
    f"{HERMES}\n<tool_call>\n<func": [*A, ("", "truncated")],
    f'<tool_call>{ENVELOPE[:-1]}, "dry_run": true}}</tool_call>': DOUBTED,
    f'<tool_call>{ENVELOPE}, "dry_run": true}}</tool_call>': DOUBTED,
    f"<function=list_all><parameter=x>See:\n{HERMES}": [("list_all", "truncated")],
    f"<function=list_all><parameter=x></think>\n{HERMES}": [("list_all", "truncated")],
    "<function=save><parameter=text>a\n<parameter=n>1</parameter></function>": DOUBTED,
    "<save><text>a &amp; b</text></save>": DOUBTED,
    "[save(text=open('a').read())]": UNREAD,
    "[save('a')]": UNREAD,
    # Lookalikes
    f"<pre>\n{HERMES}\n</pre>": PROSE,
    "Use <tool_call> and </tool_call>": PROSE,
    "It is <function=save>{...}</function>": PROSE,
    "<function=save><parameter=text>...</parameter></function>": PROSE,
    "[save(x) for x in xs]": PROSE,
    "```sh\nsave(text='a')\n```": PROSE,
    '<function_call> {"name": "no_function", "arguments": {}}': PROSE,
    '<|START_ACTION|>[{"tool_name": "directly-answer", "parameters": {}}]<|END_ACTION|>': PROSE,
    '<tool_call>{"name": <function-name>, "arguments": <json>}</tool_call>': PROSE,
    "<function=TOOL_NAME><parameter=key>value</parameter></function>": PROSE,
    '<tools>{"name": "list_all", "parameters": {"type": "object", "properties": {}}}</tools>': PROSE,
    '{"name": "list_all"}': PROSE,
    f"I would use\n{ENVELOPE}": PROSE,
    f"    {HERMES}": PROSE,
    f"```\n{HERMES}\n```": PROSE,
    "print(save(text='a'))": PROSE,
    "<save><b>bold</b></save>": PROSE,
    '<|channel|>analysis to=browser.search<|message|>{"text": "a"}<|call|>': PROSE,
}


@pytest.mark.parametrize(("text", "expected"), TEXTS.items(), ids=range(len(TEXTS)))
def test_text(text, expected):
    _, content, calls = run(text)
    assert calls == expected and (calls or content == text), text


def test_a_last_value_without_its_closer_needs_a_complete_stop():
    text = "<function=save>\n<parameter=text>\na\n</function>"
    assert (run([text])[2], run([text], "length")[2]) == (A, [("save", "truncated")])


def test_a_closed_call_runs_though_the_reply_is_unfinished_but_not_if_it_is_void():
    assert [run([HERMES], reason)[2] for reason in ("length", None, "error")] == [A, A, [("save", "truncated")]]


@pytest.mark.parametrize(
    ("schema", "text", "expected"),
    [
        (STRING, " 007\n", " 007\n"),
        (INTEGER, " 7\n", 7),
        ({"type": ["integer", "null"]}, "null", None),
        ({"type": ["string", "null"]}, "7", "7"),
        ({"type": ["string", "array"]}, '["a"]', ["a"]),
        ({"type": ["string", "null"]}, "null", "ambiguous-parse"),
        ({"type": ["string", "null"]}, "None", "ambiguous-parse"),
        ({}, "True", True),
    ],
)
def test_a_raw_value_is_typed_by_the_schema(schema, text, expected):
    content = f'<invoke name="t"><parameter name="v">{text}</parameter></invoke>'
    (call,) = Repairer(tool(obj(v=schema))).reply({"content": content, "finishReason": "stop"}).calls
    assert (call.problems[0].code if call.problems else call.arguments["v"]) == expected


@pytest.mark.parametrize(
    ("message", "is_echo"),
    [
        ({"role": "user", "content": [{"type": "tool_result", "content": f"a {HERMES} b"}]}, True),
        ({"type": "function_call_output", "output": '{"page": "' + HERMES.replace('"', '\\"') + '"}'}, True),
        ({"role": "user", "parts": [{"text": HERMES.replace(" ", "\n")}]}, True),
        ({"role": "tool", "content": "  1\t" + HERMES.replace(">", ">\n  2\t", 1)}, True),
        ({"role": "tool", "content": HERMES.replace("<", "\\u003c")}, True),
        ({"role": "system", "content": HERMES}, False),
        ({"role": "model", "parts": [{"text": HERMES}]}, False),
    ],
)
def test_text_that_a_user_or_a_tool_wrote_is_an_echo(message, is_echo):
    result = Repairer(TOOLS).reply({"content": HERMES, "finishReason": "stop"}, messages=[message])
    assert len(result.calls) == (not is_echo)


def test_a_tool_can_keep_calls_in_text_from_running():
    tools = [{**TOOLS[0], "x-repair": {"disable": ["call-in-text"]}}]
    assert Repairer(tools).reply({"content": HERMES, "finishReason": "stop"}).content == HERMES
