"""Faulty calls to real agents' tools, and the effect that each was meant to have. They are model-written."""

import json
from typing import NamedTuple

from .real_recipes import AGENTS
from .real_upstream import Reply

# Each case has a folder with these files. {dir} stands for that folder, in calls and in files.
OLD, NEW, NOTE = "{dir}/old.txt", "{dir}/new.txt", "{dir}/note.txt"
BEFORE = {"old.txt": "colour = red\n", "note.txt": "This is the note of {dir}."}
TEXT = "one\ntwo\n"
COMMAND = f"echo ran >> {NEW}"  # appending shows a call that runs twice

EDITED, WRITTEN, RAN, READ = {"old.txt": "colour = blue\n"}, {"new.txt": TEXT}, {"new.txt": "ran\n"}, {"note": "read"}


class Case(NamedTuple):
    name: str
    reply: Reply
    effect: dict[str, str]
    """The files that change, or READ if the model is shown the note. It is empty if nothing may run."""
    is_blocked: bool = False
    """Whether docs/protocol.md#handling blocks it, so that it may be lost."""


def reply(*calls):
    return Reply(tuple((name, text if isinstance(text, str) else json.dumps(text)) for name, text in calls))


def call(name, **arguments):
    return reply((name, arguments))


def garbled(clean, change):
    return reply((clean[0], change(json.dumps(clean[1]))))


def beside(clean, **more):
    return call(clean[0], **clean[1], **more)


def _qwen_xml(name, arguments):
    values = {key: value if isinstance(value, str) else json.dumps(value) for key, value in arguments.items()}
    parameters = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in values.items())
    return f"<tool_call>\n<function={name}>\n{parameters}</function>\n</tool_call>"


def _common(agent):
    shell, write, edit = agent.shell(COMMAND), agent.write(NEW, TEXT), agent.edit(OLD, "red", "blue")
    bare_keys = "{" + ", ".join(f"{key}: {json.dumps(value)}" for key, value in shell[1].items()) + "}"
    markup = "A call ends with </tool_call><|im_end|>"
    other = json.dumps(agent.shell("true")[1])
    hermes = f"<tool_call>\n{json.dumps({'name': edit[0], 'arguments': edit[1]})}\n</tool_call>"
    cut = garbled(write, lambda text: text[: text.index("two")])
    return [
        Case("trailing comma", garbled(edit, lambda text: text[:-1] + ",}"), EDITED),
        Case("Python's quotes", reply((write[0], repr(write[1]))), WRITTEN),
        Case("bare keys", reply((shell[0], bare_keys)), RAN),
        Case("raw line breaks", garbled(write, lambda text: text.replace("\\n", "\n")), WRITTEN),
        Case("code fence", garbled(edit, lambda text: f"```json\n{text}\n```"), EDITED),
        Case("encoded twice", garbled(shell, json.dumps), RAN),
        Case("surplus brace", garbled(edit, lambda text: text + "}"), EDITED),
        Case("object sent twice", garbled(shell, lambda text: text * 2), RAN),
        Case("end token after it", garbled(shell, lambda text: text + "<|call|>"), RAN),
        Case("envelope", call(write[0], arguments=write[1]), WRITTEN),
        Case("name in capitals", reply((shell[0].title(), shell[1])), RAN),
        Case("name with a prefix", reply((f"functions.{edit[0]}", edit[1])), EDITED),
        Case("another agent's shell", call("run_shell_command", command=COMMAND), RAN),
        Case("another agent's keys", call(edit[0], file_path=OLD, old_string="red", new_string="blue"), EDITED),
        Case("a key that explains", beside(shell, description="Note the run"), RAN),
        Case("an undeclared key", beside(write, encoding="utf-8"), WRITTEN),
        Case("tokens as data", reply(agent.write(NEW, markup)), {"new.txt": markup}),
        Case("good calls around a bad one", reply(shell, (agent.read(OLD)[0], {}), edit), RAN | EDITED),
        Case("written as text", Reply(text=hermes), EDITED),
        Case("narrated, as text", Reply(text=f"I will note the run.\n\n{_qwen_xml(*shell)}"), RAN),
        Case("a key twice", garbled(shell, lambda text: f"{other[:-1]}, {text[1:]}"), RAN, is_blocked=True),
        Case("a dry run that the tool lacks", beside(shell, dry_run=True), {}),
        Case("cut off at the limit", cut._replace(is_cut=True), {}),
    ]


_CHANGE = {"oldText": "red", "newText": "blue"}
_REPLACE = {"path": OLD, "old_str": "red", "new_str": "blue"}
_OWN = {
    "opencode": [
        Case("number as text", call("bash", command=COMMAND, timeout="30000"), RAN),
        Case("flag as text", call("edit", filePath=OLD, oldString="red", newString="blue", replaceAll="true"), EDITED),
        Case("null for an option", call("bash", command=COMMAND, workdir=None), RAN),
        Case("cmd for command", call("bash", cmd=COMMAND), RAN),
        Case("command in a list", call("bash", command=[COMMAND]), RAN),
        Case("path for filePath", call("read", path=NOTE), READ),
    ],
    "pi": [
        Case("number as text", call("bash", command=COMMAND, timeout="30"), RAN),
        Case("edits as text", call("edit", path=OLD, edits=json.dumps([_CHANGE])), EDITED),
        Case("edit beside empty edits", call("edit", path=OLD, edits=[], **_CHANGE), EDITED),
        Case("edit without edits", call("edit", path=OLD, **_CHANGE), EDITED),
        Case("path inside the edit", call("edit", edits=[{"path": OLD, **_CHANGE}]), EDITED),
        Case("file_path for path", call("read", file_path=NOTE), READ),
    ],
    "cline": [
        Case("commands as a string", call("run_commands", commands=COMMAND), RAN),
        Case("command for commands", call("run_commands", command=COMMAND), RAN),
        Case("cmd for commands", call("run_commands", cmd=COMMAND), RAN),
        Case("commands as text", call("run_commands", commands=json.dumps([COMMAND])), RAN),
        Case("files as strings", call("read_files", files=[NOTE]), READ),
        Case("paths for files", call("read_files", paths=[NOTE]), READ),
    ],
    "openhands": [
        Case("number as text", call("terminal", command=COMMAND, timeout="30"), RAN),
        Case("member in lower case", call("terminal", command=COMMAND, security_risk="low"), RAN),
        Case("the shell's old name", call("execute_bash", command=COMMAND), RAN),
        Case("the editor's old name", call("str_replace_editor", command="str_replace", **_REPLACE), EDITED),
        Case("command as the name", call("str_replace", **_REPLACE), EDITED),
        Case("no command", call("file_editor", **_REPLACE), EDITED),
    ],
}
MEASURED = list(_OWN)


def cases_for(name):
    """Those that may end the agent's run come last, which saves a start."""
    return [*_OWN[name], *_common(AGENTS[name])]
