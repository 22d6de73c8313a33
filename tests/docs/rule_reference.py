"""Builds docs/rules.md, and the rule names in the settings' schema: python -m tests.docs.rule_reference"""

import json
import re
import textwrap

from argrepair_server.core.cascade.order import MAY_BE_DISABLED, STEPS
from argrepair_server.core.cascade.reference import articles
from argrepair_server.core.policy.aliases import GROUPS
from argrepair_server.workspace.files.settings import SCHEMA_FILE
from tests.support.tools import PROJECT

PAGE = PROJECT / "docs" / "rules.md"
HEAD = """\
<!-- Built from the docstrings by `python -m tests.docs.rule_reference`. Edit those, not this page. -->

# Rules and codes

A rule is a repair, and a code is a reason for a refusal. The same name appears in results, in `disable` and in
diagnostics, and `argrepair explain NAME` prints its entry. Later versions may add names, so accept unknown ones.

Each rule runs from the [posture](tools.md#postures) given. The examples call `edit_file` unless they name another
tool of [examples/tools.json](examples/tools.json), and ⏎ stands for a raw line break.
"""


def paragraphs(text):
    return [textwrap.fill(part, 116, break_on_hyphens=False) for part in text.split("\n\n") if part]


def page():
    parts = [HEAD.rstrip()]
    for number, step in enumerate(STEPS):
        parts.append(f"## Step {number}: {step.title.lower()}")
        for article in (article for article in articles().values() if article.step == number):
            kind = f"Rule, from `{article.posture}`." if article.posture else "Code."
            parts += [f"### {article.name}", *paragraphs(f"{kind} {article.summary}\n\n{article.details}")]
            if article.example:
                lines = {**article.example, "After": article.example.get("After", "refused")}
                parts.append(
                    "```text\n" + "".join(f"{label + ':':<7} {text}\n" for label, text in lines.items()) + "```"
                )
            if article.name == "key-alias":
                groups = ("- " + ", ".join(f"`{name}`" for name in group) for group in GROUPS)
                parts += ["The common aliases, a group a line:", "\n".join(groups)]
    return "\n\n".join(parts) + "\n"


def settings_schema():
    indent = " " * 10
    names = textwrap.fill(
        json.dumps(MAY_BE_DISABLED)[1:-1], 118, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
    return re.sub(r'(?m)^ +"tool-name",[^\]]*"$', names, SCHEMA_FILE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    SCHEMA_FILE.write_text(settings_schema(), encoding="utf-8")
