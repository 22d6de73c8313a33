from tests.core.lint.support import cases, check, fixed, read, tool

CASES = {
    "left-over": tool("{properties: {a: {}}, required: ['a', «'b'»]}"),
    "no-properties": tool("{required: [«'a'»]}"),
    "nested": tool("{properties: {a: {items: {properties: {b: {}}, required: [«'a'»]}}}}"),
    "in-a-branch": tool("{properties: {a: {}}, anyOf: [{required: ['a']}, {required: [«'b'»]}]}"),
    "declared-by-all-of": tool("{allOf: [{properties: {a: {}}}, {required: ['a']}]}"),
    "declared-under-a-condition": tool("{required: ['a'], if: {}, then: {properties: {a: {}}}}"),
    "only-tested": tool("{not: {required: ['a']}}"),
    "map": tool("{additionalProperties: {type: 'string'}, required: ['a']}"),
    "closed-is-an-error-instead": tool("{properties: {}, additionalProperties: false, required: ['a']}"),
    "closed-by-a-generator": tool("{additionalProperties: false, required: [«'a'»]}", "'x-repair': {origin: 'zod'}"),
}


@cases(CASES)
def test_underlines(case):
    check("undeclared-required", case)


def test_the_fix_is_for_a_near_name():
    before = tool("{properties: {dryRun: {}}, required: ['dry_run']}")
    assert fixed("undeclared-required", before) == read(before.replace("dry_run", "dryRun"))
    assert fixed("undeclared-required", before.replace("dry_run", "force")) is None
