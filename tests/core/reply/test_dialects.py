"""Each dialect's breakages, and what makes a call no call."""

import pytest

from argrepair_server import Repairer
from tests.support.dialects import TOOLS, run
from tests.support.tools import INTEGER, STRING, exactly, obj, tool

A = [("save", {"text": "a"})]
ENVELOPE = '{"name": "save", "arguments": {"text": "a"}}'
HERMES = f"<tool_call>{ENVELOPE}</tool_call>"
PROSE = []
DOUBTED = [("save", "ambiguous-parse")]
ASKED = [("save", "unconfirmed")]
QWEN = "<function=save><parameter=text>a</parameter></function>"
UNREAD = [("save", "unparseable")]

TEXTS = {
    # Breakages
    f"On it.\n{ENVELOPE}\n</tool_call>": A,
    **{f"{opener}{ENVELOPE}</tool_call>": A for opener in ("<toolcall>", "tool_call>", "<tool_call| ", "<tool_call\n")},
    **{f"<tool_call>{ENVELOPE}{closer}": A for closer in ("</tool_cal>", "</tool_call", "</tool_call></_call>")},
    f"<tool_call>{HERMES}</tool_call>": A,
    **{QWEN.replace("<function=", opener): A for opener in ("function=", "<functon=", "<name>")},
    QWEN.replace("save>", "save\n"): A,
    QWEN.replace("</function>", "<parameter=n>1</parameter>\n</parameter></function>"): [
        ("save", {"text": "a", "n": 1})
    ],
    '<function name="save"><param name="text"><![CDATA[</param>]]></param></function>': [
        ("save", {"text": "</param>"})
    ],
    f'{ENVELOPE} {{"name": "list_all"}}': [*A, ("list_all", {})],
    f'{{"id": "c1", "index": 0, {ENVELOPE[1:]}': A,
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
    '<|tool_call>call:save{text:<|"|>a<|"|>,y z:1}<tool_call|>': [("save", "stray-key")],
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
    # Questions to the model
    f"- a\n    - b{HERMES}": ASKED,
    f"<pre>\n{HERMES}\n</pre>": ASKED,
    f"I would use\n{ENVELOPE}": ASKED,
    f"```json\n{ENVELOPE}\n```": ASKED,
    f"[TOOL_CALLS][{ENVELOPE}]\n\nIt is saved.": ASKED,
    f"So:\n{HERMES}\nIt gave a.\n<think>Good.</think>\n{HERMES}": ASKED * 2,
    f"<think>Let me save.\n{HERMES}</think>": ASKED,
    f"<think>So.</think>Not this:</think>{HERMES}": ASKED,
    f"Not this:<|end|>{HERMES}": ASKED,
    f"{HERMES}\n{ENVELOPE}": ASKED * 2,
    f"Now the note: {ENVELOPE}": ASKED,
    'Result: save {"text": "a"}': ASKED,
    "Let me try [save(text='a')]": ASKED,
    # Refusals
    f"{HERMES}\n<output>a</output>": DOUBTED,
    f'<tool_call>{ENVELOPE}\n{{"flag": true}}</tool_call>': DOUBTED,
    '[TOOL_CALLS]save[ARGS]{"text": "a"}{"flag": true}': DOUBTED,
    f'{{"tool_calls": [{ENVELOPE}], "note": "a draft"}}': [("", "unparseable")],
    "<save><text>a</text></save><flag>true</flag>": DOUBTED,
    f"{HERMES}\n<tools> or not": [*ASKED, ("", "truncated")],
    "<save><text>a</text></save> b</text></save>\nDone.": DOUBTED,
    '[TOOL_CALLS]save[ARGS]{"text": "a"}, "flag": true\nDone.': DOUBTED,
    '[TOOL_CALLS]save[ARGS]{"text": "a"} b"}\nDone.': DOUBTED,
    QWEN.replace("</function>", "\n<parameter n>1</parameter></function>"): DOUBTED,
    "<function=save><parameter=text>\na\n/parameter>\n</function>": DOUBTED,
    '<function name="save"><param name="text"><![CDATA[a]]>b]]></param></function>': DOUBTED,
    '<tool_call>{"name": /* not yet */ "save", "arguments": {"text": "a"}}</tool_call>': [("save", "unparseable")],
    "<function_call>\n<name>save</name>\n<arg name='text'>a</arg>\n</function_call>": UNREAD,
    'Pick one.\n<options>\n<save text="a"/>\n</options>': UNREAD,
    "Saving: <save><text>a</text></save>": UNREAD,
    'Now: {"name": "save", "arguments": {"n": 2*3}}': UNREAD,
    "<|tool_call_begin|>call_1<|tool_call_end|>": [("call_1", "unknown-tool")],
    "<|tool_call_begin|>functions.save:0<|tool_call_end|>": [("save", "truncated")],
    '{"name": "get_prices", "parameters": {"city": "Oslo"}}': [("get_prices", "unknown-tool")],
    'Again:\n{"name": "sum", "parameters": {"a": 2*3}}': [("sum", "unknown-tool")],
    '<invoke name="save"><parameter name="text">a</parameter></parameter></invoke>': DOUBTED,
    "<function=save><parameter=text>a</parameter>\nparameter=n>1</parameter></function>": DOUBTED,
    "<save><text><![CDATA[a]]></text></save>": DOUBTED,
    "[save(text='a'), save(text='b": [*A, ("save", "truncated")],
    f'{HERMES}\n<tool_response>{{"ok": true}}</tool_response>': DOUBTED,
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
    '{"name": "Walnut stool", "parameters": {"legs": 3}}': PROSE,
    f'{{"example": {ENVELOPE}}}': PROSE,
    f"It has {ENVELOPE} in it.": PROSE,
    f"```json\n{ENVELOPE}\n```\nThat is the form.": PROSE,
    f"```\n{HERMES}\nor\n{HERMES}": PROSE,
    'Shall I?\n<options>\n<save text="a"/>\n</options>': PROSE,
    "```xml\n<b/>\n<function_call><name>save</name></function_call>": PROSE,
    "<function_call><name>other</name></function_call>": PROSE,
    'Put <tool_call> before "save", and then </tool_call>': PROSE,
    "You may call list_all()": PROSE,
    "save(text='a') if ok else None": PROSE,
    "So:\n" + HERMES.replace("save", "other") + "\nThat is the form.": PROSE,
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
    f"    {HERMES}": PROSE,
    "print(save(text='a'))": PROSE,
    "<save><b>bold</b></save>": PROSE,
    '<|channel|>analysis to=browser.search<|message|>{"text": "a"}<|call|>': PROSE,
}


