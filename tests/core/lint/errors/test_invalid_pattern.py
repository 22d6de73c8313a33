from tests.core.lint.support import cases, check, parameter

CASES = {
    "unclosed": parameter("{pattern: «'(a'»}"),
    "glob": parameter("{pattern: «'*.md'»}"),
    "key": parameter("{patternProperties: {'^a': {}, «'[b'»: {}}}"),
    "python-only": parameter(r"{pattern: '^[\\w-.]{,3}\\Z'}"),
    "a-property-of-that-name": parameter("{properties: {pattern: {default: '('}}, type: 'x'}"),
}


@cases(CASES)
def test_underlines(case):
    check("invalid-pattern", case)
