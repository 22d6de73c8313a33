import json

import pytest

from argrepair_server.core.lint.run import lint_tool
from argrepair_server.core.lint.targets.providers import PROVIDERS, TARGETS, in_one_request
from argrepair_server.workspace.files.settings import settings_schema
from tests.core.lint.support import cases, check, fixed, found, parameter, read, tool
from tests.support.tools import STRING

CASES = {
    "openai-name": ("openai", "{type: 'function', function: {name: «'a.b'»}}"),
    "openai-long-name": ("openai", f"{{name: «'{'a' * 65}'»}}"),
    "anthropic-long-name": ("anthropic", f"{{name: '{'a' * 65}'}}"),
    "anthropic-root-union": ("anthropic", tool("{type: 'object', «anyOf»: [{}], properties: {a: {anyOf: [{}]}}}")),
    "gemini-name": ("gemini", "{name: «'1a'»}"),
    "gemini-parameter-name": ("gemini", "{name: 't', parameters: {properties: {«'dry-run'»: {}, «'2d'»: {}}}}"),
    "gemini-any-parameter-name": ("gemini", tool("{properties: {'dry-run': {}}}")),
    "gemini-more": (
        "gemini",
        "{name: 't', parameters: {properties: {a: {«uniqueItems»: true, «examples»: [], items: {«enum»: [1]}}}}}",
    ),
    "gemini-reference": (
        "gemini",
        "{name: 't', parameters: {properties: {a: {«$ref»: '#'}, b: {ref: '#/properties/a'}}}}",
    ),
    "gemini-subset": (
        "gemini",
        "{name: 't', parameters: {«$schema»: 'x', properties: {const: {type: «['null']», «const»: 1}}}}",
    ),
    "gemini-json-schema": ("gemini", "{name: 't', parametersJsonSchema: {properties: {a: {const: 1}}}}"),
    "bedrock-description": ("bedrock", "{toolSpec: {name: 't', description: «''»}}"),
    "bedrock-root": ("bedrock", "{toolSpec: {name: 't', inputSchema: {«json»: {}}}}"),
    "mcp-name": ("mcp", "{name: «'a b'», inputSchema: {type: 'object'}}"),
    "mcp-dot": ("mcp", "{name: 'a.b', inputSchema: {type: 'object'}}"),
    "mcp-no-schema": ("mcp", "{name: «'t'»}"),
    "openai-root-keywords": ("openai", tool("{type: 'object', «oneOf»: [{}], «not»: {required: ['a']}}")),
    "openai-no-properties": ("openai", "{name: 't', «parameters»: {type: 'object'}}"),
    "openai-no-items": (
        "openai",
        tool("{type: 'object', properties: {«a»: {type: 'array'}, b: {type: 'array', items: {}}}}"),
    ),
    "openai-sloppy": ("openai", parameter("{type: «'str'», «required»: true}")),
    "anthropic-parameter-name": ("anthropic", tool("{type: 'object', properties: {«'a[]'»: {}, 'a.b-c': {}}}")),
    "mcp-root": ("mcp", tool("{type: «'dict'»}")),
    "unknown-provider": ("other", "{name: 'a b', strict: true}"),
}


def strict(schema):
    closed = f"{{type: 'object', properties: {{a: {schema}}}, required: ['a'], additionalProperties: false}}"
    return tool(closed, "strict: true")


def string(rest):
    return strict(f"{{type: 'string', {rest}}}")


def array(rest):
    return strict(f"{{type: 'array', items: {{type: 'string'}}, {rest}}}")


CLOSED = "type: 'object', additionalProperties: false"
STRICT = {
    "not-strict": ("openai", tool("{type: 'object', properties: {a: {allOf: [{}]}}}", "strict: false")),
    "openai-optional": ("openai", strict(f"{{{CLOSED}, properties: {{«b»: {{type: 'string'}}}}}}")),
    "openai-map": ("openai", strict("{type: 'object', additionalProperties: «{}»}")),
    "openai-open": ("openai", strict("{type: 'array', «items»: {type: 'object'}}")),
    "openai-keywords": ("openai", string("«allOf»: [{}], «not»: {const: 1}, minLength: 1, default: 'a'")),
    "openai-root-union-once": ("openai", tool(f"{{{CLOSED}, «oneOf»: [{{}}], «allOf»: [{{}}]}}", "strict: true")),
    "openai-recursion": ("openai", strict("{type: 'array', items: {$ref: '#'}}")),
    "openai-one-of": ("openai", strict("{«oneOf»: [{type: 'string'}, «{}»]}")),
    "openai-untyped": ("openai", strict("{type: 'array', «items»: {description: 'Any.'}}")),
    "openai-unique": ("openai", array("«uniqueItems»: true, maxItems: 3")),
    "openai-key-names": ("openai", strict(f"{{{CLOSED}, «propertyNames»: {{}}}}")),
    "openai-uri": ("openai", string("format: «'uri'»")),
    "openai-email": ("openai", string("format: 'email'")),
    "openai-lookbehind": ("openai", string("pattern: «'(?<!a)b'»")),
    "openai-boundary": ("openai", string(r"pattern: '\\bb'")),
    "openai-beside-reference": ("openai", strict("{«$ref»: '#', description: 'Again.'}")),
    "openai-inner-reference": ("openai", strict("{type: 'array', items: {$ref: «'#/properties/a'»}}")),
    "anthropic-recursion": ("anthropic", strict("{type: 'array', items: {$ref: «'#'»}}")),
    "anthropic-bounds": ("anthropic", array("«minimum»: 1, «maxLength»: 1, minItems: «2», «uniqueItems»: true")),
    "anthropic-one-item": ("anthropic", array("minItems: 1")),
    "anthropic-enum": ("anthropic", strict("{enum: [1, «[]»]}")),
    "anthropic-lookahead": ("anthropic", string("pattern: «'(?=a)'»")),
    "anthropic-plain-pattern": ("anthropic", string(r"pattern: '\\\\1[(?=]\\d', format: 'uri'")),
    "anthropic-binary": ("anthropic", string("format: «'binary'»")),
    "anthropic-typed-union": ("anthropic", string("«anyOf»: [{const: 'a'}]")),
    "anthropic-optional": ("anthropic", strict(f"{{{CLOSED}, properties: {{b: {{type: 'string'}}}}}}")),
    "anthropic-all-of": ("anthropic", string("allOf: [{«anyOf»: [{const: 'a'}]}, {«allOf»: [{}]}, {}]")),
    "anthropic-lone-all-of": ("anthropic", string("allOf: [{anyOf: [{const: 'a'}]}]")),
    "anthropic-all-of-reference": (
        "anthropic",
        tool(
            f"{{{CLOSED}, properties: {{a: {{allOf: [{{«$ref»: '#/$defs/a'}}, {{}}]}}}}, $defs: {{a: {STRING}}}}}",
            "strict: true",
        ),
    ),
    "bedrock": ("bedrock", strict("{type: 'object'}")),
}