@pytest.mark.parametrize(("text", "expected"), TEXTS.items(), ids=range(len(TEXTS)))
def test_text(text, expected):
    _, content, calls = run(text)
    assert run([text], streams=False)[1:] == (content, calls)
    assert calls == expected and (calls or content == text), text


def test_a_last_value_without_its_closer_needs_a_complete_stop():
    text = "<function=save>\n<parameter=text>\na\n</function>"
    assert (run([text])[2], run([text], "length")[2]) == (A, [("save", "truncated")])


def test_a_closed_call_runs_without_a_stop_reason_but_not_after_a_limit_or_an_error():
    cut = [("save", "truncated")]
    for text in (HERMES, QWEN):
        assert [run([text], reason)[2] for reason in (None, "length", "error")] == [A, cut, cut]


def test_after_a_limit_an_opener_counts_as_a_later_call():
    text = f"{HERMES}\n<tool_call>"
    assert (run(text, "length")[2], run(text)[2]) == ([*A, ("", "truncated")], A)


def test_an_explanation_that_is_cut_off_keeps_its_text():
    text = f"It is written so:\n{HERMES}\nThe outer tag"
    assert run(text, "length")[1:] == (text, [("save", "truncated")])


def test_a_call_inside_a_sentence_runs_once_confirmed_and_the_sentence_stays_whole():
    text = f"Now the note: {ENVELOPE}"
    assert run(text, confirmed=True)[1:] == (text, A)


def test_a_loop_of_openers_streams_as_prose():
    text = "<tool_call>\n" * 40
    early, content, calls = run(text)
    assert (content, calls) == (text, []) and len(early) >= len(text) - 5 * len("<tool_call>\n")


def test_a_refusal_among_words_does_not_tell_the_model_to_send_the_call():
    content = f"It went so:\n{HERMES}\nObservation: saved"
    (call,) = Repairer(TOOLS).reply({"content": content, "finishReason": "stop"}).calls
    assert call.handling == "block" and "If it was a quotation or a proposal, answer in words" in call.error


@pytest.mark.parametrize("key", ["id", "index", "type"])
def test_a_key_beside_the_name_is_idle_only_if_the_tool_does_not_declare_it(key):
    reply = {
        "content": f'<tool_call>{{"name": "t", "arguments": {{}}, "{key}": 2}}</tool_call>',
        "finishReason": "stop",
    }
    (declared,), (idle,) = (Repairer(tool(obj(**{name: INTEGER}))).reply(reply).calls for name in (key, "n"))
    assert (declared.problems[0].code, idle.arguments) == ("ambiguous-parse", {})


def test_an_id_attribute_is_idle_likewise_and_openais_own_type_always():
    repairer = Repairer(tool(obj(id=STRING, type=STRING)))
    texts = (
        '<tool_call id="7" name="t">{}</tool_call>',
        '{"type": "function", "function": {"name": "t", "arguments": {}}}',
    )
    assert [repairer.reply({"content": text, "finishReason": "stop"}).calls[0].arguments for text in texts] == [
        None,
        {},
    ]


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
        ({}, "3.10", "3.10"),
        ({"type": ["string", "number"]}, "12e4", "12e4"),
        ({"type": ["string", "number"]}, "3.1", 3.1),
        ({"type": ["string", "integer"]}, "7", 7),
        ({"type": ["string", "integer"]}, "7.0", "7.0"),
        ({"anyOf": [{"enum": ["auto"]}, {"type": "number"}]}, "3.10", 3.1),
        ({"type": "number"}, "3.10", 3.1),
        (INTEGER, "1.000", "REFUSED"),
    ],
)
def test_a_raw_value_is_typed_by_the_schema(schema, text, expected):
    content = f'<invoke name="t"><parameter name="v">{text}</parameter></invoke>'
    (call,) = Repairer(tool(obj(v=schema))).reply({"content": content, "finishReason": "stop"}).calls
    if expected == "REFUSED":
        assert call.arguments is None
    else:
        assert exactly(call.problems[0].code if call.problems else call.arguments["v"]) == exactly(expected)


def test_a_tool_can_keep_calls_in_text_from_running():
    tools = [{**TOOLS[0], "x-repair": {"disable": ["call-in-text"]}}]
    assert Repairer(tools).reply({"content": HERMES, "finishReason": "stop"}).content == HERMES


def test_our_own_question_is_no_echo():
    repairer, call = Repairer(TOOLS), '<tool_call>{"name": "list_all", "arguments": {}}</tool_call>'
    (asked,) = repairer.reply({"content": f"Let me look.\n{call}", "finishReason": "stop"}).calls
    history = [{"role": "tool", "tool_call_id": asked.id, "content": asked.error}]
    (again,) = repairer.reply({"content": call, "finishReason": "stop"}, messages=history).calls
    assert (asked.handling, again.status) == ("ask", "repaired")
