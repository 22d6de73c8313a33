from tests.core.lint.support import cases, check, fixed, read, tool

CASES = {
    "one": tool("{$ref: '#/$defs/a', $defs: {a: {}, «b»: {}}}"),
    "several": tool("{«definitions»: {a: {}, b: {}}}"),
    "used-only-by-itself": tool("{$defs: {«a»: {items: {$ref: '#/$defs/a'}}}}"),
    "used-in-turn": tool("{$ref: '#/$defs/a', $defs: {a: {items: {$ref: '#/$defs/b'}}, b: {}}}"),
    "used-in-part": tool("{$ref: '#/$defs/a/items', $defs: {a: {items: {}}}}"),
    "used-by-anchor": tool("{$ref: '#a', $defs: {b: {$anchor: 'a'}}}"),
    "gemini": "{name: 't', parameters: {properties: {a: {ref: '#/defs/a'}}, defs: {a: {}, «b»: {}}}}",
    "beside-a-dangling-ref": tool("{$ref: '#/$defs/adress', $defs: {address: {}}}"),
    "a-property-of-that-name": tool("{properties: {definitions: {items: {}}}}"),
}


@cases(CASES)
def test_underlines(case):
    check("unused-def", case)


def test_the_fix_leaves_no_dangling_ref_and_no_empty_table():
    used = tool("{$ref: '#/$defs/a', $defs: {a: {}, b: {}, c: {$ref: '#/$defs/b'}}}")
    assert fixed("unused-def", used) == read(tool("{$ref: '#/$defs/a', $defs: {a: {}}}"))
    assert fixed("unused-def", tool("{$defs: {a: {}}}")) == read(tool("{}"))
