from tests.core.lint.support import cases, check, parameter, tool

CASES = {
    "required-but-closed": tool("{properties: {a: {}}, required: ['a', «'b'»], additionalProperties: false}"),
    "required-but-false": tool("{properties: {a: false}, required: [«'a'»]}"),
    "closed-in-all-of": tool("{allOf: [{additionalProperties: false}, {properties: {a: {required: «true»}}}]}"),
    "enum-outside-its-type": parameter("{type: 'integer', enum: «['1', true]»}"),
    "enum-outside-a-ref": tool("{properties: {a: {$ref: '#/$defs/a', enum: «[1]»}}, $defs: {a: {type: 'string'}}}"),
    "const-outside-its-bounds": parameter("{const: «5», maximum: 3}"),
    "empty-enum": parameter("{enum: «[]»}"),
    "bounds": parameter("{type: 'number', minimum: «5», maximum: 1}"),
    "open-bounds": parameter("{type: 'number', exclusiveMinimum: «1», maximum: 1}"),
    "lengths": parameter("{type: 'string', minLength: «5», maxLength: 1}"),
    "all-of-for-any-of": parameter("{«allOf»: [{type: 'string'}, {type: 'null'}]}"),
    "only-the-cause": parameter("{allOf: [{type: 'string', enum: «[1]»}]}"),
    "one-member-fits": parameter("{type: 'string', enum: ['a', null]}"),
    "whole-float": parameter("{type: 'integer', enum: [1.0]}"),
    "gemini-enum": parameter("{type: 'INTEGER', enum: ['1']}"),
    "bounds-of-another-type": parameter("{type: 'string', minimum: 5, maximum: 1}"),
    "forbidden-on-purpose": parameter("false"),
    "under-not": parameter("{not: {enum: []}}"),
    "by-pattern": tool("{patternProperties: {'^a': {}}, required: ['ab'], additionalProperties: false}"),
    "generated": tool("{required: ['a'], additionalProperties: false}", "'x-repair': {origin: 'zod'}"),
    "one-dead-branch": parameter("{type: 'string', anyOf: [{type: 'null'}, {minLength: 1}]}"),
}


@cases(CASES)
def test_underlines(case):
    check("unsatisfiable", case)
