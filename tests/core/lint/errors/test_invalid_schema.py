from argrepair_server.core.lint.run import lint_tool
from tests.core.lint.support import cases, check, fixed, parameter, read, tool

CASES = {
    "unknown-type": parameter("{type: «'text'»}"),
    "one-type-of-a-list": parameter("{type: ['string', «'nul'»]}"),
    "every-fault": parameter("{minLength: «-1», enum: «'a'», items: {required: «'b'»}}"),
    "type-for-a-schema": parameter("«'string'»"),
    "empty-union": parameter("{anyOf: «[]»}"),
    "snake-case": parameter("{any_of: [{min_items: «'many'»}]}"),
    "tuple": parameter("{items: [{}, «5»]}"),
    "ref-not-text": parameter("{$ref: «5»}"),
    "used-definition": tool("{properties: {a: {$ref: '#/$defs/a'}}, $defs: {a: {type: «'x'»}, b: {type: 'x'}}}"),
    "root-type": tool("{type: «'array'»}"),
    "root-union": "{name: 't', «inputSchema»: {anyOf: [{type: 'array'}]}}",
    "parameters-listed": "{name: 't', «parameters»: {a: {type: 'string'}}}",
    "misnamed-schema": "{type: 'function', function: {name: 't', «params»: {}}}",
    "built-in-tool": "{type: «'web_search'», name: 't'}",
    "blank-name": "{name: «''»}",
    "no-name": "{toolSpec: «{inputSchema: {json: {}}}»}",
    "no-object": "«5»",
    "bedrock": "{toolSpec: {name: 't', inputSchema: {json: {required: «5»}}}}",
    "infinity": parameter("{maximum: «Infinity»}"),
    "sloppy": parameter("{type: 'FLOAT', required: true, nullable: true, minimum: '1', exclusiveMinimum: true}"),
    "sloppy-beside-a-fault": parameter("{type: 'dict', properties: [], enum: null, items: [], maxItems: «1.5»}"),
    "ignored-beside-old-ref": tool("{$schema: 'draft-07', properties: {a: {$ref: '#', type: 'x'}, b: «5»}}"),
    "no-schema": "{name: 't'}",
}


@cases(CASES)
def test_underlines(case):
    check("invalid-schema", case)


def test_only_a_near_type_has_a_fix():
    assert fixed("invalid-schema", parameter("{type: 'strng'}")) == read(parameter("{type: 'string'}"))
    assert fixed("invalid-schema", parameter("{type: 'date'}")) is None


def test_nesting_past_the_limit():
    schema = {}
    for _ in range(2000):
        schema = {"items": schema}
    (finding,) = lint_tool({"name": "t", "inputSchema": schema})
    assert "nested deeper" in finding.message
