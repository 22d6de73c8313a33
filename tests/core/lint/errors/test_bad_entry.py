from argrepair_server.core.lint.run import lint_entry
from tests.core.lint.support import cases, check, check_marks, fixed, read, tool

SCHEMA = """{properties: {
    command: {type: 'string'},
    steps: {type: 'array', items: {anyOf: [{type: 'null'}, {type: 'object', properties: {note: {}}}]}},
    env: {type: 'object'}
}}"""
MALFORMED = {
    "no-object": "«[]»",
    "unknown-key": "{«alias»: {}, unknownKeys: «'drop'»}",
    "unknown-rule": "{disable: ['key-alias', «'key-alais'»]}",
    "alias-not-text": "{aliases: {sh: «5»}}",
    "path": "{fields: {«'steps[0]'»: 'unescape'}}",
    "operation": "{fields: {command: «'trim'»}}",
    "location": "{location: «{uri: '/a.py'}»}",
}
NAMES = {
    "alias-to-nothing": "{aliases: {sh: «'script'», cmd: 'command', remark: 'note'}}",
    "field": "{fields: {«'steps[].notes'»: 'unescape', 'steps[].note': 'unescape'}}",
    "missing-brackets": "{fields: {«'steps.note'»: 'unescape'}}",
    "not-an-array": "{fields: {«'command[]'»: 'unescape'}}",
    "key-of-a-map": "{fields: {'env.HOME': 'unescape'}}",
}


def with_entry(entry):
    return tool(SCHEMA, f"'x-repair': {entry}")


@cases(MALFORMED | NAMES)
def test_underlines(case):
    check("bad-entry", with_entry(case))


@cases(NAMES)
def test_an_entry_of_the_settings(case):
    check_marks(case, lint_entry(read(tool(SCHEMA)), read(case)))


@cases(MALFORMED)
def test_the_settings_report_their_own_malformed_entries(case):
    assert lint_entry(read(tool(SCHEMA)), read(case)) == []


def test_an_entry_inside_a_wrapper():
    check("bad-entry", "{type: 'function', function: {name: 't', 'x-repair': {aliases: {a: «'b'»}}}}")


def test_a_built_in_entry_is_not_reported():
    check("bad-entry", "{name: 'task', 'x-repair': {}}")


def test_a_near_target_has_a_fix():
    assert fixed("bad-entry", with_entry("{aliases: {sh: 'Command'}}")) == read(
        with_entry("{aliases: {sh: 'command'}}")
    )
    assert fixed("bad-entry", with_entry("{aliases: {command: 'sh'}}")) is None
