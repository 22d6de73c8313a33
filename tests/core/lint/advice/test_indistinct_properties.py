from argrepair_server.core.policy.entry import Entry
from tests.core.lint.support import cases, check, parameter, tool

CASES = {
    "spelling": tool("{properties: {user_id: {}, «userId»: {}}}"),
    "aliases": tool("{properties: {path: {}, «file»: {}}, required: ['file']}"),
    "nested": parameter("{items: {properties: {text: {}, «body»: {}}}}"),
    "across-all-of": tool("{allOf: [{properties: {cmd: {}}}, {properties: {«command»: {}}}]}"),
    "spellings-of-one-alias": tool("{properties: {file_path: {}, «filePath»: {}}}"),
    "optional-file": tool("{properties: {path: {}, filename: {}}}"),
    "in-different-branches": tool("{anyOf: [{properties: {text: {}}}, {properties: {body: {}}}]}"),
    "at-different-depths": tool("{properties: {text: {properties: {body: {}}}}}"),
    "settled": tool("{properties: {text: {}, body: {}}}", "'x-repair': {aliases: {content: 'body'}}"),
    "disabled": tool("{properties: {text: {}, body: {}}}", "'x-repair': {disable: ['key-alias']}"),
}


@cases(CASES)
def test_underlines(case):
    check("indistinct-properties", case)


def test_an_alias_in_the_settings_settles_it():
    case = tool("{properties: {user_id: {}, userId: {}}}")
    check("indistinct-properties", case, setting=Entry(aliases={"UserID": "userId"}))
