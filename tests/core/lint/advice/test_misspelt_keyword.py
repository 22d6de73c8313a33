from tests.core.lint.support import cases, check, fixed, parameter, read, tool

CASES = {
    "swapped": tool("{properties: {a: {}}, «requried»: ['a']}"),
    "case": parameter("{«minlength»: 1, «Type»: 'string', «one_of»: [{}]}"),
    "plural": parameter("{«item»: {}, «enums»: [1], «additionalProperty»: false}"),
    "short": parameter("{«min»: 1, «desc»: 'A.'}"),
    "beside-the-name": "{name: 't', «descripton»: 'A.', «x_repair»: {}, title: 'A', annotations: {}}",
    "extensions": parameter("{'x-type': 1, example: 1, enumNames: [], note: 'a', when: 1, comment: 'a', id: 'a'}"),
    "snake-case-that-is-read": parameter("{min_items: 1, any_of: [{}], additional_properties: false, ref: '#/type'}"),
    "a-parameter-of-that-name": tool("{properties: {requried: {}, items: {}}}"),
    "inside-a-value": parameter("{default: {requried: 1}}"),
}


@cases(CASES)
def test_underlines(case):
    check("misspelt-keyword", case)


def test_the_fix_renames_only_where_that_gives_a_sound_schema():
    assert fixed("misspelt-keyword", parameter("{maximun: 1}")) == read(parameter("{maximum: 1}"))
    assert fixed("misspelt-keyword", parameter("{maximun: 1, maximum: 2}")) is None
    assert fixed("misspelt-keyword", parameter("{maximun: 'many'}")) is None
