import pytest

from argrepair_server import Repairer, ToolError
from argrepair_server.workspace import registry
from tests.support.tools import INTEGER, STRING, obj, outcome, tool

SCHEMA = obj("n", n=INTEGER)
DECLARATION = {"name": "t", "parameters": SCHEMA}

FORMATS = {
    "openai-chat": {"type": "function", "function": {**DECLARATION, "strict": True}},
    "openai-responses": {"type": "function", **DECLARATION},
    "anthropic": {"type": "custom", "name": "t", "input_schema": SCHEMA, "input_examples": [{"n": 1}]},
    "gemini": {"functionDeclarations": [DECLARATION]},
    "gemini-json-schema": [
        {"function_declarations": [{"name": "t", "parameters": None, "parametersJsonSchema": SCHEMA}]}
    ],
    "bedrock": {
        "toolConfig": {"tools": [{"toolSpec": {"name": "t", "inputSchema": {"json": SCHEMA}}}, {"cachePoint": {}}]}
    },
    "mcp-result": {"jsonrpc": "2.0", "id": 1, "result": {"tools": [tool(SCHEMA)], "nextCursor": ""}},
    "request-body": {"model": "m", "messages": [], "tools": [DECLARATION]},
}


@pytest.mark.parametrize("tools", FORMATS.values(), ids=FORMATS)
def test_format(tools):
    assert Repairer(tools).repair("t", {"_n": "1"}).arguments == {"n": 1}


def test_an_entry_may_stand_outside_or_inside_the_function():
    entry = {"x-repair": {"aliases": {"count": "n"}}}
    for definition in ({"function": DECLARATION, **entry}, {"function": {**DECLARATION, **entry}}):
        assert Repairer(definition).repair("t", {"count": 1}).arguments == {"n": 1}


SLOPPY = {
    "nullable": ({"type": "STRING", "nullable": True, "enum": ["a"]}, None, "b"),
    "nullable-union": ({"anyOf": [INTEGER], "nullable": True}, None, "b"),
    "enum-as-text": ({"type": "INTEGER", "enum": ["5"]}, 5, 6),
    "sdk-dump": ({"type": "ARRAY", "min_items": "1", "items": None, "description": None}, [1], []),
    "required-flag": ({"type": "dict", "properties": {"a": {"type": "int", "required": True}}}, {"a": 1}, {}),
    "tuple-items": ({"items": [INTEGER], "additionalItems": False}, [1], [1, 2]),
    "old-exclusive": ({"maximum": 1, "exclusiveMaximum": True}, 0.5, 1),
    "dependencies": ({"dependencies": {"a": ["b"]}}, {"b": 1}, {"a": 1}),
    "browser-class": ({"pattern": r"^[\w-.]+$"}, "a-b.c", "a b"),
    "python-anchors": ({"pattern": r"\A\d{,2}\Z"}, "12", "123"),
    "escaped-angles": ({"pattern": r"^\<a\>$"}, "<a>", "a"),
    "unicode-class": ({"pattern": r"^\p{L}+$"}, "é", "1"),
    "backtracking": ({"pattern": "^(a+)+$"}, "aa", "a" * 60 + "b"),
    "cents": ({"multipleOf": 0.01}, 19.99, 0.001),
    "format-is-a-note": ({"type": "string", "format": "email"}, "x", 1.5),
    "lone-surrogate": ({"pattern": "^a.$", "description": "\ud83d"}, "a\ud83d", "b\ud83d"),
    "anchor": ({"$ref": "#here", "$defs": {"x": {"$anchor": "here", "type": "integer"}}}, 1, 1.5),
}


@pytest.mark.parametrize(("schema", "good", "bad"), SLOPPY.values(), ids=SLOPPY)
def test_a_sloppy_schema_means_what_its_author_meant(schema, good, bad):
    assert outcome(obj("v", v=schema), {"v": good}, posture="off") == {"v": good}
    assert outcome(obj("v", v=schema), {"v": bad}, posture="off") == "invalid"


def test_references():
    gemini = {**obj(v={"ref": "#/defs/x"}), "defs": {"x": INTEGER}}
    assert outcome(gemini, {"v": "1"}) == {"v": 1}
    recursive = {"$id": "https://example.com/t", **obj(n=INTEGER, next={"$ref": "https://example.com/t"})}
    assert outcome(recursive, {"next": {"n": "1"}}) == {"next": {"n": 1}}
    old = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **obj(a=STRING, b={"$ref": "#/properties/a", "maxLength": 1}),
    }
    assert outcome(old, {"b": "long"}) == {"b": "long"}
    assert outcome(obj(**{"$ref": INTEGER, "type": STRING}), {"$ref": "1"}) == {"$ref": 1}


BAD = {
    "lists parameters directly": {"name": "t", "parameters": {"a": INTEGER}},
    "no name": {"inputSchema": SCHEMA},
    "must be an object, not of type string": "read",
    '"web_search" has no schema': {"type": "web_search"},
    '"schema" is not read here': {"name": "t", "schema": SCHEMA},
    '#/properties/a/type: "strin" is not': tool(obj(a={"type": "strin"})),
    "#/properties/a: a schema must be an object": tool(obj(a="string")),
    "#/properties/a/pattern: .* not a valid regular expression": tool(obj(a={"pattern": "("})),
    "#/required: must be a list of names": tool({"required": "a"}),
    "#/properties/a/minLength: must be a whole number": tool(obj(a={"minLength": -1})),
    "root must accept an object": tool(STRING),
    "points at nothing": tool(obj(a={"$ref": "#/$defs/x"})),
    '"file:///a.json" is not local': tool(obj(a={"$ref": "file:///a.json"})),
    '"other.json" is not local': tool({"$defs": {"unused": obj(a={"$ref": "other.json"})}}),
    "limit of 4 MiB": tool({"description": "x" * (4 << 20)}),
    "NaN or an infinity": tool({"maximum": float("inf")}),
    'no key "alias"': tool(SCHEMA, alias={}),
    'no rule is named "key-aliases"': tool(SCHEMA, disable=["key-aliases"]),
    '"trim" is not one of': tool(SCHEMA, fields={"a": "trim"}),
    "is not a path": tool(SCHEMA, fields={"a[0]": "unescape"}),
    '"pass", "ask" or "refuse"': tool(SCHEMA, unknownKeys="drop"),
    'renames must be "run" or "ask"': tool(SCHEMA, renames=True),
    "names must be a list of tool names": tool(SCHEMA, names="sh"),
    "and not a path": tool(SCHEMA, location={"uri": "src/a.py"}),
    "location must be": tool(SCHEMA, location={"uri": "file:///a.py", "range": [1, 2]}),
}


@pytest.mark.parametrize(("reason", "definition"), BAD.items(), ids=range(len(BAD)))
def test_a_bad_tool_is_rejected_with_the_reason(reason, definition):
    with pytest.raises(ToolError, match=reason):
        Repairer([definition])


def test_past_the_limit_on_tools_only_replacements_register():
    found = registry.Registry()
    rejected = found.register([{"name": f"t{index}"} for index in (*range(10_001), 0)]).rejected
    assert [(item.name, "10,000" in item.message) for item in rejected] == [("t10000", True)]
