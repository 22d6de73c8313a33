from tests.core.lint.support import cases, check, fixed, parameter, read, tool

CASES = {
    "type": parameter("{type: 'integer', default: «'ten'»}"),
    "null": parameter("{type: 'string', default: «null»}"),
    "item": parameter("{items: {enum: ['a']}, default: ['a', «'b'»]}"),
    "through-a-ref": tool("{properties: {a: {$ref: '#/$defs/a', default: «0»}}, $defs: {a: {minimum: 1}}}"),
    "in-a-nullable-union": parameter("{nullable: true, anyOf: [{type: 'string', default: «1»}]}"),
    "overridden": parameter("{prefixItems: [{default: 1}], items: [{type: 'string'}]}"),
    "nullable": parameter("{type: 'string', nullable: true, default: null}"),
    "dumped-by-an-sdk": parameter("{type: 'STRING', default: null, enum: null}"),
    "format": parameter("{type: 'string', format: 'date', default: 'today'}"),
    "a-property-of-that-name": parameter("{type: 'object', properties: {default: {}}}"),
}


@cases(CASES)
def test_underlines(case):
    check("bad-default", case)


@cases(
    {
        "quoted": ("{type: 'boolean', default: 'true'}", "{type: 'boolean', default: true}"),
        "unquoted": ("{type: 'string', default: 5}", "{type: 'string', default: '5'}"),
        "null": ("{type: 'string', default: null}", "{type: 'string'}"),
        "no-one-reading": ("{minimum: 1, default: 0}", None),
    }
)
def test_fix(case):
    before, after = case
    assert fixed("bad-default", parameter(before)) == (after and read(parameter(after)))