@cases(CASES | STRICT)
def test_underlines(case):
    provider, text = case
    check("provider-rule", text, (provider,))
    check("provider-rule", text.replace("«", "").replace("»", ""))


def openai_messages(schema):
    findings = lint_tool({"name": "t", "inputSchema": schema, "strict": True}, ("openai",))
    return [finding.message for finding in findings if finding.code == "provider-rule"]


def closed(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def test_the_limits_of_openai_are_exact():
    schema = {"enum": list(range(1000))}
    for _ in range(10):
        schema = closed(a=schema)
    assert openai_messages(schema) == []
    deep, members = sorted(openai_messages(closed(a=schema, b={"enum": [1]})), reverse=True)
    assert "nested 10 deep" in deep and "1,001" in members


def test_fixes():
    assert fixed("provider-rule", tool("{}"), ("mcp",)) == read(tool("{type: 'object'}"))
    case = tool("{type: 'object', properties: {a: {type: 'string'}}}", "strict: true")
    assert fixed("provider-rule", case, ("anthropic",))["inputSchema"]["additionalProperties"] is False


def too_many(count, targets, **more):
    return in_one_request([{"name": "t", **more}] * count, targets)


def test_the_number_of_tools():
    assert [len(list(too_many(21, ("anthropic",), strict=flag))) for flag in (False, True)] == [0, 1]
    assert [len(list(too_many(count, tuple(PROVIDERS)))) for count in (128, 129, 512, 513)] == [0, 1, 1, 2]
    assert [len(list(too_many(count, ("anthropic", "anthropic-strict")))) for count in (20, 21)] == [0, 1]


@cases({name: case for name, case in STRICT.items() if name.startswith(("openai", "anthropic"))})
def test_a_strict_target_needs_no_flag_on_the_tool(case):
    provider, text = case
    check("provider-rule", text.replace(", strict: true", ""), (provider, f"{provider}-strict"))


def test_the_limits_on_characters():
    def enum(members, width):
        return openai_messages(closed(a={"enum": [f"{n:0{width}}" for n in range(members)]}))

    assert enum(250, 100) == enum(300, 50) == []
    assert "15,000 characters" in enum(300, 51)[0] and "120,001" in enum(200, 600)[0]


@pytest.mark.parametrize(
    ("most", "schema", "is_required"), [(24, STRING, False), (16, {"type": ["string", "null"]}, True)]
)
def test_the_limits_of_anthropic(most, schema, is_required):
    def breaches(count):
        whole = closed(**{f"a{n}": schema for n in range(count)}) | ({} if is_required else {"required": []})
        return len(found("provider-rule", tool(json.dumps(whole)), ("anthropic-strict",)))

    assert (breaches(most), breaches(most + 1)) == (0, 1)

    def together(*counts, target="anthropic-strict"):
        schemas = [closed(**{f"a{n}": schema for n in range(count)}) for count in counts]
        schemas = [whole | ({} if is_required else {"required": []}) for whole in schemas]
        return list(in_one_request([5, *({"name": "t", "inputSchema": whole} for whole in schemas)], (target,)))

    assert together(10, most - 10) == together(most + 1, 0) == together(10, 10, 10, target="anthropic") == []
    (message,) = together(10, 10, 10)
    assert f"takes {most} " in message and "3 tools have 30" in message


def test_the_settings_take_every_target():
    assert sorted(settings_schema()["properties"]["providers"]["items"]["enum"]) == sorted(TARGETS)


def header(name="A", kind="string"):
    return {"type": kind, "x-mcp-header": name}


@pytest.mark.parametrize(
    "properties",
    [
        {"a": header(), "b": closed(c=header("B", "integer"))},
        {"a": header(), "b": header("a")},
        {"a": {"type": "array", "items": header()}},
        {"a": {"anyOf": [header()]}},
        *({"a": header(name)} for name in ("", "A B", "é", 1, "A\n", "A_b.c~")),
        *({"a": header(kind=kind)} for kind in ("number", "boolean", ["string", "null"])),
    ],
)
def test_headers_are_judged_as_the_mcp_sdk_judges_them(properties):
    from mcp.shared.inbound import find_invalid_x_mcp_header

    schema = closed(**properties)
    assert bool(found("provider-rule", tool(json.dumps(schema)), ("mcp",))) == bool(find_invalid_x_mcp_header(schema))
