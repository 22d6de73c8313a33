"""What holds for any definition, however broken."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argrepair_server.core.lint.run import lint_entry, lint_tool
from argrepair_server.core.lint.targets.providers import TARGETS
from argrepair_server.core.schema.errors import ToolError
from argrepair_server.workspace.registry import compile_tool
from tests.core.lint.support import apply, at

NAMES = ("a", "path", "file_path", "user_id", "userId", "a/b", "\ud800")
JUNK = (None, True, False, 0, -1, 1.5, "", "5", "(", "string", [], {}, ["a"], [{}], {"a": 1}, float("inf"))
REFERENCES = ("#", "#/$defs/a", "#/$defs/path", "#/$defs/Path", "#/properties/a", "#/allOf/0", "#a", "a.json", "//[")
PLAIN = {
    "type": ("object", "OBJECT", "string", "integer", "strng", ["string", "null"], "array"),
    "required": (["a"], ["path", "b"], True),
    "enum": (["1"], [1, "a"], [[]]),
    "pattern": ("^a", "(?=a)"),
    "examples": ([1], [{"a": []}]),
    "$schema": ("draft-07",),
    "$anchor": ("a",),
    "$dynamicAnchor": ("a",),
    "nullable": (True,),
    "additionalProperties": (False,),
    **dict.fromkeys(("$ref", "ref", "$dynamicRef", "$id"), REFERENCES),
    **dict.fromkeys(("default", "const"), JUNK[:-1]),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "min_items", "minItems", "maxItems"), (0, 2, "3")),
}
ONE = ("items", "additionalItems", "additional_properties", "unevaluatedProperties", "not", "if", "then")
LISTS = ("allOf", "anyOf", "any_of", "oneOf", "items", "prefixItems")
MAPS = (*["properties"] * 6, "$defs", "$defs", "patternProperties", "dependencies")
ENTRIES = (
    *(None, None, None, {"origin": "zod"}, {"aliases": {"x": "Path"}}, {"fields": {"a[].path": "unescape"}}),
    *({key: junk} for key in ("aliases", "fields", "disable") for junk in (["a"], {"a": 1})),
)


def schema_from(dice, depth):
    schema = {}
    for _ in range(dice.randrange(5)):
        kind = dice.randrange(5 if depth else 2)
        keyword = dice.choice((list(PLAIN), list(PLAIN), (*ONE, *LISTS), MAPS, MAPS)[kind])
        if dice.randrange(30) == 29:
            schema[keyword] = dice.choice(JUNK)
        elif kind < 2:
            schema[keyword] = dice.choice(PLAIN[keyword])
        elif kind > 2:
            schema[keyword] = {name: schema_from(dice, depth - 1) for name in dice.sample(NAMES, 2)}
        elif keyword in LISTS:
            schema[keyword] = [schema_from(dice, depth - 1) for _ in range(dice.randint(1, 2))]
        else:
            schema[keyword] = schema_from(dice, depth - 1)
    return schema


def definition_from(dice):
    schema = schema_from(dice, dice.randint(1, 3))
    body = {"name": dice.choice(("t", "a.b")), "strict": dice.random() < 0.5, "x-repair": dice.choice(ENTRIES)}
    body |= dice.choice(({"inputSchema": schema}, {"parameters": schema}, {"inputSchema": {"json": schema}}))
    if dice.randrange(8) == 7:
        body[dice.choice((*body, "type", "schema", "input_examples", "description"))] = dice.choice(JUNK)
    return dice.choice((body, {"type": "function", "function": body}, {"toolSpec": body}))


def is_rejected(definition):
    try:
        compile_tool(definition)
    except ToolError:
        return True
    return False


def verdicts(definition):
    root = compile_tool(definition).tool.as_written
    values = [*JUNK[:-1], *({name: junk} for name in NAMES[:2] for junk in JUNK[:-1])]
    return [root.accepts({name: value}) for name in NAMES[:5] for value in values]


def check_promises(definition, targets=TARGETS):
    findings = lint_tool(definition, targets)
    errors = {finding.code for finding in findings if finding.severity == "error"}
    rejected = is_rejected(definition)
    assert errors if rejected else errors <= {"unsatisfiable", "bad-entry"}
    for finding in findings:
        at(definition, finding.where)
        assert not finding.on_key or isinstance(finding.where[-1], str)
        if finding.fix:
            mended = apply(definition, finding.fix)
            assert finding[:4] not in [other[:4] for other in lint_tool(mended, targets)]
            assert rejected or not is_rejected(mended)
            if finding.fix.is_safe and not rejected:
                assert verdicts(mended) == verdicts(definition)
    for entry in ENTRIES:
        for finding in lint_entry(definition, entry) if entry else ():
            at(entry, finding.where)


@given(st.randoms(use_true_random=True).map(definition_from))
def test_a_definition_that_may_be_broken(definition):
    check_promises(definition)


KEYS = st.sampled_from(("name", "type", "function", "inputSchema", "json", "properties", "x-repair", "aliases"))


@given(st.recursive(st.sampled_from(JUNK), lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=8))
def test_any_json_value(value):
    check_promises(value)


def test_unions_that_multiply():
    unions = [{"anyOf": [{"properties": {f"a{n}": {}}}, {"properties": {f"b{n}": {}}}]} for n in range(40)]
    check_promises({"name": "t", "inputSchema": {"type": "object", "allOf": unions}}, ("openai-strict",))


@pytest.mark.extended
def test_a_long_chain_of_references():
    chain = {str(n): {"anyOf": [{"$ref": f"#/$defs/{n + 1}"}]} for n in range(400)} | {"400": {}}
    schema = {"properties": {"a": {"$ref": "#/$defs/0", "description": "A."}}, "$defs": chain}
    check_promises({"name": "t", "inputSchema": {"type": "object", **schema}}, ("anthropic-strict",))
