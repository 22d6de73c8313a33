"""Logs in each provider's words, and a replay of them in this process."""

import json
from pathlib import Path

from argrepair_server.cli import main

SCHEMA = {
    "type": "object",
    "properties": {"path": {"type": "string"}, "dryRun": {"type": "boolean"}, "lines": {"type": "integer"}},
    "required": ["path"],
}
CLEAN, REPAIRED, REFUSED = {"path": "a"}, {"path": "a", "dry_run": "true"}, {"lines": 1}
CHAT_TOOL = {"type": "function", "function": {"name": "edit", "parameters": SCHEMA}}
RESPONSES_TOOL = {"type": "function", "name": "edit", "parameters": SCHEMA}
ANTHROPIC_TOOL = {"name": "edit", "input_schema": SCHEMA}
ASK = {"role": "user", "content": "Edit it."}


def random_id(number):
    return f"call_{number:024}"


def as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def written(arguments, name="edit"):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


def chat_message(*calls, name="edit"):
    """Each call is its id and its arguments."""
    listed = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": as_text(sent)}} for id, sent in calls
    ]
    return {"role": "assistant", "content": None, "tool_calls": listed}


def chat_reply(message, reason="tool_calls", **more):
    return {
        "object": "chat.completion",
        "model": "m",
        "choices": [{"message": message, "finish_reason": reason}],
        **more,
    }


def chat_request(*messages, tools=(CHAT_TOOL,)):
    return {"model": "m", "messages": list(messages), "tools": list(tools)}


def item(id, arguments, name="edit", **more):
    return {"type": "function_call", "call_id": id, "name": name, "arguments": as_text(arguments), **more}


def tool_use(id, arguments, name="edit"):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def snapshot(server, *names, schema=SCHEMA):
    return {"x-repair": {"server": server}, "tools": [{"name": name, "inputSchema": schema} for name in names]}


def as_lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


class Replayed(dict):
    """The JSON report."""

    status: int
    stderr: str

    @property
    def counts(self):
        return self["clean"], self["repaired"], self["unrepairable"]

    @property
    def fates(self):
        """For each group that has calls: its causes, once for each call."""
        groups = self["results"].items()
        causes = {fate: [row["cause"] for row in each["rows"] for _ in range(row["count"])] for fate, each in groups}
        return {fate: sorted(found) for fate, found in causes.items() if found}

    @property
    def damaged(self):
        return [note["line"] for note in self["unreadable"]]

    @property
    def labels(self):
        return {
            row["tool"] if not row.get("server") else f"{row['server']}/{row['tool']}"
            for row in self["stats"].get("calls", ())
        }


def replay_in(root: Path, capsys, *logs, tools=(), flags=()):
    """A log is its records, its text or its bytes."""
    arguments = ["replay", "--json", "--root", str(root), *flags]
    for number, document in enumerate(tools):
        (root / f"{number}.defs").write_text(json.dumps(document))
        arguments += ["--tools", str(root / f"{number}.defs")]
    for number, log in enumerate(logs):
        log = as_lines(*log) if isinstance(log, list) else log
        (root / f"{number}.log").write_bytes(log.encode() if isinstance(log, str) else log)
        arguments.append(str(root / f"{number}.log"))
    status = main(arguments)
    printed = capsys.readouterr()
    replayed = Replayed(json.loads(printed.out))
    replayed.status, replayed.stderr = status, printed.err
    return replayed
