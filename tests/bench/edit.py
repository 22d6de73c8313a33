"""How soon an edit to a large tool file is answered with diagnostics."""

import itertools
import json
import statistics

from tests.support.client import Client
from tests.support.editor import Editor

from . import samples
from .servers import workspace
from .tables import Figure, spread
from .timing import timed

EDITS, SIZE, GOAL = 20, 133_000, 0.1


def written(tools):
    return json.dumps({"tools": tools}, indent=1, ensure_ascii=False)


def tools_to_edit(cases):
    if cases:
        return json.loads((cases / "tools" / "notion.tools.json").read_text(encoding="utf-8"))["tools"]
    count = SIZE * 100 // len(written([samples.tool(index) for index in range(100)]))
    return [samples.tool(index) for index in range(count)]


def edit(cases):
    tools, times = tools_to_edit(cases), []
    opened = written(tools)
    with workspace() as root:
        path = root / "large.tools.json"
        path.write_text(opened, encoding="utf-8")
        client = Client(["serve", "--root", root])
        try:
            editor = Editor(client)
            editor.type(path, opened)
            for number, tool in zip(range(EDITS), itertools.cycle(tools)):
                # A lint names a required key that is no property, which shows that the answer is about this edit.
                name, schema = f"added{number:02}", tool["inputSchema"]
                schema["required"] = [name, *schema.get("required", [])]
                seconds, diagnostics = timed(editor.type, path, written(tools))
                assert any(name in item["message"] for item in diagnostics), name
                times.append(seconds)
        finally:
            client.finish()
    median = statistics.median(times)
    return Figure(
        f"An edit to a {len(opened.encode()) / 1e3:.0f} KB tool file gets its diagnostics",
        spread(times),
        f"{median / GOAL:.2f} of the goal",
        f"Median at most {GOAL * 1e3:.0f} ms",
        median <= GOAL,
    )
