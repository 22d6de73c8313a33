from tests.core.lint.support import cases, check, fixed, parameter, read, tool

CASES = {
    "no-definition": parameter("{$ref: «'#/$defs/a'»}"),
    "no-anchor": parameter("{$ref: «'#a'»}"),
    "gemini": "{name: 't', parameters: {properties: {a: {ref: «'#/defs/a'»}}}}",
    "through-a-definition": tool("{$ref: '#/$defs/a', $defs: {a: {items: {$ref: «'#/$defs/b'»}}}}"),
    "in-an-unused-definition": tool("{$defs: {a: {$ref: '#/$defs/b'}}}"),
    "escaped": tool("{$ref: '#/$defs/a~1b%20c', $defs: {'a/b c': {}}}"),
    "into-a-list": tool("{allOf: [{}], properties: {a: {$ref: '#/allOf/0'}}}"),
    "data": parameter("{default: {$ref: '#/nothing'}}"),
}


@cases(CASES)
def test_underlines(case):
    check("dangling-ref", case)


def test_only_one_near_name_has_a_fix():
    case = tool("{$ref: '#/$defs/adress', $defs: {address: {}}}")
    assert fixed("dangling-ref", case) == read(case.replace("adress", "address"))
    assert fixed("dangling-ref", tool("{$ref: '#/$defs/item3', $defs: {item1: {}, item2: {}}}")) is None
