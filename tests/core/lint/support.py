"""A case is JSON5 text in which «» surround what must be underlined. One without them must stay quiet."""

import copy
import json
import re

import json5
import pytest

from argrepair_server.core.lint.run import lint_tool


def cases(table):
    return pytest.mark.parametrize("case", table.values(), ids=table)


def read(case):
    return json5.loads(re.sub("[«»]", "", case))


def tool(schema, rest=""):
    return f"{{name: 't', inputSchema: {schema}{rest and ', '}{rest}}}"


def parameter(schema):
    return tool(f"{{type: 'object', properties: {{a: {schema}}}}}")


def found(code, case, providers=(), setting=None):
    return [finding for finding in lint_tool(read(case), providers, setting) if finding.code == code]


def check(code, case, providers=(), setting=None):
    check_marks(case, found(code, case, providers, setting))


def check_marks(case, findings):
    marks = {(finding.where, finding.on_key) for finding in findings}
    assert len(marks) == len(findings)
    assert _bare(_marked(read(case), (), marks)) == _bare(case)
    assert case.count("«") == len(findings)


def fixed(code, case, providers=(), setting=None):
    """The definition after the fix of its one finding, or None if that has no fix."""
    (finding,) = found(code, case, providers, setting)
    return finding.fix and apply(read(case), finding.fix)


def at(value, where):
    for step in where:
        assert isinstance(value, dict if isinstance(step, str) else list)
        value = value[step]
    return value


def apply(definition, fix):
    definition = copy.deepcopy(definition)
    for action, where, value in fix.edits:
        holder = at(definition, where[:-1])
        if action == "set":
            holder[where[-1]] = value
        elif action == "remove":
            del holder[where[-1]]
        else:
            holder[value] = holder.pop(where[-1])
    return definition


def _bare(text):
    return re.sub(r"""[\s"']""", "", text)


def _marked(value, where, marks):
    def mark(text, place, on_key):
        return f"«{text}»" if (place, on_key) in marks else text

    if isinstance(value, dict):
        members = (
            f"{mark(json.dumps(key), (*where, key), True)}: {_marked(item, (*where, key), marks)}"
            for key, item in value.items()
        )
        return mark("{" + ", ".join(members) + "}", where, False)
    if isinstance(value, list):
        items = (_marked(item, (*where, index), marks) for index, item in enumerate(value))
        return mark("[" + ", ".join(items) + "]", where, False)
    return mark(json.dumps(value), where, False)
