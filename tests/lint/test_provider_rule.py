from argrepair_server.lint.providers import PROVIDERS, too_many
from argrepair_server.lint.run import lint_tool
from tests.lint.support import cases, check, fixed, read, tool

CASES = {
    "openai-name": ("openai", "{type: 'function', function: {name: «'a.b'»}}"),
    "openai-long-name": ("openai", f"{{name: «'{'a' * 65}'»}}"),
    "anthropic-long-name": ("anthropic", f"{{name: '{'a' * 65}'}}"),
    "anthropic-root-union": ("anthropic", tool("{type: 'object', «anyOf»: [{}], properties: {a: {anyOf: [{}]}}}")),
    "gemini-name": ("gemini", "{name: «'1a'»}"),
    "gemini-parameter-name": ("gemini", tool("{properties: {«'dry-run'»: {}}}")),
    "gemini-subset": (
        "gemini",
        "{name: 't', parameters: {«$schema»: 'x', properties: {const: {type: «['null']», «const»: 1}}}}",
    ),
    "gemini-json-schema": ("gemini", "{name: 't', parametersJsonSchema: {properties: {a: {const: 1}}}}"),
    "bedrock-description": ("bedrock", "{toolSpec: {name: 't', description: «''»}}"),
    "bedrock-root": ("bedrock", "{toolSpec: {name: 't', inputSchema: {«json»: {}}}}"),
    "mcp-name": ("mcp", "{name: «'a b'»}"),
    "mcp-dot": ("mcp", "{name: 'a.b'}"),
    "mcp-root": ("mcp", tool("{type: «'dict'»}")),
    "unknown-provider": ("other", "{name: 'a b', strict: true}"),
}


def strict(schema):
    closed = f"{{type: 'object', properties: {{a: {schema}}}, required: ['a'], additionalProperties: false}}"
    return tool(closed, "strict: true")


STRICT = {
    "not-strict": ("openai", tool("{allOf: [{}], properties: {a: {}}}", "strict: false")),
    "openai-optional": ("openai", strict("{properties: {«b»: {}}, additionalProperties: false}")),
    "openai-map": ("openai", strict("{type: 'object', additionalProperties: «{}»}")),
    "openai-open": ("openai", strict("{«items»: {type: 'object'}}")),
    "openai-keywords": ("openai", strict("{«allOf»: [{}], «not»: {const: 1}, minimum: 1}")),
    "openai-root-union": (
        "openai",
        tool("{type: 'object', «anyOf»: [{}], additionalProperties: false}", "strict: true"),
    ),
    "openai-recursion": ("openai", strict("{items: {$ref: '#'}}")),
    "anthropic-recursion": ("anthropic", strict("{items: {$ref: «'#'»}}")),
    "anthropic-bounds": ("anthropic", strict("{«minimum»: 1, «maxLength»: 1, minItems: «2», items: {minItems: 1}}")),
    "anthropic-enum": ("anthropic", strict("{enum: [1, «[]»]}")),
    "anthropic-lookahead": ("anthropic", strict("{pattern: «'(?=a)'»}")),
    "anthropic-plain-pattern": ("anthropic", strict(r"{pattern: '\\\\1[(?=]\\d'}")),
    "anthropic-optional": ("anthropic", strict("{properties: {b: {}}, additionalProperties: false}")),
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
    case = tool("{type: 'object', properties: {a: {}}}", "strict: true")
    assert fixed("provider-rule", case, ("anthropic",))["inputSchema"]["additionalProperties"] is False


def test_the_number_of_tools():
    assert [len(list(too_many(count, tuple(PROVIDERS)))) for count in (128, 129, 512, 513)] == [0, 1, 1, 2]
