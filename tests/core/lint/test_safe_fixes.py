"""Which fixes `check --fix` may apply."""

from argrepair_server.core.lint.run import lint_tool
from tests.core.lint.support import cases, parameter, read, tool

DEFAULT = "{properties: {a: {type: 'integer', default: '1'}} REST}"
UNUSED = "{$defs: {a: {}} REST}"
SAFE = {
    "unused": ("unused-def", tool(UNUSED.replace("REST", "")), ()),
    "optional-default": ("bad-default", tool(DEFAULT.replace("REST", "")), ()),
    "null-default": ("bad-default", parameter("{type: 'string', default: null}"), ()),
    "root-type": ("provider-rule", tool("{}"), ("mcp",)),
    "type-name": ("provider-rule", parameter("{type: 'int'}"), ("mcp",)),
    "items": ("provider-rule", parameter("{type: 'array'}"), ("openai",)),
    "disjoint-branches": (
        "provider-rule",
        parameter("{oneOf: [{type: 'string'}, {type: 'null'}]}"),
        ("openai-strict",),
    ),
}
UNSAFE = {
    "closing": ("open-object", parameter("{}"), ()),
    "keyword": ("misspelt-keyword", parameter("{maximun: 1}"), ()),
    "guessed-type": ("invalid-schema", parameter("{type: 'strng'}"), ()),
    "required-default": ("bad-default", tool(DEFAULT.replace("REST", ", required: ['a']")), ()),
    "used-under-a-slip": ("unused-def", tool(UNUSED.replace("REST", ", propertise: {b: {$ref: '#/$defs/a'}}")), ()),
    "recursive-root": ("provider-rule", tool("{properties: {a: {$ref: '#'}}}"), ("mcp",)),
    "overlapping-branches": (
        "provider-rule",
        parameter("{oneOf: [{type: 'integer'}, {type: 'number'}]}"),
        ("openai-strict",),
    ),
}


def safeties(code, text, targets):
    return [item.fix.is_safe for item in lint_tool(read(text), targets) if item.code == code and item.fix]


@cases(SAFE)
def test_safe(case):
    assert safeties(*case).count(True) == 1


@cases(UNSAFE)
def test_offered_but_not_safe(case):
    assert set(safeties(*case)) == {False}
