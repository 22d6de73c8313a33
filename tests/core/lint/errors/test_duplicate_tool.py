from argrepair_server.core.lint.errors.duplicate_tool import duplicate_tool
from tests.core.lint.support import cases, check_marks, read


@cases({"flat": "{name: «'t'»}", "wrapped": "{type: 'function', function: {name: «'t'»}}"})
def test_underlines_the_name_and_says_where_the_first_is(case):
    finding = duplicate_tool(read(case), "tools.json:3")
    check_marks(case, [finding])
    assert "tools.json:3" in finding.message
