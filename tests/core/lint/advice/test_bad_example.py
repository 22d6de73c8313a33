from tests.core.lint.support import cases, check, parameter, tool

CLOSED = "{properties: {a: {type: 'string'}}, required: ['a'], additionalProperties: false}"
CASES = {
    "schema": parameter("{type: 'string', examples: ['a', «1»]}"),
    "input": tool(CLOSED, "input_examples: [{a: 'a'}, {a: «1»}, {a: 'a', «b»: 1}, «{}»]"),
    "generated": tool(CLOSED, "input_examples: [{a: 'a', b: 1}], 'x-repair': {origin: 'zod'}"),
    "no-list": parameter("{type: 'string', examples: {first: {value: 'a'}}}"),
}


@cases(CASES)
def test_underlines(case):
    check("bad-example", case)
