from tests.core.lint.support import cases, check, parameter, tool

CASES = {
    "url": parameter("{$ref: «'https://example.invalid/a.json'»}"),
    "file": parameter("{$ref: «'a.json#/b'»}"),
    "in-an-unused-definition": tool("{$defs: {a: {items: {$ref: «'b.json'»}}}}"),
    "once-in-a-used-definition": tool("{$ref: '#/$defs/a', $defs: {a: {$ref: «'b.json'»}}}"),
    "embedded": tool("{$ref: 'a.json', $defs: {a: {$id: 'a.json'}}}"),
    "dangling": parameter("{$ref: '#/nothing'}"),
}


@cases(CASES)
def test_underlines(case):
    check("remote-ref", case)
