from argrepair_server.core.policy.entry import Entry
from tests.core.lint.support import cases, check, fixed, read, tool

CASES = {
    "optional": tool("{«properties»: {a: {}}}"),
    "once-a-tool": tool("{«properties»: {a: {properties: {b: {}}}}}"),
    "nested": tool("{properties: {a: {items: {«properties»: {b: {}}}}}, required: ['a']}"),
    "all-required": tool("{properties: {a: {}}, required: ['a']}"),
    "closed": tool("{properties: {a: {}}, additionalProperties: false}"),
    "closed-from-outside": tool("{allOf: [{properties: {a: {}}}], unevaluatedProperties: false}"),
    "open-on-purpose": tool("{properties: {a: {}}, additionalProperties: true}"),
    "map": tool("{properties: {a: {}}, additionalProperties: {type: 'string'}}"),
    "no-parameters": tool("{properties: {}}"),
    "generated": tool("{properties: {a: {}}, additionalProperties: false}", "'x-repair': {origin: 'zod'}"),
    "refusing": tool("{properties: {a: {}}}", "'x-repair': {unknownKeys: 'refuse'}"),
}
NO_FIX = {
    "shared-out": tool("{allOf: [{properties: {a: {}}}, {properties: {b: {}}}]}"),
    "extended-by-a-branch": tool("{properties: {a: {}}, anyOf: [{properties: {b: {}}}, {}]}"),
    "extended-elsewhere": tool("""{
        properties: {a: {$ref: '#/$defs/a'}, b: {$ref: '#/$defs/a', properties: {c: {}}}}, required: ['a', 'b'],
        $defs: {a: {properties: {d: {}}}}
    }"""),
    "conditional": tool("{properties: {a: {}}, if: {required: ['a']}, then: {properties: {b: {}}}}"),
    "required-but-undeclared": tool("{properties: {a: {}}, required: ['b']}"),
    "generated": tool("{properties: {a: {}}}", "'x-repair': {origin: 'generated'}"),
    "gemini": "{name: 't', parameters: {type: 'OBJECT', properties: {a: {}}}}",
}


@cases(CASES)
def test_underlines(case):
    check("open-object", case)


def test_the_settings_silence_it():
    check("open-object", tool("{properties: {a: {}}}"), setting=Entry(unknown_keys="refuse"))


def test_the_fix_closes_every_object_that_it_safely_can():
    before = "{properties: {a: {anyOf: [{properties: {b: {}} END}]}, c: {properties: {d: {}}, required: ['e']}} END}"
    after = before.replace("END", ", additionalProperties: false")
    assert fixed("open-object", tool(before.replace("END", ""))) == read(tool(after))


@cases(NO_FIX)
def test_no_fix_where_closing_is_unsafe_or_idle(case):
    assert fixed("open-object", case) is None
